"""The listed models: their ranking, their terms, their fit and suitability, and the trade-off with size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from surveyml.errors import counted
from surveyml.errors import listed as in_words
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Row, Table
from surveyml.render.charts.style import Spec
from surveyml.render.numbers import bounded, count, fixed, p_value, significant
from surveyml.sample.sample import Records
from surveyml.sections.records import Record, family_of, records
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section
from surveyml.sections.subsets.ranking import CRITERIA, TABLES
from surveyml.sections.subsets.ranking.compute import ranking_findings
from surveyml.sections.subsets.ranking.notes import candidate_notes, search_notes
from surveyml.sections.subsets.search.requirements import EVENTS_PER_SLOPE, LEVEL, MAX_INFLATION
from surveyml.sections.subsets.search.selection import Selection
from surveyml.sections.subsets.search.spec import model_count

MAX_MODELS_SHOWN = 30
MAX_IN_GRID = 12
_SPELLED_OUT = 8

FLAG_TITLES = {
    "significant": "All significant",
    "events": "Enough cases",
    "no_collinearity": "No collinearity",
    "signs": "Signs as expected",
    "no_separation": "No separation",
    "above_chance": "Above chance",
}
_COLUMNS: dict[str, tuple[str, Callable[[Any], Cell]]] = {
    "rank": ("Rank", count),
    "name": ("Rank", str),
    "described": ("Terms", str),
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
    "proved": ("Proved", lambda proved: "yes" if proved else "no"),
    **{name: (title, lambda passes: "yes" if passes else "NO") for name, title in FLAG_TITLES.items()},
}


def _is_by_design(summary: Record) -> bool:
    return bool(summary["design"]) and summary["criterion"] in ("aic", "bic")


def criterion_title(summary: Record) -> str:
    title = CRITERIA[summary["criterion"]]
    return f"design-based {title}" if _is_by_design(summary) else title


def weights_scope(result: Result) -> str:
    """The models over which Akaike weights are summed."""
    return "the listed models only" if result.summary["qualified"] is None else "every model that qualifies"


def _table(result: Result, key: str, title: str, models: Records, names: str, note: str) -> Table:
    """One row for each model, with those of the named columns that hold anything."""
    columns = {name: _COLUMNS[name] for name in names.split() if any(m.get(name) is not None for m in models)}
    if "deviance" in columns and family_of(result).least_squares:
        columns["deviance"] = ("Residual SS", lambda value: significant(value, 6))
    rows = [
        Row(
            [style(row[name]) for name, (_, style) in columns.items()],
            "strong" if row.get("best") else "plain",
        )
        for row in models
    ]
    return Table(key, title, [heading for heading, _ in columns.values()], rows, note.strip())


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
    shown = [
        row | {"described": _terms(row, listed[0]["terms"], "1"), "best": row["rank"] == 1}
        for row in listed[:MAX_MODELS_SHOWN]
    ]
    note = f"Δ and the Akaike weight are by {CRITERIA[evidence]}, over {weights_scope(result)}."
    if listed[0].get("cv_r2") is not None:
        note += " CV R² is each model's own cross-validated score, which flatters it: the same rows chose it."
    names = f"rank described size {criterion} {evidence} delta weight accuracy cv_r2"
    title = f"The best models by {criterion_title(result.summary)}"
    return replace(
        _table(result, "subsets", title, shown, names, note + _cut(listed, "subsets")), for_paper=True
    )


def models_section(result: Result) -> Chapter:
    listed, has_event = records(result, "subsets"), family_of(result).has_event
    shown = [row | {"name": row["rank"]} for row in listed[:MAX_MODELS_SHOWN]]
    names = "name deviance aic bic effective_parameters r2 adjusted_r2 mcfadden_r2 nagelkerke_r2"
    note = "On the rows that the search saw."
    blocks: list[Block] = [terms_grid(result), _table(result, "subset_fit", "Fit", shown, names, note)]
    if has_event:
        names = "name accuracy sensitivity specificity auc hosmer_lemeshow_p cv_accuracy"
        note = "The event is predicted from a probability of .5."
        if not result.summary["design"]:
            note += " H–L is Hosmer and Lemeshow's test of calibration."
        blocks.append(_table(result, "subset_classes", "Classification", shown, names, note))
    flags = " ".join(name for name in FLAG_TITLES if has_event or name != "no_separation")
    note = (
        f"All significant: every added term has an ordinary p under {LEVEL:g}, which after a search is a "
        f"rule of thumb, not a test. Enough cases: {EVENTS_PER_SLOPE} "
        f"{'of the rarer outcome' if has_event else 'rows'} per slope. No collinearity: no added main effect "
        f"has a variance inflation of {MAX_INFLATION:g} or more. Above chance: "
        f"{'more accurate than always guessing the commoner class' if has_event else 'adjusted R² above 0'}."
    )
    blocks.append(_table(result, "suitability", "Suitability", shown, f"name {flags}", note))
    gist = f"{sum(row['suitable'] for row in listed):,} of {len(listed):,} pass every flag"
    return Chapter("The listed models", blocks, gist, folded=False)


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
    names = f"size described deviance aic {summary['criterion']} accuracy r2"
    shown = [row | {"best": list(row["terms"]) == list(summary["terms"])} for row in _in_steps(by_size)]
    note, proved = f"By {criterion_title(summary)}.", ""
    if not all(row["proved"] for row in by_size):
        note, proved = f"{note} A size that is not proved shows the best model found.", " proved"
    table = _table(result, "best_by_size", "The best model of each size", shown, names + proved, note)
    blocks: list[Block] = [pareto_chart(result), table]
    if family_of(result).has_event:
        shown, note = _in_steps(front[:MAX_MODELS_SHOWN]), _cut(front, "pareto")
        blocks.append(_table(result, "pareto_front", "Models on the front", shown, names, note))
    scope = "" if summary["complete"] else " of a shortlist"
    return Chapter("Fit against size", blocks, f"{counted(len(front), 'model')} on the Pareto front{scope}")


def _in_steps(models: Records) -> Records:
    """Models in order of size, each described by its change from the one above."""
    above = [(), *(row["terms"] for row in models)]
    return [row | {"described": _terms(row, base, "above")} for row, base in zip(models, above, strict=False)]


def _findings(run: Selection, _: Findings) -> list[Findings]:
    return [ranking_findings(run), Findings(notes=(*candidate_notes(run), *search_notes(run)))]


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
    held, found = in_words(labels, most=30) or "no predictor", "" if summary["exact"] else " found"
    return [f"The best model{found} by {criterion_title(summary)} held {held}."]


RANKING = Section(
    TABLES,
    _findings,
    chapters=lambda result: [models_section(result), trade_off_section(result)],
    method=_method,
    results=_results,
)
