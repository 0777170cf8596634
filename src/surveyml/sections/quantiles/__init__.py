"""The section on quantiles."""
