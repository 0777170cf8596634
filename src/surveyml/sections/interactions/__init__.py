"""How the effect of one variable depends on another: in the user's interactions, and in found ones."""

TABLES = {
    "interaction_curves": "model variable x level by by_x by_level class prediction low high robust_low "
    "robust_high",
    "slopes": "variable level reference by at class estimate se p low high difference_p robust_se robust_p "
    "robust_low robust_high robust_difference_p",
}
