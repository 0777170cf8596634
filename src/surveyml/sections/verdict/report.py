"""The comparison at a glance: each challenger's gain, and the main scores."""

from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chart, Paragraph, Row, Table
from surveyml.render.numbers import bounded, gain_cells
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import deciding_model, family_of, model_titles, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.sections.verdict import TABLES
from surveyml.sections.verdict.compute import findings
from surveyml.sections.verdict.paper import comparison_method, comparison_results, evaluation_phrase


def gain_blocks(result: Result) -> list[Block]:
    titles, margin = model_titles(result), result.study.margin
    estimates = [
        charts.Estimate(titles[row["model"]], row["gain"], row["low"], row["high"])
        for row in records(result, "gains")
        if row["gain"] is not None
    ]
    if not estimates:
        return [_overview(result)]
    spec = charts.intervals(
        estimates, "Gain in held-out R² over the regression", references={margin: "margin", 0: "no gain"}
    )
    note = f"Approximate 95% intervals. A gain under {bounded(margin)} counts as too small to matter."
    return [Chart("gains", "Gain over the regression", spec, note, for_paper=True), _overview(result)]


def _overview(result: Result) -> Table:
    summary = result.summary
    metrics = family_of(result).headline_metrics
    gains = {row["model"]: row for row in records(result, "gains")}
    weights = {row["model"]: row["weight"] for row in records(result, "stack_weights")}
    scores, rows = scores_of(result, summary["part"]), []
    for model, title in model_titles(result).items():
        if scores[model]["r2"]["reason"]:
            rows.append(Row([f"{title} (failed)"]))
            continue
        cells: list[Cell] = [METRICS[metric].style(scores[model][metric]["value"]) for metric in metrics]
        if gains:
            cells += (
                gain_cells(*(gains[model][end] for end in ("gain", "low", "high")))
                if model in gains
                else ["", ""]
            )
        if model in weights:
            cells.append(bounded(weights[model], 2))
        rows.append(Row([title, *cells], "strong" if model == deciding_model(result) else "plain"))
    note = f"From {evaluation_phrase(result)}."
    if weights:
        note += (
            " The stack blends the models with the weights shown, and its gain is the verdict. The other "
            "intervals allow for the number of challengers."
        )
    if gains and summary["verdict_rows"] < summary["scored_rows"]:
        note += f" Gains use only the {summary['verdict_rows']:,} test rows that have no twin in training."
    if not family_of(result).is_number:
        note += " R² is of the predicted probabilities."
    columns = [
        "Model",
        *(METRICS[metric].title for metric in metrics),
        *(["Gain", "95% interval"] if gains else []),
        *(["Weight"] if weights else []),
    ]
    return Table("overview", "Held-out performance", columns, rows, note, for_paper=True)


def _lead(result: Result) -> list[Block]:
    return [Paragraph(result.summary["text"]), *gain_blocks(result)]


VERDICT = Section(TABLES, findings, _lead, method=comparison_method, results=comparison_results)
