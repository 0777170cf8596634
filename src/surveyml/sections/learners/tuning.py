"""How the tuning error moved with each setting."""

from collections.abc import Sequence

from surveyml.models.base import Setting, Trial, Value
from surveyml.sample.sample import Records


def tuning_curves(trials: Sequence[Trial], chosen: Setting) -> Records:
    """For each setting that varied, the lowest error at each value that was tried."""
    curves = Records()
    for name, choice in chosen.items():
        own = [trial for trial in trials if name in trial.setting]
        if len({trial.setting[name] for trial in own}) > len(own) / 2:
            # Its values depend on the other settings, so only the path through the choice is one curve.
            own = [trial for trial in own if {**trial.setting, name: choice} == chosen]
        errors: dict[Value, float] = {}
        for trial in own:
            errors[trial.setting[name]] = min(trial.loss, errors.get(trial.setting[name], trial.loss))
        if len(errors) > 1:
            curves += [
                {"setting": name, "word" if isinstance(value, str) else "number": value}
                | {"score": error, "chosen": value == choice}
                for value, error in errors.items()
            ]
    return curves
