"""R's answers for nested models, groups and simple slopes, and the same runs through `compare`."""

import json

import surveyml
from tests.regressions import R, survey

ANSWERS = json.loads((R / "blocks_groups_slopes.json").read_text())
DESIGN = {"weights": "weight", "strata": "stratum", "cluster": "psu"}


def compared(outcome, data=None, **options):
    given = {"models": "regression", "importance": "none", "folds": 4, "jobs": 1, "accept_guesses": True}
    return surveyml.compare(survey() if data is None else data, outcome, **given | options)
