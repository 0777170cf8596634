import ast

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surveyml
from surveyml import InputError, Study
from surveyml.language.definitions import Definitions
from surveyml.language.parser import parse
from surveyml.sample.derived import Derivation

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (8, 3)), columns=["a", "b", "c"])
SURVEY = surveyml.read(FRAME.assign(town=list("NNSSEEWW"), **{"b-c: x": FRAME.a}))


def values(text):
    study = Study(derive={"new": text})
    derivation = Derivation(study, Definitions(study, list(SURVEY.variables)), SURVEY)
    derivation.make(["new"], np.ones(8), np.ones(8, dtype=bool))
    return derivation.survey.codes("new")


def joined(parts, signs):
    return st.tuples(parts, st.sampled_from(signs), parts).map("".join)


ARITHMETIC = st.recursive(
    st.sampled_from(["a", "b", "c", "2", "0.5", "1e-1"]),
    lambda inner: (
        joined(inner, ["+", " - ", "*", " / ", "*-"])
        | inner.map("({})".format)
        | inner.map("-abs({})^2".format)
    ),
    max_leaves=8,
)
CONDITIONS = st.recursive(
    joined(ARITHMETIC.map("a + {}".format), [" < ", ">=", " != "]),
    lambda inner: joined(inner, [" and ", " or ", " and not "]) | inner.map("({})".format),
    max_leaves=4,
)


@given(ARITHMETIC.map("a + {}".format) | CONDITIONS)
def test_precedence_is_that_of_python(text):
    code = compile(ast.parse(text.replace("^", "**"), mode="eval"), "", "eval")
    try:
        expected = [float(eval(code, row)) for row in FRAME.to_dict("records")]
    except ZeroDivisionError:
        with pytest.raises(InputError, match="divides by zero"):
            values(text)
    else:
        np.testing.assert_allclose(values(text), expected, rtol=1e-12)


PIECES = "a b town N 1 2.5 1e999 .. , = == < ( ) ( ) - + * / ^ : ' ` in is not and missing else same min ends"
CALLS = [
    "log(",
    "cut(a,",
    "recode(town,",
    "recode(a,",
    "mean(a,",
    "sum(",
    "if(a>1,",
    "center(",
    "b-c: x",
    "a*",
]


@settings(max_examples=600)
@given(
    st.tuples(
        st.sampled_from(["", *CALLS]),
        st.lists(
            st.sampled_from([*PIECES.split(), *CALLS]) | st.text(max_size=1), min_size=1, max_size=6
        ).map(" ".join),
        st.sampled_from(["", ")"]),
    ).map("".join)
)
def test_any_text_gives_a_value_for_each_row_or_an_input_error(text):
    try:
        assert values(text).shape == (8,)
    except InputError as error:
        assert error.option == "derive"


@pytest.mark.parametrize(
    "text",
    ["(" * 5000 + "a", "-" * 5000 + "a", "not " * 5000 + "a", "log(" * 5000, "a^" * 5000, "a > (" * 5000,
     "if(a > 1, 1, " * 5000, "mean(" * 5000, "(a + 2 * -" * 30 + "a" + ")" * 30],
    ids=range(9),
)  # fmt: skip
def test_deep_nesting_is_refused_at_the_limit(text):
    with pytest.raises(InputError, match="more than 50 deep"):
        parse(text, ["a"], "derive")


def test_the_deepest_expression_leaves_room_on_the_stack():
    def beneath(frames):
        return beneath(frames - 1) if frames else values("if(a > 9, 0, " * 24 + "(" * 25 + "a" + ")" * 49)

    np.testing.assert_allclose(beneath(250), FRAME.a)


def test_a_long_expression_works_up_to_the_limit():
    np.testing.assert_allclose(values("+".join("a" * 2000)), 2000 * FRAME.a)
    np.testing.assert_allclose(values("abs(" * 45 + "a" + ")" * 45), FRAME.a)
    with pytest.raises(InputError, match="limit is 100,000"):
        values("+".join("a" * 50_001))


def test_the_longest_name_wins_and_a_number_is_a_column_only_alone():
    assert parse("b-c: x - b-c", ["b", "c", "b-c: x"], "derive").variables == ["b-c: x", "b", "c"]
    assert parse("log(0) + 1", ["0", "1"], "derive").variables == ["0"]


def test_a_model_formula_is_told_where_its_parts_go():
    with pytest.raises(InputError, match="outcome with -y and the terms with -x"):
        parse("y ~ a + b", ["y", "a", "b"], "outcome")
