"""What particular models have to show: coefficients side by side, the tree, degrees and loss curves."""

from collections.abc import Iterator

from surveyml.errors import counted, listed
from surveyml.render.blocks import Cell, Chapter, Chart, Row, Table
from surveyml.render.charts import Point, lines
from surveyml.render.numbers import count, p_value, significant
from surveyml.sections.coefficients.wording import by_class, errors_prefix, term_rows
from surveyml.sections.learners import TABLES
from surveyml.sections.learners.compute import findings
from surveyml.sections.learners.tree_drawing import tree_blocks
from surveyml.sections.learners.tuning_report import tuning_section
from surveyml.sections.records import Record, family_of, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section

_TITLES = {"sgd": "SGD", "svm_linear": "Linear SVM", "elastic_net": "Elastic net"}
_UPDATES = {"rmsprop": "RMSProp"}
"""The updates whose titles are not just capitalised."""


def learner_sections(result: Result) -> list[Chapter]:
    """A section for each of these tables that the result has."""
    return [*_side_by_side(result), *_tree(result), *_degrees(result), *_loss_curve(result)]


def _side_by_side(result: Result) -> Iterator[Chapter]:
    if not (found := records(result, "side_by_side")):
        return
    regression = [row for row in found if row["model"] == "regression"]
    others = list(dict.fromkeys(row["model"] for row in found))[1:]
    estimates = {(row["model"], row["term"], row.get("class")): row["estimate"] for row in found}
    prefix, disputed = errors_prefix(result), sum(row["signs_disagree"] for row in regression)

    def cells(row: Record) -> list[Cell]:
        beside = [significant(estimates[model, row["term"], row.get("class")]) for model in others]
        marks = ["disagree" if row["signs_disagree"] else ""] if disputed else []
        return [significant(row["estimate"]), p_value(row[f"{prefix}p"]), *beside, *marks]

    columns = ["", "Regression", "p", *(_TITLES[model] for model in others), *(["Signs"] if disputed else [])]
    title, note = (
        "Coefficients of the linear models",
        _side_by_side_note(result, others, found[0]["refitted"]),
    )
    tables = [
        Table(f"side_by_side{number}", title + contrast, columns, term_rows(rows, cells), note)
        for number, contrast, rows in by_class(regression)
    ]
    gist = f"signs disagree on {counted(disputed, 'coefficient')}" if disputed else "every sign agrees"
    yield Chapter("Coefficients side by side", tables, gist)


def _side_by_side_note(result: Result, models: list[str], refitted: bool) -> str:
    scale = family_of(result).scale
    units = f"{scale} for one unit of each variable" if scale else "the variables' own units"
    sentences = [f"Coefficients are in {units}."]
    if refitted:
        sentences.append(
            "For this table the regression was refitted with an intercept and main effects alone."
        )
    sentences.append(
        "Only the regression has p-values: the usual tests do not hold for tuned or penalised models."
    )
    if records(result, "fit", model="regression", statistic="draws"):
        sentences.append("The regression is pooled over imputations; the others saw one filling of the gaps.")
    if "elastic_net" in models:
        sentences.append("The elastic net sets weak coefficients to zero, and may merge a factor's levels.")
    if "svm_linear" in models and not family_of(result).is_number:
        sentences.append("The SVM's decision values are calibrated to log odds.")
    return " ".join(sentences)


def _tree(result: Result) -> Iterator[Chapter]:
    if not (nodes := records(result, "tree", model="tree")):
        return
    family, predicts = family_of(result), "the likeliest class with its probability"
    if family.is_number:
        predicts = f"the mean of “{result.summary['outcome_label']}”"
    elif len({node["class"] for node in nodes}) == 1:
        predicts = f"the probability of “{nodes[0]['class']}”"
    if result.study.balance:
        predicts += " among the balanced rows"
    gist = counted(sum(node["leaf"] for node in nodes), "leaf", "leaves")
    if len(nodes) > 1:
        gist += f"; the first split is on {nodes[1]['label']}"
    yield Chapter("Decision tree", tree_blocks(nodes, not family.is_number, predicts), gist)


def _degrees(result: Result) -> Iterator[Chapter]:
    if not (found := records(result, "degrees", model="polynomial")):
        return
    error, name = family_of(result).error_of, family_of(result).error
    lowest = min(found, key=lambda row: row["held_out"])
    chosen = next(row["degree"] for row in found if row["chosen"])
    errors = [(row["degree"], error(row["held_out"]), error(row["train"])) for row in found]
    # One wild extrapolation would flatten the rest of the chart.
    in_view = [each for each in errors if each[1] <= 3 * errors[0][1]]
    points = [Point(degree, held, "Held out", marked=degree == chosen) for degree, held, _ in in_view]
    points += [Point(degree, train, "Training") for degree, _, train in errors]
    limit = {error(lowest["held_out"] + lowest["se"]): "best + 1 SE"}
    spec = lines(points, "Degree", name, dots=True, y_references=limit)
    for layer in spec["layer"]:
        if "axis" in (x := layer["encoding"].get("x", {})):
            x["axis"] |= {"values": [degree for degree, _, _ in errors], "format": "d"}
    note = "The ring marks the lowest degree whose held-out error is within one standard error of the best."
    if beyond := [str(each[0]) for each in errors if each not in in_view]:
        note += f" The held-out error is off the chart at degree {listed(beyond)}."
    rows = [
        Row([count(d), significant(train, 4), significant(held, 4)], "strong" if d == chosen else "plain")
        for d, held, train in errors
    ]
    columns = ["Degree", f"Training {name}", f"Held-out {name}"]
    table = Table("degrees", "Error by degree", columns, rows, "From the final model's tuning folds.")
    chart = Chart("error_by_degree", "Training and held-out error by degree", spec, note)
    yield Chapter("Polynomial degree", [chart, table], f"degree {chosen} was chosen")


def _loss_curve(result: Result) -> Iterator[Chapter]:
    if not (found := records(result, "loss_curve", model="sgd")):
        return
    names = [f"{_UPDATES.get(row['update'], row['update'].title())}, rate {row['rate']:g}" for row in found]
    errors = [family_of(result).error_of(row["loss"]) for row in found]
    points = [Point(row["epoch"], error, name) for row, error, name in zip(found, errors, names, strict=True)]
    low, start = min(errors), errors[0]
    span = (low - (start - low) / 20, start) if low < start < max(errors) else None
    spec = lines(points, "Passes over the data", f"Training {family_of(result).error}", y_range=span)
    note = "The learning rate starts as shown and falls to zero by the last pass."
    if len(set(names)) > 1:
        note += " Each update has its own best rate, and the dark line is the one that was chosen."
    yield Chapter("Gradient descent", [Chart("loss_curve", "Loss curve", spec, note)], names[0])


LEARNERS = Section(
    TABLES, findings, chapters=lambda result: [*learner_sections(result), tuning_section(result)]
)
