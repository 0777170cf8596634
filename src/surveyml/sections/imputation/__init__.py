"""The section on imputation."""
