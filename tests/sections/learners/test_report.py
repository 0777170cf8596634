import json
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
import vl_convert

from surveyml.models import learner
from surveyml.render.blocks import Chart, Paragraph
from surveyml.sections.learners.compute import side_by_side_findings
from surveyml.sections.learners.report import learner_sections
from surveyml.sections.learners.tree_drawing import DRAWN_TIPS, LISTED_LEAVES
from surveyml.sections.result import Result
from surveyml.study import Study
from tests.support import training

LABEL = "<b>Trust</b> & 'datum.x'"


@cache
def result_of(classes, complexity=0.01):
    sample = training(600, classes)
    first, *others = sample.schema.predictors
    sample = replace(sample, schema=replace(sample.schema, predictors=(replace(first, label=LABEL), *others)))
    grids = {"tree": {"complexity": (complexity,)}, "polynomial": {}, "elastic_net": {}}
    grids |= {"sgd": {"rate": (0.01,)}} if classes < 3 else {}
    fits = {name: learner(name).fit(sample, grid) for name, grid in grids.items()}
    records = dict(side_by_side_findings(sample.schema, sample.rows, fits).tables)
    for name, fit in fits.items():
        records |= {table: [{"model": name} | row for row in rows] for table, rows in fit.tables.items()}
    summary = {"outcome_label": "y", "outcome_kind": sample.schema.outcome.kind}
    return Result(Study(), summary, {name: pd.DataFrame(rows) for name, rows in records.items()})


def blocks(result):
    return {
        getattr(block, "key", ""): block for section in learner_sections(result) for block in section.blocks
    }


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_chart_is_strict_json_and_every_table_is_rectangular(classes):
    found = blocks(result_of(classes))
    assert {"tree", "tree_leaves", "error_by_degree", "degrees"} <= set(found)
    assert ("loss_curve" in found, "side_by_side_2" in found) == (classes < 3, classes == 3)
    for block in found.values():
        if isinstance(block, Chart):
            assert json.loads(json.dumps(block.spec, allow_nan=False))["data"]["values"]
        else:
            assert {len(row.cells) for row in block.rows if row.style != "heading"} == {len(block.columns)}


def test_the_tree_is_drawn_with_its_labels_as_text():
    drawing = vl_convert.vegalite_to_svg(blocks(result_of(0))["tree"].spec)
    assert "&lt;b&gt;Trust&lt;/b&gt;" in drawing
    assert "Everyone" in drawing


def test_a_large_tree_shows_its_main_branches_and_says_so():
    found = blocks(result_of(0, 0))
    assert len(found["tree"].spec["data"]["values"]) == 2 * DRAWN_TIPS - 1
    assert "dotted" in found["tree"].note
    assert len(found["tree_leaves"].rows) == LISTED_LEAVES
    assert all(row.cells[0].count(LABEL) <= 1 for row in found["tree_leaves"].rows)


def test_a_tree_without_splits_is_a_sentence():
    assert isinstance(blocks(result_of(0, 1))[""], Paragraph)


def test_only_the_regression_has_p_values():
    table = blocks(result_of(0))["side_by_side"]
    assert list(table.columns[:5]) == ["", "Regression", "p", "SGD", "Elastic net"]
    assert (table.rows[0].cells[0], table.rows[0].cells[2].text) == (LABEL, "< .001")


def test_a_result_without_these_models_has_no_sections():
    assert learner_sections(Result(Study(), {}, {})) == []
