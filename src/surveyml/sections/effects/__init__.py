"""How predictions move with each variable: curves and average marginal effects."""

TABLES = {
    "marginal_effects": "model variable level reference class estimate se p low high rows robust_se robust_p "
    "robust_low robust_high",
    "effect_curves": "model variable x level class prediction low high robust_low robust_high",
}
