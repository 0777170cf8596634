"""Do a logistic regression's probabilities match how often the event happens?"""

import numpy as np

from surveyml.models.regression.score_tests import score_tests
from surveyml.sections.diagnostics.check import LARGE_SHARE, Check, CheckedModel, binned, judged
from surveyml.sections.diagnostics.statistics import hosmer_lemeshow, quantile_bins
from surveyml.solvers.univariate import group_means
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

_GROUPS = 10


def calibration(model: CheckedModel) -> Check:
    rows, predicted = model.rows, model.fit.fitted
    # Rounding keeps rows with the same answers in one group.
    bins = quantile_bins(predicted.round(12), _GROUPS)
    if bins.max() < 2:
        return Check("unchecked", "The regression gives too few distinct probabilities to compare.")
    if rows.design_based:
        groups = np.arange(bins.max() + 1)
        (found,) = score_tests(model.fit, (bins[:, None] == groups).astype(float), [groups])
        name, test, share = "Score test of the tenths of risk", found.test, found.share
    else:
        name, test = "Hosmer–Lemeshow", hosmer_lemeshow(bins, rows.outcome, predicted)
        share = test.statistic / len(rows)
    status, gap = (
        judged(test.p, share >= LARGE_SHARE),
        float(np.abs(group_means(bins, rows.outcome - predicted, rows.weights)).max()),
    )
    off = f"differ from the observed rates by up to {100 * gap:.1f} percentage points"
    text = {
        "failed": f"The fitted probabilities {off}. Look for a missing curve or interaction before "
        "quoting them.",
        "minor": f"The fitted probabilities {off}: detectable, but too little to matter.",
        "unchecked": "There are too few groups or sampling units to test the fitted probabilities.",
    }.get(status, "The fitted probabilities do not clearly differ from the observed rates.")
    plotted = binned(rows, predicted.round(12), rows.outcome, count=min(_GROUPS, len(rows) // MIN_ROWS_SHOWN))
    return Check(status, text, {name: test}, {"largest_gap": gap}, plotted)
