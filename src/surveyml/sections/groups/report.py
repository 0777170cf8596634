"""The groups' regressions side by side, and whom the common model serves badly."""

from collections.abc import Iterator
from functools import partial

from surveyml.errors import counted, listed
from surveyml.render.blocks import Block, Cell, Chapter, Paragraph, Row, Table
from surveyml.render.numbers import count, gain_cells, interval, p_phrase, p_value, significant
from surveyml.sections.coefficients.wording import errors_prefix, term_name
from surveyml.sections.groups import TABLES
from surveyml.sections.groups.compute import findings
from surveyml.sections.model_columns import model_columns
from surveyml.sections.performance.metric_names import METRICS
from surveyml.sections.records import LEVEL, Record, capitalised, family_of, in_prose, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section


def _lead(result: Result) -> Iterator[Block]:
    if sentences := " ".join(_results(result)):
        yield Paragraph(sentences)
    if not (scores := records(result, "scores_by", model="regression")):
        return
    family, by_metric = family_of(result), {(row["group"], row["metric"]): row for row in scores}
    gains = {row["group"]: row for row in records(result, "gains_by", model="stack")}
    metrics, rows = {name: METRICS[name] for name in family.headline_metrics}, []
    two_digits = partial(significant, digits=2)
    for group in dict.fromkeys(row["group"] for row in scores):
        bias, gain = by_metric[group, "bias"], gains.get(group)
        cells = [metric.style(by_metric[group, name]["value"]) for name, metric in metrics.items()]
        cells += [two_digits(bias["value"], signed=True), interval(bias["low"], bias["high"], two_digits)]
        rows.append(
            Row([group, *cells, *(gain_cells(gain["gain"], gain["low"], gain["high"]) if gain else [])])
        )
    note = (
        "The regression that was fitted to everyone, on each group's held-out rows. Bias is the mean "
        "prediction less the mean outcome"
    )
    note += "." if family.single_index else ", for the class that is furthest out."
    columns = ["", *(metric.title for metric in metrics.values()), "Bias", "95% CI"]
    if gains:
        note += " The gain is the stack's, in the group's own R²."
        columns += ["Gain", "95% interval"]
    title = f"Held-out performance by {result.summary['by_label']}"
    yield Table("scores_by", title, columns, rows, note, for_paper=True)


def _chapters(result: Result) -> Iterator[Chapter]:
    if not (groups := [row for row in records(result, "groups") if not row["reason"]]):
        return
    summary, differences = result.summary, _differences(result)

    def beside(term: Record) -> list[Cell]:
        key = term["term"], term.get("class")
        return [p_value(differences[key]) if key in differences else ""]

    note = "The last column tests that a coefficient is the same in every group."
    if caveat := family_of(result).group_caveat:
        note += f" {caveat}"
    if summary["by_missing"]:
        note += f" The group is missing for {counted(summary['by_missing'], 'row')}."
    title = f"{family_of(result).title} of {summary['outcome_label']}, by {summary['by_label']}"
    table = Table("coefficients_by", capitalised(title), ["p (equal)"], [], note)
    models = {row["group"]: records(result, "coefficients_by", group=row["group"]) for row in groups}
    foot = [("N", [count(row["rows"]) for row in groups])]
    yield Chapter("By group", list(model_columns(result, table, models, foot, beside)))


def _differences(result: Result) -> dict[tuple[str, str | None], float]:
    p = f"{errors_prefix(result)}p"
    return {
        (row["term"], row["class"]): row[p] for row in records(result, "differences_by") if row[p] is not None
    }


def _method(result: Result) -> Iterator[str]:
    how = ", as subpopulations of the design" if result.summary["design"] else ""
    yield (
        f"The regression was also fitted in each group of {in_prose(result.summary['by_label'])}{how}, "
        "with a Wald test that each coefficient was equal across them, not adjusted for their number."
    )


def _results(result: Result) -> Iterator[str]:
    by, differences = in_prose(result.summary["by_label"]), _differences(result)
    slopes = {
        (row["term"], row.get("class")): row for row in records(result, "coefficients_by", role="slope")
    }
    differing = sorted(
        (p, in_prose(term_name(slopes[key]))) for key, p in differences.items() if key in slopes and p < LEVEL
    )
    if differing:
        named = listed([f"{name} ({p_phrase(p)})" for p, name in differing], most=5)
        yield f"The groups of {by} differed in the coefficient of {named}."
    elif differences:
        yield f"No slope differed clearly between the groups of {by}."
    biases = records(result, "scores_by", model="regression", metric="bias")
    for side, end, sign in (("high", "low", 1), ("low", "high", -1)):
        names = [in_prose(row["group"]) for row in biases if sign * (row[end] or 0) > 0]
        if names and family_of(result).single_index:
            yield f"The common regression predicted too {side} for {listed(names)}."


GROUPS = Section(TABLES, findings, _lead, _chapters, _method, _results, needs="groups")
