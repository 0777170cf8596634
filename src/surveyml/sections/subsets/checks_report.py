"""The checks of the search: how often each term is chosen, and how the choice fares on other rows."""

from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Row, Table
from surveyml.render.numbers import bounded, gain_cells, p_value, percent
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import Record, records
from surveyml.sections.result import Result
from surveyml.sections.subsets.checks import FIRMLY_IN, FIRMLY_OUT
from surveyml.sections.subsets.chosen import SELECTED
from surveyml.sections.subsets.models_report import weights_scope

MAX_BARS = 40

_SHOWN = ("r2", "rmse", "mae", "auc", "accuracy", "log_loss")


def stability_chart(result: Result) -> Chart:
    terms = sorted(records(result, "terms", kept=False), key=lambda row: -row["bootstrap_share"])[:MAX_BARS]
    series = {True: "In the chosen model", False: "Left out"}
    bars = [charts.Estimate(t["label"], t["bootstrap_share"], series=series[t["chosen"]]) for t in terms]
    references = {FIRMLY_OUT: "", FIRMLY_IN: ""}
    note = (
        f"The search was repeated on {result.summary['bootstraps']} bootstrap samples, and chose exactly "
        f"this model in {percent(result.summary['same_model_share'])}. The choice is stable if its terms "
        f"all reach the line at {FIRMLY_IN:.0%} and no other passes the line at {FIRMLY_OUT:.0%}."
    )
    spec = charts.bars(bars, "Share of bootstrap samples", references=references, percent=True)
    return Chart("stability", "How often each term is chosen", spec, note)


def stability_section(result: Result) -> Chapter:
    stable = result.summary["stable"]
    checked = stable is not None
    terms = sorted(records(result, "terms", kept=False), key=lambda row: -row["inclusion_weight"])
    rows = [
        Row(
            [row["label"], "yes" * row["chosen"], bounded(row["inclusion_weight"], 2)]
            + [percent(row["bootstrap_share"])] * checked
            + [p_value(row["p"])],
            "strong" if row["chosen"] else "plain",
        )
        for row in terms
    ]
    over = weights_scope(result)
    note = (
        f"The inclusion weight sums the Akaike weights of the models that hold the term, over {over}. p "
        "tests the whole term in the model with every candidate, with a Bonferroni correction for "
        f"{len(terms):,} terms."
    )
    columns = ["Term", "Chosen", "Inclusion weight", *["Bootstrap"] * checked, "p"]
    blocks: list[Block] = [stability_chart(result)] if checked else []
    blocks.append(Table("terms", "The evidence for each candidate", columns, rows, note))
    gist = "inclusion weights" if not checked else "stable" if stable else "not stable"
    return Chapter("Stability" if checked else "The candidates", blocks, gist, not checked)


def held_out_section(result: Result) -> Chapter:
    summary = result.summary
    if "part" not in summary:
        return Chapter("On new data", [])
    part, tested = summary["part"], summary["part"] == "test"
    held_out, own = scores_of(result, part), scores_of(result, "train")[SELECTED]
    metrics = {name: METRICS[name] for name in _SHOWN if name in own}
    gains = {g["against"]: gain_cells(g["gain"], g["low"], g["high"]) for g in records(result, "gains")}
    titles = {
        SELECTED: "The chosen model, on the test rows" if tested else "The whole search, cross-validated",
        "full": "Every candidate",
        "kept": "The kept terms alone" if records(result, "terms", kept=True) else "No predictor",
    }

    def cells(scores: Record) -> list[Cell]:
        return [metric.style(scores[name]["value"]) for name, metric in metrics.items()]

    rows = [Row(["The chosen model, on the rows that chose it", *cells(own), "", ""])]
    for model, scores in held_out.items():
        line = [titles[model], *cells(scores), *gains.get(model, ["", ""])]
        rows.append(Row(line, "strong" if model == SELECTED else "plain"))
    how = (
        "The search never saw the test rows."
        if tested
        else "Each fold runs its own search and predicts rows that it never saw."
    )
    note = (
        f"{how} The gain is the search's held-out R² less that of the row's model; its interval is "
        "approximate."
    )
    note += " For a binary outcome R² is of the predicted probabilities." * (summary["event"] is not None)
    columns = ["", *(metric.title for metric in metrics.values()), "Gain over it", "95% CI"]
    gist = f"R² {bounded(summary['held_out_r2'])}, optimism {bounded(summary['optimism'])}"
    return Chapter("On new data", [Table("held_out", "Held-out performance", columns, rows, note)], gist)
