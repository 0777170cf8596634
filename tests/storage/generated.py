"""A generated survey with every kind of variable, and results fitted to it without cross-validation."""

import numpy as np
import pandas as pd

from surveyml import models
from surveyml.sample.prepare import prepare
from surveyml.sections.result import Findings, gather
from surveyml.study import Study
from surveyml.validation.missing.filling import learn_medians
from surveyml.validation.pipeline import Recipe, fit_pipeline, training_of

REGIONS = ["North", "South", "Łódź & <East>"]
AGREEMENT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
OPTIONS = {"predictors": ["age", "age^2", "region", "sex", "trust", "mood"], "scale": {"mood": "q1,-q2"}}


def survey(rows=150, seed=0):
    random = np.random.default_rng(seed)
    age, region, sex = (
        random.integers(18, 80, rows),
        random.integers(3, size=rows),
        random.integers(2, size=rows),
    )
    trust, q1 = random.integers(4, size=rows), random.integers(1, 6, rows)
    score = ((age - 50) / 20) ** 2 + (region == 1) * sex + trust / 3 + q1 / 4 + random.normal(size=rows)
    return pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(rows)],
            "age": age,
            "region": np.array(REGIONS)[region],
            "sex": np.array(["female", "male"])[sex],
            "trust": np.array(AGREEMENT)[trust],
            "q1": q1,
            "q2": np.clip(6 - q1 + random.integers(-1, 2, rows), 1, 5),
            "score": score.round(2),
            "voted": np.where(score > 2, "yes", "no"),
            "party": np.array(["Red", "Green", "Blue"])[np.digitize(score, [1.5, 3])],
        }
    )


def fitted(data, outcome="score", names=("regression",), grids=None, **options):
    """A result whose models are fitted to the training rows."""
    path = None if isinstance(data, pd.DataFrame) else str(data)
    sample = prepare(Study("compare", path, outcome=outcome, **(OPTIONS | options)), data)
    rows, filling = sample.training, None
    if options.get("missing") == "median":
        filling = learn_medians(sample.schema, rows)
        rows = type(rows).plain(filling.apply(rows.values), rows.outcome)
    training = training_of(sample.schema, rows, sample.study)
    recipes = [Recipe(models.learner(name), (grids or {}).get(name, {})) for name in names]
    return gather(
        sample, [Findings()], {each.name: fit_pipeline(each, training, filling)[0] for each in recipes}
    )
