"""Drawing takes most of the time of a small run, so tests that look at no chart leave them blank."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest

from surveyml.render import pictures

BLANK = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60" viewBox="0 0 90 60"></svg>'


@contextmanager
def charts_left_blank():
    with patch.multiple(pictures, svg=lambda chart: BLANK, warm_up=lambda: None):
        yield


@pytest.fixture(scope="module", autouse=True)
def without_charts():
    """Import this into a module to leave the charts of all its tests blank."""
    with charts_left_blank():
        yield
