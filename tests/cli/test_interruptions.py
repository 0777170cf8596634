"""A run that is stopped, killed or unable to write harms no earlier results."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest

from surveyml.cli import main
from surveyml.commands import compare
from surveyml.storage import journal
from tests.without_charts import without_charts  # noqa: F401

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")
COMMAND = "compare people.csv -y score -x age trust --models tree --folds 3 --importance none --jobs 1"

# The command, sent a signal once its fifth task is kept.
CHILD = """
import os, signal, sys
from surveyml.cli import main
from surveyml.render import pictures
from surveyml.storage import journal

def keep(stage, *task, real=journal._Stage.keep):
    real(stage, *task)
    if len(os.listdir(stage.journal.folder)) == 5:
        os.kill(os.getpid(), int(sys.argv[1]))

journal.MIN_TASK_SECONDS, journal._Stage.keep = 0, keep
pictures.warm_up = lambda: None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def earlier(people, tmp_path, monkeypatch):
    """A results folder, and a function that says whether it is still as it was."""
    monkeypatch.chdir(tmp_path)
    people.to_csv("people.csv", index=False)
    assert main([*COMMAND.split(), "--out", "out"]) == 0

    def contents():
        return {file: file.is_file() and file.read_bytes() for file in (tmp_path / "out").rglob("*")}

    before = contents()
    return lambda: contents() == before


def full(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("name", "code", "said"), [("SIGKILL", -9, ""), ("SIGINT", 130, "surveyml: stopped.\n")]
)
def test_a_signal_mid_run_loses_no_finished_work(earlier, name, code, said, tmp_path, capsys):
    summary = json.loads((tmp_path / "out" / "results.json").read_text())["summary"]
    arguments = [*COMMAND.split(), "--out", "out"]
    command = [sys.executable, "-c", CHILD, str(getattr(signal, name).value), *arguments]
    stopped = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    assert (stopped.returncode, stopped.stderr) == (code, said)
    assert earlier()
    capsys.readouterr()
    assert main([*arguments, "--json"]) == 0
    resumed = capsys.readouterr()
    assert "Resuming" in resumed.err
    assert json.loads(resumed.out)["summary"] == summary


def test_a_disk_that_fills_during_the_run_is_named(earlier, monkeypatch, capsys):
    monkeypatch.setattr(journal, "MIN_TASK_SECONDS", 0)
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    monkeypatch.setattr(os, "fsync", full)
    assert main([*COMMAND.split(), "--out", "out", "--seed", "2"]) == 2
    assert "No space left on device. Nothing there was changed" in capsys.readouterr().err
    assert earlier()


def test_an_unwritable_folder_is_found_before_fitting(earlier, monkeypatch, capsys):
    monkeypatch.setattr("pathlib.Path.mkdir", full)
    monkeypatch.delattr(compare, "analyse")
    assert main([*COMMAND.split(), "--out", "out"]) == 2
    assert "Cannot save results in out" in capsys.readouterr().err
    assert earlier()
