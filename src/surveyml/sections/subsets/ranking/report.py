"""The listed models: their ranking, their terms, their fit and suitability, and the trade-off with size."""

from collections.abc import Iterator, Sequence

from surveyml.errors import counted
from surveyml.errors import listed as in_words
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Row, Table
from surveyml.render.charts.style import Spec
from surveyml.render.numbers import Style, bounded, count, fixed, p_value, significant
from surveyml.sample.sample import Records
from surveyml.sections.records import Record, family_of, records
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section
from surveyml.sections.subsets.ranking import CRITERIA, TABLES
from surveyml.sections.subsets.ranking.compute import ranking_findings
from surveyml.sections.subsets.search.notes import search_notes
from surveyml.sections.subsets.search.requirements import EVENTS_PER_SLOPE, LEVEL, MAX_INFLATION
from surveyml.sections.subsets.search.selection import Selection
from surveyml.sections.subsets.search.spec import model_count

MAX_MODELS_SHOWN = 30
MAX_IN_GRID = 12
_SPELLED_OUT = 8

_COLUMNS: dict[str, tuple[str, Style]] = {
    "size": ("Size", count),
    "deviance": ("Deviance", fixed),
    "aic": ("AIC", fixed),
    "aicc": ("AICc", fixed),
    "bic": ("BIC", fixed),
    "delta": ("Δ", fixed),
    "weight": ("Weight", bounded),
    "accuracy": ("Accuracy", bounded),
    "cv_r2": ("CV R²", bounded),
    "cv_accuracy": ("CV accuracy", bounded),
    "r2": ("R²", bounded),
    "adjusted_r2": ("Adjusted R²", bounded),
    "mcfadden_r2": ("McFadden R²", bounded),
    "nagelkerke_r2": ("Nagelkerke R²", bounded),
    "sensitivity": ("Sensitivity", bounded),
    "specificity": ("Specificity", bounded),
    "auc": ("AUC", bounded),
    "hosmer_lemeshow_p": ("H–L p", p_value),
    "effective_parameters": ("Effective slopes", fixed),
}
FLAG_TITLES = {
    "significant": "All significant",
    "events": "Enough cases",
    "no_collinearity": "No collinearity",
    "signs": "Signs as expected",
    "no_separation": "No separation",
    "above_chance": "Above chance",
}


def _is_by_design(summary: Record) -> bool:
    return bool(summary["design"]) and summary["criterion"] in ("aic", "bic")


def criterion_title(summary: Record) -> str:
    title = CRITERIA[summary["criterion"]]
    return f"design-based {title}" if _is_by_design(summary) else title


def weights_scope(result: Result) -> str:
    """The models over which Akaike weights are summed."""
    return "the listed models only" if result.summary["qualified"] is None else "every model that qualifies"


def _figures(result: Result, rows: Records, names: Sequence[str]) -> tuple[list[str], list[list[Cell]]]:
    """The headings of those of the named columns that hold anything, and each row's cells."""
    columns = {name: _COLUMNS[name] for name in names if any(row.get(name) is not None for row in rows)}
    if "deviance" in columns and family_of(result).least_squares:
        columns["deviance"] = ("Residual SS", lambda value: significant(value, 6))
    headings = [heading for heading, _ in columns.values()]
    return headings, [[style(row[name]) for name, (_, style) in columns.items()] for row in rows]


def _terms(row: Record, base: Sequence[str], called: str) -> str:
    """A model's terms; where they are many, how they differ from a `base` model."""
    terms = list(row["terms"])
    text = ", ".join(terms) or "(intercept only)"
    if len(terms) > _SPELLED_OUT:
        changes = [f"+ {t}" for t in terms if t not in base] + [f"− {t}" for t in base if t not in terms]
        text = f"as {called} {' '.join(changes)}" if 0 < len(changes) < len(terms) / 2 else text
    return f"{text} (separated)" if row.get("separated") else text


def _cut(rows: Records, table: str) -> str:
    note = f" The first {MAX_MODELS_SHOWN} of {len(rows):,} are shown; tables/{table}.csv has all."
    return note if len(rows) > MAX_MODELS_SHOWN else ""


