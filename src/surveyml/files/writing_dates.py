"""The dates and times of an SPSS, Stata or SAS file, for a file of another kind."""

import re
from collections.abc import Callable

import pandas as pd

from surveyml.files.cells import Cells, objects

_PERIODS_IN_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
"""Stata counts weeks, months, quarters and half-years from the start of 1960."""


def with_portable_dates(cells: Cells) -> Cells:
    """Dates as dates; times and periods as their program shows them, such as 30:41:00 and 2020m3.

    A declared missing code among them becomes an empty cell. Any other column comes back as it is.
    """
    if cells.epoch:
        return cells.dated()
    if period := re.match(r"%-?t([wmqh])", cells.format):
        return _as_text(cells, lambda number: _period(number, period[1]))
    if re.match(r"%-?t[cC]", cells.format):
        return _as_text(cells, lambda milliseconds: _duration(milliseconds / 1000))
    if re.match(r"([DM]?TIME|TOD|HHMM)\d*\b", cells.format):
        return _as_text(cells, _duration)
    return cells


def _as_text(cells: Cells, shown: Callable[[float], str]) -> Cells:
    index, numbers = pd.factorize(cells.values)
    texts = [None if isinstance(n, str) or cells.is_declared(n) else shown(n) for n in numbers.tolist()]
    return Cells(objects([*texts, None])[index], cells.label)


def _period(number: float, unit: str) -> str:
    years, within = divmod(int(number), _PERIODS_IN_A_YEAR[unit])
    return f"{1960 + years}{unit}{within + 1}"


def _duration(seconds: float) -> str:
    """Hours, minutes and seconds. The hours go on past 24."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:09.6f}".rstrip("0").rstrip(".")
    return f"-{clock}" if seconds < 0 else clock
