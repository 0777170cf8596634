"""The tables and charts that only the app shows."""

import numpy as np
import pytest

import surveyml
from surveyml.app.downloads import offered
from surveyml.app.drawing import sealed_document
from surveyml.app.exploring import named_pareto_chart
from surveyml.app.threshold import threshold_blocks
from surveyml.commands import document_of
from surveyml.sections.subsets.explore import refine

PREDICTORS = ["age", "trust", "region"]
QUICK = {"compare": {"models": ["elastic_net", "regression_plus"], "folds": 3}, "select": {"folds": 3}}


@pytest.mark.parametrize(
    ("analysis", "outcome", "terms"),
    [
        ("compare", "score", {"blocks": [["age"], ["center(trust)"], ["age:trust"]], "by": "region"}),
        ("compare", "voted", {"predictors": PREDICTORS}),
        ("select", "voted", {"predictors": PREDICTORS}),
    ],
)
def test_a_sealed_report_is_the_same_whatever_the_test_rows_hold(people, analysis, outcome, terms):
    people["part"] = np.where(people.index % 4, "train", "test")
    scrambled, tested = people.copy(), people["part"] == "test"
    scrambled.loc[tested, outcome] = people.loc[~tested, outcome].to_numpy()[: tested.sum()]
    scrambled.loc[tested, "trust"] *= 0.5
    run = getattr(surveyml, analysis)
    first, second = (
        run(frame, outcome, split="part", jobs=1, **terms, **QUICK[analysis]) for frame in (people, scrambled)
    )
    assert sealed_document(first) == sealed_document(second)
    assert document_of(first).lead != document_of(second).lead
    assert list(offered(first, None, sealed=True)) == ["study.toml"]


def test_at_one_half_the_threshold_tables_are_those_of_the_report(people):
    result = surveyml.compare(people, "voted", PREDICTORS, models="regression", folds=3, jobs=1)
    matrices, scores = threshold_blocks(result, 50)
    reported = next(block for block in document_of(result).blocks if getattr(block, "key", "") == "confusion")
    assert (matrices.columns, matrices.rows) == (reported.columns, reported.rows)
    held_out = result.tables["scores"].query("part == 'cv'").set_index("metric")["value"]
    assert [cell.value for cell in scores.rows[0].cells[1:]] == pytest.approx(
        held_out[["accuracy", "sensitivity", "specificity", "precision"]].tolist()
    )
    assert all(threshold_blocks(result, hundredths)[1].rows for hundredths in range(1, 100))


def test_each_point_of_the_pareto_plot_names_its_own_model(people):
    ranking = refine(surveyml.select(people, "score", [*PREDICTORS, "wt"], checks="none", jobs=1))
    chart, models = named_pareto_chart(ranking, {})
    fits = {tuple(row.terms): row.r2 for row in ranking.tables["best_by_size"].itertuples()}
    assert len(models) == 4
    for point in chart.spec["data"]["values"]:
        terms = models[int(point["name"].partition(":")[0]) - 1]
        assert (point["x"], point["y"]) == (len(terms), pytest.approx(fits[terms]))
