"""The report of nonresponse weights: the balance that they reach, and what it costs."""

from surveyml.errors import counted, listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Paragraph, Row, Table, under
from surveyml.render.numbers import bounded, count, fixed, percent
from surveyml.sample.sample import Records
from surveyml.sections import found_terms, propensity
from surveyml.sections.propensity.balance import KINDS
from surveyml.sections.propensity.candidates import MAX_USUAL_IMBALANCE, propensity_findings
from surveyml.sections.propensity.paper import method_sentences, result_sentences
from surveyml.sections.records import Record, model_titles, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.section import Section

_MAX_TERMS_CHARTED, _MAX_PRODUCTS_LISTED = 12, 15
_KINDS = {"variable": "Variables", "square": "Squares", "product": "Two-way products"}


def answer(result: Result) -> str:
    summary = result.summary
    return (
        f"Weights from {the_model(result, summary['model'])} take the largest imbalance between the "
        f"{count(summary['respondents'])} respondents and the whole sample from "
        f"{fixed(summary['imbalance_before'])} to {fixed(summary['imbalance'])} standard deviations, with a "
        f"design effect of {fixed(summary['design_effect'])} (effective sample size "
        f"{count(summary['effective_rows'])})."
    )


def _lead(result: Result) -> list[Block]:
    return [Paragraph(answer(result)), _balance_chart(result), _models(result)]


def _chapters(result: Result) -> list[Chapter]:
    return [_balance(result), _overlap(result), _propensities(result)]


def headline(result: Result) -> str:
    summary = result.summary
    before, after = summary["imbalance_before"], summary["imbalance"]
    if max(before, after) <= MAX_USUAL_IMBALANCE:
        balance = "The respondents already resemble the sample"
    elif after <= MAX_USUAL_IMBALANCE:
        balance = "The weights balance the respondents"
    elif after > 0.9 * before:
        balance = "The weights do little for the balance"
    elif after <= summary["imbalance_by_chance"]:
        balance = "The weights leave no more imbalance than chance would"
    else:
        balance = "The weights reduce the imbalance, but some remains"
    return f"{balance}; overlap is poor" if summary["overlap"] == "poor" else balance


def _terms(result: Result, **where: str) -> Records:
    """The balance under the chosen model, but for figures that were withheld."""
    rows = records(result, "balance", model=result.summary["model"], **where)
    return [row for row in rows if row["after"] is not None]


