import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surveyml
from surveyml.codebook.reading import open_source
from surveyml.sample.draft import derived_draft

SURVEY = surveyml.read(
    pd.DataFrame(
        {
            "age": [17, 18, 40, 65, np.nan, 30],
            "years here": [17, 2, 40, 5, 1, 31],
            "region": ["North", "South West", "North", "East", "East", None],
            "self-rated": ["18-24", "Not at all", "Black/African", "65+", "18-24", "Don't mind"],
        }
    )
)


def rows(text):
    draft = derived_draft(open_source(SURVEY, surveyml.Study(where=text)))
    return np.flatnonzero(draft.losses.eligible).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age >= 18", [1, 2, 3, 5]),
        ("age>=18 & age<65", [1, 2, 5]),
        ("18 <= age < 65", [1, 2, 5]),
        ("age between 18 and 40", [1, 2, 5]),
        ("not age >= 18", [0]),
        ("age != 18", [0, 2, 3, 5]),
        ("region = north OR age is missing", [0, 2, 4]),
        ("region in (East, South West)", [1, 3, 4]),
        ("region not in ['North']", [1, 3, 4]),
        ("region is not missing and (age < 18 or age > 60)", [0, 3]),
        ("age < 18 or age > 60 and region == East", [0, 3]),
        ("`years here` == age", [0, 2]),
        ("years here > 30", [2, 5]),
        ("self-rated == 18-24", [0, 4]),
        ("self-rated in (Black/African, 65+, Don't mind)", [2, 3, 5]),
        ("self-rated == Not at all or age > 60", [1, 3]),
        ("age - years here >= 16", [1, 3]),
        ("years here < age / 2", [1, 3]),
        ("(age + 2) / 4 in (5, 8)", [1, 5]),
        ("abs(age - 35) == 10 / 2", [2, 5]),
    ],
)
def test_a_row_is_kept_only_where_the_condition_is_known_to_hold(text, expected):
    assert rows(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agee > 3", "Did you mean 'age'"),
        ("region == Nort", "no level 'Nort'"),
        ("region > North", "unordered text"),
        ("age == old", "'old' is not one"),
        ("age >", "Expected a value"),
        ("region == 'North", "quote is left open"),
        ("__import__('os').getcwd()", "no function"),
        ("(" * 5000 + "age > 1", "nested more than 50"),
    ],
    ids=range(8),
)
def test_a_bad_condition_is_explained(text, message):
    with pytest.raises(surveyml.InputError, match=message):
        rows(text)


WORDS = shlex.split(
    "age region North 18 -1e9 nan ( ) [ ] , == < >= != and or not in is missing between ` ~ &"
)


@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=2), min_size=1, max_size=9)
    .map(" ".join)
    .filter(str.strip)
)
def test_any_text_and_its_negation_are_disjoint_or_an_input_error(text):
    try:
        kept = rows(text)
    except surveyml.InputError:
        return
    assert not set(kept) & set(rows(f"not ({text})"))
