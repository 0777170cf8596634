"""The section on interactions."""