def ranked_table(result: Result) -> Table:
    listed, criterion = records(result, "subsets"), result.summary["criterion"]
    evidence = criterion if criterion in ("aic", "aicc", "bic") else "aic"
    names = ["size", criterion, evidence, "delta", "weight", "accuracy", "cv_r2"]
    headings, figures = _figures(result, listed[:MAX_MODELS_SHOWN], names)
    rows = []
    for row, cells in zip(listed, figures, strict=False):
        terms = _terms(row, listed[0]["terms"], "1")
        rows.append(Row([count(row["rank"]), terms, *cells], "strong" if row["rank"] == 1 else "plain"))
    note = f"Δ and the Akaike weight are by {_COLUMNS[evidence][0]}, over {weights_scope(result)}."
    if _COLUMNS["cv_r2"][0] in headings:
        note += " CV R² is each model's own cross-validated score, which flatters it: the same rows chose it."
    title = f"The best models by {criterion_title(result.summary)}"
    note += _cut(listed, "subsets")
    return Table("subsets", title, ["Rank", "Terms", *headings], rows, note, for_paper=True)


def models_section(result: Result) -> Chapter:
    listed = records(result, "subsets")
    fit = ["deviance", "aic", "bic", "effective_parameters"]
    fit += ["r2", "adjusted_r2", "mcfadden_r2", "nagelkerke_r2"]
    blocks: list[Block] = [
        terms_grid(result),
        _by_rank(result, "subset_fit", "Fit", listed, fit, "On the rows that the search saw."),
    ]
    if family_of(result).has_event:
        names = ["accuracy", "sensitivity", "specificity", "auc", "hosmer_lemeshow_p", "cv_accuracy"]
        note = "The event is predicted from a probability of .5."
        if not result.summary["design"]:
            note += " H–L is Hosmer and Lemeshow's test of calibration."
        blocks.append(_by_rank(result, "subset_classes", "Classification", listed, names, note))
    suitable = sum(row["suitable"] for row in listed)
    gist = f"{suitable:,} of {len(listed):,} pass every flag"
    return Chapter("The listed models", [*blocks, _suitability(result, listed)], gist, folded=False)


def _by_rank(result: Result, key: str, title: str, listed: Records, names: Sequence[str], note: str) -> Table:
    headings, figures = _figures(result, listed[:MAX_MODELS_SHOWN], names)
    rows = [Row([str(row["rank"]), *cells]) for row, cells in zip(listed, figures, strict=False)]
    return Table(key, title, ["Rank", *headings], rows, note)


def _suitability(result: Result, listed: Records) -> Table:
    has_event = family_of(result).has_event
    flags = [name for name in FLAG_TITLES if name in listed[0] and (has_event or name != "no_separation")]
    rows = [
        Row([str(row["rank"]), *("yes" if row[name] else "NO" for name in flags)])
        for row in listed[:MAX_MODELS_SHOWN]
    ]
    note = (
        f"All significant: every added term has an ordinary p under {LEVEL:g}, which after a search is a "
        f"rule of thumb, not a test. Enough cases: {EVENTS_PER_SLOPE} "
        f"{'of the rarer outcome' if has_event else 'rows'} per slope. No collinearity: no added main effect "
        f"has a variance inflation of {MAX_INFLATION:g} or more. Above chance: "
        f"{'more accurate than always guessing the commoner class' if has_event else 'adjusted R² above 0'}."
    )
    return Table("suitability", "Suitability", ["Rank", *(FLAG_TITLES[name] for name in flags)], rows, note)


def terms_grid(result: Result) -> Chart:
    listed = records(result, "subsets")[:MAX_IN_GRID]
    terms = sorted(records(result, "terms", kept=False), key=lambda row: -row["inclusion_weight"])
    used = [term for term in terms if any(term["term"] in row["terms"] for row in listed)]
    tiles = [
        charts.Tile(str(row["rank"]), term["label"], term["inclusion_weight"] if present else None, "●")
        for term in used
        for row in listed
        for present in [term["term"] in row["terms"]]
    ]
    note = "A tile marks a term that is in the model."
    if unused := len(terms) - len(used):
        note += f" Not shown: {counted(unused, 'candidate')} in none of these models."
    spec = charts.heat_grid(tiles, "Rank of the model", "", "Inclusion weight")
    return Chart("terms_by_models", "Terms by models", spec, note)


