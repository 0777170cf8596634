"""The section on coefficients."""
