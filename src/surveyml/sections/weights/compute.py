"""How much an adjustment spreads the weights."""

from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.stats.weighting import design_effect


def spread_of(base: Floats, factors: Floats, trimmed: int) -> dict[str, Any]:
    """The summary's entries, from the respondents' base weights and what each is multiplied by."""
    weights, quartiles = base * factors, np.linspace(0, 1, 5)
    return {
        "respondents": len(base),
        "design_effect_before": design_effect(base),
        "design_effect": design_effect(weights),
        "effective_rows": len(base) / design_effect(weights),
        "adjustments": np.quantile(factors, quartiles).tolist(),
        "relative_weights": (np.quantile(weights, quartiles) / weights.mean()).tolist(),
        "trimmed": trimmed,
    }
