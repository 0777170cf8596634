"""How well each model predicts, on its training rows and on held-out ones."""

TABLES = {
    "scores": "model part metric value low high reason",
    "models": "model title setting threshold train_r2 held_out_r2 gap reason",
    "timing": "model seconds all_folds_seconds",
    "calibration": "model predicted observed",
    "confusion": "model part actual predicted count weighted",
    "classes": "model part class precision recall f1 support share",
    "predicted": "model predicted observed sd",
    "roc": "model false_positive_rate true_positive_rate rows",
    "thresholds": "model threshold true_positive false_positive false_negative true_negative rows",
}
