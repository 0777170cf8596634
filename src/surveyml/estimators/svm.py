"""Self-tuning support vector machines as scikit-learn estimators."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from surveyml.arrays import Floats, Ints
from surveyml.errors import FitError, InputError, listed
from surveyml.runtime.workers import Workers
from surveyml.solvers.svm.calibration import SCHEMES, class_scores, contrasts, fit_temperature
from surveyml.solvers.svm.engine import Engine
from surveyml.solvers.svm.grid import Axis, default_axes
from surveyml.solvers.svm.kernels import HIGHEST_DEGREE, NAMES
from surveyml.solvers.svm.low_rank import Approximation
from surveyml.solvers.svm.search import TOLERANCE, Effort, HeldOut, Search
from surveyml.solvers.svm.task import TEST, TRAIN, UNUSED, Cell, Task
from surveyml.study import DEFAULTS

EXACT_ROWS = 10_000


class _TunedSVM(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    def _tune(self, task: Task, cost_unit: float, fixed: Mapping[str, Axis]) -> tuple[Search, Cell]:
        _check_word("kernel", self.kernel, NAMES)
        memory = _numbers("memory", self.memory)[0] * 1e9
        seed = check_random_state(self.random_state).randint(2**31)
        engine = Engine(self.kernel, memory, Approximation(seed=seed) if self.approximate_ else None)
        axes = self._axes(task, cost_unit) | dict(fixed)
        # In a small sample one row that changes sides shows in the score, so solve more finely.
        tolerance = TOLERANCE * min(max(len(task) / (1000 if self.race else 2000), 0.25), 1) ** 2
        search = Search(task, engine, self._losses, Effort(bool(self.race), True, tolerance))
        with Workers(self.n_jobs):
            try:
                cell = search.run(axes)
                self.machines_ = search.fit(cell, task)
            except FitError as error:
                raise InputError(f"The SVM cannot be fitted: {error}.") from None
        self._record(search, cell, axes)
        return search, cell

    def _task(
        self, X: Floats, y: Any, outcome: Floats, weights: Floats, groups: Any, sides: Floats | None
    ) -> Task:
        """Rows of weight 0 go and identical rows merge, so a whole-number weight equals repeated rows."""
        task = Task(X, outcome, weights, self._roles(X, y, outcome, groups), sides)
        task = task if weights.all() else task.take(weights > 0)
        usable = (task.roles == TEST).any(axis=1) & (task.roles == TRAIN).any(axis=1)
        if not usable.any():
            raise InputError("No split of cv has rows with a positive weight on both its sides.")
        task = replace(task, roles=task.roles[usable])
        self.approximate_ = self.kernel != "linear" and len(task) > _numbers("exact_rows", self.exact_rows)[0]
        task = task if self.approximate_ else task.merged()
        # Kernels are computed in single precision, so those of distance alone see the columns centred.
        self.origin_ = np.median(task.points, axis=0) * (self.kernel in ("rbf", "laplace"))
        return replace(task, points=task.points - self.origin_)

    def _roles(self, X: Floats, y: Any, outcome: Floats, groups: Any) -> Ints:
        cv = self.cv
        if isinstance(cv, Integral):
            most = np.bincount(outcome.astype(np.intp)).max() if is_classifier(self) else len(X)
            cv = min(int(cv), max(int(most), 2))
        splits = list(check_cv(cv, y, classifier=is_classifier(self)).split(X, y, groups))
        roles = np.full((len(splits), len(X)), UNUSED, dtype=np.int8)
        for role, (train, test) in zip(roles, splits, strict=True):
            role[train] = TRAIN
            if (role[test] == TRAIN).any():
                raise InputError("A split of cv has rows that are both in training and in test.")
            role[test] = TEST
        return roles

    def _axes(self, task: Task, cost_unit: float) -> dict[str, Axis]:
        axes = default_axes(self.kernel, _variance(task.points, task.weights), cost_unit)
        given = {"C": ("Cs", self.Cs), "gamma": ("gammas", self.gammas)}
        axes |= {
            name: Axis(_numbers(*pair))
            for name, pair in given.items()
            if name in axes and pair[1] is not None
        }
        if "degree" in axes:
            axes["degree"] = Axis(_numbers("degree", self.degree))
            if any(degree % 1 or degree > HIGHEST_DEGREE for degree in axes["degree"].values):
                raise InputError(
                    f"degree takes whole numbers from 1 to {HIGHEST_DEGREE}, not {self.degree!r}."
                )
        if "coef0" in axes:
            axes["coef0"] = Axis(_numbers("coef0", self.coef0, above=-np.inf))
        return axes

    def _record(self, search: Search, cell: Cell, axes: Mapping[str, Axis]) -> None:
        def tried(name: str) -> list[float]:
            axis = axes.get(name, Axis((getattr(cell, name),)))
            reached = sorted({getattr(each, name) for each in search.paths.decisions})
            return reached if axis.ladder else [*axis.values]

        self.Cs_, self.gammas_ = np.array(tried("C")), np.array(tried("gamma"))
        self.cv_scores_ = np.full((len(self.Cs_), len(self.gammas_)), np.nan)
        for each, loss in search.scores.items():
            at = np.ix_(self.Cs_ == each.C, self.gammas_ == each.gamma)
            self.cv_scores_[at] = np.fmax(self.cv_scores_[at], 1 - loss)
        self.C_, self.gamma_, self.best_score_ = cell.C, cell.gamma, 1 - search.scores[cell]
        self.best_params_ = {name: getattr(cell, name) for name in axes}
        self.converged_, self.intercept_ = self.machines_.converged, self.machines_.intercepts

    def _losses(self, held: HeldOut, decisions: Floats) -> Floats:
        raise NotImplementedError

    def _decisions(self, X: Any) -> Floats:
        check_is_fitted(self, "machines_")
        return self.machines_.decisions(validate_data(self, X, reset=False, dtype=np.float64) - self.origin_)

    @property
    def coef_(self) -> Floats:
        """Machines × features, for the linear kernel."""
        if self.machines_.kernel.name != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        return self.machines_.weights.T

    @property
    def support_vectors_(self) -> Floats:
        """For the other kernels; the landmarks if `approximate_`."""
        if self.machines_.kernel.name == "linear":
            raise AttributeError("the linear kernel has coef_ instead")
        return self.machines_.vectors + self.origin_

    @property
    def dual_coef_(self) -> Floats:
        """Machines × support vectors."""
        return self.machines_.weights.T[:, : len(self.support_vectors_)]


class SVCCV(ClassifierMixin, _TunedSVM):  # type: ignore[misc]
    """A support vector classifier that chooses C and gamma by cross-validated accuracy.

    `X` is used as given, so scale it first. `Cs` and `gammas` are the values to try; one left as None gets a
    default grid, which widens while the winner is on its edge. `kernel` is rbf, laplace, poly, sigmoid,
    spline or linear, and `degree` and `coef0` take one value or several. `cv` is as in `GridSearchCV`.
    `race` drops clear losers after the first folds. `n_jobs` is the threads (None: all cores) and `memory`
    the gigabytes for kernel matrices; neither changes the result. Above `exact_rows` the kernel is a low-rank
    approximation, with landmarks drawn by `random_state`, and `approximate_` is true.

    Fitting sets `C_`, `gamma_`, `best_params_`, `best_score_`, `converged_` and `cv_scores_`, which is
    `Cs_` × `gammas_` with NaN for a cell that did not run on every fold.
    """

    def __init__(
        self,
        Cs: Any = None,
        gammas: Any = None,
        kernel: str = "rbf",
        cv: Any = 5,
        race: bool = True,
        n_jobs: int | None = None,
        *,
        degree: Any = 3,
        coef0: Any = 0.0,
        multiclass: str = SCHEMES[0],
        exact_rows: int = EXACT_ROWS,
        memory: float = DEFAULTS["memory"],
        random_state: Any = 0,
    ) -> None:
        self.Cs, self.gammas, self.kernel = Cs, gammas, kernel
        self.cv, self.race, self.n_jobs = cv, race, n_jobs
        self.degree, self.coef0, self.multiclass = degree, coef0, multiclass
        self.exact_rows, self.memory, self.random_state = exact_rows, memory, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        _check_word("multiclass", self.multiclass, SCHEMES)
        weights = _weights(sample_weight, len(X))
        self.classes_, outcome = np.unique(y, return_inverse=True)
        if len(np.unique(outcome[weights > 0])) < 2:
            raise InputError(
                "y has only one class among the rows with a positive weight. It needs two or more."
            )
        self.sides_ = contrasts(len(self.classes_), self.multiclass)
        task = self._task(X, y, outcome.astype(float), weights, groups, self.sides_)
        search, cell = self._tune(task, 1.0, {})
        held = HeldOut.of(task)
        scores = class_scores(search.held_out(cell), self.sides_)
        self.sharpness_ = fit_temperature(scores, held.outcome, held.weights / task.weights.mean())
        return self

    def _losses(self, held: HeldOut, decisions: Floats) -> Floats:
        return _evened(held, class_scores(decisions, self.sides_).argmax(axis=1) != held.outcome)

    def decision_function(self, X: Any) -> Floats:
        """For two classes the SVM's value, positive for the second; else rows × classes of scores."""
        decisions = self._decisions(X)
        return decisions[:, 0] if len(self.classes_) == 2 else class_scores(decisions, self.sides_)

    def predict(self, X: Any) -> Any:
        winners = class_scores(self._decisions(X), self.sides_).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """A softmax of the scores, fitted to held-out ones. The likeliest class is the predicted one."""
        scores = class_scores(self._decisions(X), self.sides_)
        return np.asarray(softmax(self.sharpness_ * scores, axis=1))


