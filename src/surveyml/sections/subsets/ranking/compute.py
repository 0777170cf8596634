"""The rows that describe models: the ranked list, the best of each size and the Pareto front."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.outcomes.categorical import pseudo_r2
from surveyml.runtime import workers
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.statistics import hosmer_lemeshow, quantile_bins
from surveyml.sections.result import Findings, as_records
from surveyml.sections.subsets.search.data import SearchData
from surveyml.sections.subsets.search.requirements import FLAGS, adjusted_r2
from surveyml.sections.subsets.search.selection import Selection
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.work import Deadline
from surveyml.stats.metrics import auc, baseline_errors, one_class_metrics
from surveyml.validation.crossfit import Plan, Split

_RISK_GROUPS = 10
_BATCH_CELLS = 2**19


def ranking_findings(run: Selection) -> Findings:
    """The summary of the search, and the tables `subsets`, `best_by_size` and `pareto`."""
    spec, searched = run.spec, run.searched
    front, added = set(searched.front.keys), searched.by_size.figures["size"]
    by_size = _fit_columns(spec, searched.by_size, front) | {"proved": searched.proved[added]}
    tables = {
        "subsets": _listed_rows(run, front),
        "best_by_size": as_records(by_size),
        "pareto": as_records(_fit_columns(spec, searched.front, front)),
    }
    summary = {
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
        "terms": [term.name for term in spec.data.candidates.terms_of(run.winner)],
        "separated": bool(searched.listed.figures["separated"][0]),
        "predicts": None,
        "stable": None,
    }
    return Findings(summary, tables)


def _fit_columns(spec: SearchSpec, models: Models, front: set[bytes]) -> dict[str, Any]:
    """What the search's own figures say. Under a design there is no AICc, and BIC needs the maximal model."""
    data, figures = spec.data, models.figures
    problem, candidates, undefined = data.problem, data.candidates, np.full(len(models), np.nan)
    terms = [[term.name for term in candidates.terms_of(mask)] for mask in models.masks]
    columns: dict[str, Any] = {"terms": terms, "size": list(map(len, terms)), "deviance": figures["deviance"]}
    for name in ("aic", "bic", "aicc"):
        maximal = data.maximal if name == "bic" else None
        values = replace(Criterion.named(name, problem.rows), maximal=maximal).values(problem, models)
        is_defined = name == "aic" or maximal is not None or not data.rows.design_based
        columns[name] = np.where(np.isfinite(values) & is_defined, values, np.nan)
    columns |= {"accuracy": figures["accuracy"] if data.family.has_event else undefined}
    columns |= {"pareto": [key in front for key in models.keys], "parameters": figures["rank"]}
    if data.rows.design_based:
        columns["effective_parameters"] = figures["effective"]
    if data.family.least_squares:
        r2 = 1 - figures["deviance"] / data.null_deviance
        return columns | {"r2": r2, "adjusted_r2": adjusted_r2(data, models)}
    pseudo = pseudo_r2(figures["deviance"], data.null_deviance, problem.total)
    del pseudo["cox_snell_r2"]
    return columns | pseudo | {"separated": figures["separated"]}


def _listed_rows(run: Selection, front: set[bytes]) -> Records:
    spec, data, models = run.spec, run.spec.data, run.searched.listed
    delta = run.evidence - run.averages.lowest
    columns = {"rank": np.arange(1, len(models) + 1)} | _fit_columns(spec, models, front)
    columns |= {"delta": delta, "weight": np.exp(-delta / 2) / run.averages.total}
    columns |= _cross_validated(run)
    names = [name for name in FLAGS if name != "signs" or spec.study.signs]
    flags = {name: spec.requirements.flag(name, models) for name in names}
    rows = as_records(columns | flags | {"suitable": np.logical_and.reduce(list(flags.values()))})
    if data.family.has_event:
        for row, own in zip(rows, run.beta, strict=True):
            workers.check()
            row |= _classification(data, data.predict(own[None])[0].round(12))
    return rows


def _classification(data: SearchData, probabilities: Floats) -> dict[str, float]:
    """On the training rows. Hosmer and Lemeshow's test does not hold under a design."""
    rows, is_event = data.rows, data.rows.outcome == 1
    metrics = one_class_metrics(is_event, probabilities >= 0.5, rows.weights)
    found = {name: metrics[name].value for name in ("sensitivity", "specificity")}
    found["auc"], statistic, p = auc(is_event, probabilities, rows.weights).value, np.nan, np.nan
    if not rows.design_based and (bins := quantile_bins(probabilities, _RISK_GROUPS)).max() >= 2:
        test = hosmer_lemeshow(bins, rows.outcome, probabilities)
        statistic, p = test.statistic, test.p
    return found | {"hosmer_lemeshow": statistic, "hosmer_lemeshow_p": p}


def _cross_validated(run: Selection) -> dict[str, Floats]:
    """Each model's own terms, refitted in each fold: held-out R² and accuracy; NaN if the time runs out."""
    data, plan, weights = run.spec.data, run.folds, run.folds.rows.weights
    shared = (data, plan, run.searched.listed.masks, run.beta, run.deadline.share(0.3))
    errors, hits = np.sum(workers.distribute(_fold_sums, shared, plan.splits, "Scoring"), axis=0)
    scores = {"cv_r2": 1 - errors / (weights @ baseline_errors(plan.rows.outcome[:, None], weights))}
    return scores | ({"cv_accuracy": hits / weights.sum()} if data.family.has_event else {})


def _fold_sums(shared: tuple[SearchData, Plan, Flags, Floats, Deadline], split: Split) -> Floats:
    """For each model, the weighted squared errors and right answers among a fold's test rows."""
    data, plan, masks, starts, deadline = shared
    if deadline.passed:
        return np.full((2, len(masks)), np.nan)
    training, columns = data.split(plan, split)
    beta, sums = training.beta(masks, starts, 1e-9), np.zeros((2, len(masks)))
    outcome, weights = plan.rows.outcome[split.test], plan.rows.weights[split.test]
    for batch in np.array_split(np.arange(len(masks)), 1 + len(masks) * len(outcome) // _BATCH_CELLS):
        predictions = training.predict(beta[batch], columns)
        sums[:, batch] = (predictions - outcome) ** 2 @ weights, ((predictions >= 0.5) == outcome) @ weights
    return sums
