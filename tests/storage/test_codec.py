import io
import json
import math
from dataclasses import dataclass, is_dataclass
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surveyml.codebook.survey import Level
from surveyml.language.terms import Part, Term
from surveyml.models.base import Trial
from surveyml.storage.codec import NotARecord, decode, encode
from surveyml.storage.tags import SAVED_CLASSES

LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["record", "array", 1]), inner)
    ),
    max_leaves=8,
)


def there_and_back(value):
    tree, packed = encode(value)
    return decode(json.loads(json.dumps(tree, allow_nan=False)), packed)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VALUES)
def test_plain_values_come_back_the_same(value):
    assert repr(there_and_back(value)) == repr(value)


def test_records_come_back_and_name_no_module():
    value = (
        Term((Part("age", power=2),)),
        Level(math.inf, "No limit"),
        frozenset("ab"),
    )
    assert there_and_back(value) == value
    assert "surveyml" not in json.dumps(encode(value)[0])


@pytest.mark.parametrize("home", SAVED_CLASSES.values())
def test_every_tag_leads_to_a_record(home):
    module, name = home.split(":")
    assert is_dataclass(getattr(import_module(f"surveyml.{module}"), name))


def test_a_record_without_a_tag_is_kept_only_in_passing():
    tree, packed = encode(trial := Trial({"C": 2.0}, math.inf), passing=True)
    assert decode(tree, packed, passing=True) == trial
    with pytest.raises(ValueError, match="has no record"):
        decode(tree, packed)
    with pytest.raises(NotARecord):
        encode(trial)


def test_arrays_keep_their_type_and_layout_and_are_stored_once():
    array = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    first, second, empty = there_and_back((array, array, np.empty((0, 2), np.uint8)))
    np.testing.assert_array_equal(first, array, strict=True)
    assert first is second
    assert first.flags.f_contiguous and first.flags.writeable
    assert (empty.shape, empty.dtype) == ((0, 2), np.uint8)


@dataclass(frozen=True)
class Linear:
    link: str


@pytest.mark.parametrize("value", [object(), len, np.array([None]), Linear("logit")])
def test_only_our_records_are_saved(value):
    with pytest.raises(NotARecord):
        encode(value)


@pytest.mark.parametrize("name", ["Path", "InputError", "Source", "pathlib.Path"])
def test_only_our_frozen_records_are_built(name):
    with pytest.raises(ValueError, match="has no record"):
        decode({"record": name, "fields": {}}, encode(None)[1])


def test_an_array_of_objects_is_not_unpickled():
    np.savez(packed := io.BytesIO(), a0=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="allow_pickle"):
        decode({"array": "a0"}, packed.getvalue())
