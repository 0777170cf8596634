"""The section on filled data."""
