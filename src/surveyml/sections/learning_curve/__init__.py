"""The section on learning curve."""
