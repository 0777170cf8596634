"""What particular learners have to show: their tuning, their coefficients, the tree."""

TABLES = {
    "tuning": "model setting score chosen",
    "tuning_curves": "model setting number word score chosen",
    "side_by_side": "model term whole_term label level reference role class base_class highest_class "
    "estimate p robust_p signs_disagree refitted",
    "degrees": "model degree train held_out se chosen",
    "loss_curve": "model update rate chosen epoch loss",
    "tree": "model node parent variable label relation cut levels depth leaf rows share prediction class",
}
