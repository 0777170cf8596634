"""The section on subsets."""
