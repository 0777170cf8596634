"""Do counts vary about their fitted means as much as their regression assumes?"""

import numpy as np

from surveyml.inference.means import means
from surveyml.sections.diagnostics.check import Check, CheckedModel, binned, judged

LARGE_RATIO = 1.25
"""Of the observed variance to the assumed one, or the reverse: a tenth of a standard error."""


def dispersion(model: CheckedModel) -> Check:
    """Tests whether the squared Pearson residuals average 1, with the variance that they show themselves."""
    fit, rows, statistics = model.fit, model.rows, model.fit.statistics()
    squares = (rows.outcome / fit.fitted - 1) ** 2 * fit.family.curvature(fit.likelihood, fit.fitted)
    squares *= len(rows) / (len(rows) - len(fit.parameters))
    test = means(squares[:, None] - 1, rows.weights, rows.design).test()
    ratio = statistics["dispersion"]
    status = judged(test.p, abs(np.log(ratio)) >= np.log(LARGE_RATIO))
    found = f"The counts vary {ratio:.2f} times as much as the {fit.family.title} assumes"
    if status in ("ok", "unchecked"):
        text = f"The counts' variance is consistent with the {fit.family.title}."
    elif status == "minor":
        text = f"{found}: detectable, but too little to matter."
    elif "theta" in statistics and not rows.design_based:
        text = f"{found}. Report the robust standard errors, as the coefficient table does."
    else:
        status, text = "handled", f"{found}. The standard errors do not rest on that assumption."
        if ratio > 1 and "theta" not in statistics:
            text += " A negative binomial regression may be more precise: --counts negative_binomial."
    figures = {"dispersion": ratio}
    return Check(status, text, {"Pearson residuals": test}, figures, binned(rows, fit.fitted, squares))
