"""The section on found terms."""
