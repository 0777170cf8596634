"""Weights that bring the respondents to the population's margins."""

TABLES = {"margins": "variable label level n target before after"}
