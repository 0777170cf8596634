"""Do counts vary about their fitted means as much as their regression assumes?"""

import numpy as np

from surveyml.inference.ratios import linearised
from surveyml.sections.diagnostics.check import Check, CheckedModel, binned, judged
from surveyml.stats.intervals import ratio

LARGE_RATIO = 1.25
"""Of the observed variance to the assumed one, or the reverse: a tenth of a standard error."""


def dispersion(model: CheckedModel) -> Check:
    """Tests whether the squared Pearson residuals average 1, with the variance that they show themselves."""
    fit, rows = model.fit, model.rows
    squares = (rows.outcome / fit.fitted - 1) ** 2 * fit.family.curvature(fit.likelihood, fit.fitted)
    squares *= len(rows) / (len(rows) - len(fit.parameters))
    test = linearised(ratio(squares - 1, 1.0, rows.weights), rows.design).test()
    times = fit.statistics()["dispersion"]
    status = judged(test.p, abs(np.log(times)) >= np.log(LARGE_RATIO))
    found = f"The counts vary {times:.2f} times as much as the {fit.family.title} assumes"
    if status in ("ok", "unchecked"):
        text = f"The counts' variance is consistent with the {fit.family.title}."
    elif status == "minor":
        text = f"{found}: detectable, but too little to matter."
    elif "robust_" in model.errors:
        text = f"{found}. Report the robust standard errors, as the coefficient table does."
    else:
        status, text = "handled", f"{found}. The standard errors do not rest on that assumption."
        if times > 1 and fit.family.if_overdispersed:
            text += f" {fit.family.if_overdispersed}"
    return Check(
        status, text, {"Pearson residuals": test}, {"dispersion": times}, binned(rows, fit.fitted, squares)
    )