def pareto_chart(result: Result) -> Chart:
    """Fit against size, and for logistic models accuracy against size too."""
    front, listed = records(result, "pareto"), records(result, "subsets")
    others = [row for row in [*listed[:200], *records(result, "best_by_size")] if not row["pareto"]]
    winner = list(listed[0]["terms"])

    def plot(measure: str) -> Spec:
        points = [
            charts.Point(row["size"], row[measure], series, marked=list(row["terms"]) == winner)
            for series, rows in (("On the Pareto front", front), ("Other listed models", others))
            for row in rows
        ]
        return charts.scatter(points, "Number of terms", _COLUMNS[measure][0])

    if family_of(result).least_squares:
        spec = plot("r2")
    else:
        spec = charts.panels([("Fit", plot("mcfadden_r2")), ("Accuracy", plot("accuracy"))], columns=2)
    note = f"{_front_scope(result)} The ring marks the chosen model."
    return Chart("pareto", "The Pareto front", spec, note)


def _front_scope(result: Result) -> str:
    has_event = family_of(result).has_event
    what = "fit, accuracy and size" if has_event else "fit and size"
    text = f"A model is on the front if no other matches it on {what} and beats it on one."
    if result.summary["complete"]:
        return f"{text} The front covers every model that qualifies."
    why = ", since a bound on the likelihood says nothing of accuracy" if has_event else ""
    return f"{text} This front covers only a shortlist, the listed models and the best of each size{why}."


def trade_off_section(result: Result) -> Chapter:
    summary, by_size, front = result.summary, records(result, "best_by_size"), records(result, "pareto")
    (columns, lines), doubts = _by_size(result, by_size), not all(row["proved"] for row in by_size)
    rows = []
    for row, cells in zip(by_size, lines, strict=True):
        if doubts:
            cells.append("yes" if row["proved"] else "no")
        rows.append(Row(cells, "strong" if list(row["terms"]) == list(summary["terms"]) else "plain"))
    note = f"By {criterion_title(summary)}."
    if doubts:
        columns, note = [*columns, "Proved"], f"{note} A size that is not proved shows the best model found."
    blocks: list[Block] = [
        pareto_chart(result),
        Table("best_by_size", "The best model of each size", columns, rows, note),
    ]
    if family_of(result).has_event:
        (columns, lines), note = _by_size(result, front[:MAX_MODELS_SHOWN]), _cut(front, "pareto").strip()
        blocks.append(Table("pareto_front", "Models on the front", columns, list(map(Row, lines)), note))
    scope = "" if summary["complete"] else " of a shortlist"
    return Chapter("Fit against size", blocks, f"{counted(len(front), 'model')} on the Pareto front{scope}")


def _by_size(result: Result, models: Records) -> tuple[list[str], list[list[Cell]]]:
    """The headings and cells for models in order of size, each described by its change from the one above."""
    names = ["deviance", "aic", result.summary["criterion"], "accuracy", "r2"]
    headings, figures = _figures(result, models, names)
    above: list[Sequence[str]] = [(), *(row["terms"] for row in models)]
    lines = zip(models, above, figures, strict=False)
    return ["Size", "Terms", *headings], [[str(r["size"]), _terms(r, a, "above"), *f] for r, a, f in lines]


def _findings(run: Selection, _: Findings) -> list[Findings]:
    return [
        ranking_findings(run),
        Findings(notes=search_notes(run.spec, run.searched, filled=run.setup.filled)),
    ]


def _method(result: Result) -> Iterator[str]:
    summary, study = result.summary, result.study
    source = " (Lumley & Scott, 2015)" if _is_by_design(summary) else ""
    how = "fitting every model" if summary["complete"] else "exact branch and bound"
    how = how if summary["exact"] else "a search that was stopped before it had proved its result"
    yield (
        f"We ranked {model_count(summary['space'])}, {family_of(result).title}s on subsets of "
        f"{counted(summary['candidates'], 'candidate term')}, by {criterion_title(summary)}{source}, "
        f"through {how}."
    )
    yield "Factors entered whole, and an interaction or power only with its lower-order terms."
    if kept := [row["label"] for row in records(result, "terms", kept=True)]:
        yield f"Every model held {in_words(kept, most=20)}."
    if study.max_size:
        yield f"At most {counted(study.max_size, 'term')} could be added."
    if study.require:
        yield f"Models had to pass the flags {in_words(study.require)}."


def _results(result: Result) -> list[str]:
    summary, labels = result.summary, [row["label"] for row in records(result, "terms", chosen=True)]
    held = in_words(labels, most=30) or "no predictor"
    return [
        f"The best model{'' if summary['exact'] else ' found'} by {criterion_title(summary)} held {held}."
    ]


RANKING = Section(
    TABLES,
    _findings,
    chapters=lambda result: [models_section(result), trade_off_section(result)],
    method=_method,
    results=_results,
)
