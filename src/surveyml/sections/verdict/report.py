"""The comparison at a glance: each challenger's gain, and the main scores."""

from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chart, Paragraph, Row, Table
from surveyml.render.numbers import bounded, gain_cells
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import is_numeric, model_titles, records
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
    note = (
        f"Approximate 95% intervals, allowing for the number of challengers. A gain under {margin:g} counts "
        "as too small to matter."
    )
    return [Chart("gains", "Gain over the regression", spec, note), _overview(result)]


def _overview(result: Result) -> Table:
    summary = result.summary
    metrics = ["rmse", "r2"] if is_numeric(result) else ["accuracy", "auc", "r2"]
    gains = {row["model"]: row for row in records(result, "gains")}
    scores, rows = scores_of(result, summary["part"]), []
    for model, title in model_titles(result).items():
        if scores[model]["r2"]["reason"]:
            rows.append(Row([f"{title} (failed)"]))
            continue
        cells: list[Cell] = [METRICS[metric].style(scores[model][metric]["value"]) for metric in metrics]
        if gain := gains.get(model):
            cells += gain_cells(gain["gain"], gain["low"], gain["high"])
        winner = summary["verdict"] == "ml_better" and model == summary["best"]
        rows.append(Row([title, *cells], "strong" if winner else "plain"))
    note = f"From {evaluation_phrase(result)}."
    if gains and summary["verdict_rows"] < summary["scored_rows"]:
        note += f" Gains use only the {summary['verdict_rows']:,} test rows that have no twin in training."
    if majority := scores["regression"].get("majority_accuracy"):
        note += (
            f" Always predicting the commonest class has accuracy {bounded(majority['value'])}. R² is of "
            "the predicted probabilities."
        )
    columns = [
        "Model",
        *(METRICS[metric].title for metric in metrics),
        *["Gain", "95% interval"] * bool(gains),
    ]
    return Table("overview", "Held-out performance", columns, rows, note)


def _lead(result: Result) -> list[Block]:
    return [Paragraph(result.summary["text"]), *gain_blocks(result)]


VERDICT = Section(TABLES, findings, _lead, method=comparison_method, results=comparison_results)
