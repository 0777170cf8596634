"""The section on svm planes."""
