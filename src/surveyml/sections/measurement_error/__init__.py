"""The section on measurement error."""
