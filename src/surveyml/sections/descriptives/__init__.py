"""Table 1: each variable's mean or shares, for everyone and by group, and the correlations."""

TABLES = {
    "descriptives": "variable level group n missing mean sd se label direction",
    "descriptive_groups": "variable label group n share",
    "descriptive_tests": "variable test statistic df df_residual p",
    "correlations": "variable other r n",
}
