"""The section on propensity."""
