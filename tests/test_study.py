import shlex

import pytest

from surveyml import InputError, Study
from surveyml.cli.parser import parse
from surveyml.study import as_command


def test_typed_words_and_python_values_make_the_same_study():
    typed = Study(
        missing_codes=["a=77,88", "b=x"], set=["svm_rbf.C=32"], scale="t=q1,-q2", folds="5", event="1"
    )
    given = Study(
        missing_codes={"a": [77.0, 88], "b": "x"},
        set={"svm_rbf": {"C": 32}},
        scale={"t": ["q1", "-q2"]},
        folds=5,
        event=1,
    )
    assert typed == given


def test_the_printed_command_gives_the_study_back():
    study = Study(
        "compare",
        "my data.csv",
        outcome="it's $(odd)",
        predictors=["age^2", "-x", "a b"],
        missing_codes={"a": [-9, 0.125]},
        where="age > 18 and name == 'x'",
        set={"svm_rbf.gamma": [1e-7, 0.1]},
        scale={"s": ['Sad, or "low"?', "-q2"]},
        no_intercept=True,
        event=["Yes, always", "Sometimes"],
        blocks=[["age", "sex"], ["trust"]],
        derive={"degree": "educ >= 16", "group": "recode(degree, 1 = High, else = Low)"},
        levels={"q*": ["Nie", "Ja, oft"]},
        reliability=["trust", "age=0.9"],
    )
    command, given = parse(shlex.split(as_command(study))[1:])
    assert Study.of(command, given.pop("data"), given) == study


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "--folds takes a whole number at least 2 and at most 100, not 1"),
        ({"folds": 2.5}, "whole number"),
        ({"holdout": 20}, "--holdout takes a number above 0 and below 1, not 20"),
        ({"margin": "nan"}, "--margin takes a number"),
        ({"missing": "mean"}, "drop, median or svm"),
        ({"reference": "region"}, "NAME=VALUE"),
        ({"holdout": 0.2, "split": "part"}, "Give one of them"),
        ({"derive": ["a=x + 1", "a=a * 2"]}, "a new name for each"),
        ({"blocks": [["age"], []]}, "--block takes at least one term"),
        ({"wieghts": "w"}, "Did you mean 'weights'"),
        ({"criterion": "bic"}, "compare has no option 'criterion'"),
    ],
)
def test_a_bad_option_is_named_with_what_it_takes(options, message):
    with pytest.raises(InputError, match=message):
        Study.of("compare", None, options)


def test_answers_add_to_what_was_given():
    study = Study(missing_codes={"a": [7]}, exclude="x").plus({"missing_codes": {"a": [9]}, "exclude": ["y"]})
    assert (study.missing_codes, study.exclude) == ({"a": (7, 9)}, ("x", "y"))
