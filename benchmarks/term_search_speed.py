"""The time of one fit of regression_plus beside the regression's, and what it recovers on the NHIS file.

python benchmarks/term_search_speed.py
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import SHARED, outcome, print_header, print_row, timed

import surveyml
from surveyml import models
from surveyml.runtime.workers import Workers
from surveyml.sample.prepare import prepare
from surveyml.study import Study
from surveyml.validation.pipeline import training_of

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.nonresponse import NHIS
from tests.planted import sample

NHIS_FILE, ADULT_FILE = SHARED / "papers/nhis_response.csv", SHARED / "classic/adult.csv"


def read(data, **options):
    prepared = prepare(Study(accept_guesses=True, **options), data)
    return training_of(prepared.schema, prepared.rows, prepared.study)


def items(rows=5000, count=300):
    random = np.random.default_rng(0)
    x = np.clip(random.normal(size=(rows, count)) + 0.6 * random.normal(size=(rows, 1)), -2, 2).round()
    y = (
        0.1 * x[:, :20].sum(axis=1)
        + 0.3 * x[:, 0] * x[:, -1]
        + 0.25 * x[:, 5] ** 2
        + random.normal(size=rows)
    )
    return read(pd.DataFrame(x + 3).add_prefix("q").assign(y=y > 0.4), outcome="y")


def cases():
    yield "2,000 × 12, numeric", sample("numeric", "plain", 0, True), 0.1
    yield "2,000 × 12, binary", sample("binary", "plain", 0, True), 0.1
    yield "5,000 × 300, binary", items(), 5
    yield "1,000,000 × 12, binary", sample("binary", "plain", 0, True, 10**6), 5
    if SHARED.is_dir():
        yield "NHIS", read(NHIS_FILE, outcome="newrespond20", predictors=NHIS), 0.5
        yield "Adult", read(ADULT_FILE, outcome=pd.read_csv(ADULT_FILE, nrows=0).columns[-1]), 3


def seconds(name, training):
    with Workers(1):
        return timed(lambda: models.learner(name).fit(training, {}))[0]


def main():
    print_header("One fit, one thread", "regression (s)", "regression_plus (s)", "Target (s)", "")
    for name, training, target in cases():
        plain, plus = seconds("regression", training), seconds("regression_plus", training)
        print_row(name, f"{plain:.3f}", f"{plus:.3f}", target, outcome(plus <= target))
    if SHARED.is_dir():
        result = surveyml.compare(NHIS_FILE, "newrespond20", NHIS, importance="none")
        auc = result.tables["scores"].set_index(["model", "part", "metric"])["value"][
            "regression_plus", "cv", "auc"
        ]
        share, other = result.summary["recovered"], result.summary["recovered_from"]
        print_header("NHIS, default models", "Reached", "Target", "")
        print_row("Held-out AUC", f"{auc:.3f}", 0.83, outcome(auc >= 0.83))
        print_row(f"Share of the best other gain ({other})", f"{share:.1%}", "80%", outcome(share >= 0.8))


if __name__ == "__main__":
    main()
