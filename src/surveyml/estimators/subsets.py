"""Exact best-subset regression as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from surveyml.arrays import Flags, Floats
from surveyml.errors import InputError
from surveyml.language.terms import Term
from surveyml.models.regression import fit_regression
from surveyml.runtime.workers import Workers
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.sections.subsets.search.requirements import adjusted_r2
from surveyml.sections.subsets.search.searching import best_models
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.study import Study


class _BestSubset(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    def __init__(
        self,
        criterion: str = "aic",
        *,
        top: int = 1,
        keep: Any = None,
        max_size: int | None = None,
        search: str = "bound",
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion, self.top, self.keep, self.max_size = criterion, top, keep, max_size
        self.search, self.time_limit, self.n_jobs = search, time_limit, n_jobs

    def _select(self, X: Floats, y: Floats, outcome: Column) -> None:
        names = [f"x{place}" for place in range(X.shape[1])]
        columns = tuple(Column(name, "", "numeric") for name in names)
        schema = Schema(outcome, columns, tuple(map(Term.of, names)))
        options = {name: getattr(self, name) for name in ("criterion", "top", "max_size", "time_limit")}
        method = "all" if self.criterion == "accuracy" else self.search
        study = Study("select", keep=self._kept(names), search=method, checks="none", **options)
        rows = Rows.plain(X, y)
        with Workers(self.n_jobs):
            spec = SearchSpec.on(study, schema, rows)
            searched = best_models(spec)
            models = [spec.data.candidates.terms_of(mask) for mask in searched.listed.masks]
            fit = fit_regression(schema, rows, models[0])
        self.subsets_ = np.array([np.isin(names, [term.name for term in terms]) for terms in models])
        self.support_, self.exact_ = self.subsets_[0], searched.exact
        self.criteria_ = spec.criterion.values(spec.data.problem, searched.listed)
        if self.criterion in ("accuracy", "deviance"):
            self.criteria_ = searched.listed.figures[self.criterion].copy()
        elif self.criterion == "adjusted_r2":
            self.criteria_ = adjusted_r2(spec.data, searched.listed)
        self.coef_, self.intercept_ = np.zeros(len(names)), fit.estimates[0]
        self.coef_[np.flatnonzero(self.support_)[fit.kept]] = fit.estimates[1:]

    def _kept(self, names: list[str]) -> tuple[str, ...]:
        given = [] if self.keep is None else np.ravel(np.array(self.keep, dtype=object)).tolist()
        known = dict(zip(getattr(self, "feature_names_in_", ()), names, strict=False)) | dict(
            enumerate(names)
        )
        if unknown := [each for each in given if each not in known or isinstance(each, bool)]:
            raise InputError(
                f"keep takes the positions or names of columns of X, and {unknown[0]!r} is neither."
            )
        return tuple(known[each] for each in given)

    def _index(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(X @ np.ravel(self.coef_) + self.intercept_)

    def get_support(self, indices: bool = False) -> Flags:
        """Which columns the best model uses, as a mask or as positions."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_  # type: ignore[return-value]


class BestSubsetClassifier(ClassifierMixin, _BestSubset):  # type: ignore[misc]
    """The logistic regression on the subset of X's columns that is best by a criterion, found exactly.

    `criterion` is "aic", "aicc", "bic", "deviance" or "accuracy". `keep` gives the positions or names of
    columns that are in every model, and `max_size` the most that may be added to them.

    After fitting, `support_` marks the chosen columns, and `coef_` is zero for the rest. `subsets_` holds the
    best `top` subsets and `criteria_` their criteria. `exact_` is False if `time_limit` cut the search short.
    Where the chosen columns separate the classes, the coefficients are Firth's.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            count = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported, and y has {count}.")
        self._select(X, codes.astype(float), Column("y", "", "binary", ("0", "1")))
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log odds of the second class."""
        return self._index(X)

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(expit(np.outer(self._index(X), [-1, 1])))

    def predict(self, X: Any) -> Any:
        is_second = self._index(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class BestSubsetRegressor(RegressorMixin, _BestSubset):  # type: ignore[misc]
    """Least squares on the subset of X's columns that is best by a criterion, found exactly.

    `criterion` is "aic", "aicc", "bic", "deviance" or "adjusted_r2". The rest is as in
    `BestSubsetClassifier`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        self._select(X, y.astype(float), Column("y", "", "numeric"))
        return self

    def predict(self, X: Any) -> Floats:
        return self._index(X)