class SVRCV(RegressorMixin, _TunedSVM):  # type: ignore[misc]
    """A support vector regression that chooses C and gamma by cross-validated R².

    `epsilon` is the tube's half-width in the units of `y`: one value, or several to choose `epsilon_` from.
    Everything else is as in `SVCCV`.
    """

    def __init__(
        self,
        Cs: Any = None,
        gammas: Any = None,
        kernel: str = "rbf",
        cv: Any = 5,
        race: bool = True,
        n_jobs: int | None = None,
        *,
        degree: Any = 3,
        coef0: Any = 0.0,
        epsilon: Any = 0.1,
        exact_rows: int = EXACT_ROWS,
        memory: float = DEFAULTS["memory"],
        random_state: Any = 0,
    ) -> None:
        self.Cs, self.gammas, self.kernel = Cs, gammas, kernel
        self.cv, self.race, self.n_jobs = cv, race, n_jobs
        self.degree, self.coef0, self.epsilon = degree, coef0, epsilon
        self.exact_rows, self.memory, self.random_state = exact_rows, memory, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        task = self._task(X, y, y.astype(float), _weights(sample_weight, len(X)), groups, None)
        overall = _variance(task.outcome, task.weights) or 1.0
        tests = task.roles == TEST
        self.fold_variances_ = np.array(
            [_variance(task.outcome[t], task.weights[t]) or overall for t in tests]
        )
        epsilons = Axis(_numbers("epsilon", self.epsilon, above=-np.finfo(float).tiny))
        self.epsilon_ = self._tune(task, overall**0.5, {"epsilon": epsilons})[1].epsilon
        return self

    def _losses(self, held: HeldOut, decisions: Floats) -> Floats:
        return _evened(held, (held.outcome - decisions[:, 0]) ** 2 / self.fold_variances_[held.splits])

    def predict(self, X: Any) -> Floats:
        return self._decisions(X)[:, 0]


