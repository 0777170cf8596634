import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import linear_model

from surveyml.solvers.elastic_net import ElasticNet
from surveyml.solvers.links import predictions
from surveyml.solvers.recalibration import MAX_SLOPE, recalibrate


def sample(link, rows=200):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(rows, 6)) + random.normal(size=(rows, 1))
    outcome = matrix @ [1, -0.7, 0.3, 0, 0, 0] + random.normal(size=rows)
    classes = np.eye(3)[np.digitize(outcome, [-0.5, 1])]
    targets = {"identity": outcome[:, None], "logit": classes[:, 2:], "softmax": classes}[link]
    return matrix, targets, random.integers(1, 4, size=rows).astype(float)


def solved(matrix, targets, weights, link, penalty, mix):
    net = ElasticNet(matrix, targets, weights, link)
    net.solve(penalty, mix)
    return net


@pytest.mark.parametrize(("penalty", "mix"), [(0.2, 1.0), (0.05, 0.5), (0.5, 0.1)])
def test_least_squares_is_scikit_learns(penalty, mix):
    matrix, targets, weights = sample("identity")
    peer = linear_model.ElasticNet(alpha=penalty, l1_ratio=mix, tol=1e-12).fit(matrix, targets[:, 0], weights)
    found = solved(matrix, targets, weights, "identity", penalty, mix).coefficients[0]
    assert found == pytest.approx([*peer.coef_, peer.intercept_], abs=1e-6)
    assert ((found[:-1] == 0) == (peer.coef_ == 0)).all()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("link", ["logit", "softmax"])
@pytest.mark.parametrize(("penalty", "mix"), [(0.03, 0.9), (0.01, 0.2)])
def test_classes_are_scikit_learns(link, penalty, mix):
    matrix, targets, weights = sample(link)
    labels = targets[:, 0] if link == "logit" else targets.argmax(axis=1)
    strength = {"C": 1 / (penalty * weights.sum()), "l1_ratio": mix}
    peer = linear_model.LogisticRegression(
        **strength, solver="saga", tol=1e-9, max_iter=10_000, random_state=0
    )
    if peer.get_params().get("penalty") == "l2":
        peer.set_params(penalty="elasticnet")
    copies = np.repeat(np.arange(len(matrix)), weights.astype(int))
    expected = peer.fit(matrix[copies], labels[copies]).predict_proba(matrix)[:, -targets.shape[1] :]
    assert solved(matrix, targets, weights, link, penalty, mix).predicted == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("link", ["identity", "logit", "softmax"])
def test_a_whole_number_weight_equals_repeated_rows(link):
    matrix, targets, weights = sample(link)
    weights[:20] = 0
    copies = np.repeat(np.arange(len(matrix)), weights.astype(int))
    repeated = solved(matrix[copies], targets[copies], np.ones(len(copies)), link, 0.02, 0.5)
    assert solved(matrix, targets, weights, link, 0.02, 0.5).coefficients == pytest.approx(
        repeated.coefficients
    )


def test_counts_are_statsmodels_poisson_fit():
    matrix, _, weights = sample("identity")
    counts = np.random.default_rng(1).poisson(np.exp(matrix[:, 0] / 2 - matrix[:, 1] / 3))
    peer = sm.GLM(counts, np.c_[matrix, np.ones(200)], sm.families.Poisson(), freq_weights=weights).fit()
    assert solved(matrix, counts[:, None], weights, "log", 0, 1).coefficients[0] == pytest.approx(peer.params)


def test_one_newton_step_all_but_reaches_the_fit_of_another_mix():
    data = (*sample("logit"), "logit")
    net, other = solved(*data, 0.02, 0.5), solved(*data, 0.01, 1)
    stepped = net.quadratic_minimum(0.01, 1, net.coefficients, 1e-9)
    assert (
        np.abs(stepped - other.coefficients).max() < np.abs(net.coefficients - other.coefficients).max() / 4
    )


def test_the_largest_penalty_is_where_the_first_slope_enters():
    data = (*sample("logit"), "logit")
    largest = ElasticNet(*data).largest_penalty()
    assert np.count_nonzero(solved(*data, 1.001 * largest, 1).coefficients[0, :-1]) == 0
    assert np.count_nonzero(solved(*data, 0.999 * largest, 1).coefficients[0, :-1]) == 1


@pytest.mark.filterwarnings("error")
def test_separated_classes_without_a_penalty_end_finite():
    matrix, _, weights = sample("logit")
    events = (matrix[:, :1] > 0) * 1.0
    assert solved(matrix, events, weights, "logit", 0, 1).predicted == pytest.approx(events, abs=1e-4)


def test_a_stretch_is_a_logistic_regression_on_the_scores():
    matrix, targets, weights = sample("logit", rows=20_000)
    scores = matrix[:, :3] @ [[0.7], [-0.5], [0.2]]
    expected = (
        sm.GLM(targets, sm.add_constant(scores), sm.families.Binomial(), freq_weights=weights).fit().params
    )
    slope, (intercept,) = recalibrate(scores, targets, weights, "logit")
    assert [intercept, slope] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("link", ["identity", "logit", "softmax"])
def test_a_stretch_never_reverses_or_explodes_and_keeps_the_mean(link):
    _, targets, weights = sample(link)
    for scores, limit in ((-targets, 0), (targets / 100, MAX_SLOPE)):
        slope, intercepts = recalibrate(scores, targets, weights, link)
        assert slope == limit
        mean = np.average(predictions(slope * scores + intercepts, link), axis=0, weights=weights)
        assert mean == pytest.approx(np.average(targets, axis=0, weights=weights), abs=2e-3)
