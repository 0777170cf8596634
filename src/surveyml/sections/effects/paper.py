"""The regression's clearest effects for a paper, with their direction and size in the outcome's units."""

from collections.abc import Iterator
from typing import Any

from surveyml.errors import listed
from surveyml.render.numbers import interval, significant
from surveyml.sections.coefficients.wording import errors_prefix
from surveyml.sections.effects.wording import prediction_phrase
from surveyml.sections.records import (
    LEVEL,
    Record,
    capitalised,
    family_of,
    in_prose,
    records,
    scale_directions,
    variable_titles,
)
from surveyml.sections.result import Result

MAX_EFFECTS_STATED = 5


def effect_sentences(result: Result) -> Iterator[str]:
    """A sentence for each of the clearest variables, on its clearest contrast; then the others by name."""
    prefix, titles = errors_prefix(result), variable_titles(result)
    known = [r for r in records(result, "marginal_effects", model="regression") if r[f"{prefix}se"]]
    clearest: dict[str, dict[str, Any]] = {}
    for row in sorted(known, key=lambda row: -abs(row["estimate"]) / row[f"{prefix}se"]):
        clearest.setdefault(row["variable"], row)
    clear = [row for row in clearest.values() if row[f"{prefix}p"] is not None and row[f"{prefix}p"] < LEVEL]
    for place, row in enumerate(clear[:MAX_EFFECTS_STATED]):
        text = f"{_step(result, row)} went with {_change(result, row, prefix, first=place == 0)}."
        yield f"With the other predictors held constant, {text}" if place == 0 else capitalised(text)
    if rest := [in_prose(titles[row["variable"]]) for row in clear[MAX_EFFECTS_STATED:]]:
        yield f"{listed(rest)} also had {'an effect' if len(rest) == 1 else 'effects'}."
    if unclear := [in_prose(titles[name]) for name, row in clearest.items() if row not in clear]:
        yield f"No average effect could be told from zero for {listed(unclear)}."


def _step(result: Result, row: Record) -> str:
    title = in_prose(variable_titles(result)[row["variable"]])
    if row["level"] is not None:
        return f"“{row['level']}” rather than “{row['reference']}” on {title}"
    if direction := scale_directions(result).get(row["variable"]):
        return f"one step up on {title} ({direction})"
    return f"one unit more of {title}"


def _change(result: Result, row: Record, prefix: str, *, first: bool) -> str:
    """Such as "a fall of 0.25 in Trust, 95% CI [0.11, 0.39]"; the interval is of the fall."""
    scale, unit = family_of(result).change_unit
    scale *= 1 if row["estimate"] > 0 else -1
    size = significant(scale * row["estimate"], 2)
    ends = sorted(scale * row[prefix + end] for end in ("low", "high"))
    of = prediction_phrase(result, row["class"])
    what = f"{size}{unit} in {of}" if first or row["class"] else f"{size}{unit}"
    direction = "rise" if row["estimate"] > 0 else "fall"
    return f"a {direction} of {what}, 95% CI {interval(ends[0], ends[1], lambda end: significant(end, 2))}"
