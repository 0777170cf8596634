"""The settings that tuning chose, and how the error moved with each."""

import math

from surveyml.render import charts
from surveyml.render.blocks import Block, Chapter, Chart, Row, Table
from surveyml.render.charts.style import Spec
from surveyml.sample.levels import as_number
from surveyml.sample.sample import Records
from surveyml.sections.records import model_titles, records
from surveyml.sections.result import Result

_ERROR = "Tuning error"


def tuning_section(result: Result) -> Chapter:
    titles = model_titles(result)
    chosen = [
        Row([titles[row["model"]], row["setting"]]) for row in records(result, "models") if row.get("setting")
    ]
    note = "Of the final fit. Each fold is tuned afresh on its own training rows."
    blocks: list[Block] = (
        [Table("settings", "Chosen settings", ["Model", "Setting"], chosen, note)] if chosen else []
    )
    plots = [
        (title, plot)
        for model, title in titles.items()
        for plot in _profiles(records(result, "tuning", model=model))
    ]
    if plots:
        note = (
            "The lowest squared error in the tuning folds at each value of a setting. The choice is ringed."
        )
        blocks.append(Chart("tuning", "Tuning curves", charts.panels(plots), note))
    return Chapter("Tuning", blocks, "settings and their curves")


def _profiles(trials: Records) -> list[Spec]:
    """For each setting that varied, the best error at each of its values."""
    scored = [trial for trial in trials if trial["score"] is not None]
    tried = [
        (dict(pair.partition("=")[::2] for pair in trial["setting"].split(", ")), trial) for trial in scored
    ]
    chosen = next((setting for setting, trial in tried if trial["chosen"]), {})
    plots = []
    for name in chosen:
        own = [(setting, trial) for setting, trial in tried if name in setting]
        if len({setting[name] for setting, _ in own}) > len(own) / 2:
            # Its values depend on the other settings, so only the path through the choice is one curve.
            own = [(setting, trial) for setting, trial in own if setting | {name: chosen[name]} == chosen]
        errors: dict[str, float] = {}
        for setting, trial in own:
            errors[setting[name]] = min(trial["score"], errors.get(setting[name], math.inf))
        plots += [_profile(name, errors, chosen[name])] if len(errors) > 1 else []
    return plots


def _profile(name: str, errors: dict[str, float], chosen: str | None) -> Spec:
    numbers = [number for value in errors if (number := as_number(value)) is not None]
    if len(numbers) < len(errors):
        return charts.intervals([charts.Estimate(value, error) for value, error in errors.items()], _ERROR)
    points = [charts.Point(float(value), error, marked=value == chosen) for value, error in errors.items()]
    return charts.lines(
        points, name, _ERROR, dots=len(points) < 12, log_x=0 < 15 * min(numbers) < max(numbers)
    )
