"""The manual is true: its examples run, its links lead somewhere, and its lists match the source."""

import ast
import re
import runpy
import shlex
from collections import defaultdict
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import pytest

import surveyml
from surveyml import models
from surveyml.cli import main
from surveyml.files.examples import EXAMPLES
from surveyml.sections.diagnostics.compute import CHECKS
from surveyml.study import ANALYSES
from tests.support import shared

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PUBLIC_FILE = re.compile(r"(?<![\w/])data/([\w.]+)")
CODE_ARGUMENT = {"Note": 0, "Question": 0, "note": 0, "decide": 1, "_asked": 0}
"""The calls that make a note or a question, and the position of its code among their arguments."""


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """The blocks that must run. One that cannot, such as a server or a private file, is fenced as `text`."""
    return [(kind, code) for kind, code in FENCED.findall(text_of(page)) if kind in ("sh", "python", "toml")]


def shown_output(page, code):
    """The lines that the page gives as this command's output, in a `text` block directly after it."""
    shown = re.search(rf"{re.escape(code)}```\n\n```text\n(.*?)```", text_of(page), re.DOTALL)
    return shown[1].splitlines() if shown else []


def words_of(text):
    return " ".join(text.split())


def run_shell(code):
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "surveyml", f"fence this as `text`: {line}"
            assert main(words[1:]) == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    EXAMPLES["anes96"].write(tmp_path)
    for name in {name for _, code in examples(page) for name in PUBLIC_FILE.findall(code)}:
        Path("data").mkdir(exist_ok=True)
        Path("data", name).symlink_to(next(shared("").glob(f"*/{name}")))
    names = {}
    for number, (kind, code) in enumerate(examples(page)):
        if kind == "sh":
            run_shell(code)
            printed = words_of(capsys.readouterr().out)
            assert not [line for line in shown_output(page, code) if words_of(line) not in printed], printed
        elif kind == "toml":
            Path("study.toml").write_text(code, encoding="utf-8")
        else:
            (script := tmp_path / f"example_{number}.py").write_text(code, encoding="utf-8")
            names = runpy.run_path(str(script), names)


def test_a_model_takes_one_file_and_one_line(tmp_path, monkeypatch):
    [(_, code)] = examples(DOCS / "code.md")
    (tmp_path / "ridge.py").write_text(code, encoding="utf-8")
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(tmp_path)])
    monkeypatch.setitem(models.MODULES, "ridge", "ridge")
    data, out = EXAMPLES["anes96"].write(tmp_path), tmp_path / "results"
    surveyml.compare(data, "PID", ["age", "selfLR"], models="ridge", set={"ridge.penalty": 1e-6}, out=out)
    ridge, regression = (
        surveyml.load(out).predict(data, name).prediction for name in ("ridge", "regression")
    )
    assert ridge.to_numpy() == pytest.approx(regression.to_numpy(), abs=1e-6)
    assert "Ridge regression" in text_of(out / "report.html")


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("*.md"))], ids=lambda page: page.stem)
def test_links_lead_to_a_page_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCED.sub("", text_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_options_page_is_current():
    script = runpy.run_path(str(DOCS / "make_options.py"))
    assert text_of(script["PAGE"]) == script["page"](), "run python docs/make_options.py"


def test_the_models_page_names_every_model():
    assert not [name for name in models.MODULES if f"`{name}`" not in text_of(DOCS / "models.md")]


def codes_in(path):
    for node in ast.walk(ast.parse(text_of(path))):
        if isinstance(node, ast.Call):
            position = CODE_ARGUMENT.get(ast.unparse(node.func).rpartition(".")[2], len(node.args))
            yield from (code.value for code in node.args[position:][:1] if isinstance(code, ast.Constant))


def test_the_notes_page_lists_each_code_once():
    files = list((ROOT / "src").rglob("*.py"))
    on_page = re.findall(r"`(\w+)`", FENCED.sub("", text_of(DOCS / "notes.md")))
    assert len(on_page) == len(set(on_page))
    assert {code for path in files for code in codes_in(path)} | set(CHECKS) <= set(on_page)
    assert set(on_page) <= {*CHECKS, *re.findall(r'"(\w+)"', "".join(map(text_of, files)))}


def declared_tables():
    """Each table of any analysis, with its columns."""
    columns = defaultdict(set)
    for analysis in ANALYSES:
        for section in getattr(import_module(f"surveyml.commands.{analysis}"), "SECTIONS", ()):
            for name, declared in section.tables.items():
                columns[name] |= set(declared.split())
    return columns


def test_the_tables_page_names_real_tables_and_their_own_columns():
    declared, unknown = declared_tables(), []
    for heading, body in re.findall(
        r"^\| (\w+) \|.*\n((?:\|.*\n)+)", text_of(DOCS / "tables.md"), re.MULTILINE
    ):
        for row in body.splitlines()[1:]:
            first, rest = (re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:3])
            tables, columns = (first, rest) if heading == "Table" else (["coefficients"], first + rest)
            unknown += [name for name in tables if not declared[name]]
            globs = [glob for table in tables for glob in declared[table]]
            unknown += [name for name in columns if not any(fnmatchcase(name, glob) for glob in globs)]
    assert not unknown


def test_every_setting_of_a_model_is_described():
    pages = "".join(text_of(DOCS / f"{name}.md") for name in ("models", "svm", "regression-plus"))
    learners = [
        each for name in models.MODULES.values() for each in import_module(f"surveyml.models.{name}").LEARNERS
    ]
    assert not {
        name for each in learners for name in each.settings if not re.search(rf"[`.]{name}[`=]", pages)
    }
