import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surveyml.errors import InputError
from surveyml.runtime.workers import Workers
from surveyml.storage.folder import check_destination, claim, load_result, save_result
from surveyml.storage.results_json import as_json
from surveyml.storage.stored import FORMAT
from surveyml.storage.study_file import read_study
from tests.storage.generated import fitted, survey

pytestmark = pytest.mark.usefixtures("plain_report")


@cache
def base():
    return fitted(survey())


def result(data=None, **tables):
    tables = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    return replace(base(), study=replace(base().study, data=data), tables={**base().tables, **tables})


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_results_json_is_strict_and_unrounded_and_loads_back(tmp_path):
    saved = result(odd=[{"x": 0.1 + 0.2, "n": np.int64(3), "terms": ("a", "=b")}, {"x": np.inf, "n": 4}])
    text = (save_result(saved, tmp_path / "a" / "b") / "results.json").read_text()
    content = json.loads(text, parse_constant=pytest.fail)
    assert text == as_json(saved) == as_json(load_result(tmp_path / "a" / "b"))
    assert content["tables"]["odd"] == [
        {"x": 0.1 + 0.2, "n": 3, "terms": ["a", "=b"]},
        {"x": None, "n": 4, "terms": None},
    ]
    assert (content["format"], content["study"]["outcome"]) == (FORMAT, "score")
    assert load_result(tmp_path / "a" / "b").study == saved.study


def test_csv_tables_guard_labels_and_hold_lists_as_json(tmp_path):
    save_result(result(odd=[{"label": "=1+1", "x": -2.5, "terms": ["é"]}]), tmp_path)
    assert (tmp_path / "tables/odd.csv").read_text("utf-8-sig") == 'label,x,terms\n\'=1+1,-2.5,"[""é""]"\n'


def test_a_folder_that_is_not_ours_is_refused_and_untouched(tmp_path):
    (tmp_path / "results.json").write_text("{}")
    with pytest.raises(InputError, match="not a surveyml results folder"):
        save_result(result(), tmp_path)
    with pytest.raises(InputError, match="is a file"):
        check_destination(tmp_path / "results.json" / "inner")
    assert contents(tmp_path) == {"results.json": b"{}"}


def test_stale_files_go_and_the_users_stay(tmp_path):
    (claim(tmp_path) / "data.csv").write_text("mine")
    save_result(result(stale=[{"x": 1}], edited=[{"x": 1}]), tmp_path, ["tex"])
    for name in ("tables/mine.csv", "tables/edited.csv", "tables/fresh.csv", "report.html"):
        (tmp_path / name).write_text("mine")
    after = contents(save_result(result(fresh=[{"x": 1}]), tmp_path))
    assert not {"tables/stale.csv", "report.tex"} & after.keys()
    assert {name for name, content in after.items() if content == b"mine"} == {
        "data.csv",
        "tables/mine.csv",
        "tables/edited.csv",
        "tables/fresh.kept-1.csv",
        "report.kept-1.html",
    }
    assert after["tables/fresh.csv"] == b"x\n1\n"


@pytest.mark.parametrize("name", ["tables/variables.csv", "tables/fresh.csv"])
def test_the_input_is_never_replaced(tmp_path, name):
    save_result(result(), tmp_path)
    (tmp_path / "tables/fresh.csv").write_text("data")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would replace the data"):
        save_result(result(str(tmp_path / name), fresh=[{"x": 1}]), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("owner", "step"), [(os, "fsync"), (Path, "replace")])
@pytest.mark.parametrize("earlier", [True, False])
def test_a_failure_at_any_step_leaves_things_as_they_were(tmp_path, monkeypatch, owner, step, earlier):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    if earlier:
        (save_result(result(stale=[{"x": 1}]), tmp_path / "out") / "report.html").write_text("mine")
    before, real, left = contents(tmp_path), getattr(owner, step), [0]

    def failing(*arguments):
        left[0] -= 1
        if left[0] == 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, step, failing)
    for left[0] in itertools.count(1):
        try:
            save_result(result(fresh=[{"x": 1}]), tmp_path / "out")
            break
        except InputError as error:
            assert "No space left" in str(error)
            assert contents(tmp_path) == before
    assert left[0] == 1
    assert "fresh" in load_result(tmp_path / "out").tables


