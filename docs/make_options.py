"""Write options.md from the command line's parser. Run `python docs/make_options.py` after any change."""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path

from surveyml.cli.parser import _parsers
from surveyml.study import ANALYSES, OPTIONS

PAGE = Path(__file__).with_name("options.md")
INTRODUCTION = """\
<!-- Written by make_options.py from the help texts in study.py and cli/parser.py. Edit those. -->
# Commands and options

Put the data file before the options, and put quotes around anything with a space or a symbol, as in
`"age^2"`. Three dots mean that an option takes several values. A *glob* is a pattern such as `"q*"`.

`--some-name` is `some_name` [in Python](python.md#options) and in `study.toml`, and `--block` is `blocks`.

The exit status is 0 on success, 130 after Ctrl-C, and 2 for anything that you must fix.

Each group names the commands that take its options, with exceptions in brackets. "All" means the analyses:
{analyses}."""


def table(headings: list[str], rows: list[list[str]]) -> str:
    head, *body = (
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in [headings, *rows]
    )
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def commands_text(names: list[str]) -> str:
    """The commands that take an option, with nearly all the analyses given by their exceptions."""
    lacking = [name for name in ANALYSES if name not in names]
    if len(lacking) > 2:
        return ", ".join(names)
    analyses = f"all but {' and '.join(lacking)}" if lacking else "all"
    return "; ".join([analyses, *(name for name in names if name not in ANALYSES)])


def spelling(action: argparse.Action) -> str:
    words = [", ".join(action.option_strings), action.metavar, "..." * (action.nargs == "+")]
    return f"`{' '.join(filter(None, words))}`"


def page() -> str:
    commands = _parsers()[1]
    usages = [[f"`{each.usage % {'prog': each.prog}}`", each.description] for each in commands.values()]
    groups = {option.group: defaultdict(list) for option in OPTIONS.values()} | {"Other": defaultdict(list)}
    for name, command in commands.items():
        for action in command._actions:
            if action.option_strings and action.dest != "help":
                group = OPTIONS[action.dest].group if action.dest in OPTIONS else "Other"
                groups[group][spelling(action), (action.help % {}).strip()].append(name)
    introduction = INTRODUCTION.format(analyses=", ".join(ANALYSES))
    sections = [section(group, options) for group, options in groups.items()]
    return "\n\n".join([introduction, "## Commands", table(["Command", "Purpose"], usages), *sections]) + "\n"


def section(group: str, options: dict[tuple[str, str], list[str]]) -> str:
    """A group's table, with its usual commands named once and the exceptions in their rows."""
    usual = statistics.mode(map(commands_text, options.values()))
    rows = [
        [spelt, meaning if commands_text(names) == usual else f"{meaning} ({commands_text(names)})"]
        for (spelt, meaning), names in sorted(options.items(), key=long_name)
    ]
    return f"## {group}\n\nFor {usual}.\n\n{table(['Option', 'Meaning'], rows)}"


def long_name(row: tuple[tuple[str, str], list[str]]) -> str:
    return row[0][0].partition("--")[2]


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
