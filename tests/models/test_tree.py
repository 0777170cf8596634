from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyml.models import tree
from tests.models.published import dealt, sample_of
from tests.support import training


def test_a_planted_tree_is_found_and_described_in_the_variables_own_words():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(18, 80, 900), "noise": random.normal(size=900)})
    frame["region"] = random.choice(["East", "North", "South", "West"], 900)
    frame["y"] = np.where(frame["age"] < 45, 0, 4 + 2 * frame["region"].isin(["East", "West"]))
    frame["y"] += random.normal(size=900) / 3
    nodes = pd.DataFrame(tree.fit(dealt(*sample_of(frame, "y")), {}).tables["tree"])
    conditions = nodes["cut"].where(nodes["relation"] != "in", nodes["levels"])
    assert list(zip(nodes["parent"], nodes["variable"], nodes["relation"], conditions, strict=True))[1:] == [
        (0, "age", "≤", 44),
        (0, "age", "≥", 45),
        (2, "region", "in", "North / South"),
        (2, "region", "in", "East / West"),
    ]
    assert nodes[nodes["leaf"]]["prediction"].tolist() == pytest.approx([0, 4, 6], abs=0.1)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_following_the_written_conditions_gives_the_models_predictions(classes):
    sample = training(500, classes, weighted=True)
    fit, rows = tree.fit(sample, {"complexity": (0.003,)}), sample.rows
    predicted, members = fit.model.predict(rows.values).max(axis=1), [np.ones(len(rows), dtype=bool)]
    for node in fit.tables["tree"][1:]:
        position = sample.schema.position(node["variable"])
        x, levels = rows.values[:, position], sample.schema.predictors[position].levels
        if levels:
            meets = np.array([level in node["levels"] for level in levels])[x.astype(int)]
        else:
            meets = (x <= node["cut"]) == (node["relation"] == "≤")
        members.append(here := members[node["parent"]] & meets)
        assert (here.sum(), rows.weights[here].sum() / len(rows)) == pytest.approx(
            (node["rows"], node["share"])
        )
        if node["leaf"]:
            assert predicted[here] == pytest.approx(node["prediction"])
    assert len(members) > 20


@pytest.mark.parametrize("grid", [{}, {"min_leaf": (1,)}])
def test_no_node_of_a_few_rows_is_described_however_heavy_they_are(grid):
    sample = training(80)
    outcome, weights = sample.rows.outcome.copy(), np.ones(80)
    outcome[3], weights[3] = 12, 20
    sample = replace(sample, rows=replace(sample.rows, outcome=outcome, weights=weights / weights.mean()))
    nodes = pd.DataFrame(tree.fit(sample, {"complexity": (0,), **grid}).tables["tree"])
    assert nodes["rows"].min() >= 5
    assert nodes[nodes["leaf"]]["rows"].sum() == 80
    assert not np.isin(nodes["cut"], sample.rows.values).any()
