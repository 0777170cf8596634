"""The tables that describe one model's predictions on one part of the rows."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.inference.pooling import pool
from surveyml.inference.ratios import linearised
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.result import as_records
from surveyml.solvers.univariate import group_means
from surveyml.stats import curves
from surveyml.stats.metrics import one_class_metrics, predicted_classes

_CLASS_SCORES = {"precision": "precision", "recall": "sensitivity", "f1": "f1"}
_UNDEFINED = {
    "precision": "the model never predicts the event",
    "correlation": "the predictions or the outcome do not vary",
}


@dataclass(frozen=True)
class Scored:
    schema: Schema
    rows: Rows
    predictions: Floats
    threshold: Floats | float = 0.5

    @property
    def predicted(self) -> Ints:
        return predicted_classes(self.predictions, self.threshold)

    def scores(self, *, intervals: bool = True) -> Records:
        """With plausible values, the same predictions are scored against each, and the scores pooled."""
        schema, design, predicted = self.schema, self.rows.grouping, self.predicted
        each = [
            schema.family.metrics(schema.targets(outcome), self.predictions, predicted, self.rows.weights)
            for outcome in self.rows.outcomes
        ]
        records = []
        for metric, first in each[0].items():
            value, low, high = float(np.mean([one[metric].value for one in each])), np.nan, np.nan
            if intervals and not np.isnan(value):
                pooled = pool([linearised(one[metric], design) for one in each], plausible=True)
                low, high = replace(first, value=value).interval_with(float(pooled.se[0]), pooled.df_each[0])
            reason = _UNDEFINED.get(metric, "a class is absent") if np.isnan(value) else None
            records.append({"metric": metric, "value": value, "low": low, "high": high, "reason": reason})
        return records

    def confusion(self) -> Records:
        """`count` is of rows; `weighted` sums their weights."""
        levels = self.schema.outcome.levels
        cells = self.rows.outcome.astype(np.intp) * len(levels) + self.predicted
        counts, totals = (
            np.bincount(cells, weights, len(levels) ** 2) for weights in (None, self.rows.weights)
        )
        actual, predicted = zip(*itertools.product(levels, levels), strict=True)
        return as_records({"actual": actual, "predicted": predicted, "count": counts, "weighted": totals})

    def per_class(self) -> Records:
        records, predicted, weights = Records(), self.predicted, self.rows.weights
        for index, level in enumerate(self.schema.outcome.levels):
            actual = self.rows.outcome == index
            metrics = one_class_metrics(actual, predicted == index, weights)
            scores = {name: metrics[metric].value for name, metric in _CLASS_SCORES.items()}
            size = {"support": int(actual.sum()), "share": float(np.average(actual, weights=weights))}
            records.append({"class": level, **scores, **size})
        return records

    def roc(self) -> Records:
        cuts, false, true = curves.roc_curve(
            self.rows.outcome == 1, self.predictions[:, 0], self.rows.weights
        )
        rows = self._rows_from(cuts[::-1])[::-1]
        return as_records({"false_positive_rate": false, "true_positive_rate": true, "rows": rows})

    def calibration(self) -> Records:
        """Beyond two classes, every class's probability is pooled."""
        targets = self.schema.targets(self.rows.outcome)
        weights = np.repeat(self.rows.weights, targets.shape[1])
        groups = curves.bins_of(predictions := self.predictions.ravel(), weights, 10)
        pair = {"predicted": predictions, "observed": targets.ravel()}
        return as_records({name: group_means(groups, values, weights) for name, values in pair.items()})

    def by_threshold(self) -> Records:
        """The weighted confusion matrix at each hundredth."""
        cuts, is_event = np.arange(1, 100) / 100, self.rows.outcome == 1
        events, others = self.rows.weights * is_event, self.rows.weights * ~is_event
        hits, alarms = (curves.totals_from(cuts, self.predictions[:, 0], side) for side in (events, others))
        misses, rejections = np.maximum(events.sum() - hits, 0), np.maximum(others.sum() - alarms, 0)
        cells = {"true_positive": hits, "false_positive": alarms}
        cells |= {"false_negative": misses, "true_negative": rejections}
        return as_records({"threshold": cuts, **cells, "rows": self._rows_from(cuts)})

    def _rows_from(self, cuts: Floats) -> Ints:
        """How many rows are predicted to have the event, at each of the rising cuts."""
        return curves.totals_from(cuts, self.predictions[:, 0], np.ones(len(self.rows))).astype(np.int64)

    def points(self) -> Records:
        return curves.predicted_against_observed(self.rows.outcome, self.predictions[:, 0], self.rows.weights)