# Replaces a folder's files with another folder's, and dies without any tidying at the given rename.
KILLED_SAVE = """
import os, sys
from pathlib import Path
from surveyml.storage import replacing
from tests.without_charts import without_charts  # noqa: F401

new, work, real = Path(sys.argv[1]), Path(sys.argv[2]), Path.replace
files = [(name, (new / name).read_bytes()) for name in replacing.written(new)]
for folder in work.iterdir():
    if os.fork() == 0:
        left = iter(range(int(folder.name), -1, -1))
        Path.replace = lambda *paths: real(*paths) if next(left) else os._exit(9)
        replacing.replace_files(folder, files, None)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_a_save_that_is_killed_at_any_rename_is_undone_on_loading(tmp_path):
    old = save_result(result(stale=[{"x": 1}]), tmp_path / "old")
    new = save_result(result("data.csv", fresh=[{"x": 1}]), tmp_path / "new")
    (old / "report.html").write_text("mine")
    renames = sum(bool(content) for folder in (old, new) for content in contents(folder).values())
    copies = [shutil.copytree(old, tmp_path / "work" / str(step)) for step in range(renames)]
    command = [sys.executable, "-c", KILLED_SAVE, new, tmp_path / "work"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.split() == [b"9"] * renames
    for copy in copies:
        assert "stale" in load_result(copy).tables
        assert contents(copy) == contents(old)


def test_saves_and_loads_at_once_never_mix_a_folder(tmp_path):
    results = [result(**{f"only_{number}": [{"x": number}]}) for number in range(4)]

    def save_and_load(saved):
        return list(load_result(save_result(saved, tmp_path / "out")).pipelines)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(save_and_load, results * 3)) == [["regression"]] * 12
    alone = save_result(load_result(tmp_path / "out"), tmp_path / "alone")
    assert contents(tmp_path / "out") == contents(alone)


def test_each_replaced_study_is_kept_and_the_user_is_told_where(tmp_path):
    said, first = [], result(str(tmp_path / "data.csv"))
    with Workers(1, lambda message, *_: said.append(message)):
        for seed in (1, 1, 2, 3):
            save_result(replace(first, study=replace(first.study, seed=seed)), tmp_path / "out")
    kept = sorted((tmp_path / "out").glob("study.kept-*.toml"))
    assert [read_study(file)[0] for file in kept] == [replace(first.study, seed=seed) for seed in (1, 2)]
    assert all(file.name in message for file, message in zip(kept, said, strict=True))


@pytest.mark.parametrize("name", ["results.json", "models/index.json", "models/regression.json"])
def test_a_newer_format_asks_for_an_upgrade(tmp_path, name):
    file = save_result(result(), tmp_path) / name
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": FORMAT + 1}))
    with pytest.raises(InputError, match="newer surveyml"):
        load_result(tmp_path)


def test_damage_to_any_file_that_loading_needs_is_named(tmp_path):
    whole = save_result(result(), tmp_path / "whole")
    files = [whole / "results.json", *(whole / "models").iterdir()]
    harms = [
        Path.unlink,
        lambda f: f.write_bytes(f.read_bytes()[:-9]),
        lambda f: f.write_text('{"format": 1}'),
    ]
    for index, (file, harm) in enumerate(itertools.product(files, harms)):
        copy = shutil.copytree(whole, tmp_path / str(index))
        harm(copy / file.relative_to(whole))
        with pytest.raises(InputError, match="is damaged") as caught:
            load_result(copy)
        assert file.name in str(caught.value)


def test_a_folder_without_results_says_so(tmp_path):
    with pytest.raises(InputError, match=r"holds no results\.json"):
        load_result(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        load_result(tmp_path / "absent")


def test_no_respondents_id_is_saved(tmp_path):
    data = survey().assign(id=lambda frame: "secret" + frame["id"])
    saved = contents(save_result(fitted(data, predictors=[], exclude=["voted", "party"]), tmp_path))
    assert not [name for name, content in saved.items() if content and b"secret" in content]
