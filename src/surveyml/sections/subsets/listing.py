"""The rows that describe models: the ranked list, the best of each size and the Pareto front."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.runtime import workers
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.statistics import hosmer_lemeshow, quantile_bins
from surveyml.sections.result import as_records
from surveyml.sections.subsets.data import SearchData
from surveyml.sections.subsets.searching import Searched
from surveyml.sections.subsets.spec import SearchSpec
from surveyml.sections.subsets.suitability import FLAGS
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.found import Averages, Models
from surveyml.solvers.subsets.refit import refit
from surveyml.stats.metrics import auc, baseline_errors
from surveyml.validation.crossfit import Plan, Split

_RISK_GROUPS = 10


def split_data(data: SearchData, plan: Plan, split: Split) -> tuple[SearchData, Floats]:
    """A fold's training rows, and its test rows' columns. `data` holds the plan's rows."""
    if split.filling is None:
        return data.part(~split.test), data.columns[split.test]
    training = SearchData.of(data.candidates, plan.complete(split), data.problem.logistic)
    return training, data.candidates.columns(split.filling.apply(plan.rows.values[split.test]))


def coefficients(data: SearchData, masks: Flags) -> Floats:
    """Models × the search's columns."""
    return np.concatenate([refit(data.problem, masks[batch]).beta for batch in data.batches(len(masks))])


def averages_of(spec: SearchSpec, searched: Searched, beta: Floats) -> Averages:
    """Akaike's sums: over every model where all were fitted, else over the listed ones."""
    evidence = spec.criterion.information.values(spec.data.problem, searched.listed.figures)
    return searched.averages or Averages.of(evidence, searched.listed.masks, beta)


def model_tables(spec: SearchSpec, searched: Searched, plan: Plan, beta: Floats) -> dict[str, Records]:
    """`plan` holds folds of the search's own rows, and `beta` the listed models' coefficients."""
    front, added = set(searched.front.keys), searched.by_size.figures["size"]
    by_size = as_records(_fit_columns(spec, searched.by_size, front))
    return {
        "subsets": _listed_rows(spec, searched, plan, beta, front),
        "best_by_size": [
            row | {"proved": bool(searched.proved[n])} for row, n in zip(by_size, added, strict=True)
        ],
        "pareto": as_records(_fit_columns(spec, searched.front, front)),
    }


def _fit_columns(spec: SearchSpec, models: Models, front: set[bytes]) -> dict[str, Any]:
    """What the search's own figures say. BIC and AICc are not defined under a design."""
    data, figures = spec.data, models.figures
    problem, candidates, undefined = data.problem, data.candidates, np.full(len(models), np.nan)
    present = np.ones((len(models), len(candidates.every)), bool)
    present[:, candidates.optional] = models.masks
    names = np.array([term.name for term in candidates.every], dtype=object)
    columns = {"terms": [names[row].tolist() for row in present], "size": present.sum(axis=1)}
    columns |= {"deviance": figures["deviance"]}
    for name in ("aic", "bic", "aicc"):
        values = Criterion.named(name, problem.rows).values(problem, figures)
        is_defined = name == "aic" or not data.rows.design_based
        columns[name] = np.where(np.isfinite(values) & is_defined, values, np.nan)
    columns |= {"accuracy": figures["accuracy"] if problem.logistic else undefined}
    columns |= {"pareto": [key in front for key in models.keys], "parameters": figures["rank"]}
    if data.rows.design_based:
        columns["effective_parameters"] = figures["charge"]
    unexplained = figures["deviance"] / data.null_deviance
    if not problem.logistic:
        adjusted = 1 - unexplained * (problem.rows - 1) / (problem.rows - figures["rank"])
        return columns | {"r2": 1 - unexplained, "adjusted_r2": adjusted}
    lost = (figures["deviance"] - data.null_deviance) / problem.total
    nagelkerke = np.expm1(lost) / np.expm1(-data.null_deviance / problem.total)
    columns |= {"mcfadden_r2": 1 - unexplained, "nagelkerke_r2": nagelkerke}
    return columns | {"separated": figures["separated"]}


