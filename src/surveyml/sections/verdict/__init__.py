"""Whether machine learning predicts better than the regression, by how much, and why."""

TABLES = {"gains": "model gain low high reason", "stack_weights": "model weight", "gain_steps": "cause gain"}
