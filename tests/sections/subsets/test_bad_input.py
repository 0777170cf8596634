"""Awkward candidates get a right answer or a clear message, and a hopeless search is refused or cut short."""

import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml import InputError
from surveyml.api import perform
from surveyml.errors import Cancelled
from surveyml.runtime.workers import Workers
from surveyml.sections.subsets.search import searching
from surveyml.study import Study
from tests.sections.subsets.brute import every_model, sets, survey


def select(frame, terms=None, **options):
    return surveyml.select(frame, "y", terms, **{"checks": "none", "jobs": 1} | options)


def codes(result):
    return set(result.tables["notes"]["code"])


def wide(rows, count, logistic=False):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, count))).add_prefix("x")
    noisy = frame["x1"] - frame["x7"] + random.normal(size=rows)
    return frame.assign(y=(noisy > 0).astype(int) if logistic else noisy)


def test_a_duplicate_candidate_is_left_out_with_a_note():
    frame = survey(0).assign(inches=lambda f: f["a"] * 2.54 + 1, area=lambda f: f["region"].str.upper())
    result = select(frame, ["a", "inches", "b", "region", "area"])
    assert "duplicate_candidate" in codes(result)
    assert sets(result.tables["subsets"]) == sets(every_model(frame, ["a", "b", "region"]).sort_values("aic"))


@pytest.mark.parametrize("search", ["all", "bound"])
@pytest.mark.parametrize("logistic", [True, False])
def test_collinear_candidates_pay_for_their_rank_and_never_listed_for_nothing(logistic, search):
    frame = survey(1, logistic=logistic).assign(
        total=lambda f: f["a"] + f["b"], west=lambda f: 1 * (f["region"] == "west")
    )
    frame["tenure"] = np.where(frame["region"] == "north", "none", frame["owner"])
    terms = ["a", "b", "total", "region", "west", "tenure"]
    result = select(frame, terms, top=64, search=search)
    listed, known = result.tables["subsets"], every_model(frame, terms).set_index("terms")
    useful = [
        model for model in known.index if not ({"a", "b", "total"} <= model or {"region", "west"} <= model)
    ]
    assert set(sets(listed)) == set(useful) and "collinear_candidates" in codes(result)
    np.testing.assert_allclose(listed["aic"], known.loc[sets(listed), "aic"], atol=1e-5, rtol=0)


def test_high_powers_of_a_year_keep_their_digits():
    random = np.random.default_rng(0)
    year = random.integers(1990, 2020, 200).astype(float)
    frame = pd.DataFrame({"t": year, "y": ((year - 2005) / 10) ** 3 + random.normal(size=200)})
    terms = ["t", "t^2", "t^3"]
    wanted = every_model(frame.assign(t=year - 2005), terms)
    wanted = wanted[[model != {"t", "t^3"} for model in wanted["terms"]]].sort_values("aic")
    np.testing.assert_allclose(
        select(frame, terms).tables["subsets"]["aic"], wanted["aic"], atol=1e-5, rtol=0
    )


def test_a_winner_that_a_rare_level_separates_is_flagged_and_can_be_ruled_out():
    frame = survey(2).assign(club="none")
    frame.loc[frame[frame["y"] == 1].nsmallest(4, "a").index, "club"] = "chess"
    result = select(frame, ["a", "b", "club"])
    assert result.summary["separated"] and "It is separated" in result.summary["text"]
    assert {"separated_model", "rare_level", "separation"} <= codes(result)
    assert np.abs(result.tables["coefficients"]["estimate"]).max() < 10
    assert all(
        "club" not in terms
        for terms in select(frame, ["a", "b", "club"], require="no_separation").tables["subsets"]["terms"]
    )


@pytest.mark.parametrize("logistic", [True, False])
def test_more_columns_than_rows_needs_a_bound_on_size(logistic):
    frame = wide(24, 26, logistic)
    with pytest.raises(InputError, match=r"27 coefficients for 24 rows.*max_size=2"):
        select(frame, list(frame.columns[:-1]))
    result = select(frame, list(frame.columns[:-1]), max_size=1, checks="all")
    assert sets(result.tables["subsets"]) == sets(
        every_model(frame, list(frame.columns[:-1]), max_size=1).nsmallest(10, "aic")
    )
    assert result.tables["coefficients"]["full_model_p"].isna().all() and "no_full_model" in codes(result)


def test_the_number_of_models_is_announced_before_a_refusal():
    heard = []
    study = Study("select", outcome="y", search="all")
    with pytest.raises(InputError, match=r"would take .*--search bound.*--time-limit"):
        perform(study, wide(100, 45), Workers(1, lambda *message: heard.append(message[0])))
    assert "3.5 × 10^13 models" in heard[0]


def test_a_hopeless_branch_and_bound_is_refused(monkeypatch):
    monkeypatch.setattr(searching, "_FIRST_LOOK", searching.SECOND / 10)
    with pytest.raises(InputError, match=r"would take .*time_limit="):
        select(wide(260, 200))


@pytest.mark.parametrize("search", ["all", "bound"])
def test_a_time_limit_gives_the_best_so_far_and_a_gap(search):
    result = select(wide(260, 120), search=search, time_limit=0.01)
    assert not result.summary["exact"] and result.summary["gap"] > 0 and "not_exact" in codes(result)
    assert {"x1", "x7"} <= set(result.summary["terms"]) and "not proved" in result.summary["text"]


def test_cancelling_stops_the_search():
    def cancel_once_searching(stage, done, total):
        if done:
            workers.cancel()

    workers = Workers(2, cancel_once_searching)
    with pytest.raises(Cancelled):
        perform(Study("select", outcome="y", search="all"), wide(100, 30), workers)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "party"}, "party has 4 classes"),
        ({"predictors": ["a"], "keep": "a"}, "nothing to choose"),
        ({"outcome": "d", "criterion": "accuracy"}, "needs a binary outcome"),
        ({"criterion": "adjusted_r2"}, "needs a numeric outcome"),
        ({"criterion": "accuracy", "search": "bound"}, "says nothing of accuracy"),
        ({"require": "signs"}, "needs the signs that you expect"),
        ({"signs": {"region": "+"}}, "has no one sign"),
        ({"signs": {"regoin": "+"}}, "not a term"),
        ({"keep": "a", "signs": {"a": "-"}, "require": "signs"}, "No model passes require=\\['signs'\\]"),
    ],
)
def test_a_question_that_makes_no_sense_gets_a_message(options, message):
    with pytest.raises(InputError, match=message):
        surveyml.select(survey(0), **{"outcome": "y", "predictors": ["a", "b", "region"]} | options)


@pytest.mark.parametrize("options", [{"counts": "poisson"}, {"plausible": "a"}])
def test_counts_and_plausible_values_are_refused(options):
    with pytest.raises(InputError, match="It is only for compare"):
        select(survey(0), **options)


def test_too_many_terms_are_refused():
    with pytest.raises(InputError, match="820 terms, and the limit is 500"):
        select(wide(100, 40), interactions=True)
