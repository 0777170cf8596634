"""What `impute` filled, how well, and the file that it writes."""

ACCURACY_TABLES = {
    "imputation": "variable label kind filled not_applicable masked metric error median_error rmse "
    "median_rmse flag"
}
VALUES_TABLES = {"filled_values": "variable statistic level answered filled"}
