"""The section on effects."""
