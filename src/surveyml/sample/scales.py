"""Mean scales of items, with Cronbach's alpha and item-rest correlations."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.names import find_columns
from surveyml.codebook.ranges import require_finite, require_range
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, listed
from surveyml.sample.sample import Records, Scale
from surveyml.study import as_arguments

Signs = Mapping[str, int]
"""A scale's items, each with 1, or -1 if it is reversed."""


def parse_scale(name: str, words: Sequence[str], names: Collection[str]) -> Signs:
    if name in names:
        raise InputError(f"The scale {name!r} has the name of a column. Give it a new name.", "scale")
    signs = {}
    for word in words:
        is_reversed = word not in names and word.startswith(("-", "−"))
        for item in find_columns([word[1:] if is_reversed else word], names, "scale"):
            signs[item] = -1 if is_reversed else 1
    if len(signs) < 2:
        raise InputError(f"The scale {name!r} needs at least two items, as in {name}=q1,q2,-q3.", "scale")
    return signs


def scale_scores(scale: Scale, codes: Callable[[str], Floats]) -> Floats:
    """The mean of the items, for rows that answered them all."""
    items = [scale.pivot - codes(item) if item in scale.reversed else codes(item) for item in scale.items]
    return np.asarray(np.mean(items, axis=0))


def build_scale(name: str, signs: Signs, survey: Survey, weights: Floats) -> tuple[Scale, Records]:
    """A scale and a record for each item. Its statistics use the complete rows with a positive weight."""
    for item in signs:
        if survey.variables[item].text and survey.variables[item].kind == "nominal":
            raise InputError(
                f"{item}, in the scale {name}, holds unordered text. Number its answers in the file, as in "
                "'4 - Agree', or leave it out of the scale.",
                "scale",
            )
    answers = np.column_stack([survey.codes(item) for item in signs])
    complete = np.isfinite(answers).all(axis=1) & (weights > 0)
    if complete.sum() < 3 or not np.ptp(answers[complete], axis=0).all():
        raise InputError(
            f"The scale {name} cannot be formed: in the {complete.sum():,} rows that answer all its items, "
            "some item does not vary. Leave out the items that are constant or seldom answered.",
            "scale",
        )
    for item, codes in zip(signs, answers.T, strict=True):
        require_finite(item, codes, complete)
        require_range(item, codes[complete])
    covariance = np.cov((answers[complete] * list(signs.values())).T, aweights=weights[complete])
    alpha = _alpha(covariance)
    item_rest = _item_rest(covariance)
    if not (item_rest >= 0).all():
        raise _runs_against(name, signs, covariance, item_rest)
    pivot = float(np.nanmin(answers) + np.nanmax(answers))
    records: Records = [
        {
            "scale": name,
            "item": item,
            "label": survey.variables[item].label,
            "reversed": sign < 0,
            "item_rest": float(item_rest[i]),
            "alpha_without": _alpha(np.delete(np.delete(covariance, i, 0), i, 1)) if len(signs) > 2 else None,
            "alpha": alpha,
            "pivot": pivot,
            "rows": int(complete.sum()),
        }
        for i, (item, sign) in enumerate(signs.items())
    ]
    return Scale(tuple(signs), tuple(item for item, sign in signs.items() if sign < 0), pivot, alpha), records


def _alpha(covariance: Floats) -> float:
    items = len(covariance)
    return float(items / (items - 1) * (1 - np.trace(covariance) / max(covariance.sum(), 1e-300)))


def _item_rest(covariance: Floats) -> Floats:
    own, with_total = np.diag(covariance), covariance.sum(axis=1)
    rest = np.maximum(covariance.sum() - 2 * with_total + own, 1e-12 * own)
    return np.asarray((with_total - own) / np.sqrt(own * rest))


def _runs_against(name: str, signs: Signs, covariance: Floats, item_rest: Floats) -> InputError:
    """Name the items on the smaller side of the first principal component, or else the worst one."""
    spread = np.sqrt(np.diag(covariance))
    against = np.linalg.eigh(covariance / np.outer(spread, spread))[1][:, -1] < 0
    if 2 * against.sum() > len(against) or (2 * against.sum() == len(against) and against[0]):
        against = ~against
    if not against.any():
        against = item_rest == item_rest.min()
    items = [
        f"{item} (item-rest correlation {item_rest[i]:.2f})" for i, item in enumerate(signs) if against[i]
    ]
    mended = [
        ("-" if (sign < 0) != against[i] else "") + item for i, (item, sign) in enumerate(signs.items())
    ]
    return InputError(
        f"In the scale {name}, {listed(items)} {'runs' if len(items) == 1 else 'run'} against the other "
        "items.\n"
        "If worded the other way round, reverse with a minus sign:  "
        f"{as_arguments({'scale': {name: mended}})}\n"
        "If not, leave out of the scale.",
        "scale",
    )
