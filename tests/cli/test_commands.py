import io
import json
import os
import subprocess
import sys

import pytest
from rich.console import Console

from surveyml import OpenQuestions, Study
from surveyml.cli import main
from surveyml.cli.conversation import ask
from surveyml.sample.prepare import prepare

QUICK = ["-y", "score", "-x", "age", "trust", "region", "--models", "elastic_net", "--folds", "3"]


@pytest.fixture(autouse=True)
def in_a_folder_with_data(people, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people.to_csv("people.csv", index=False)
    (tmp_path / "empty.csv").touch()


@pytest.mark.parametrize(("example", "expected"), [("anes96", "vote = Dole"), ("screening", "SIMULATED")])
def test_the_demo_runs_and_writes_its_report(example, expected, tmp_path, capsys):
    assert main(["demo", example]) == 0
    assert expected in capsys.readouterr().out
    assert {"report.html", "results.json", "study.toml", "tables", "models"} <= {
        p.name for p in (tmp_path / "surveyml-demo").iterdir()
    }


def test_json_stands_alone_on_standard_output_and_a_rerun_repeats_it(tmp_path, capsys, monkeypatch):
    assert main(["compare", "people.csv", *QUICK, "--json", "--out", "first"]) == 0
    first = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert first == json.loads((tmp_path / "first" / "results.json").read_text(encoding="utf-8"))
    assert {"rows", "verdict", "best", "gain", "low", "high", "text"} <= first["summary"].keys()
    monkeypatch.chdir(tmp_path / "first" / "tables")
    assert main(["run", "../study.toml", "--json", "--out", str(tmp_path / "second")]) == 0
    second = json.loads(capsys.readouterr().out)
    assert (second["summary"], second["tables"]["scores"]) == (first["summary"], first["tables"]["scores"])


def test_a_rerun_says_that_the_data_changed(people, capsys):
    main(["compare", "people.csv", *QUICK, "--out", "first"])
    people.head(200).to_csv("people.csv", index=False)
    assert main(["run", "first/study.toml"]) == 0
    assert "data has changed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "absent.csv", *QUICK], "absent.csv"),
        (["compare", "empty.csv", *QUICK], "empty"),
        (["compare", "people.csv", "-y", "scroe"], "Did you mean 'score'"),
        (["compare", "people.csv", *QUICK, "--wieghts", "wt"], "Did you mean '--weights'"),
        (["compare", "people.csv", *QUICK, "--models", "forrest"], "Did you mean 'forest'"),
        (["compare", "people.csv", *QUICK, "--set", "forest.trees=9"], "not among this run's models"),
        (["compare", "people.csv", *QUICK, "--set", "elastic_net.mix=7"], "from 0 to 1"),
        (["compare", "people.csv", *QUICK, "--balance", "over"], "score is numeric"),
        (["compare", "people.csv", *QUICK, "--out", "."], "not a surveyml results folder"),
        (["compare", "-y", "score", "-x", "age", "people.csv"], "put it before the options"),
        (["frobnicate"], "invalid choice"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main(arguments) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("surveyml: ")) == ("", 1)
    assert message in error
    assert {path.name for path in tmp_path.iterdir()} == {"people.csv", "empty.csv"}


def test_a_terminal_is_asked_the_open_questions(people, monkeypatch):
    study = Study(outcome="score")
    with pytest.raises(OpenQuestions) as stop:
        prepare(study, people.assign(copy=people.score + 1))
    monkeypatch.setattr("builtins.input", lambda: "1")
    assert ask(study, stop.value, Console(file=io.StringIO())).exclude == ("copy",)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "surveyml", "compare", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--missing-codes" in done.stdout
    assert "numpy" not in done.stderr


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "probe.py").write_text(
        "from surveyml.solvers.compiled import kernel\nprint(kernel(lambda x: x + 1)(1))"
    )
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "empty.csv"))
    done = subprocess.run(
        [sys.executable, "probe.py"], capture_output=True, text=True, env=os.environ | blocked
    )
    assert (done.stdout, done.stderr) == ("2\n", "")


def test_piped_output_is_utf_8_whatever_the_code_page(people):
    people.assign(**{"健康 − 1": people.age}).to_csv("people.csv", index=False)
    command = [sys.executable, "-m", "surveyml", "inspect", "people.csv"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "健康 − 1" in done.stdout.decode("utf-8")
