"""The frozen description of an analysis. Each option is declared and documented here, once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

from surveyml import option_readers as take
from surveyml.errors import InputError, did_you_mean, listed
from surveyml.shell import quoted

ANALYSES = ("inspect", "compare", "select", "propensity", "impute", "describe", "rake")
_ALL = frozenset(ANALYSES)
_MODELLING = frozenset({"compare", "select", "propensity"})
FITTING = _MODELLING | {"impute"}
_EVALUATED = frozenset({"compare", "select"})
_CHALLENGED = frozenset({"compare", "propensity"})
_DESIGNED = _MODELLING | {"describe"}
_REPORTING = _ALL - {"inspect"}
_MAX_VALUES_PRINTED = 5


@dataclass(frozen=True)
class Option:
    """How one field of `Study` is read and described."""

    group: str
    analyses: frozenset[str]
    read: take.Reader
    metavar: str
    help: str
    short: str | None = None
    repeated: str | None = None
    """For a list of lists, the flag that is given once for each inner list."""


def _option(
    group: str,
    analyses: Iterable[str],
    read: take.Reader,
    metavar: str,
    help: str,
    default: Any = None,
    short: str | None = None,
    repeated: str | None = None,
) -> Any:
    metadata = {"option": Option(group, frozenset(analyses), read, metavar, help, short, repeated)}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Study:
    """Everything that decides an analysis: its command, its data file and its options. `run` takes one."""

    analysis: str = "compare"
    data: str | None = None
    """The data file; None when the data came from memory."""

    # fmt: off
    outcome: str | None = _option("Model", _MODELLING, take.as_text, "OUTCOME",
        "The variable to predict.", short="-y")
    plausible: tuple[str, ...] = _option("Model", {"compare", "describe"}, take.NAMES, "COLUMN",
        "Plausible values of one variable, as names or a glob such as PV?MATH. They stand in for -y.", ())
    event: tuple[str, ...] = _option("Model", _MODELLING, take.NAMES, "LEVEL",
        "The level of the outcome to model, or several to count as one. "
        "Default: a yes-like label, else 1 of 0/1, else the rarer.", ())
    counts: str | None = _option("Model", {"compare"}, take.OneOf("poisson", "negative_binomial"),
        "poisson|negative_binomial", "Treat the outcome as a count, and report rate ratios.")
    ordered: bool = _option("Model", {"compare"}, take.switch, "",
        "Treat the outcome as ordered classes (ordered logit). Without it a rating scale is numeric.", False)
    columns: tuple[str, ...] = _option("Model", {"inspect", "impute", "describe"}, take.NAMES, "COLUMN",
        "The variables to work on: names or globs.", ())
    predictors: tuple[str, ...] = _option("Model", FITTING, take.NAMES, "TERM",
        "Names, globs or terms: age^2, log(x), spline(x), factor(x), a:b. Default: every usable column.",
        (), "-x")
    blocks: tuple[tuple[str, ...], ...] = _option("Model", {"compare"}, take.blocks, "TERM",
        "Nested models, each adding one block of terms. Together the blocks are the predictors.", (),
        repeated="--block")
    exclude: tuple[str, ...] = _option("Model", FITTING | {"describe"}, take.NAMES, "COLUMN",
        "Names or globs of variables to leave out.", ())
    by: str | None = _option("Model", {"compare", "describe"}, take.as_text, "VAR",
        "Also give the results for each group of this variable, with tests of the differences.")
    no_intercept: bool = _option("Model", {"compare"}, take.switch, "",
        "Fit the regression through the origin. R² stays centred.", False)

    categorical: tuple[str, ...] = _option("Variables", _ALL, take.NAMES, "VAR",
        "Read these as unordered categories.", ())
    numeric: tuple[str, ...] = _option("Variables", _ALL, take.NAMES, "VAR",
        "Read these as numbers.", ())
    reference: Mapping[str, str] = _option("Variables", _MODELLING, take.pairs(take.as_text), "VAR=LEVEL",
        "The reference level. Default: the lowest code, or the commonest answer for text.", {})
    missing_codes: Mapping[str, tuple[float | str, ...]] = _option("Variables", _ALL,
        take.pairs(take.commas(take.number_or_text)), "VAR=77,88", "Read these values as missing.", {})
    keep_codes: tuple[str, ...] = _option("Variables", _ALL, take.NAMES, "VAR",
        "Read these variables' suspected missing codes as real answers.", ())
    accept_guesses: bool = _option("Variables", _ALL, take.switch, "",
        "Take the suggested answer to every open question.", False)
    missing: str | None = _option("Variables", _MODELLING, take.OneOf("drop", "median", "svm"),
        "drop|median|svm", "Missing predictors: drop the row, or fill the cell from the training folds. "
        "Default: drop, asking before over half the rows are lost; in propensity, median.")
    scale: Mapping[str, tuple[str, ...]] = _option("Variables", _DESIGNED | {"inspect"},
        take.pairs(take.commas(take.as_text)), "NAME=q1,q2,-q3",
        "A mean scale of items; a minus sign reverses an item.", {})
    derive: Mapping[str, str] = _option("Variables", _ALL, take.definitions, "NAME=EXPRESSION",
        "New variables, made in order, such as \"degree=educ >= 16\" or \"band=cut(age, 30, 45, 65)\".", {})
    levels: Mapping[str, tuple[str, ...]] = _option("Variables", _ALL, take.pairs(take.commas(take.as_text)),
        "VAR=a,b,c", "The order of a variable's answers, lowest first. The variable may be a glob.", {})
    label: Mapping[str, str] = _option("Variables", _ALL, take.pairs(take.as_text), "VAR=TEXT",
        "A variable's name in tables and charts.", {})

    sheet: str | None = _option("File", _ALL, take.as_text, "SHEET",
        "The sheet of a workbook, by name or by number from 1.")
    encoding: str | None = _option("File", _ALL, take.as_text, "NAME",
        "The file's text encoding, such as cp1250. Default: detected.")
    decimal: str | None = _option("File", _ALL, take.OneOf("point", "comma"), "point|comma",
        "The decimal mark, where numbers such as 1,234 leave it open.")
    header_row: int | None = _option("File", _ALL, take.COUNT, "N",
        "The row that holds the column names, from 1. Default: detected.")

    weights: str | None = _option("Design", _REPORTING, take.as_text, "COLUMN", "Sampling weights.")
    strata: str | None = _option("Design", _DESIGNED, take.as_text, "COLUMN", "Sampling strata.")
    cluster: str | None = _option("Design", _DESIGNED | {"impute"}, take.as_text, "COLUMN",
        "Clusters (primary sampling units), nested in the strata.")
    unrelated: tuple[str, ...] = _option("Design", _MODELLING, take.NAMES, "COLUMN",
        "Columns whose repeated values do not mark people, households or schools.", ())
    fpc: str | None = _option("Design", _DESIGNED, take.as_text, "COLUMN",
        "Finite population correction: each stratum's population size or sampling fraction.")
    replicates: tuple[str, ...] = _option("Design", _DESIGNED, take.NAMES, "COLUMN",
        "Replicate weights, as names or a glob such as W_FSTR*.", ())
    replicate_method: str | None = _option("Design", _DESIGNED,
        take.OneOf("brr", "fay", "jk1", "jk2", "sdr", "bootstrap"), "brr|fay|jk1|jk2|sdr|bootstrap",
        "How the replicate weights were made, as the survey's documentation says.")
    fay: float | None = _option("Design", _DESIGNED, take.SHARE, "RHO", "Fay's coefficient, such as 0.5.")
    df: str = _option("Design", _EVALUATED, take.OneOf("residual", "design"), "residual|design",
        "Degrees of freedom under a design: less the coefficients, as in R, or whole, as in Stata.",
        "residual")
    where: str | None = _option("Design", _DESIGNED | {"rake"}, take.as_text, "CONDITION",
        "Analyse a subpopulation, such as \"age >= 18 and region in (North, West)\".")

    models: tuple[Any, ...] = _option("Challengers", _CHALLENGED, take.models, "NAME",
        "The models to set against the regression, or 'all'.", ())
    set: Mapping[str, tuple[float | str, ...]] = _option("Challengers", _CHALLENGED,
        take.pairs(take.commas(take.number_or_text)), "MODEL.SETTING=V,V",
        "Fix a setting or give its grid.", {})
    balance: str | None = _option("Challengers", {"compare"},
        take.OneOf("weights", "over", "under", "smote"), "weights|over|under|smote",
        "Balance the classes in the training folds, for all but the regressions.")
    exact_rows: int = _option("Challengers", FITTING, take.number_in(50, whole=True), "N",
        "Kernel SVMs are exact up to this many training rows, and a low-rank approximation above.", 4_000)

    holdout: float | None = _option("Evaluation", _EVALUATED, take.SHARE, "SHARE",
        "Score once on this share of the rows instead of cross-validating.")
    split: str | None = _option("Evaluation", _EVALUATED, take.as_text, "COLUMN",
        "Score once on a given split: a column that holds 'train' and 'test'.")
    folds: int = _option("Evaluation", _MODELLING, take.number_in(2, 100, whole=True), "K",
        "Cross-validation folds; with a holdout or split, the tuning folds.", 10)
    seed: int = _option("Evaluation", FITTING, take.number_in(0, 2**32 - 1, whole=True), "N",
        "The random seed.", 1)
    reveals: int | None = _option("Evaluation", _EVALUATED, take.COUNT, "N",
        "How often the test rows have been looked at. The app counts this.")
    searched: tuple[str, ...] = _option("Evaluation", _EVALUATED, take.NAMES, "TERM",
        "Terms that a search of these same data chose. The report and the text for a paper then say so.", ())
    margin: float = _option("Evaluation", {"compare"}, take.number_in(0, 1), "GAIN",
        "The smallest gain in R² that would matter.", 0.01)
    threshold: float | str = _option("Evaluation", {"compare"}, take.threshold, "P|tuned",
        "The probability from which the event is predicted; 'tuned' maximises balanced accuracy.", 0.5)

    importance: str = _option("Explanation", {"compare"}, take.OneOf("best", "all", "none"), "best|all|none",
        "Importance and effects for the regression and the best challenger, for all, or for none.", "best")
    quantiles: tuple[float, ...] = _option("Explanation", {"compare"}, take.each(take.SHARE), "Q",
        "Add quantile regressions at these quantiles.", ())
    learning_curve: bool = _option("Explanation", {"compare"}, take.switch, "",
        "Show training and held-out error by sample size.", False)
    reliability: Mapping[str, float | str] = _option("Explanation", {"compare"}, take.reliabilities,
        "VAR=0.8", "Show the effect of measurement error. A scale named alone takes its alpha.", {})

    criterion: str = _option("Search", {"select"},
        take.OneOf("aic", "aicc", "bic", "deviance", "accuracy", "adjusted_r2"), "NAME",
        "Rank by aic, aicc, bic, deviance, accuracy or adjusted_r2.", "aic")
    top: int = _option("Search", {"select"}, take.number_in(1, 10_000, whole=True), "N",
        "How many models to list.", 10)
    keep: tuple[str, ...] = _option("Search", {"select"}, take.NAMES, "TERM", "Controls in every model.", ())
    max_size: int | None = _option("Search", {"select"}, take.COUNT, "N",
        "The most terms that a model may add to the kept ones.")
    interactions: bool = _option("Search", {"select"}, take.switch, "",
        "Add two-way interactions as candidates, each only with its main effects.", False)
    search: str = _option("Search", {"select"}, take.OneOf("auto", "all", "bound"), "auto|all|bound",
        "Fit every model, or prove the best by branch and bound.", "auto")
    require: tuple[str, ...] = _option("Search", {"select"},
        take.each(take.OneOf("significant", "events", "no_collinearity", "signs", "no_separation",
                              "above_chance")),
        "FLAG", "List only models that pass: significant, events, no_collinearity, signs, no_separation, "
        "above_chance.", ())
    signs: Mapping[str, str] = _option("Search", {"select"}, take.pairs(take.OneOf("+", "-")), "VAR=+",
        "The sign expected of a term's coefficient.", {})
    checks: str = _option("Search", {"select"}, take.OneOf("all", "none"), "all|none",
        "Cross-validate, test and bootstrap the search itself.", "all")
    time_limit: float | None = _option("Search", {"select"}, take.number_in(0, open_=True), "SECONDS",
        "Finish within this time: the search reports its best so far, and the checks use what is left.")

    targets: str | Mapping[str, Mapping[str, float]] = _option("Weights", {"rake"}, take.targets, "FILE",
        "The population's margins: a table with the columns variable, level, and share or count. Or the "
        "margins themselves, such as sex=Female=0.51,Male=0.49.", {})
    weighting: str = _option("Weights", {"propensity"}, take.OneOf("inverse", "class"), "inverse|class",
        "Weight by each row's inverse propensity, or by the response rate of its propensity class.",
        "inverse")
    classes: int = _option("Weights", {"propensity"}, take.number_in(2, 100, whole=True), "N",
        "The number of propensity classes.", 5)
    trim: float = _option("Weights", {"propensity", "rake"}, take.number_in(0.5, 1), "QUANTILE",
        "Cap the adjustment at this quantile of its values; 1 trims nothing.")
    draws: int | None = _option("Imputation", _EVALUATED | {"impute"}, take.number_in(2, 200, whole=True),
        "M", "The number of random completions for multiple imputation.")

    jobs: int | None = _option("Running", FITTING, take.COUNT, "N",
        "Threads. Default: all cores. Results do not depend on it.")
    scheduler: str | None = _option("Running", FITTING, take.as_text, "ADDRESS",
        "Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786.")
    memory: float = _option("Running", FITTING, take.number_in(0, open_=True), "GB",
        "Memory for kernel matrices, over all threads.", 4.0)

    out: str | None = _option("Output", _REPORTING, take.as_text, "DIR", "The results folder.")
    format: tuple[str, ...] = _option("Output", _REPORTING,
        take.each(take.OneOf("html", "docx", "tex", "xlsx")), "docx|tex|xlsx",
        "Also write the report for Word, LaTeX or Excel.", ())
    save_rows: bool = _option("Output", FITTING, take.switch, "",
        "Let the results folder hold respondents' values, so that every model predicts without the data "
        "file.", False)
    ids: tuple[str, ...] = _option("Output", {"propensity", "rake"}, take.NAMES, "COLUMN",
        "Columns to copy to the written file. Default: those that look like ids; in rake, all.", ())
    to: str | None = _option("Output", {"propensity", "impute", "rake"}, take.as_text, "FILE",
        "The data file to write.")
    # fmt: on

    def __post_init__(self) -> None:
        if self.analysis not in ANALYSES:
            raise InputError(f"The analysis is {self.analysis!r}; it must be {listed(ANALYSES, 'or')}.")
        for name, default in defaults_of(self.analysis).items():
            value = getattr(self, name)
            object.__setattr__(self, name, default if value is None else _read(name, value, f"{name}="))
        if self.holdout and self.split:
            raise InputError("A holdout and a split both choose the test rows. Give one of them.", "holdout")

    @classmethod
    def of(cls, analysis: str, data: str | None, options: Mapping[str, Any]) -> Self:
        """A study from options that a user typed, with a clear error for one that does not belong."""
        allowed = options_of(analysis)
        for name in options:
            if name not in allowed and analysis in ANALYSES:
                hint = commands_taking(name) or did_you_mean(name, allowed)
                raise InputError(f"{analysis} has no option {name!r}.{hint}")
        given = {name: value for name, value in options.items() if value is not None and name in OPTIONS}
        return cls(analysis, data, **{name: _read(name, value) for name, value in given.items()})

    def plus(self, options: Mapping[str, Any]) -> Self:
        """This study with more options: lists and mappings add up, other values replace."""
        changes = {name: take.joined(getattr(self, name), _read(name, new)) for name, new in options.items()}
        return replace(self, **changes)

    def options(self, *, defaults: bool = True) -> dict[str, Any]:
        """The options of this analysis that have a value; without `defaults`, only the changed ones."""
        values = {name: getattr(self, name) for name in options_of(self.analysis)}
        usual = defaults_of(self.analysis)
        return {
            name: value
            for name, value in values.items()
            if value != usual[name] or (defaults and value not in (None, (), {}))
        }


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Study) if f.metadata}
DEFAULTS: dict[str, Any] = {name: getattr(Study, name, {}) for name in OPTIONS}
INCIDENTAL = frozenset({"out", "jobs", "scheduler"})
"""Where the work runs and where it goes, which decide no result."""


def options_of(analysis: str) -> dict[str, Option]:
    return {name: option for name, option in OPTIONS.items() if analysis in option.analyses}


def defaults_of(analysis: str) -> dict[str, Any]:
    """`DEFAULTS`, with those that depend on the command."""
    return DEFAULTS | {"trim": 1.0 if analysis == "rake" else 0.99}


def flag(name: str) -> str:
    repeated = OPTIONS[name].repeated if name in OPTIONS else None
    return repeated or "--" + name.replace("_", "-")


def _read(name: str, value: Any, spelling: str = "") -> Any:
    try:
        return OPTIONS[name].read(value)
    except ValueError as error:
        raise InputError(f"{spelling or flag(name)} {error}, not {_described(value)}.", name) from None


def _described(value: Any) -> str:
    """A refused value for a message. An array or a long list may be the data, so it is never printed."""
    items = list(value.values()) if isinstance(value, Mapping) else [value]
    parts = [part for item in items for part in (item if isinstance(item, list | tuple) else [item])]
    typed = len(parts) <= _MAX_VALUES_PRINTED and all(isinstance(part, str | Real) for part in parts)
    return repr(value) if typed else f"this {type(value).__name__}"


def as_words(name: str, given: Any) -> list[str]:
    """The words that the option's reader turns back into this value; none for a switch."""
    value = _read(name, given)
    if isinstance(value, dict):
        return [take.as_pair(key, inner) for key, inner in value.items()]
    return [] if value is True else [take.as_text(item) for item in take.several(value)]


def commands_taking(name: str) -> str:
    """A sentence to follow the refusal of an option that other commands have; empty if none has it."""
    commands = [command for command in ANALYSES if name in options_of(command)]
    return f" It is only for {listed(commands)}." if commands else ""


def as_arguments(options: Mapping[str, Any]) -> str:
    """Options as text to paste into any shell."""
    words: list[str] = []
    for name, given in options.items():
        for values in _read(name, given) if OPTIONS[name].repeated else [as_words(name, given)]:
            words += [OPTIONS[name].short or flag(name), *map(quoted, values)]
    return " ".join(words)


def deciding_options(study: Study) -> dict[str, Any]:
    """The changed options that decide a result, without users' own estimators, which no text can hold."""
    options = study.options(defaults=False)
    options["models"] = tuple(model for model in study.models if isinstance(model, str))
    return {name: value for name, value in options.items() if value != () and name not in INCIDENTAL}


def as_command(study: Study) -> str:
    """The shell command for a study, run from the folder of its data."""
    file = Path(study.data or "FILE").name
    return f"surveyml {study.analysis} {quoted(file)} {as_arguments(deciding_options(study))}"
