"""The section on importance."""
