"""Whether machine learning predicts better than the regression, and by how much."""

TABLES = {
    "gains": "model gain low high reason",
}