def _worst(terms: Records, most: int) -> Records:
    """The least balanced terms: a third by the difference after weighting, the rest by that before."""
    after = sorted(terms, key=lambda row: -abs(row["after"]))[: most // 3]
    rest = sorted((row for row in terms if row not in after), key=lambda row: -abs(row["before"]))
    return sorted([*after, *rest][:most], key=lambda row: -abs(row["before"]))


def _balance_chart(result: Result) -> Chart:
    shown = _worst(_terms(result), _MAX_TERMS_CHARTED)
    estimates = [
        charts.Estimate(row["label"], abs(row[when]), series=f"{when.capitalize()} weighting")
        for when in ("after", "before")
        for row in shown
    ]
    references = {0: "", MAX_USUAL_IMBALANCE: "usual limit"}
    spec = charts.intervals(estimates, "Distance from the whole sample, in SDs", references=references)
    note = f"The least balanced of {count(result.summary['balance_terms'])} terms, weighted or not."
    return Chart("balance_chart", "Balance of the respondents", spec, note, for_paper=True)


def _models(result: Result) -> Table:
    summary, titles = result.summary, model_titles(result)
    kinds = [kind for kind in KINDS if records(result, "balance", kind=kind)]

    def cells(scores: Record, suffix: str = "") -> list[Cell]:
        imbalances = [fixed(scores[f"{kind}_imbalance{suffix}"], 3) for kind in kinds]
        return [*imbalances, fixed(scores[f"design_effect{suffix}"])]

    rows = [Row(["No adjustment", *cells(summary, "_before")])]
    for row in records(result, "models"):
        title = titles[row["model"]]
        if row["reason"]:
            rows.append(Row([f"{title} (failed)"]))
        elif row["chosen"]:
            rows.append(Row([f"{title} (used)", *cells(row), bounded(row["auc"])], "strong"))
        else:
            rows.append(Row([title, *cells(row), bounded(row["auc"])]))
    note = "The largest standardised difference between the weighted respondents and the whole sample. "
    if len(summary["candidates"]) > 1:
        note += "The model with the smallest is used, whatever its AUC. "
    if "regression" not in summary["candidates"]:
        note += "The regression is shown for comparison only."
    columns = ["Weights from", *(_KINDS[kind] for kind in kinds), "Design effect", "AUC"]
    return Table("overview", "Largest imbalance, by model", columns, rows, note.strip(), for_paper=True)


def _balance(result: Result) -> Chapter:
    summary, rows = result.summary, []
    for kind, title in _KINDS.items():
        terms = _terms(result, kind=kind)
        if kind == "product" and len(terms) > _MAX_PRODUCTS_LISTED:
            terms, title = _worst(terms, _MAX_PRODUCTS_LISTED), f"{title} (the least balanced)"
        lines = (
            [t["label"], *(fixed(t[when], 3, signed=True) for when in ("before", "after"))] for t in terms
        )
        rows += under(title, lines)
    note = (
        "The respondents' mean less the whole sample's, in the whole sample's standard deviations, under the "
        "base weights and then the adjusted ones. Numbers are centred before they are squared or multiplied. "
        f"Chance alone can leave differences of up to about {fixed(summary['imbalance_by_chance'])}."
    )
    before, after = (fixed(summary[name], 3) for name in ("mean_imbalance_before", "mean_imbalance"))
    gist = f"mean difference from {before} to {after}"
    return Chapter(
        "Balance", [Table("balance", "Standardised differences", ["", "Before", "After"], rows, note)], gist
    )


def _overlap(result: Result) -> Chapter:
    summary = result.summary
    points = [
        charts.Point((row["from"] + row["to"]) / 2, 100 * row["share"], row["group"].capitalize())
        for row in records(result, "overlap")
    ]
    low = {summary["low_propensity"]: "low"}
    spec = charts.lines(points, "Propensity to respond", "Percent of the group", dots=True, x_references=low)
    model = the_model(result, summary["overlap_model"])
    text = (
        f"{percent(summary['low_propensity_share'])} of the sample has a low propensity: under "
        f"{percent(summary['low_propensity'], 1)}, a fifth of the response rate. Those "
        f"{counted(summary['low_propensity_rows'], 'row')} include "
        f"{counted(summary['low_propensity_respondents'], 'respondent')}."
    )
    note = f"From {model}, which predicts response best. Weighting needs the two groups to overlap."
    chart = Chart("overlap", "Propensities of respondents and nonrespondents", spec, note)
    return Chapter("Overlap", [Paragraph(text), chart], summary["overlap"])


def _classes(result: Result) -> list[Block]:
    rows = []
    for row in records(result, "propensity_classes"):
        span = f"{bounded(row['from'])} to {bounded(row['to'])}"
        counts = count(row["rows"]), count(row["respondents"]), percent(row["response_rate"], 1)
        rows.append(Row([str(row["class"]), span, *counts, fixed(row["adjustment"])]))
    columns = ["Class", "Propensities", "Rows", "Respondents", "Response rate", "Adjustment"]
    return [Table("propensity_classes", "Propensity classes", columns, rows)] if rows else []


def _propensities(result: Result) -> Chapter:
    summary = result.summary
    points = [charts.Point(row["predicted"], row["observed"]) for row in records(result, "calibration")]
    spec = charts.lines(points, "Mean propensity", "Response rate", dots=True, diagonal=True)
    note = "Tenths of the sample, each row scored by a model that never saw it. The diagonal is perfect."
    blocks: list[Block] = [Chart("calibration", "Calibration of the propensities", spec, note)]
    if summary["model"] == "regression_plus" and (found := records(result, "added_terms", in_model=True)):
        terms = listed([f"{row['term']} ({row['folds_chosen']})" for row in found], most=20)
        text = f"Terms found by search, with how many of the {summary['folds']} folds chose each: {terms}."
        blocks.append(Paragraph(text))
    gist = f"response rate {percent(summary['response_rate'], 1)}, AUC {bounded(summary['auc'])}"
    return Chapter("The propensities", [*blocks, *_classes(result)], gist)


PROPENSITIES = Section(
    propensity.TABLES | found_terms.TABLES,
    propensity_findings,
    _lead,
    _chapters,
    method_sentences,
    result_sentences,
)