def _evened(held: HeldOut, losses: Any) -> Floats:
    """Losses scaled so that their weighted mean is the plain mean of the folds' own, as in scikit-learn."""
    totals = np.bincount(held.splits, held.weights)
    return np.asarray(losses * totals[totals > 0].mean() / totals[held.splits])


def _variance(values: Floats, weights: Floats) -> float:
    """The weighted variance, summed over any columns."""
    shifted = values - values[0]
    shifted -= weights @ shifted / weights.sum()
    return float(np.sum(weights @ np.square(shifted, out=shifted)) / weights.sum())


def _weights(given: Any, rows: int) -> Floats:
    weights = np.ones(rows) if given is None else np.array(given, dtype=float)
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight needs one value for each of {rows:,} rows, not shape {weights.shape}."
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError(
            "sample_weight must be finite and not negative, with at least one weight above zero."
        )
    return weights


def _numbers(name: str, given: Any, above: float = 0.0) -> tuple[float, ...]:
    try:
        values = np.array(given, dtype=float).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if not (len(values) and np.isfinite(values).all() and (values > above).all()):
        kind = "positive numbers" if above == 0 else "numbers from 0" if above > -1 else "finite numbers"
        raise InputError(f"{name} takes {kind}, not {given!r}.")
    return tuple(values.tolist())


def _check_word(name: str, given: Any, words: tuple[str, ...]) -> None:
    if not (isinstance(given, str) and given in words):
        raise InputError(f"{name} takes {listed(words, 'or')}, not {given!r}.")
