"""An SVM on two predictors, drawn in their plane."""

TABLES = {
    "svm_lines": "model line level x y x2 y2",
    "svm_points": "model x y outcome support class",
    "svm_planes": "model rows supports",
}
