"""Missing predictors: one filling for prediction, and several random completions for inference."""
