import pytest

from surveyml.sections.subsets.checks import compute, null_test, repeating


@pytest.fixture(autouse=True)
def fewer_repeats(monkeypatch):
    """The checks repeat the search less often. A test that needs them in full calls `monkeypatch.undo`."""
    for module, name, count in [(null_test, "RESAMPLES", 199), (repeating, "BOOTSTRAPS", 50)]:
        monkeypatch.setattr(module, name, count)
        monkeypatch.setattr(compute, name, count)
