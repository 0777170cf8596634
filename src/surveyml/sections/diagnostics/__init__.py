"""The section on diagnostics."""
