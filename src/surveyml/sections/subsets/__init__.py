"""The sections of `select`. They all read one `Selection`, which `search` makes."""

SELECTED = "selected"
"""The chosen model's name in tables."""
