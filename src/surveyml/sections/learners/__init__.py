"""The section on learners."""
