"""The section on sample."""
