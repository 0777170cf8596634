import numpy as np
import pandas as pd
import pytest

from surveyml.commands import document_of
from surveyml.render.pictures import svg
from tests.regressions import survey
from tests.sections.by_r import ANSWERS, DESIGN, compared


@pytest.mark.parametrize("outcome", ["score", "voted"])
def test_slopes_by_group_match_r(outcome):
    result = compared(outcome, predictors=["age", "trust", "region", "trust:region"], **DESIGN)
    expected = pd.DataFrame(ANSWERS[outcome]["slopes"]).set_index("at")
    slopes = result.tables["slopes"].query("variable == 'trust'").set_index("at").loc[expected.index]
    np.testing.assert_allclose(slopes[["estimate", "se"]], expected, rtol=1e-6)
    if outcome == "score":
        joint = result.tables["term_tests"].set_index("term").p["trust:region"]
        assert list(slopes.difference_p) == pytest.approx([joint] * 4)


def test_a_number_moderates_at_its_mean_and_an_sd_either_side():
    result, age = compared("score", predictors=["age", "trust", "age:trust"]), survey().age
    slopes, b = result.tables["slopes"].query("variable == 'trust'"), result.coef()
    at = slopes["at"].to_numpy(float)
    assert at == pytest.approx(age.mean() + age.std() * np.array([-1, 0, 1]), rel=2e-3)
    assert list(slopes.estimate) == pytest.approx(list(b.trust + b["age:trust"] * at))
    assert slopes.difference_p.iloc[0] == pytest.approx(result.tables["coefficients"].p.iloc[-1])


@pytest.mark.parametrize(
    ("outcome", "pair", "options"),
    [
        ("voted", ("female", "region"), {}),
        ("party", ("trust", "female"), {"missing": "median", "draws": 3}),
        ("rating", ("trust", "age"), {"ordered": True, "weights": "weight"}),
    ],
)
def test_a_written_interaction_is_the_papers_figure(outcome, pair, options):
    data = survey().assign(trust=lambda frame: frame.trust.mask(frame.index % 7 == 0))
    result = compared(outcome, data, predictors=[*pair, ":".join(pair)], **options)
    *tables, figure = document_of(result).sections[1].blocks
    assert "slopes" in [table.key for table in tables]
    assert (
        figure.key == "interaction_1" and all(name in figure.title for name in pair) and "<svg" in svg(figure)
    )
    curves = result.tables["interaction_curves"]
    assert ((curves.low < curves.prediction) & (curves.prediction < curves.high)).all()


def test_a_centred_moderators_mean_is_zero_exactly():
    slopes = compared("score", predictors="center(age)*trust").tables["slopes"]
    assert slopes.query("variable == 'trust'")["at"].iloc[1] == 0
