import pandas as pd
import pytest

from surveyml.errors import FitError
from surveyml.models import learner, neural_net, sgd
from surveyml.solvers.sgd import UPDATES
from tests.support import training

pytestmark = pytest.mark.filterwarnings("error")


def test_each_update_has_a_loss_curve_from_the_variance_down_to_the_regressions_error():
    sample = training(400)
    fit, rows = sgd.fit(sample, {}), sample.rows
    curves = pd.DataFrame(fit.tables["loss_curve"])
    floor = (
        (learner("regression").fit(sample, {}).model.predict(rows.values)[:, 0] - rows.outcome) ** 2
    ).mean()
    ends = curves.groupby("update")["loss"].agg(["first", "last"])
    assert set(ends.index) == set(UPDATES)
    assert ends["first"].tolist() == pytest.approx([rows.outcome.var()] * 5)
    assert ends["last"].between(floor, 1.03 * floor).all()
    own = ((fit.model.predict(rows.values)[:, 0] - rows.outcome) ** 2).mean()
    assert curves[curves["chosen"]]["loss"].iloc[-1] == pytest.approx(own)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("module", [sgd, neural_net])
@pytest.mark.parametrize("rates", [(1e6,), (1e6, 1e12)])
def test_a_diverging_rate_fails_with_a_remedy(module, classes, rates):
    with pytest.raises(FitError, match=r"diverged.*--set \w+\.rate="):
        module.fit(training(100, classes), {"rate": rates, "epochs": (5,)})


def test_a_diverging_rate_among_others_is_passed_over_with_a_note():
    fit = sgd.fit(training(100), {"update": ("plain",), "rate": (1000.0, 0.05)})
    assert [trial.setting["rate"] for trial in fit.trials] == [fit.setting["rate"]] == [0.05]
    assert [note.code for note in fit.notes] == ["diverged"]


def test_a_network_finds_the_curve_and_the_interaction():
    fresh = training(3000, seed=1).rows
    predicted = neural_net.fit(training(1000), {}).model.predict(fresh.values)[:, 0]
    assert ((predicted - fresh.outcome) ** 2).mean() < 1.15  # The noise is 1, and straight lines leave 2.2.
