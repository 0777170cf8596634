"""Survey designs beside R's survey and Python's svy, from a table in memory and on one thread."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import circulant
from threadpoolctl import threadpool_limits

import surveyml
from benchmarks.timing import (
    outcome,
    print_header,
    print_ratio,
    print_ratio_header,
    print_row,
    run_peer,
    timed,
)
from surveyml.codebook.reading import open_source
from surveyml.language.definitions import Definitions
from surveyml.runtime.workers import Workers
from surveyml.sample.derived import Derivation
from surveyml.sample.prepare import prepare
from surveyml.study import Study
from surveyml.validation.pooled_regression import regress_rows

ZONES = 79
PREDICTORS, PLAUSIBLE = [f"x{k}" for k in range(10)], [f"top{k}" for k in range(1, 6)]
NUMBERS, FACTORS = [f"x{k}" for k in range(25)], [f"f{k}" for k in range(25)]
MARGINS = {"sex": 2, "band": 6, "region": 9, "schooling": 4, "tenure": 3, "origin": 5}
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


def beside_peers(ours, data, job, python=None, svy_tolerance=1e-6):
    """Time `ours`, which gives the peers' answer, beside R's survey and beside the svy that `python` has."""
    with threadpool_limits(1), Workers(1):
        ours(data)  # Imports are not timed, on any side.
        seconds, answer = timed(lambda: ours(data))
    peers = {"R's survey": (["Rscript", "benchmarks/peers/survey.R"], 10, 1e-6)}
    if python:
        peers["svy"] = [python, "-m", "benchmarks.peers.svy_designs"], 2, svy_tolerance
    print_ratio_header("Relative difference")
    for name, (command, target, tolerance) in peers.items():
        if found := shutil.which(command[0]) and run_peer(command, data, job):
            difference = np.abs(np.asarray(answer) / found[1] - 1).max()
            print_ratio(f"{len(data):,} rows", seconds, name, found[0], target, difference, tolerance)
        else:
            print_row(f"{len(data):,} rows", f"{seconds:.3g}", name, "not installed")


def students(rows):
    """Like PISA: pairs of schools in zones, and 80 balanced replicates with Fay's factors of 0.5 and 1.5."""
    random = np.random.default_rng(0)
    school = random.integers(2 * ZONES, size=rows)
    x = random.normal(size=(rows, len(PREDICTORS))) + 0.4 * random.normal(size=2 * ZONES)[school, None]
    ability = x @ random.normal(0, 0.25, len(PREDICTORS)) + random.normal(size=rows)
    weights = random.gamma(4, 10, rows).round(2)
    # Paley's construction of a Hadamard matrix of order 80, from the squares modulo 79.
    squares = np.where(np.isin(np.arange(ZONES), np.arange(1, ZONES) ** 2 % ZONES), 1, -1)
    hadamard = np.column_stack([np.ones(ZONES), circulant(squares)])
    signs = hadamard[school // 2] * (2 * (school % 2) - 1)[:, None]
    columns = dict(zip(PREDICTORS, x.round(3).T, strict=True)) | {"w": weights}
    columns |= {name: 1 * (ability + random.normal(0, 0.3, rows) > 0.7) for name in PLAUSIBLE}
    return pd.DataFrame(columns | {f"rep{n}": weights * (1 + own / 2) for n, own in enumerate(signs.T, 1)})


def replicates(options):
    """The pooled standard errors of a logit with 80 replicate weights and 5 plausible values.

    svy centres the replicates on their own mean, so its errors differ a little.
    """

    def ours(data):
        design = {"weights": "w", "replicates": "rep*", "replicate_method": "fay", "fay": 0.5}
        sample = prepare(Study(plausible=PLAUSIBLE, predictors=PREDICTORS, **design), data)
        return regress_rows(sample.schema, sample.rows).coefficients().se

    job = {"name": "replicates", "outcomes": PLAUSIBLE, "predictors": PREDICTORS}
    beside_peers(ours, students(1_000 if options.tiny else 20_000), job, options.peers, svy_tolerance=0.01)


def rake(options):
    """Raking to six margins, until the shares are within about 1e-10 of their targets."""
    rows, compared, random = 2_000 if options.tiny else 200_000, 1_000, np.random.default_rng(0)
    shared, data, sizes = random.normal(size=rows), {"base": random.gamma(4, size=rows).round(3) + 0.1}, {}
    for name, count in MARGINS.items():
        data[name] = 1 + np.digitize(
            shared / 2 + random.normal(size=rows), np.linspace(-2, 2, count + 1)[1:-1]
        )
        sizes[name] = (1e7 * random.dirichlet([20] * count)).tolist()
    targets = {name: dict(enumerate(own, 1)) for name, own in sizes.items()}

    def ours(data):
        return surveyml.rake(data, targets, weights="base").weights["weight"][:compared]

    beside_peers(
        ours, pd.DataFrame(data), {"name": "rake", "sizes": sizes, "compared": compared}, options.peers
    )


def clustered(rows):
    """Numbers and factors in five groups, from 1,000 clusters in 100 strata."""
    random = np.random.default_rng(0)
    psu, group = random.integers(1000, size=rows), random.integers(5, size=rows)
    shared = random.normal(size=1000)[psu] / 3 + group / 100
    data = {"stratum": psu // 10, "psu": psu, "weight": random.gamma(4, size=rows).round(3)}
    data["group"] = pd.Categorical.from_codes(group, ["ga", "gb", "gc", "gd", "ge"])
    for name in NUMBERS:
        data[name] = (50 + 10 * (shared + random.normal(size=rows))).round(2)
    for name in FACTORS:
        codes = np.digitize(shared + random.normal(size=rows), [-0.7, 0, 0.7])
        data[name] = pd.Categorical.from_codes(codes, ["ash", "elm", "fir", "oak"])
    return pd.DataFrame(data)


def describe(options):
    """Table 1 of 50 variables in five groups under a design: means or shares, their errors, SDs and tests."""

    def ours(data):
        design = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
        tests = surveyml.describe(data, NUMBERS + FACTORS, by="group", **design).tables["descriptive_tests"]
        return tests.set_index("variable").statistic[NUMBERS + FACTORS]

    job = {"name": "describe", "numbers": NUMBERS, "factors": FACTORS}
    beside_peers(ours, clustered(3_000 if options.tiny else 100_000), job)


def write_people(path, rows):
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


def derive(options):
    """What twenty derived variables add to reading, on every core, the CSV file of their 24 columns."""
    rows, study = 2_000 if options.tiny else 1_000_000, Study(derive=DERIVE)
    with tempfile.TemporaryDirectory() as folder:
        write_people(path := Path(folder, "people.csv"), rows)
        reading, survey = timed(lambda: open_source(path, study).read(), budget=6)

    def derived():
        derivation = Derivation(study, Definitions(study, list(survey.variables)), survey)
        derivation.make(DERIVE, np.ones(rows), np.ones(rows, dtype=bool))

    deriving = timed(derived)[0]
    share = deriving / reading
    print_header("Rows", "Reading (s)", "Deriving (s)", "Share", "Under a tenth")
    print_row(f"{rows:,}", f"{reading:.2f}", f"{deriving:.3f}", f"{share:.1%}", outcome(share < 0.1))
