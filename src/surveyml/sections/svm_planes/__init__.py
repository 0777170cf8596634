"""An SVM on two predictors, drawn in their plane."""

TABLES = {
    "svm_lines": "model line level x y x2 y2",
    "svm_points": "model x y outcome class rows supports",
    "svm_planes": "model rows supports",
}
