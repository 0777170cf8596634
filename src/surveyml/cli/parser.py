"""The commands and their options. Those of an analysis come from `Study`."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from surveyml import __version__
from surveyml.errors import InputError, did_you_mean
from surveyml.shell import unescaped
from surveyml.signatures import help_of
from surveyml.study import OPTIONS, commands_taking, defaults_of, flag, options_of

RESULTS_FOLDER = "surveyml-results"
DEMO_FOLDER = "surveyml-demo"

_ANALYSES = {
    "inspect": "Show how each variable of a file will be read.",
    "describe": "Table 1: means and percentages, by group with tests, and correlations.",
    "compare": "Would machine learning predict the outcome better than the regression?",
    "select": "Which variables make the best linear or logistic model, and will that choice hold?",
    "propensity": "Weights that adjust for nonresponse, from the best-balancing response model.",
    "rake": "Weights that bring the respondents to the population's margins.",
    "impute": "Fill missing values, and write the completed file.",
}
_USAGES = {"describe": "FILE [--columns VAR ...] [--by VAR]", "rake": "FILE --targets FILE [--to FILE]"}
_RUNNING = ("out", "format", "jobs", "scheduler")


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.endswith("required: FILE"):
            message += " (put it before the options)"
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command, and the arguments that the user gave it."""
    parser, commands = _parsers()
    given, unknown = parser.parse_known_args(arguments or ["--help"])
    command = vars(given).pop("command")
    if unknown:
        word = unknown[0].partition("=")[0]
        hint = commands_taking(word.removeprefix("--").replace("-", "_"))
        hint = hint or did_you_mean(word, map(flag, options_of(command)))
        raise InputError(
            f"{command} does not take {unknown[0]!r}.{hint} See `{commands[command].prog} --help`."
        )
    return command, {name: _unescaped(value) for name, value in vars(given).items()}


def _unescaped(value: Any) -> Any:
    if isinstance(value, list):
        return [_unescaped(item) for item in value]
    return unescaped(value) if isinstance(value, str) else value


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = _ArgumentParser(
        prog="surveyml",
        description="Honest model comparison and selection for survey data.",
        epilog="To start: surveyml demo",
    )
    parser.add_argument("--version", action="version", version=f"surveyml {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands: dict[str, argparse.ArgumentParser] = {}

    def add(name: str, purpose: str, usage: str) -> argparse.ArgumentParser:
        commands[name] = subparsers.add_parser(
            name,
            help=purpose,
            description=purpose,
            usage=f"%(prog)s {usage} [options]",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        return commands[name]

    demo = add("demo", "Run a comparison on an example survey.", "[anes96|screening]")
    demo.add_argument("example", nargs="?", choices=["anes96", "screening"], default="anes96")
    _add_options(demo, _RUNNING, folder=DEMO_FOLDER)

    for name, purpose in _ANALYSES.items():
        usage = (
            "FILE -y OUTCOME [-x TERM ...]" if "outcome" in options_of(name) else _USAGES.get(name, "FILE")
        )
        command = add(name, purpose, usage)
        command.add_argument("data", metavar="FILE", help="CSV, TSV, Excel, SPSS, Stata or SAS.")
        _add_options(command, options_of(name))

    predict = add("predict", "Apply a saved model to a new file.", "RESULTS_DIR NEW_FILE --to FILE")
    predict.add_argument("results", metavar="RESULTS_DIR")
    predict.add_argument("data", metavar="NEW_FILE")
    predict.add_argument(
        "--to", metavar="FILE", required=True, help="The file to write: .csv, .xlsx, .sav or .dta."
    )
    predict.add_argument(
        "--model", metavar="NAME", help="Default: the one that the verdict or the search favours."
    )
    predict.add_argument(
        "--ids", metavar="COLUMN", nargs="+", help="Columns to copy. Default: those that look like ids."
    )
    predict.add_argument(
        "--training-data",
        metavar="FILE",
        help="The study's data, for a model that is refitted to it. Default: where the study found it.",
    )
    _add_options(predict, ["sheet", "encoding", "decimal", "header_row", "jobs"], json=False)

    run = add("run", "Repeat a saved analysis.", "study.toml")
    run.add_argument("study", metavar="study.toml", help="The file, or the results folder that holds it.")
    run.add_argument("--data", metavar="FILE", help="Use this file instead of the one that the study names.")
    _add_options(run, _RUNNING)

    app = add("app", "Work in the browser.", "[FILE]")
    app.add_argument(
        "file", metavar="FILE", nargs="?", default=None, help="A data file or a results folder to open."
    )
    app.add_argument("--port", metavar="N", type=int, default=None, help="Default: any free port.")
    app.add_argument(
        "--no-browser", dest="browser", action="store_false", default=True, help="Only print the address."
    )
    return parser, commands


def _add_options(
    parser: argparse.ArgumentParser, names: Iterable[str], *, folder: str = RESULTS_FOLDER, json: bool = True
) -> None:
    groups: dict[str, Any] = {}
    defaults = defaults_of(parser.prog.split()[-1]) | {"out": folder}
    for name in names:
        option, default = OPTIONS[name], defaults[name]
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group.lower())
        how: dict[str, Any] = {"metavar": option.metavar}
        if default is False:
            how = {"action": "store_true"}
        elif isinstance(default, tuple | dict):
            how |= {"action": "append" if option.repeated else "extend", "nargs": "+"}
        text = f"{help_of(name)} Default: {default}." if default else help_of(name)
        flags = filter(None, [option.short, flag(name)])
        groups[option.group].add_argument(*flags, dest=name, help=text.replace("%", "%%"), **how)
    if json:
        output = groups.get("Output") or parser.add_argument_group("output")
        output.add_argument(
            "--json", action="store_true", help="Print results.json alone on standard output."
        )
