"""Which predictors are taken to be measured with error, and how reliable each is."""

from dataclasses import dataclass

from surveyml.errors import InputError, did_you_mean
from surveyml.sample.sample import Sample, Schema

MIN_RELIABILITY = 0.05


@dataclass(frozen=True)
class Reliability:
    value: float
    is_alpha: bool


def reliabilities_of(sample: Sample) -> dict[str, Reliability]:
    """Those that `--reliability` gives, less any of 1. Nothing is corrected unless it is asked for."""
    schema = sample.schema
    names = [predictor.name for predictor in schema.predictors]
    found = {}
    for word, value in sample.study.reliability.items():
        name = _predictor(word, names, schema.outcome.name)
        found[name] = _given(sample, name, value)
        if found[name].value < 1 and (obstacle := _obstacle(schema, name)):
            raise InputError(f"--reliability {word}: {obstacle}", "reliability")
    return {name: found[name] for name in names if name in found and found[name].value < 1}


def _predictor(word: str, names: list[str], outcome: str) -> str:
    matches = [word] if word in names else [name for name in names if name.casefold() == word.casefold()]
    if len(matches) == 1:
        return matches[0]
    if word.casefold() == outcome.casefold():
        problem = "that is the outcome, and only error in a predictor is corrected. Name a predictor."
    else:
        problem = f"it is not among the predictors.{did_you_mean(word, names) or ' Add it with -x.'}"
    raise InputError(f"--reliability {word}: {problem}", "reliability")


def _given(sample: Sample, name: str, value: float | str) -> Reliability:
    if not isinstance(value, str):
        return Reliability(value, False)
    if name not in sample.scales:
        problem = "only a --scale has an alpha."
    elif (alpha := sample.scales[name].alpha) < MIN_RELIABILITY:
        problem = f"its alpha is {alpha:.2f}, too low to correct for."
    else:
        return Reliability(alpha, True)
    raise InputError(f"--reliability {name}: {problem} Give a value, as in {name}=0.8.", "reliability")


def _obstacle(schema: Schema, name: str) -> str | None:
    """Why random error cannot be added to a variable, if it cannot."""
    if schema.predictors[schema.position(name)].levels:
        return (
            f"{name} is read as categories, and error can be added only to numbers. Leave it out, or if its "
            f"codes are amounts add --numeric {name}."
        )
    for part in (part for term in schema.terms for part in term.parts if part.variable == name):
        if part.transform in ("log", "factor"):
            remedy = "Put its logarithm in a column of its own" if part.transform == "log" else f"Use {name}"
            return f"{part.spelled(name)} is undefined once error is added to {name}. {remedy} instead."
    return None
