import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.neighbors import KNeighborsRegressor

import surveyml

X = ["age", "trust", "region"]
OPTIONS = {"models": ["svm_rbf", "regression_plus"], "folds": 4, "importance": "none", "jobs": 1}


@pytest.fixture
def bent(people):
    score = people.score + 1.5 * np.abs(people.trust)
    band = np.array(["a", "b", "c"])[np.digitize(score, score.quantile([0.3, 0.7]))]
    return people.assign(score=score, high=np.where(score > 1.5, "Yes", "No"), band=band)


def test_each_fold_is_blended_with_weights_from_the_other_folds(bent):
    result = surveyml.compare(bent, "score", X, weights="wt", **OPTIONS)
    plan, fits = result.live["plan"], dict(result.live["fits"])
    stack, singles = fits.pop("stack").held_out[:, 0], np.hstack([fit.held_out for fit in fits.values()])

    def best(rows):
        def loss(weights):
            return np.average((bent.score[rows] - singles[rows] @ weights) ** 2, weights=bent.wt[rows])

        sums_to_one = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
        found = minimize(loss, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=sums_to_one, tol=1e-14)
        effective_rows = bent.wt[rows].sum() * bent.wt.sum() / (bent.wt**2).sum()
        lead = effective_rows * (loss(np.eye(3)[0]) / found.fun - 1)
        return (lead * found.x + 10 * np.eye(3)[0]) / (lead + 10)

    for split in plan.splits:
        assert stack[split.test] == pytest.approx(singles[split.test] @ best(~split.test), abs=1e-5)
    assert list(result.tables["stack_weights"].weight) == pytest.approx(best(~plan.final.test), abs=1e-5)


def test_with_a_holdout_the_test_rows_decide_nothing(bent):
    bent = bent.assign(part=np.where(np.arange(len(bent)) % 4, "train", "test"))
    other = bent.assign(high=bent.high.mask(bent.part == "test", bent.high.iloc[::-1].to_numpy()))
    one, two = (
        surveyml.compare(data, "high", X, split="part", threshold="tuned", **OPTIONS)
        for data in (bent, other)
    )
    assert one.tables["stack_weights"].equals(two.tables["stack_weights"])
    assert one.live["fits"]["stack"].thresholds[0] == two.live["fits"]["stack"].thresholds[0] != 0.5
    assert one.summary["gain"] != two.summary["gain"]


@pytest.mark.parametrize(
    ("outcome", "options"),
    [("score", {"missing": "median"}), ("high", {"balance": "over", "holdout": 0.3}), ("band", {})],
)
def test_a_saved_stack_predicts_the_weighted_mean_of_its_models(bent, outcome, options, tmp_path):
    bent.assign(age=bent.age.mask(bent.index % 11 == 0)).to_csv(file := tmp_path / "people.csv", index=False)
    surveyml.compare(file, outcome, X, out=tmp_path / "out", **OPTIONS, **options)
    result = surveyml.load(tmp_path / "out")

    def predicted(model):
        return result.predict(file, model).select_dtypes("float").to_numpy()

    blend = sum(weight * predicted(model) for model, weight in result.tables["stack_weights"].to_numpy())
    np.testing.assert_allclose(predicted("stack"), blend, atol=1e-12)
    assert (next(iter(result.models)) == "stack") == (result.summary["verdict"] == "ml_better")


def test_a_users_own_estimator_joins_the_stack(bent):
    result = surveyml.compare(bent, "score", X, **OPTIONS | {"models": [("stack", KNeighborsRegressor(15))]})
    assert result.tables["stack_weights"].set_index("model").weight["stack_"] > 0.2


def test_refitting_the_stack_with_its_own_setting_gives_it_back(bent):
    live = surveyml.compare(bent, "score", X, **OPTIONS).live
    plan, stack = live["plan"], live["fits"]["stack"]
    held = stack.recipe.holding(stack.final.fit)
    again = held.learner.fit(plan.training(plan.final), held.grid).model.predict(plan.rows.values)
    np.testing.assert_allclose(again, stack.final.pipeline.predict(plan.rows.values), atol=0.01)
