"""The ranked list of models, the best model of each size, and the Pareto front."""

_FIT = (
    "terms size deviance aic bic aicc accuracy pareto parameters effective_parameters r2 adjusted_r2 "
    "mcfadden_r2 nagelkerke_r2 separated"
)
TABLES = {
    "subsets": f"rank {_FIT} delta weight cv_r2 cv_accuracy events signs no_separation above_chance "
    "no_collinearity significant suitable sensitivity specificity auc hosmer_lemeshow hosmer_lemeshow_p",
    "best_by_size": f"{_FIT} proved",
    "pareto": _FIT,
}

CRITERIA = {
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "deviance": "deviance",
    "accuracy": "accuracy",
    "adjusted_r2": "adjusted R²",
}
