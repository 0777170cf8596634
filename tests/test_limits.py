"""Input past a stated limit is refused before it takes much memory, and the manual states the limits."""

import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")

CHILD = """
import json, os, resource, sys
import numpy as np, pandas as pd
import surveyml, surveyml.commands.compare, surveyml.commands.select
from surveyml.errors import InputError

def numbers(rows, columns):
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("v")
    return frame.assign(y=random.normal(size=rows))

def factors(rows, **levels):
    return numbers(rows, 0).assign(**{name: np.arange(rows) % count for name, count in levels.items()})

def written(text):
    with open(path := os.path.join(sys.argv[1], "data.csv"), "w") as file:
        file.write(text)
    return path

def compare(data, *terms, **options):
    surveyml.compare(data, "y", terms or None, jobs=1, accept_guesses=True, **options)

def select(data, *terms, **options):
    surveyml.select(data, "y", terms or None, jobs=1, accept_guesses=True, **options)

def propensity(data, *terms, **options):
    data = data.assign(y=data.y > 0)
    surveyml.propensity(data, "y", terms or None, jobs=1, accept_guesses=True, **options)

random = np.random.default_rng(0)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
messages = {}
for call in json.loads(sys.argv[2]):
    try:
        exec(call)
    except (InputError, MemoryError) as error:
        messages[call] = f"{type(error).__name__}: {error}"
print(json.dumps(messages))
"""
CROSSED = "factors(20_000, a=997, b=991, c=983), 'a:b:c', categorical=['a', 'b', 'c']"
PAST = {
    r"compare(written('x,y\n' + '1,2\n3,5\n' * 1_000_001))": "2,000,000",
    r"compare(written(','.join(f'v{k}' for k in range(20_001)) + '\n' + '1,' * 20_000 + '2'))": "20,000",
    r"compare(written('x,y\n' + 'a' * 2**25))": "line",
    "compare(factors(5000, a=1001), 'a', categorical='a')": "at most 1,000",
    "compare(factors(5000, a=101), 'factor(a)')": "more than 100",
    "compare(factors(500, a=7, y=31), 'a', categorical='y')": "at most 30 classes",
    "compare(factors(20_000, a=997, b=991, c=983), *'abc', categorical=list('abc'))": "2,000 coefficients",
    "compare(factors(500_000, a=997), 'a', categorical='a')": "400,000,000",
    f"compare({CROSSED})": "coefficients",
    f"select({CROSSED})": "far too many",
    f"propensity({CROSSED})": "coefficients",
    "select(numbers(1000, 40), interactions=True)": "limit is 500",
    "select(factors(5000, a=700), 'a', categorical='a')": "600 columns",
    "select(numbers(300, 60), search='all')": "time_limit=",
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    command = [sys.executable, "-c", CHILD, tmp_path_factory.mktemp("limits"), json.dumps(list(PAST))]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=600).stdout)


@pytest.mark.parametrize(("call", "limit"), PAST.items())
def test_input_past_a_limit_is_refused_within_a_gigabyte(messages, call, limit):
    assert messages[call].startswith("InputError")
    assert limit in messages[call]


CONSTANTS = """
files.cells:MAX_ROWS,MAX_COLUMNS,MAX_CELLS files.records:LONGEST_LINE sample.levels:MAX_LEVELS
codebook.usable:MAX_CATEGORIES sample.predictors:MAX_FACTOR_VALUES sample.outcome:MAX_CLASSES
language.terms:MAX_PARTS,MAX_POWER language.parser:MAX_DEPTH language.scanner:MAX_CHARACTERS
language.definitions:MAX_DERIVED sample.levels:MAX_BY_GROUPS,MAX_BY_NUMBERS
sample.replicates:MAX_REPLICATES sample.plausible:MAX_PLAUSIBLE_VALUES
validation.requirements:MAX_COMPARED_COEFFICIENTS,MAX_COMPARED_CELLS
sections.subsets.search.candidates:MAX_SEARCH_TERMS,MAX_SEARCH_COLUMNS,MAX_SEARCH_CELLS
sections.subsets.search.spec:MAX_SEARCH_WORK/SECOND
models.regression:MAX_FITTED_COEFFICIENTS models.elastic_net:MAX_COEFFICIENTS
sections.coefficients.compute:MAX_COVARIANCE_COEFFICIENTS
sections.descriptives.compute:MAX_LEVELS_DESCRIBED,MAX_VARIABLES_CORRELATED sample.limits:MIN_ROWS
validation.requirements:MIN_COMPARED_ROWS sample.outcome:MIN_EVENTS
sample.limits:MIN_ROWS_IN_PART,MIN_UNITS validation.missing.svm_filling:MIN_ANSWERS
codebook.ranges:LARGEST_VALUE,SMALLEST_RANGE,FINEST_RANGE,LARGEST_TERM sample.declared:MAX_WEIGHT_RATIO
"""


def test_the_manual_states_the_limits_of_the_code():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = [float(figure.replace(",", "")) for figure in re.findall(r"\| ([0-9][0-9,e+-]*) \|", page)]
    actual = []
    for module, names in (entry.split(":") for entry in CONSTANTS.split()):
        constants = vars(import_module(f"surveyml.{module}"))
        for name, _, unit in (each.partition("/") for each in names.split(",")):
            actual.append(constants[name] / constants.get(unit, 1))
    assert stated == actual
