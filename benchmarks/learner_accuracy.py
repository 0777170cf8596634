"""How well the challengers other than the SVMs predict public files, and how well they are calibrated.

    python benchmarks/learner_accuracy.py

Each cell is the Brier score over five outer folds and, in brackets, the calibration slope: the coefficient of
the held-out log odds in a logistic regression, which is 1 when probabilities are neither timid nor bold.
"""

import numpy as np
import statsmodels.api as sm
from scipy.special import logit
from timing import SHARED, print_header, print_row

import surveyml

MODELS = ("elastic_net", "forest", "boosting", "tree", "polynomial", "sgd", "neural_net")
NHIS = ["age", "sex", "wborace", "hispanic2", "region", "educ3", "incgrp4", "telstat", "wrkcata", "ratcat2"]
FILES = {
    "NHIS nonresponse": ("papers/nhis_response.csv", "newrespond20", NHIS),
    "Diabetes": ("papers/diabetes.csv", "class", None),
    "German credit": ("classic/german_credit.csv", "class", None),
    "Heart disease": ("classic/SAheart.csv", "chd", None),
}


def cells(file, outcome, predictors):
    options = {"models": MODELS, "folds": 5, "importance": "none", "accept_guesses": True}
    result = surveyml.compare(SHARED / file, outcome, predictors, **options)
    events = result.sample.rows.outcome
    for name in ("regression", *MODELS):
        predicted = result.live["fits"][name].held_out[:, 0]
        odds = sm.add_constant(logit(np.clip(predicted, 1e-6, 1 - 1e-6)))
        slope = sm.Logit(events, odds).fit(disp=False).params[1]
        yield f"{np.mean((predicted - events) ** 2):.3f} ({slope:.2f})"


if __name__ == "__main__":
    print_header("Model", *FILES)
    columns = [list(cells(*each)) for each in FILES.values()]
    for name, *row in zip(("regression", *MODELS), *columns, strict=True):
        print_row(f"`{name}`", *row)
