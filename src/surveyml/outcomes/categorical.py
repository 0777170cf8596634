"""What binary, nominal and ordered outcomes share: a logit, and scores of probabilities."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import FitError
from surveyml.outcomes.family import Classes, Family, Maximum
from surveyml.solvers.firth import firth
from surveyml.solvers.logit import Logit
from surveyml.solvers.newton import RowSum, Separated, maximise
from surveyml.stats.intervals import Linearised
from surveyml.stats.metrics import class_metrics, class_probabilities

NEVER = 1e30
"""The log odds against a class that the training rows lack."""


class Categorical(Family):
    scale = "log odds"
    effect = "odds ratio"
    r2, r2_title = "mcfadden_r2", "McFadden's R²"
    loss = error = "Brier score"
    loss_phrase = "the Brier score (Brier, 1950)"
    r2_note = "R² here is one minus the Brier score over that of predicting the overall prevalence."
    headline_metrics = ("auc", "r2")
    paper_metrics: ClassVar[Mapping[str, str]] = {"auc": "AUC", "accuracy": "accuracy"}
    group_caveat = "Log odds also differ between groups whose unexplained variation differs."
    units = "probability"
    change_unit = (100, " percentage points")
    separated = "a class never occurs"
    is_number = False
    single_index = False
    bounds = (0.0, 1.0)
    options: tuple[str, ...] = ("balance",)

    def prediction_title(self, outcome: str, of_class: str | None) -> str:
        return f"Probability of “{of_class}”" if of_class else "Probability"

    def prediction_phrase(self, outcome: str, of_class: str | None) -> str:
        return f"the probability of “{of_class}”"

    def error_of(self, loss: float) -> float:
        return loss

    def classes(self, outcome: Floats, weights: Floats, levels: int, reference: int) -> Classes:
        present = np.flatnonzero(np.bincount(outcome.astype(np.intp), weights)).tolist()
        if len(present) < 2:
            raise FitError("the training rows hold only one class of the outcome")
        return tuple(present)

    def likelihood(
        self, matrix: Floats, outcome: Floats, weights: Floats, classes: Classes, intercept: bool
    ) -> RowSum:
        return Logit(matrix, places_among(classes, outcome), weights, len(classes) - 1, intercept)

    def maximise(self, likelihood: RowSum, gram: Floats) -> Maximum:
        assert isinstance(likelihood, Logit)
        logit, back = likelihood.on_sparse_columns() or (likelihood, np.eye(len(gram) * likelihood.equations))
        start, is_maximum = logit.approach(gram) if logit is likelihood else (logit.start(), False)
        if is_maximum:
            return Maximum(likelihood, start)
        found = maximise(logit, start, small_step=1e-6)
        if isinstance(found, Separated):
            return Maximum(likelihood, back @ firth(logit), separation=back @ found.direction)
        return Maximum(likelihood, back @ found.parameters)

    def log_density(
        self, likelihood: RowSum, deviance: float, outcome: Floats, predictions: Floats
    ) -> Floats:
        own = class_probabilities(predictions)[np.arange(len(outcome)), outcome.astype(np.intp)]
        return np.asarray(np.log(np.maximum(own, 1e-300)))

    def null_deviance(self, likelihood: RowSum) -> float:
        totals = np.bincount(likelihood.outcome, likelihood.weights)
        return float(-2 * totals[totals > 0] @ np.log(totals[totals > 0] / totals.sum()))

    def fit_statistics(self, likelihood: RowSum, parameters: Floats, deviance: float) -> dict[str, float]:
        shares = pseudo_r2(np.array(deviance), self.null_deviance(likelihood), likelihood.weights.sum())
        return {name: float(share) for name, share in shares.items()} | {"log_likelihood": -deviance / 2}

    def deviance_without_slopes(self, likelihood: RowSum, intercept: bool) -> float:
        if intercept:
            return self.null_deviance(likelihood)
        return float(2 * len(likelihood.outcome) * np.log(max(likelihood.outcome.max() + 1, 2)))

    def metrics(
        self, targets: Floats, predictions: Floats, predicted: Ints, weights: Floats
    ) -> dict[str, Linearised]:
        return class_metrics(targets, predictions, predicted, weights)


def pseudo_r2(deviances: Floats, null_deviance: float, total_weight: float) -> dict[str, Floats]:
    """McFadden's, Cox and Snell's and Nagelkerke's R², for one model's deviance or for many."""
    cox_snell, null = -np.expm1((deviances - null_deviance) / total_weight), null_deviance or np.nan
    return {
        "mcfadden_r2": 1 - deviances / null,
        "cox_snell_r2": cox_snell,
        "nagelkerke_r2": cox_snell / -np.expm1(-null / total_weight),
    }


def places_among(classes: Classes, outcome: Floats) -> Ints:
    """Each row's class as its place among the fitted classes."""
    places = np.zeros(max(classes) + 1, dtype=np.intp)
    places[list(classes)] = np.arange(len(classes))
    return places[outcome.astype(np.intp)]
