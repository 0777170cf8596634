"""The section on verdict."""
