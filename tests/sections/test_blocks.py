import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml.commands import document_of
from surveyml.render.blocks import Table
from tests.regressions import survey
from tests.sections.by_r import ANSWERS, DESIGN, compared

BLOCKS = [["age"], ["trust", "female"], ["region"]]


@pytest.mark.parametrize("outcome", ["score", "voted"])
@pytest.mark.parametrize("kind", ["plain", "design"])
def test_each_blocks_test_matches_r(outcome, kind):
    table = compared(outcome, blocks=BLOCKS, **(DESIGN if kind == "design" else {})).tables["blocks"]
    expected = pd.DataFrame(step[kind] for step in ANSWERS[outcome]["nested"])
    np.testing.assert_allclose(table[list(expected)], expected, rtol=1e-6)
    assert list(table.df) == [1, 2, 3]
    assert list(table.r2_change.cumsum()) == pytest.approx(list(table.r2))


def test_a_blocks_gain_is_the_change_in_held_out_r2_between_two_runs():
    table = compared("score", blocks=BLOCKS, **DESIGN).tables["blocks"]
    alone = [compared("score", predictors=x, **DESIGN) for x in (["age"], ["age", "trust", "female"])]
    first, second = (each.tables["models"].held_out_r2.item() for each in alone)
    assert list(table.held_out_r2[:2]) == pytest.approx([first, second])
    assert table.low[1] < table.gain[1] == pytest.approx(second - first)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("score", {}),
        ("party", {"missing": "median", "draws": 3}),
        ("rating", {"ordered": True, "holdout": 0.3}),
    ],
)
def test_the_models_stand_side_by_side_on_the_same_rows(outcome, options, tmp_path):
    data = survey().assign(trust=lambda frame: frame.trust.mask(frame.index % 7 == 0))
    result = compared(outcome, data, blocks=BLOCKS, out=tmp_path, format=["docx", "tex", "xlsx"], **options)
    paper = document_of(surveyml.load(tmp_path)).sections[1].blocks
    table = next(each for each in paper if isinstance(each, Table) and each.key.startswith("block_coef"))
    assert table.columns[1::2] == ["Model 1: B", "Model 2: B", "Model 3: B"]
    trust = next(row for row in table.rows if row.cells[0] == "trust")
    assert trust.cells[1] == "" and trust.cells[3].value and trust.cells[5].value
    if not options:
        complete = compared(outcome, data.dropna(subset="trust"), predictors="age").coef()
        first = result.tables["block_coefficients"].query("block == 1")
        assert list(first.estimate) == pytest.approx(list(complete))
