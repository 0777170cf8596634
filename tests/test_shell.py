"""Printed commands, read back by each shell and then by the command line."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surveyml import Study
from surveyml.cli.parser import parse
from surveyml.shell import quoted, unescaped
from surveyml.study import as_arguments, as_command

PIECES = [*"ab1 ,=()[]{}\"'`$!%^&|<>\\-*~#@;:.\n“é健", "{U+0024}", "%PATH%", "$(x)", "!=", "--seed"]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(str.strip).filter(bool)
LIST = st.lists(TEXT, min_size=1, max_size=3)
NUMBER = st.floats(allow_nan=False, allow_infinity=False)
AWKWARD = [
    *(first + second for first in PIECES for second in PIECES),
    "Health (1=poor, 5=good)=77,88",
    "Income ($)",
    "age >= 18 and region != 'North'",
]


def by_name(values):
    return st.dictionaries(TEXT, values, max_size=2)


STUDIES = st.builds(
    Study,
    data=st.sampled_from(["my data.csv", "-a.csv", "100%$x.sav"]),
    outcome=TEXT,
    predictors=LIST,
    event=LIST,
    blocks=st.lists(LIST, max_size=2),
    where=TEXT,
    reference=by_name(TEXT),
    label=by_name(TEXT),
    derive=by_name(TEXT),
    levels=by_name(LIST),
    scale=by_name(LIST),
    missing_codes=by_name(st.lists(TEXT | NUMBER, min_size=1, max_size=3)),
    reliability=by_name(st.just("alpha") | st.floats(0.05, 1)),
    margin=st.floats(0, 1),
    ordered=st.booleans(),
)


@settings(max_examples=120)
@given(STUDIES)
def test_any_printed_command_gives_its_study_back(study):
    command, options = parse(shlex.split(as_command(study))[1:])
    assert Study.of(command, options.pop("data"), options) == study


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ({"missing_codes": {"Health (1=poor, 5=good)": [9]}}, '--missing-codes "Health (1=poor, 5=good)=9"'),
        ({"missing_codes": {"Q1 1=no": [-9, "No, sorry"]}}, r'--missing-codes "Q1 1\=no=-9,No\, sorry"'),
        ({"predictors": ["age", "age^2", "Income ($)"]}, '-x age "age^2" "Income ($)"'),
        ({"where": "sex != 'x'", "event": -1}, "--where \"sex != 'x'\" --event -1"),
        ({"event": "$50k"}, '--event "{U+0024}50k"'),
    ],
)
def test_everyday_words_stay_readable(options, printed):
    assert as_arguments(options) == printed


def test_an_item_may_still_go_in_double_quotes():
    assert Study(levels='q=Never, "Yes, ""often"""').levels == {"q": ("Never", 'Yes, "often"')}


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "pwsh", "powershell"])
def test_a_real_shell_hands_over_every_word(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = " ".join([f'"{sys.executable}" echo.py', *map(quoted, AWKWARD)])
    if shell in ("pwsh", "powershell"):
        (tmp_path / "line.ps1").write_text(f"& {line}", encoding="utf-8-sig")
        command = [shell, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "line.ps1"]
    else:
        history = "set -o history -o histexpand\n" if shell == "bash" else ""
        (tmp_path / "line.sh").write_text(history + line, encoding="utf-8")
        command = [shell, "line.sh"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert [unescaped(word) for word in json.loads(done.stdout)] == AWKWARD


def test_cmd_finds_nothing_to_act_on():
    """It expands %NAME% anywhere, and obeys ^ & | < > outside quotes. Python then reads \\" as a quote."""
    line = " ".join(map(quoted, AWKWARD))
    assert not re.search(r'%\w+%|\\"|\n', line)
    assert not re.search(r"[\^&|<>'()]", "".join(line.split('"')[::2]))
