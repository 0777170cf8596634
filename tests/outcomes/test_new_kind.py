"""A new kind of outcome and a new variance method, each written here whole and listed in one line."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import surveyml
from surveyml.commands import document_of
from surveyml.inference.estimates import Estimates
from surveyml.inference.variance import METHODS
from surveyml.outcomes import FAMILIES
from surveyml.outcomes.family import Family, Maximum
from surveyml.render.blocks import Chart
from surveyml.solvers.newton import Evaluation, RowSum, maximise
from surveyml.study import Study
from tests.regressions import survey


@dataclass(frozen=True)
class Waits(RowSum):
    """Exponential waiting times with a log link."""

    def at(self, parameters):
        ratios = self.outcome / np.exp(self.index(parameters))
        information = self.matrix.T * (self.weights * ratios) @ self.matrix
        return Evaluation(
            parameters, deviance(ratios, self.weights), self.scores(parameters).sum(0), information
        )

    def scores(self, parameters):
        return self.matrix * (self.weights * (self.outcome / np.exp(self.index(parameters)) - 1))[:, None]


def deviance(ratios, weights):
    return 2 * float(weights @ (ratios - 1 - np.log(ratios)))


class Waiting(Family):
    name, title, link = "waiting", "waiting-time regression", "log of a wait"
    scale, effect, robust, needs = "log times", "time ratio", "HC1", "times above 0"
    bounds = (0, np.inf)
    statistic_titles: ClassVar = {"mean_wait": "Mean wait"}
    variances: ClassVar = {"": "hc1"}

    def accepts(self, values):
        return values > 0

    def likelihood(self, matrix, outcome, weights, classes, intercept):
        return Waits(matrix, outcome, weights)

    def maximise(self, likelihood, gram):
        return Maximum(likelihood, maximise(likelihood).parameters)

    def mean(self, index):
        return np.exp(index)

    def derivative(self, mean):
        return mean

    def curvature(self, likelihood, mean):
        return likelihood.outcome / mean

    def log_density(self, likelihood, deviance, outcome, predictions):
        return -np.log(predictions[:, 0]) - outcome / predictions[:, 0]

    def null_deviance(self, likelihood):
        waits, weights = likelihood.outcome, likelihood.weights
        return deviance(waits / np.average(waits, weights=weights), weights)

    def fit_statistics(self, likelihood, parameters, deviance):
        explained = 1 - deviance / self.null_deviance(likelihood)
        return {
            "deviance_r2": explained,
            "log_likelihood": -deviance / 2,
            "mean_wait": likelihood.outcome.mean(),
        }


def hc1(fit):
    rows, size = fit.scores().shape
    return Estimates(
        fit.parameters, fit.sandwich(fit.scores().T @ fit.scores()) * rows / (rows - size), np.inf
    )


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setitem(FAMILIES, "waiting", Waiting())
    monkeypatch.setitem(METHODS, "hc1", hc1)
    reader = Study.__dataclass_fields__["counts"].metadata["option"].read
    monkeypatch.setattr(reader, "choices", (*reader.choices, "waiting"))
    data = survey()
    z = (data.trust - data.trust.mean()) / data.trust.std()
    return data.assign(wait=np.random.default_rng(1).exponential(np.exp(z / 2 + z**2 / 4)))


def test_it_gets_every_section_and_its_own_words_in_the_report(waits, tmp_path):
    options = {"models": ["regression_plus", "elastic_net"], "by": "female", "quantiles": 0.5, "folds": 2}
    blocks = [["age", "trust"], ["female", "age:female"]]
    result = surveyml.compare(waits, "wait", blocks=blocks, counts="waiting", jobs=1, **options)
    theirs = smf.glm(
        "wait ~ age + trust + female + age:female", waits, family=sm.families.Gamma(sm.families.links.Log())
    )
    theirs, ours = theirs.fit(cov_type="HC0", tol=1e-13), result.tidy()
    np.testing.assert_allclose(ours.time_ratio, np.exp(theirs.params), rtol=1e-6)
    np.testing.assert_allclose(ours.se, theirs.bse * np.sqrt(len(waits) / (len(waits) - 5)), rtol=1e-6)
    assert {"marginal_effects", "slopes", "importance", "assumptions", "differences_by"} <= set(result.tables)

    loaded = surveyml.load(result.save(tmp_path), training_data=waits)
    np.testing.assert_allclose(loaded.predict(waits, "regression").prediction, theirs.predict(), rtol=1e-6)
    text = repr([block for block in document_of(loaded).blocks if not isinstance(block, Chart)])
    for words in ("Waiting-time regression of wait", "Model 2: time ratio", "log times", "HC1", "Mean wait"):
        assert words in text
    for words in ("odds", "rate ratio", "Poisson", "HC3", "inear regression"):
        assert words not in text


def test_it_refuses_the_values_that_it_cannot_model(waits):
    with pytest.raises(surveyml.InputError, match="needs times above 0, but wait holds 0"):
        surveyml.compare(waits.assign(wait=waits.wait.round()), "wait", "age", counts="waiting")
