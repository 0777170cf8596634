import numpy as np
import pandas as pd

from surveyml.codebook.reading import Source, open_source
from surveyml.sample.repeats import copy_groups
from surveyml.study import Study
from tests.support import shared


def groups_of(data, at_hand=None, ignore=("y",), rows=None):
    source = open_source(data, Study())
    survey = source.read(at_hand)
    rows = np.arange(len(survey.data)) if rows is None else rows
    outcome = (
        source.read(ignore[:1]).codes(ignore[0])[rows] if ignore and ignore[0] in source.names else rows * 1.0
    )
    return copy_groups(source, survey, rows, ignore, outcome)


def items(rows, columns, levels=5, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).integers(levels, size=(rows, columns))).add_prefix("q")


def test_copies_share_a_group_whatever_their_outcome_id_or_time():
    data = pd.concat([items(100, 12)] * 2, ignore_index=True)
    data = data.assign(y=np.arange(200) % 7, n=np.arange(200), at=pd.date_range("2024", periods=200))
    assert groups_of(data, ["y", "q0"]).tolist() == [*range(100)] * 2
    assert groups_of(data, rows=np.arange(50, 200)).max() == 99
    assert groups_of(data, rows=np.arange(100)) is None


def test_items_that_repeat_by_chance_form_no_groups():
    assert groups_of(items(1000, 8, levels=2)) is None
    assert groups_of(items(1000, 6)) is None


def test_a_column_that_is_not_in_the_model_tells_records_apart():
    data = pd.concat([items(100, 40)] * 2, ignore_index=True)
    data.insert(7, "height", np.random.default_rng(1).normal(size=200))
    assert groups_of(data, ["q0", "q1"]) is None


def test_other_columns_are_read_only_while_repeats_are_left(monkeypatch):
    read, original = [], Source.read
    monkeypatch.setattr(Source, "read", lambda s, c, **k: read.extend(c) or original(s, c, **k))
    data = items(500, 200)
    assert groups_of(data, list(data)[:12]) is None
    assert len(read) == 12
    assert groups_of(data, ["q0"]) is None
    assert len(read) < 50


def test_the_diabetes_file_has_269_repeats():
    for name in ("diabetes.csv", "diabetes_split.csv"):
        assert 520 - len(set(groups_of(shared("papers") / name, ["class", "Age"], ["class"]))) == 269
