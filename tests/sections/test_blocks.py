import numpy as np
import pandas as pd
import pytest

from surveyml.commands import document_of
from surveyml.render.arrangement import on_paper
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
def test_the_models_stand_side_by_side_on_the_same_rows(outcome, options):
    data = survey().assign(trust=lambda frame: frame.trust.mask(frame.index % 7 == 0))
    result = compared(outcome, data, blocks=BLOCKS, **options)
    paper = document_of(result).sections[1].blocks
    table = next(each for each in paper if isinstance(each, Table) and each.key.startswith("block_coef"))
    assert table.columns[1::2] == [f"Model {k}: {'odds ratio' if options else 'B'}" for k in (1, 2, 3)]
    trust = next(row for row in table.rows if row.cells[0] == "trust")
    assert trust.cells[1] == "" and trust.cells[3].value and trust.cells[5].value
    if not options:
        complete = compared(outcome, data.dropna(subset="trust"), predictors="age").coef()
        first = result.tables["block_coefficients"].query("block == 1")
        assert list(first.estimate) == pytest.approx(list(complete))


def test_a_counts_rate_ratios_are_in_the_paper_and_its_coefficients_in_the_appendix():
    data = survey().assign(visits=lambda frame: np.random.default_rng(0).poisson(np.exp(frame.trust / 3)))
    result = compared("visits", data, blocks=BLOCKS, counts="poisson")
    paper, appendix = (
        {block.key: block for chapter in part for block in chapter.blocks if isinstance(block, Table)}
        for part in on_paper(document_of(result))
    )
    trust = next(row for row in paper["block_coefficients_ratios"].rows if row.cells[0] == "trust")
    expected = result.tidy().set_index("term").loc["trust"]
    assert trust.cells[5].value == pytest.approx(np.exp(expected.estimate))
    assert [end.value for _, end in trust.cells[6].parts] == pytest.approx(
        np.exp([expected.low, expected.high])
    )
    assert "block_coefficients" in appendix
