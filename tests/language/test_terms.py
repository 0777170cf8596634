from dataclasses import replace

import numpy as np
import patsy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyml import InputError
from surveyml.codebook.names import globbed
from surveyml.language.terms import Part, Term, parse_term, parse_terms
from surveyml.sample.basis import term_basis
from tests.support import training

NAMES = ["age", "sex", "a:b", "log(x)", "Time: start", "q[1]", "q1"]


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("age^2", [Part("age", power=2)]),
        ("AGE ^ 3", [Part("age", power=3)]),
        ("log(age):sex", [Part("age", "log"), Part("sex")]),
        ("spline( age )", [Part("age", "spline")]),
        ("log(x)", [Part("log(x)")]),
        ("a:b", [Part("a:b")]),
        ("Time: start:age", [Part("Time: start"), Part("age")]),
        ("factor(a:b):sex", [Part("a:b", "factor"), Part("sex")]),
    ],
)
def test_terms_are_parsed_and_an_exact_name_wins(word, parts):
    assert parse_term(word, NAMES) == Term(tuple(parts))


@pytest.mark.parametrize("word", ["a*b", "a*b*c", "a*b:c", "(a*b):c", "c*(a*b)"])
def test_a_star_crosses_terms_as_in_patsy(word):
    theirs = patsy.ModelDesc.from_formula(word).rhs_termlist[1:]
    ours = parse_terms(word, ["a", "b", "c"])
    assert {frozenset(t.variables) for t in ours} == {frozenset(f.code for f in t.factors) for t in theirs}


def test_a_name_that_looks_like_a_glob_is_a_name():
    assert (globbed("q[1]", NAMES), globbed("Q?", NAMES)) == ([], ["q1"])


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("agee^2", "no column 'agee'. Did you mean 'age'"),
        ("__import__('os')", "no function '__import__'"),
        ("Time: strat", "Did you mean 'Time: start'"),
        ("age/10", "neither a column nor a term"),
        ("age*sex", "several terms"),
        ("age^99", "from 1 to 20"),
        ("age:age", "uses a variable twice"),
    ],
)
def test_a_bad_term_is_explained(word, message):
    with pytest.raises(InputError, match=message):
        parse_term(word, NAMES)


@given(
    st.lists(st.sampled_from([*NAMES, *":^()* 20-", "log", "spline"]) | st.text(max_size=2), max_size=7).map(
        "".join
    )
)
def test_any_text_is_a_term_that_reads_back_or_an_input_error(word):
    try:
        term = parse_term(word, NAMES)
    except InputError:
        return
    assert parse_term(term.name, NAMES) == term


@pytest.mark.parametrize("words", ["a e a:e", "a:e", "d e d:e", "e d:e", "a a:d:e", "a b a:b", "0 e d a"])
def test_the_columns_span_what_patsy_builds(words):
    given = training(60)
    intercept = not words.startswith("0")
    terms = [parse_term(word, "abcde") for word in words.removeprefix("0").split()]
    ours = term_basis(replace(given.schema, intercept=intercept), given.rows, terms).matrix(given.rows.values)
    ours = np.column_stack([ours, np.ones(60)]) if intercept else ours
    formula = "+".join(words.split()).replace("d", "C(d)").replace("e", "C(e)")
    theirs = np.asarray(patsy.dmatrix(formula, dict(zip("abcde", given.rows.values.T, strict=True))))
    rank = np.linalg.matrix_rank
    assert rank(ours) == rank(theirs) == rank(np.hstack([ours, theirs]))


def test_a_spline_is_the_natural_cubic_spline_on_its_knots():
    given = training(80)
    basis = term_basis(given.schema, given.rows, [parse_term("spline(a)", "a")])
    knots, x = basis.blocks[0][0].points, given.rows.values[:, 0]
    theirs = patsy.cr(x, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1])
    ours = np.column_stack([np.ones(80), basis.matrix(given.rows.values)])
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-9)


def test_an_unseen_level_is_the_average_of_the_others_not_the_reference():
    given = training(200)
    seen = given.rows.take(given.rows.values[:, 4] != 3)
    basis = term_basis(given.schema, seen, [Term.of("e")])
    unseen = basis.matrix(given.rows.values[given.rows.values[:, 4] == 3])
    np.testing.assert_allclose(unseen[0], basis.matrix(seen.values).mean(axis=0))
