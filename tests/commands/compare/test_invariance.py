"""Changes to the data's form that must change no result."""

import pandas as pd
import pyreadstat
import pytest

import surveyml


def compared(data, outcome, **options):
    options = {
        "weights": "wt",
        "cluster": "school",
        "folds": 3,
        "importance": "none",
        "exclude": ["area", "score", "voted"],
    } | options
    return surveyml.compare(data, outcome, **options)


def assert_same(first, second, table, keys, columns, tolerance=1e-7):
    left, right = (results.tables[table].set_index(keys)[columns].sort_index() for results in (first, second))
    pd.testing.assert_frame_equal(left, right, atol=tolerance, rtol=0, check_exact=False)


def assert_same_gains(first, second, tolerance=1e-7):
    assert_same(first, second, "gains", "model", ["gain", "low", "high"], tolerance)


def assert_same_results(first, second):
    assert_same_gains(first, second)
    assert_same(first, second, "scores", ["model", "part", "metric"], ["value", "low", "high"], 1e-6)
    assert_same(first, second, "coefficients", ["model", "term"], ["estimate", "se", "p"])


both_outcomes = pytest.mark.parametrize("outcome", ["score", "voted"])


@both_outcomes
def test_the_number_of_threads(people, outcome):
    one, three = (compared(people, outcome, jobs=jobs, importance="best") for jobs in (1, 3))
    assert one.summary == three.summary
    for name in one.tables.keys() - {"timing"}:
        pd.testing.assert_frame_equal(one.tables[name], three.tables[name], check_exact=True)


def test_another_seed_does_change_the_folds(people):
    assert compared(people, "score").summary["gain"] != compared(people, "score", seed=2).summary["gain"]


@both_outcomes
@pytest.mark.parametrize("factor", [1e-4, 3000])
def test_rescaling_the_weights(people, outcome, factor):
    assert_same_results(compared(people, outcome), compared(people.assign(wt=people.wt * factor), outcome))


@both_outcomes
def test_reordering_the_columns(people, outcome):
    assert_same_results(compared(people, outcome), compared(people.iloc[:, ::-1], outcome))


@both_outcomes
def test_relabelling_categories_and_clusters(people, outcome):
    renamed = people.assign(
        region=people.region.map({"North": "z", "South": "m", "West": "a"}), school=900 - people.school
    )
    assert_same_gains(compared(people, outcome), compared(renamed, outcome))


def test_swapping_the_event(people):
    yes, no = compared(people, "voted"), compared(people, "voted", event="No")
    assert_same_gains(yes, no)
    no.tables["coefficients"]["estimate"] *= -1
    assert_same(yes, no, "coefficients", ["model", "term"], ["estimate", "se", "p"])


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("csv", lambda frame, path: frame.to_csv(path, index=False)),
        ("xlsx", lambda frame, path: frame.to_excel(path, index=False)),
        ("sav", pyreadstat.write_sav),
        ("dta", pyreadstat.write_dta),
    ],
)
def test_the_file_format(people, tmp_path, suffix, write):
    write(people, path := tmp_path / f"people.{suffix}")
    assert_same_results(compared(people, "voted"), compared(path, "voted"))
