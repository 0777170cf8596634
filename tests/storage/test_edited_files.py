"""Whatever is done to a study file or a results folder, it is used or refused with a message."""

import copy
import io
import json
import shutil
import tomllib

import numpy as np
import pytest
import tomli_w

import surveyml
from surveyml.errors import InputError
from surveyml.storage.folder import report_of
from surveyml.storage.replacing import LIST
from surveyml.storage.saved_models import _Stored
from surveyml.storage.stored import FORMAT
from surveyml.storage.study_file import read_study
from surveyml.study import OPTIONS
from tests.odd import seeds
from tests.storage.generated import OPTIONS as MODEL
from tests.storage.generated import survey
from tests.without_charts import without_charts  # noqa: F401

pytestmark = pytest.mark.filterwarnings("error")
JUNK = [
    0,
    -1,
    10**9,
    10**30,
    1.5,
    float("inf"),
    True,
    "",
    "x",
    "\0",
    "a=b",
    "/" + "x" * 300,
    [],
    [[]],
    [1, "a"],
]
JUNK += [{}, {"a": {}}, {"a": [1]}]
MODELS = ["regression", "tree", "forest", "svm_rbf", "neural_net"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    survey(80).to_csv(folder / "data.csv", index=False)
    options = {"models": MODELS, "set": {"forest.trees": 3}, "folds": 2, "importance": "none", "jobs": 1}
    options["save_rows"] = True
    surveyml.compare(folder / "data.csv", "voted", out=folder / "out", **MODEL, **options)
    return folder / "out"


@pytest.fixture
def folder(saved):
    """The saved results, put right again afterwards."""
    whole = {file: file.read_bytes() for file in saved.rglob("*.*")}
    yield saved
    for file, content in whole.items():
        file.write_bytes(content)


def edited(tree, random):
    """A copy in which one entry, at any depth, is gone or is something else."""
    node = tree = copy.deepcopy(tree)
    while True:
        key = list(node if isinstance(node, dict) else range(len(node)))[random.integers(len(node))]
        if not (node[key] and isinstance(node[key], dict | list) and random.random() < 0.9):
            break
        node = node[key]
    node[key] = JUNK[random.integers(len(JUNK))]
    if random.random() < 0.2:
        del node[key]
    return tree


def bent(array, random):
    changes = [
        lambda: array[:-1],
        lambda: array[..., :1],
        lambda: array.ravel(),
        lambda: array.astype(np.int8 if array.dtype == bool else bool),
        lambda: np.full_like(array, random.choice([-1, 10**9])),
    ]
    return changes[random.integers(len(changes))]()


def reseal(file, tree, arrays):
    """Write a model's files with the checksum that they would have had."""
    np.savez(packed := io.BytesIO(), **arrays)
    file.with_suffix(".npz").write_bytes(packed.getvalue())
    file.write_text(
        json.dumps({"format": FORMAT, "sha256": _Stored(tree, packed.getvalue()).checksum, "content": tree})
    )


def opened(file):
    with np.load(file.with_suffix(".npz")) as archive:
        return json.loads(file.read_text())["content"], dict(archive)


def refusals(attempt, usual):
    """How many of the attempts ended in a message. Any other error fails the test."""
    count = 0
    for seed in seeds(usual):
        try:
            attempt(np.random.default_rng(seed))
        except InputError:
            count += 1
    return count


def test_an_edited_study_file_is_read_or_refused(folder):
    file = folder / "study.toml"
    text = file.read_bytes()

    def attempt(random):
        entries, (start, end) = tomllib.loads(text.decode()), sorted(random.integers(len(text), size=2))
        other = {str(random.choice([*OPTIONS, "data"])): JUNK[random.integers(len(JUNK))]}
        versions = [tomli_w.dumps(each).encode() for each in (edited(entries, random), entries | other)]
        file.write_bytes([*versions, text[:start] + random.bytes(random.integers(2)) + text[end:]][end % 3])
        read_study(file)

    assert refusals(attempt, 300) > 100


def test_edited_results_are_used_or_refused(folder):
    file, data = folder / "results.json", survey(3)
    content = json.loads(file.read_text())
    content["tables"] = {name: rows[:40] for name, rows in content["tables"].items()}
    content["tables"]["scores"] = json.loads(file.read_text())["tables"]["scores"]

    def attempt(random):
        part = str(random.choice(["study", "summary", "tables", "tables"]))
        file.write_text(json.dumps(content | edited({part: content[part]}, random)))
        results = surveyml.load(folder)
        results.predict(data, "regression")
        report_of(results)

    assert refusals(attempt, 20) > 1


@pytest.mark.parametrize(
    "text", ["", "[[1, 2]]", '{"\\u0000": "a"}', '{"tables": null}', "[" * 10**4], ids=range(5)
)
def test_a_damaged_list_of_files_stops_neither_loading_nor_saving(folder, tmp_path, text):
    shutil.copytree(folder, tmp_path / "out")
    (tmp_path / "out" / LIST).write_text(text)
    assert list(surveyml.load(surveyml.load(tmp_path / "out").save(tmp_path / "out")).models)


@pytest.mark.parametrize("name", ["index", *MODELS])
def test_an_edited_model_predicts_or_is_refused(folder, name):
    file, data = folder / "models" / f"{name}.json", survey(3)
    tree, arrays = opened(file)

    def attempt(random):
        if arrays and random.random() < 0.6:
            key = str(random.choice(list(arrays)))
            reseal(file, tree, arrays | {key: bent(arrays[key], random)})
        else:
            reseal(file, edited(tree, random), arrays)
        surveyml.load(folder).predict(data, "regression" if name == "index" else name)

    assert refusals(attempt, 15) > 0


@pytest.mark.parametrize(("cell", "value"), [(0, 10**9), (0, -1), (1, 10**9), (1, -1), (1, 2**63 - 1)])
def test_a_tree_that_points_outside_itself_is_refused(folder, cell, value):
    tree, arrays = opened(file := folder / "models" / "forest.json")
    (nodes,) = (array for array in arrays.values() if array.dtype == np.int64 and array.ndim == 2)
    nodes[0, cell] = value
    reseal(file, tree, arrays)
    with pytest.raises(InputError, match=r"forest\.json is damaged: a tree points outside itself"):
        surveyml.load(folder).predict(survey(3), "forest")
