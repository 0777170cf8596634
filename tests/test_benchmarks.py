"""The benchmarks still import, and the pages of figures name each of their cases."""

from importlib import import_module

import pytest

from benchmarks.timing import ROOT


@pytest.mark.parametrize(("package", "page"), [("speed", "benchmarks.md"), ("accuracy", "accuracy.md")])
def test_every_case_is_published(package, page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    cases = import_module(f"benchmarks.{package}.__main__").CASES
    assert [case.__name__ for case in cases if f"`{case.__name__}`" not in text] == []
