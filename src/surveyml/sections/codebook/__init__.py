"""The section on codebook."""
