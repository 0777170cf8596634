"""What twenty derived variables add to reading the million rows of a CSV file that they are made from.

    python benchmarks/derived_variables.py [--rows N]

The target is under a tenth. Only the 24 columns that they use are in the file, and no import is timed.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import outcome, print_header, print_row, timed

from surveyml import Study
from surveyml.codebook.reading import open_source
from surveyml.language.definitions import Definitions
from surveyml.sample.derived import Derivation

TARGET = 0.1
DERIVE = {
    "degree": "educ >= 16",
    "band": "cut(age, 30, 45, 65)",
    "age_c": "center(age)",
    "age_squared": "age_c^2",
    "log_income": "log(income + 1)",
    "income_z": "standardise(income)",
    "per_head": "income / sqrt(household)",
    "bmi": "kilos / (height / 100)^2",
    "obese": "bmi >= 30",
    "working_age": "age between 18 and 64",
    "north": "region in (North, East)",
    "area": "recode(region, (East, West) = Other, else = same)",
    "agrees": "recode(q1, 1..2 = Low, 3 = Mid, (4, 5) = High)",
    "amount": "recode(q2, 1 = 500, 2 = 1500, 3 = 2500, 4 = 4000, 5 = 7000)",
    "turned": "6 - q3",
    "gap": "abs(q4 - q5)",
    "keen": "q6 >= 4 and q7 >= 4",
    "asked": "if(age < 65, q8, missing)",
    "trust": "mean(q9, q10, q11, q12, -q13, min = 3)",
    "total": "sum(q14, q15, q16, q17, min = 4)",
}


def write(path, rows):
    """Five-point items with 2% missing, and some facts about each person."""
    random = np.random.default_rng(1)
    trait, data = random.normal(size=rows), {}
    for k in range(1, 18):
        answers = np.clip(np.round(3 + (-1 if k == 13 else 1) * trait + random.normal(size=rows)), 1, 5)
        data[f"q{k}"] = pd.Series(answers, dtype="Int8").mask(random.random(rows) < 0.02)
    pd.DataFrame(data).assign(
        age=random.integers(18, 90, rows),
        educ=random.integers(8, 21, rows),
        household=random.integers(1, 7, rows),
        income=random.lognormal(10, 0.6, rows).round(2),
        height=random.normal(170, 9, rows).round(1),
        kilos=random.normal(78, 12, rows).round(1),
        region=random.choice(["North", "South", "East", "West"], rows),
    ).to_csv(path, index=False)


def derive(study, survey):
    derivation = Derivation(study, Definitions(study, list(survey.variables)), survey)
    rows = len(survey.data)
    derivation.make(DERIVE, np.ones(rows), np.ones(rows, dtype=bool))
    assert len(derivation.scale_items) == 9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows, study = parser.parse_args().rows, Study(derive=DERIVE)
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "survey.csv", rows)
        reading, survey = timed(lambda: open_source(path, study).read(), budget=10)
    deriving, _ = timed(lambda: derive(study, survey))
    print_header("Rows", "Reading, s", "Twenty derived variables, s", "Share", "Under a tenth")
    share = deriving / reading
    print_row(f"{rows:,}", f"{reading:.2f}", f"{deriving:.3f}", f"{share:.1%}", outcome(share < TARGET))


if __name__ == "__main__":
    main()
