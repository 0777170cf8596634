"""The section on performance."""
