"""What every kind of outcome provides. The defaults are those of a number with one linear predictor.

Other code never asks which kind it has. It takes words and formulas from here, and where it must branch it
asks for a property, such as `has_event`, that a new kind can declare too.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.newton import Evaluation, RowSum
from surveyml.stats.intervals import Linearised
from surveyml.stats.metrics import numeric_metrics

Classes = tuple[int, ...]
"""The outcome's levels that a regression was fitted to, the base (or lowest) first; empty for a number."""


@dataclass(frozen=True)
class Maximum:
    likelihood: RowSum
    parameters: Floats
    point: Evaluation | None = None
    """The likelihood there, if the search worked it out."""
    separation: Floats | None = None
    """Where the likelihood has no maximum, so that `parameters` are penalised: the direction of its rise."""


class Family(ABC):
    """A kind of outcome: its regression, how predictions of it are scored, and its words in reports."""

    name: str
    """The summary's `outcome_kind`."""
    title: str
    """The regression's name within a sentence."""
    link: str
    """The link's name in a saved model."""
    scale = ""
    """What the coefficients are in, such as "log odds"; empty for the outcome's own units."""
    effect = ""
    """What the exponential of a coefficient is called; empty where it has no meaning."""
    r2 = "deviance_r2"
    """The row of the table `fit` that holds one less the deviance over the null deviance."""
    r2_title = "deviance R²"
    statistic_titles: ClassVar[Mapping[str, str]] = {}
    """For any rows of the table `fit` that are its own."""
    loss = "MSE"
    loss_phrase = "squared error"
    """The loss in a paper's method."""
    r2_note = ""
    """What held-out R² means, where that needs saying."""
    error = "RMSE"
    """The loss as tuning curves show it; see `error_of`."""
    headline_metrics: tuple[str, ...] = ("rmse", "r2")
    paper_metrics: ClassVar[Mapping[str, str]] = {"rmse": "RMSE"}
    """Those that a paper's results give beside R²."""
    units = "the outcome's units"
    """What predictions and marginal effects are in."""
    change_unit = (1, "")
    """What a change in a prediction is multiplied by in a sentence, and the words that then follow it."""
    needs = ""
    """The values that `accepts` takes, for the error that refuses others."""
    group_caveat = ""
    """What to bear in mind when its coefficients are compared between groups."""
    if_overdispersed = ""
    """Advice for the check of dispersion to add."""
    robust = "robust"
    """What its robust standard errors are called."""
    penalty = "penalised likelihood (Firth, 1993)"
    """What gives finite estimates under separation."""
    separated = ""
    """What separation means for a row."""

    is_number = True
    """Whether learners predict a number, rather than the probabilities of classes."""
    has_event = False
    """Whether there are just two classes, and so a threshold."""
    is_ranked = True
    """Whether higher values mean more, so that the outcome has a mean and coefficients have one sign."""
    single_index = True
    """Whether a row has one fitted mean, and so a residual and a leverage."""
    least_squares = False
    """Whether the deviance is a sum of squares: one step solves it, and its scale must be estimated."""
    bounds = (-np.inf, np.inf)
    """Of a mean prediction."""
    options: tuple[str, ...] = ("quantiles",)
    """The options that it takes among those that suit only some kinds."""
    checks: tuple[str, ...] = ()
    """The checks of assumptions that are its own."""
    variances: ClassVar[Mapping[str, str]] = {"": "classical"}
    """The variance methods used without a design, by the prefix of their columns in tables."""

    @property
    def ratio_columns(self) -> list[str]:
        """The columns of its `effect` and of that effect's interval, if it has one."""
        return [self.effect.replace(" ", "_") + end for end in ("", "_low", "_high")] if self.effect else []

    @property
    def assumes_variance(self) -> bool:
        """Whether its usual standard errors, without a design, rest on the variance that it assumes."""
        return self.variances[""] == "classical"

    def accepts(self, values: Floats) -> Flags:
        """Which of these numbers it can model."""
        return np.ones(len(values), dtype=bool)

    def prediction_title(self, outcome: str, of_class: str | None) -> str:
        """What a model's output is, as an axis names it."""
        return f"Predicted {outcome}"

    def prediction_phrase(self, outcome: str, of_class: str | None) -> str:
        """The same within a sentence, as in "a rise in ..."."""
        return outcome

    def error_of(self, loss: float) -> float:
        return float(np.sqrt(max(loss, 0)))

    def equations(self, classes: int) -> int:
        """How many coefficients each column has."""
        return 1

    def cuts(self, classes: int) -> int:
        """How many cut points take the place of the intercept."""
        return 0

    def classes(self, outcome: Floats, weights: Floats, levels: int, reference: int) -> Classes:
        return ()

    @abstractmethod
    def likelihood(
        self, matrix: Floats, outcome: Floats, weights: Floats, classes: Classes, intercept: bool
    ) -> RowSum:
        """With an `intercept`, the matrix's first column is all ones."""

    @abstractmethod
    def maximise(self, likelihood: RowSum, gram: Floats) -> Maximum:
        """`gram` holds the weighted cross-products of the columns."""

    def mean(self, index: Floats) -> Floats:
        """The inverse link."""
        return index

    def derivative(self, mean: Floats) -> Floats:
        """That of the mean by the linear predictor."""
        return np.ones_like(mean)

    def curvature(self, likelihood: RowSum, mean: Floats) -> Floats:
        """Each row's information about its linear predictor, before weighting."""
        return self.derivative(mean)

    def predict(self, index: Floats, constants: Floats) -> Floats:
        """Rows × outputs, from the slopes' part of the linear predictors and the intercepts or cut points."""
        return self.mean(index + constants)

    def derivatives(
        self, index: Floats, constants: Floats, predictions: Floats, output: int, classes: Classes
    ) -> Floats:
        """Fitted constants × rows: how fast one output moves with each intercept or cut point."""
        return self.derivative(predictions[:, output])[None]

    def for_all_levels(
        self, slopes: Floats, constants: Floats, classes: Classes, levels: int
    ) -> tuple[Floats, Floats]:
        """The fitted slopes (columns × equations) and constants, laid out as `predict` takes them."""
        return slopes, constants

    def class_columns(self, labels: Sequence[str], equation: int) -> dict[str, str]:
        """The columns of a table that say which classes a coefficient compares."""
        return {}

    def residuals(self, outcome: Floats, predictions: Floats, labels: Sequence[str]) -> dict[str, Floats]:
        """Observed less predicted, in one or more named series."""
        return {"": outcome - predictions[:, 0]}

    @abstractmethod
    def log_density(
        self, likelihood: RowSum, deviance: float, outcome: Floats, predictions: Floats
    ) -> Floats:
        """Of other rows' outcomes under a fit, less any part that does not depend on the predictions."""

    @abstractmethod
    def null_deviance(self, likelihood: RowSum) -> float:
        """The deviance of the overall mean or shares, with or without an intercept in the model."""

    @abstractmethod
    def fit_statistics(self, likelihood: RowSum, parameters: Floats, deviance: float) -> dict[str, float]:
        """Its rows of the table `fit`, with `log_likelihood`, and `parameters` if it has further ones."""

    def deviance_without_slopes(self, likelihood: RowSum, intercept: bool) -> float | None:
        """For the likelihood-ratio test of all the slopes; None where Wald's test is used instead."""
        return None

    def metrics(
        self, targets: Floats, predictions: Floats, predicted: Ints, weights: Floats
    ) -> dict[str, Linearised]:
        """The scores of any model's predictions. `predicted` are the classes, where there are any."""
        return numeric_metrics(targets, predictions, weights)
