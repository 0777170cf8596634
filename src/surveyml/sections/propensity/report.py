"""The report of nonresponse weights: the balance that they reach, and what it costs."""

from pathlib import Path

from surveyml.errors import counted, listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Document, Paragraph, Row, Table, under
from surveyml.render.numbers import bounded, count, fixed, percent
from surveyml.sample.sample import Records
from surveyml.sections.propensity.balance import KINDS
from surveyml.sections.propensity.candidates import WELL_BALANCED
from surveyml.sections.propensity.paper import methods_section
from surveyml.sections.records import Record, model_titles, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.sample.report import sample_lead, sample_sections, subtitle

_CHARTED, _LISTED_PRODUCTS = 12, 15
_KINDS = {"variable": "Variables", "square": "Squares", "product": "Two-way products"}


def document(result: Result) -> Document:
    summary = result.summary
    sections = [
        _balance(result),
        _overlap(result),
        _weights(result),
        _propensities(result),
        methods_section(result),
        *sample_sections(result),
    ]
    return Document(
        f"Nonresponse weights for {summary['outcome_label']}",
        subtitle(result),
        _headline(result),
        [
            Paragraph(summary["text"]),
            _balance_chart(result),
            _models(result),
            _file(result),
            *sample_lead(result),
        ],
        sections,
    )


def _headline(result: Result) -> str:
    summary = result.summary
    before, after = summary["imbalance_before"], summary["imbalance"]
    if max(before, after) <= WELL_BALANCED:
        balance = "The respondents already resemble the sample"
    elif after <= WELL_BALANCED:
        balance = "The weights balance the respondents"
    elif after > 0.9 * before:
        balance = "The weights do little for the balance"
    elif after <= summary["imbalance_by_chance"]:
        balance = "The weights leave no more imbalance than chance would"
    else:
        balance = "The weights reduce the imbalance, but some remains"
    return f"{balance}; overlap is poor" if summary["overlap"] == "poor" else balance


def _file(result: Result) -> Paragraph:
    text = "No file of weights was written: add --to weights.csv. In Python they are in result.weights."
    if to := result.study.to:
        text = f"{Path(to).name} has every row of the input, in order. Use its column “weight”, which is "
        text += "0 for nonrespondents."
    return Paragraph(text)


def _worst(terms: Records, most: int) -> Records:
    """The least balanced terms: a third by the difference after weighting, the rest by that before."""
    after = sorted(terms, key=lambda row: -abs(row["after"]))[: most // 3]
    rest = sorted((row for row in terms if row not in after), key=lambda row: -abs(row["before"]))
    return sorted([*after, *rest][:most], key=lambda row: -abs(row["before"]))


def _balance_chart(result: Result) -> Chart:
    shown = _worst(records(result, "balance", model=result.summary["model"]), _CHARTED)
    estimates = [
        charts.Estimate(row["label"], abs(row[when]), series=f"{when.capitalize()} weighting")
        for when in ("after", "before")
        for row in shown
    ]
    references = {0: "", WELL_BALANCED: "usual limit"}
    spec = charts.intervals(estimates, "Distance from the whole sample, in SDs", references=references)
    note = f"The least balanced of {count(result.summary['balance_terms'])} terms, weighted or not."
    return Chart("balance_chart", "Balance of the respondents", spec, note)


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
    note += "The model with the smallest is used, whatever its AUC. " * (len(summary["candidates"]) > 1)
    note += "The regression is shown for comparison only." * ("regression" not in summary["candidates"])
    columns = ["Weights from", *(_KINDS[kind] for kind in kinds), "Design effect", "AUC"]
    return Table("overview", "Largest imbalance, by model", columns, rows, note.strip())


def _balance(result: Result) -> Chapter:
    summary, rows = result.summary, []
    for kind, title in _KINDS.items():
        terms = records(result, "balance", model=summary["model"], kind=kind)
        if kind == "product" and len(terms) > _LISTED_PRODUCTS:
            terms, title = _worst(terms, _LISTED_PRODUCTS), f"{title} (the least balanced)"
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


def _weights(result: Result) -> Chapter:
    summary = result.summary
    points = ("Smallest", "Lower quartile of", "Median", "Upper quartile of", "Largest")
    figures: list[tuple[str, Cell]] = [
        ("Respondents", count(summary["respondents"])),
        ("Response rate", percent(summary["response_rate"], 1)),
        *((f"{point} adjustment", fixed(v)) for point, v in zip(points, summary["adjustments"], strict=True)),
        ("Adjustments trimmed", count(summary["trimmed"])),
        ("Design effect of the base weights", fixed(summary["design_effect_before"])),
        ("Design effect of the adjusted weights", fixed(summary["design_effect"])),
        ("Effective sample size", count(summary["effective_rows"])),
    ]
    note = (
        "A respondent's weight is the base weight times the adjustment, and the respondents' weights add up "
        "to the whole sample's base weights. Design effects are Kish's, from unequal weights alone."
    )
    blocks: list[Block] = [Table("weights", "The weights", ["", "Value"], [Row(f) for f in figures], note)]
    if classes := records(result, "propensity_classes"):
        rows = []
        for row in classes:
            span = f"{bounded(row['from'])} to {bounded(row['to'])}"
            counts = count(row["rows"]), count(row["respondents"]), percent(row["response_rate"], 1)
            rows.append(Row([str(row["class"]), span, *counts, fixed(row["adjustment"])]))
        columns = ["Class", "Propensities", "Rows", "Respondents", "Response rate", "Adjustment"]
        blocks.append(Table("propensity_classes", "Propensity classes", columns, rows))
    return Chapter("The weights", blocks, f"design effect {fixed(summary['design_effect'])}")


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
    return Chapter("The propensities", blocks, f"AUC {bounded(summary['auc'])}")
