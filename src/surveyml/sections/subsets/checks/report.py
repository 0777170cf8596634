"""The checks of the search: how often each term is chosen, and how the choice fares on other rows."""

from collections.abc import Iterator

from surveyml.errors import counted
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Row, Table
from surveyml.render.numbers import bounded, gain_cells, p_phrase, p_value, percent
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import Record, family_of, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.checks import FIRMLY_IN, FIRMLY_OUT, HELD_OUT_TABLES, STABILITY_TABLES
from surveyml.sections.subsets.checks.compute import chance_findings, held_out_findings, stability_findings
from surveyml.sections.subsets.ranking.report import weights_scope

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
    return Chart("stability", "How often each term is chosen", spec, note, for_paper=True)


def stability_section(result: Result) -> Chapter:
    stable = result.summary["stable"]
    checked = stable is not None
    terms = sorted(records(result, "terms", kept=False), key=lambda row: -row["inclusion_weight"])
    rows = []
    for row in terms:
        cells = [row["label"], "yes" if row["chosen"] else "", bounded(row["inclusion_weight"], 2)]
        share = [percent(row["bootstrap_share"])] if checked else []
        rows.append(Row([*cells, *share, p_value(row["p"])], "strong" if row["chosen"] else "plain"))
    over = weights_scope(result)
    note = (
        f"The inclusion weight sums the Akaike weights of the models that hold the term, over {over}. "
        "The last column tests the whole term in the model with every candidate, with a Bonferroni "
        f"correction for {len(terms):,} terms."
    )
    columns = [
        "Term",
        "Chosen",
        "Inclusion weight",
        *(["Bootstrap"] if checked else []),
        "p in the full model",
    ]
    blocks: list[Block] = [stability_chart(result)] if checked else []
    blocks.append(Table("terms", "The evidence for each candidate", columns, rows, note))
    gist = "inclusion weights" if not checked else "stable" if stable else "not stable"
    return Chapter("Stability" if checked else "The candidates", blocks, gist, not checked)


def held_out_section(result: Result) -> Chapter:
    summary = result.summary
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
    note = "Each fold runs its own search and predicts rows that it never saw."
    if tested:
        note = "The search never saw the test rows."
    note += " The gain is the search's held-out R² less that of the row's model; its interval is approximate."
    if family_of(result).has_event:
        note += " For a binary outcome R² is of the predicted probabilities."
    columns = ["", *(metric.title for metric in metrics.values()), "Gain over it", "95% CI"]
    gist = f"R² {bounded(summary['held_out_r2'])}, optimism {bounded(summary['optimism'])}"
    return Chapter("On new data", [Table("held_out", "Held-out performance", columns, rows, note)], gist)


def _chance_method(result: Result) -> Iterator[str]:
    summary = result.summary
    if summary["predicts"] is not None:
        resamples = "random sign flips of the scores, by cluster where there were clusters"
        if summary["null_test"] == "permutation":
            resamples = "permutations of the outcome"
        yield (
            "Whether anything predicts was tested by running one search on score statistics, for the data "
            f"and for {summary['null_resamples']} {resamples}."
        )


def _chance_results(result: Result) -> Iterator[str]:
    if result.summary["predicts"] is not None:
        did = "did" if result.summary["predicts"] else "did not do clearly"
        yield f"The search {did} better than chance ({p_phrase(result.summary['null_p'])})."


def _held_out_method(result: Result) -> Iterator[str]:
    summary = result.summary
    if summary["part"] == "cv":
        yield "Held-out performance was estimated by cross-validating the whole search (Varma & Simon, 2006)."
    else:
        rows = counted(summary["searched_rows"], "training row")
        yield f"The search used {rows}, and was scored once on the rest."


def _held_out_results(result: Result) -> Iterator[str]:
    summary = result.summary
    yield (
        f"{'Test-set' if summary['part'] == 'test' else 'Cross-validated'} R² was "
        f"{bounded(summary['held_out_r2'])}, against {bounded(summary['apparent_r2'])} on the rows that "
        "chose the model."
    )
    if summary.get("gain") is not None:
        gain, ends = gain_cells(summary["gain"], summary["low"], summary["high"])
        yield f"Its difference from that of the full model was {gain}, 95% interval {ends}."


def _stability_method(result: Result) -> Iterator[str]:
    if result.summary["stable"] is not None:
        samples = counted(result.summary["bootstraps"], "bootstrap sample")
        yield f"Stability was judged by repeating the search on {samples}."


def _stability_results(result: Result) -> Iterator[str]:
    summary = result.summary
    if summary["stable"] is not None:
        shares = [row["bootstrap_share"] for row in records(result, "terms", chosen=True, kept=False)]
        each = f", and each of its terms in at least {percent(min(shares), 1)}" if shares else ""
        yield (
            f"The best model was chosen in {percent(summary['same_model_share'], 1)} of the bootstrap samples"
            f"{each}. The choice was {'stable' if summary['stable'] else 'not stable'}, by the rule that "
            f"each chosen term recurs in at least {FIRMLY_IN:.0%} and no other in over {FIRMLY_OUT:.0%}."
        )


CHANCE = Section(compute=chance_findings, method=_chance_method, results=_chance_results)
HELD_OUT = Section(
    HELD_OUT_TABLES,
    held_out_findings,
    chapters=lambda result: [held_out_section(result)],
    method=_held_out_method,
    results=_held_out_results,
    needs="scores",
)
STABILITY = Section(
    STABILITY_TABLES,
    stability_findings,
    chapters=lambda result: [stability_section(result)],
    method=_stability_method,
    results=_stability_results,
)