def _listed_rows(
    spec: SearchSpec, searched: Searched, plan: Plan, beta: Floats, front: set[bytes]
) -> Records:
    data, models = spec.data, searched.listed
    averages = averages_of(spec, searched, beta)
    evidence = spec.criterion.information.values(data.problem, models.figures)
    columns = {"rank": np.arange(1, len(models) + 1)} | _fit_columns(spec, models, front)
    columns |= {
        "delta": evidence - averages.lowest,
        "weight": np.exp((averages.lowest - evidence) / 2) / averages.total,
    }
    columns |= _cross_validated(data, plan, models.masks, beta)
    flags = {name: spec.screen.flag(name, models) for name in FLAGS if name != "signs" or spec.study.signs}
    rows = as_records(columns | flags | {"suitable": np.logical_and.reduce(list(flags.values()))})
    if data.problem.logistic:
        for row, own in zip(rows, beta, strict=True):
            workers.check()
            row |= _classification(data, data.predict(own[None])[0].round(12))
    return rows


def _classification(data: SearchData, probabilities: Floats) -> dict[str, float]:
    """On the training rows. Hosmer and Lemeshow's test does not hold under a design."""
    rows, is_event, predicted = data.rows, data.rows.outcome == 1, probabilities >= 0.5
    statistic = p = np.nan
    if not rows.design_based and (bins := quantile_bins(probabilities, _RISK_GROUPS)).max() >= 2:
        test = hosmer_lemeshow(bins, rows.outcome, probabilities)
        statistic, p = test.statistic, test.p
    return {
        "sensitivity": float(rows.weights @ (is_event & predicted) / (rows.weights @ is_event)),
        "specificity": float(rows.weights @ ~(is_event | predicted) / (rows.weights @ ~is_event)),
        "auc": auc(is_event, probabilities, rows.weights).value,
        "hosmer_lemeshow": statistic,
        "hosmer_lemeshow_p": p,
    }


@dataclass(frozen=True)
class _Listed:
    data: SearchData
    plan: Plan
    masks: Flags
    beta: Floats


def _cross_validated(data: SearchData, plan: Plan, masks: Flags, beta: Floats) -> dict[str, Floats]:
    """Each model's own terms, refitted in each fold: held-out R², and accuracy."""
    errors, hits = np.sum(
        workers.distribute(_fold_sums, _Listed(data, plan, masks, beta), plan.splits, "Scoring"), axis=0
    )
    weights = plan.rows.weights
    scores = {"cv_r2": 1 - errors / (weights @ baseline_errors(plan.rows.outcome[:, None], weights))}
    return scores | ({"cv_accuracy": hits / weights.sum()} if data.problem.logistic else {})


def _fold_sums(listed: _Listed, split: Split) -> Floats:
    """For each model, the weighted squared errors and right answers among a fold's test rows."""
    training, columns = split_data(listed.data, listed.plan, split)
    outcome, weights = listed.plan.rows.outcome[split.test], listed.plan.rows.weights[split.test]
    sums = np.empty((2, len(listed.masks)))
    for batch in training.batches(len(listed.masks)):
        beta = refit(training.problem, listed.masks[batch], listed.beta[batch], tolerance=1e-9).beta
        predictions = training.predict(beta, columns)
        sums[:, batch] = (predictions - outcome) ** 2 @ weights, ((predictions >= 0.5) == outcome) @ weights
    return sums


def search_summary(spec: SearchSpec, searched: Searched) -> dict[str, Any]:
    winner = searched.listed.masks[0]
    return {
        "space": spec.models,
        "fitted": searched.fitted,
        "exact": searched.exact,
        "gap": searched.gap if math.isfinite(searched.gap) else None,
        "search": searched.method,
        "complete": searched.complete,
        "qualified": searched.qualified,
        "criterion": spec.study.criterion,
        "require": list(spec.study.require),
        "candidates": len(spec.root),
        "searched_rows": len(spec.data.rows),
        "terms": [term.name for term in spec.data.candidates.terms_of(winner)],
        "separated": bool(searched.listed.figures["separated"][0]),
        "predicts": None,
        "stable": None,
    }
