"""A finished selection answers filters for the whole model space, from its table or by a new search."""

from functools import cache

import numpy as np
import pytest

import surveyml
from surveyml.sections.subsets.explore import model_detail, refine, search_size, usable_options
from surveyml.study import Study
from tests.sections.subsets.brute import every_model, fit, sets, survey

FRAME = survey(0, rows=250)
TERMS = ["b", "c", "d", "owner", "b:owner", "a:c"]


@cache
def selection(search):
    return surveyml.select(FRAME, "y", TERMS, keep="a", search=search, top=2, checks="none", folds=2)


@cache
def models():
    return every_model(FRAME, TERMS, keep=("a",))


def significant(row):
    exempt = {"a", *(part for term in row["order"] if ":" in term for part in term.split(":"))}
    return all(
        p < 0.05 or term in exempt for term, p in zip(row["order"], row["model"].pvalues[1:], strict=True)
    )


@pytest.mark.parametrize("search", ["all", "bound"])
@pytest.mark.parametrize(
    ("filters", "passes"),
    [
        ({"criterion": "bic"}, lambda row: True),
        ({"include": ["b:owner"]}, lambda row: "b:owner" in row["terms"]),
        ({"exclude": ["b"], "include": ["d"]}, lambda row: "b" not in row["terms"] and "d" in row["terms"]),
        ({"min_size": 4, "max_size": 5}, lambda row: 4 <= row["size"] <= 5),
        ({"max_size": 1}, lambda row: row["size"] == 1),
        ({"require": "significant"}, significant),
    ],
)
def test_a_filter_gives_the_best_of_all_the_models_that_pass(search, filters, passes):
    wanted = models()[models().apply(passes, axis=1)].nsmallest(5, filters.get("criterion", "aic"))
    found = refine(selection(search), top=5, **filters)
    assert (selection(search).live["setup"].searched.table is not None) == (search == "all")
    assert sets(found.tables["subsets"]) == sets(wanted) and found.summary["exact"]
    np.testing.assert_allclose(found.tables["subsets"]["aic"], wanted["aic"], atol=1e-5, rtol=0)


@pytest.mark.parametrize("search", ["all", "bound"])
def test_a_filter_that_nothing_passes_gives_no_models(search):
    for filters in ({"min_size": 9}, {"include": ["b:owner"], "max_size": 2}):
        assert "subsets" not in refine(selection(search), **filters).tables


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"include": ["e"]}, "not among the terms"),
        ({"exclude": ["a"]}, "kept in every model"),
        ({"include": ["b:owner"], "exclude": ["owner"]}, "both in and out"),
    ],
)
def test_a_contradictory_filter_gets_a_message(filters, message):
    with pytest.raises(surveyml.InputError, match=message):
        refine(selection("all"), **filters)


@pytest.mark.parametrize("search", ["all", "bound"])
def test_leaving_out_a_term_keeps_the_other_terms_of_its_variable(search):
    frame = FRAME.assign(ldl=np.exp(FRAME["a"]))
    result = surveyml.select(frame, "y", ["ldl", "log(ldl)", "b"], search=search, checks="none")
    assert refine(result, exclude=["ldl"]).summary["terms"] == ["log(ldl)", "b"]
    kept = surveyml.select(frame, "y", ["ldl", "b"], keep="log(ldl)", search=search, checks="none")
    assert refine(kept, exclude=["ldl"]).summary["space"] == 2


@pytest.mark.parametrize("search", ["all", "bound"])
def test_a_filter_reaches_beyond_the_first_searchs_largest_size_or_says_that_it_does_not(search):
    small = surveyml.select(FRAME, "y", TERMS, keep="a", search=search, max_size=1, checks="none", folds=2)
    wider = refine(small, max_size=6, top=5)
    assert sets(wider.tables["subsets"]) == sets(models().query("size <= 6").nsmallest(5, "aic"))
    assert wider.summary["text"].endswith("within these filters.")
    larger = refine(small, min_size=4, top=1)
    assert sets(larger.tables["subsets"]) == sets(models().query("size == 4").nsmallest(1, "aic"))
    assert larger.summary["text"].endswith("of at most 4 terms.")
    assert refine(small, exclude=["c"]).summary["text"].endswith("of at most 2 terms.")


def test_the_options_on_offer_are_those_that_work():
    options = usable_options(selection("all"))
    assert options["criterion"] == ["aic", "aicc", "bic", "deviance", "accuracy"]
    assert "signs" not in options["require"] and "significant" in options["require"]


def test_any_model_has_its_coefficients():
    tables = model_detail(selection("all"), ["a", "c", "d"]).tables
    found = tables["coefficients"]
    assert tables["subsets"]["aic"].item() == pytest.approx(fit(FRAME, ["a", "c", "d"]).aic)
    np.testing.assert_allclose(found["estimate"], fit(FRAME, ["a", "c", "d"]).params[[0, 2, 3, 1]], rtol=1e-6)


def test_the_size_of_a_search_is_known_before_it_runs():
    size = search_size(Study("select", outcome="y", predictors=TERMS, keep="a"), FRAME)
    assert (size.models, size.candidates, size.kept, size.method) == (
        len(models()),
        tuple(TERMS),
        ("a",),
        "all",
    )
