import subprocess
import sys

from surveyml.commands.inspect import analyse
from surveyml.render.blocks import Code, Table
from surveyml.sections.codebook.report import document
from surveyml.study import Study

DATA = {
    "email": [f"p{k}@example.org" for k in range(42)],
    "health": [1, 2, 3, 4, 5] * 8 + [9, 99],
    "smoker": ["Yes", "No", "No"] * 14,
}


def test_inspect_lists_readings_and_open_questions_without_stopping():
    result = analyse(Study("inspect"), DATA)
    variables = result.tables["variables"].set_index("variable")
    assert variables.loc["health", ["kind", "missing", "missing_codes"]].tolist() == ["numeric", 1, [99]]
    assert variables.loc["email", "left_out"] == "id"
    assert result.tables["values"][["label", "count"]].to_numpy().tolist() == [["No", 28], ["Yes", 14]]
    assert result.tables["questions"].answers[0][0]["options"] == "--missing-codes health=9"
    lead = document(result).lead
    assert isinstance(lead[0], Table)
    assert "--keep-codes health" in next(block.text for block in lead if isinstance(block, Code))


def test_ids_are_never_listed():
    assert "example.org" not in repr(document(analyse(Study("inspect"), DATA)))


def test_columns_narrow_it_and_guesses_can_be_accepted():
    result = analyse(Study("inspect", columns=["h*"], accept_guesses=True), DATA)
    assert result.tables["variables"].missing_codes.tolist() == [[9, 99]]
    assert result.summary["open_questions"] == 0


def test_a_derived_variable_is_shown_with_its_old_and_new_values():
    result = analyse(Study("inspect", derive={"smokes": "smoker == Yes"}), DATA)
    assert result.tables["variables"].iloc[-1][["variable", "role"]].tolist() == ["smokes", "derived"]
    assert result.tables["derived_values"]["rows"].tolist() == [28, 14]
    assert "old against new" in repr(document(result).lead)


def test_inspect_imports_no_modelling_library():
    code = "import sys, surveyml.commands.inspect, surveyml.sections.codebook.report; "
    code += "sys.exit(bool({'numba', 'sklearn', 'scipy.stats'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
