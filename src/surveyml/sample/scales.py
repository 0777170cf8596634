"""Scales of items: the ends that they are reversed on, Cronbach's alpha and item-rest correlations."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.ranges import LARGEST_VALUE, require_finite
from surveyml.codebook.survey import Survey
from surveyml.errors import Answer, InputError, Note, Question, counted, listed
from surveyml.files.spelling import spelt_number
from surveyml.language.expressions import Expression
from surveyml.sample.levels import as_number
from surveyml.sample.sample import Records
from surveyml.sample.steps import Inputs, Scale
from surveyml.study import Study, as_arguments

MAX_RATING_STEPS = 100
MAX_SHARE_SHORT_OF_END = 0.25
"""An unlabelled item that misses an end by more than this share of the range has a range of its own."""
MIN_ROWS_AT_OWN_END = 10
"""So has one that stops short at an answer which this many rows, and one in this many, give."""

Ends = tuple[float, float]


@dataclass(frozen=True)
class ScaleLearner:
    """One `mean(...)`, `sum(...)` or `--scale`, over the columns of a survey."""

    name: str
    expression: Expression
    survey: Survey
    study: Study

    @cached_property
    def signs(self) -> dict[str, int]:
        """The items, each with -1 if it is reversed and else 1."""
        items = [each for each in self.expression.operands if each.operator != "setting"]
        signs = {item.variables[0]: -1 if item.operator == "negative" else 1 for item in items}
        if len(signs) < 2:
            raise self.expression.error(f"The scale {self.name} needs at least two items, as in q1,q2,-q3.")
        for item in items:
            variable = self.survey.variables[item.variables[0]]
            if variable.text and variable.kind == "nominal":
                raise item.error(
                    f"{variable.name}, in the scale {self.name}, holds unordered text. Give the order of its "
                    "answers with --levels, or leave it out of the scale."
                )
        return signs

    @cached_property
    def settings(self) -> dict[str, Expression]:
        return {
            each.value: each.operands[0] for each in self.expression.operands if each.operator == "setting"
        }

    @cached_property
    def seen(self) -> dict[str, Ends]:
        """Each item's lowest and highest answer in the whole file."""
        seen = {}
        for item in self.signs:
            codes = self.survey.codes(item)
            seen[item] = low, high = float(np.fmin.reduce(codes)), float(np.fmax.reduce(codes))
            if math.isnan(low):
                raise self.expression.error(f"{item} has no answers. Leave it out of the scale {self.name}.")
            if max(-low, high) > LARGEST_VALUE:
                require_finite(item, codes, ~np.isnan(codes))
        return seen

    @cached_property
    def declared(self) -> dict[str, Ends]:
        """The ends of the items for which the user, the labels or the words give them."""
        if (given := self.settings.get("ends")) is None:
            ends = {item: self.survey.variables[item].ends for item in self.signs}
            return {item: (own[0].code, own[-1].code) for item, own in ends.items() if own}
        low, high = [as_number(end.value) for end in given.operands] or (None, None)
        if low is None or high is None or low >= high:
            raise given.error("Give the lowest and the highest possible answer, as in ends = 1..5.")
        for item, seen in self.seen.items():
            if seen[0] < low or seen[1] > high:
                raise given.error(
                    f"{item} runs from {_spelt(seen)}, beyond these ends. Widen them, or give its other "
                    "values to --missing-codes."
                )
        return dict.fromkeys(self.signs, (low, high))

    @cached_property
    def common(self) -> Ends:
        lows, highs = zip(*(self.seen | self.declared).values(), strict=True)
        return min(lows), max(highs)

    @cached_property
    def apart(self) -> dict[str, Ends]:
        """The items whose range is not the common one."""
        own = {
            item: ends for item, ends in self.seen.items() if item in self.declared or self._stops_short(item)
        }
        return {item: ends for item, ends in (own | self.declared).items() if ends != self.common}

    def scale(self) -> Scale:
        (low, high), ranges = self.common, self._ranges()
        turned = tuple(item for item, sign in self.signs.items() if sign < 0)
        rescaling = []
        for item in self.signs if self.apart else ():
            start, end = self.apart.get(item, self.common)
            slope = (high - low) / (end - start) if ranges == "rescale" and end > start else 1.0
            kept = low + high - start - end if item in turned else 0.0
            rescaling.append((low - slope * start if ranges == "rescale" else kept, slope))
        pivot = 0.0 if turned and self._around_zero else low + high
        summed = self.expression.operator == "sum"
        return Scale(tuple(self.signs), turned, pivot, math.nan, self._minimum(), summed, tuple(rescaling))

    def question(self) -> Question | None:
        """Ask if the items' ranges differ, or if an item is to be reversed on ends that nothing shows."""
        (low, high), name = self.common, self.name
        turned = [item for item, sign in self.signs.items() if sign < 0]
        # Ranges of one length, such as 0 to 6 and 1 to 7, only shift a score for which every item is needed.
        shifted = len({end - start for start, end in (self.seen | self.declared).values()}) == 1
        harmless = self.expression.operator == "sum" or (shifted and self._minimum() is None)
        if self.apart and not (self._ranges() or harmless):
            apart = listed([f"{item} runs from {_spelt(ends)}" for item, ends in self.apart.items()])
            text = f"The items of {name} have different ranges: {apart}, and all span {_spelt(self.common)}."
            choices = {f"To stretch each to {_spelt(self.common)}": "ranges=rescale"}
            choices["To average them as they are"] = "ranges=keep"
            if not self.apart.keys() & self.declared.keys():
                choices[f"If every item could be answered from {_spelt(self.common)}"] = _ends(low, high)
            return self._asked("scale_ranges", text, choices)
        usual = (low in (0, 1) and high.is_integer()) or self._around_zero or low == -high
        if turned and not (usual or self.declared):
            text = (
                f"To reverse {listed(turned)}, {name} needs the ends of its items. Their answers run from "
                f"{_spelt(self.common)}, and no label shows whether others were offered."
            )
            guesses = dict.fromkeys([(min(math.floor(low), 1), math.ceil(high)), self.common])
            return self._asked(
                "scale_ends_unknown", text, {f"If they run from {_spelt(e)}": _ends(*e) for e in guesses}
            )
        return None

    def described(self, scale: Scale, weights: Floats) -> tuple[Scale, Records, list[Note]]:
        """The scale with its alpha, a record for each item, and notes. They use the complete rows."""
        covariance, complete, partial = self._covariance(scale, weights)
        alpha, item_rest = _alpha(covariance), _item_rest(covariance)
        kept_apart = {} if self._ranges() == "rescale" else self.apart
        records: Records = [
            {
                "scale": self.name,
                "item": item,
                "label": self.survey.variables[item].label,
                "reversed": sign < 0,
                "item_rest": float(item_rest[i]),
                "alpha_without": _alpha(np.delete(np.delete(covariance, i, 0), i, 1)),
                "alpha": alpha,
                "pivot": sum(kept_apart[item]) if item in kept_apart else scale.pivot,
                "rows": complete,
            }
            for i, (item, sign) in enumerate(self.signs.items())
        ]
        notes = [self._runs_against(covariance, item_rest)] if (item_rest < 0).any() else []
        if partial and self.settings.get("min", self.expression).value in ("", "all"):
            notes.append(self._partly_answered(scale, partial))
        return replace(scale, alpha=alpha), records, notes

    def _covariance(self, scale: Scale, weights: Floats) -> tuple[Floats, int, int]:
        """The items' weighted covariance, and how many rows answered all of them and how many only some.

        The covariance is NaN if too few rows answered all, or if an item does not vary among them.
        """
        items, complete, partial = len(scale.items), 0, 0
        origin = scale.scores(Inputs(lambda item: np.array(self.seen[item][:1])))[0]
        products, sums, total = np.zeros((items, items)), np.zeros(items), 0.0
        for block, inputs in Inputs(self.survey.codes).blocks(len(weights)):
            scores, answered = scale.scores(inputs)
            used = weights[block] * (answered == items)
            complete += (found := int(np.count_nonzero(used > 0)))
            partial += int(np.count_nonzero((answered > 0) & (weights[block] > 0))) - found
            scores -= origin
            products += (scores * used) @ scores.T
            sums += scores @ used
            total += used.sum()
        covariance = products - np.outer(sums, sums) / (total or 1)
        varies = complete >= 3 and (np.diag(covariance) > 1e-12 * np.diag(products)).all()
        return covariance if varies else covariance * np.nan, complete, partial

    @property
    def _around_zero(self) -> bool:
        """Whether the items are scores on both sides of zero, which are reversed by their sign alone."""
        low, high = self.common
        return low < 0 < high and not (self.declared or (low.is_integer() and high.is_integer()))

    def _stops_short(self, item: str) -> bool:
        (low, high), codes = self.common, self.survey.codes(item)
        short = [
            (end, abs(end - far)) for end, far in zip(self.seen[item], self.common, strict=True) if end != far
        ]
        if not short or low > 1 or high - low > MAX_RATING_STEPS or (codes % 1 > 0).any():
            return False
        pile = max(MIN_ROWS_AT_OWN_END, np.count_nonzero(~np.isnan(codes)) / MIN_ROWS_AT_OWN_END)
        return any(
            gap > MAX_SHARE_SHORT_OF_END * (high - low) or np.count_nonzero(codes == end) >= pile
            for end, gap in short
        )

    def _ranges(self) -> str | None:
        if (given := self.settings.get("ranges")) and given.value.lower() not in ("rescale", "keep"):
            raise given.error("Write ranges = rescale to give the items one range, or ranges = keep.")
        return given.value.lower() if given else None

    def _minimum(self) -> int | None:
        given, items = self.settings.get("min"), len(self.signs)
        if given is None or given.value.lower() == "all":
            return 1 if given is None else None
        if (number := as_number(given.value)) not in range(1, items + 1):
            raise given.error(f"min is how many items a row must answer: from 1 to {items}, or all.")
        return int(number or 1)

    def _with(self, setting: str) -> Mapping[str, Mapping[str, object]]:
        """The options that define this scale with one more setting; none if it was given no name."""
        if self.name in self.study.scale:
            return {"scale": {self.name: [*self.study.scale[self.name], setting]}}
        text = self.study.derive.get(self.name, "").strip()
        return {"derive": {self.name: f"{text[:-1]}, {setting})"}} if text[:1].isalpha() else {}

    def _asked(self, code: str, text: str, choices: Mapping[str, str]) -> Question:
        answers = []
        for meaning, setting in choices.items():
            options = self._with(setting)
            answers.append(
                Answer(meaning if options else f"{meaning}, add {setting} after the items", options)
            )
        return Question(code, self.name, text, tuple(answers), guessable=bool(answers[0].options))

    def _partly_answered(self, scale: Scale, rows: int) -> Note:
        some = f"{counted(rows, 'row')} answered only some items of {self.name}"
        half = math.ceil(len(scale.items) / 2)
        if scale.min_answered is None:
            text = f"{some}, and have no score. To score those with {half}, add min={half} to its items."
        elif scale.summed:
            text = f"{some}, so their sums are too low. To leave them out, add min=all to its items."
        else:
            text = (
                f"{some}, and have the mean of those. To ask for {half} or more, add min={half} to its items."
            )
        return Note(
            "scale_partly_answered", text, self.name, caution=scale.summed and bool(scale.min_answered)
        )

    def _runs_against(self, covariance: Floats, item_rest: Floats) -> Note:
        """Name the items on the smaller side of the first principal component, or else the worst one.

        `--scale` declares that the items measure one thing, so there it is an error.
        """
        spread = np.sqrt(np.diag(covariance))
        against = np.linalg.eigh(covariance / np.outer(spread, spread))[1][:, -1] < 0
        if 2 * against.sum() > len(against) or (2 * against.sum() == len(against) and against[0]):
            against = ~against
        if not against.any():
            against = item_rest == item_rest.min()
        items, mended = [], []
        for (item, sign), r, runs_against in zip(self.signs.items(), item_rest, against, strict=True):
            items += [f"{item} (item-rest correlation {r:.2f})"] if runs_against else []
            mended.append(f"-{item}" if (sign < 0) != runs_against else item)
        verb = "runs" if len(items) == 1 else "run"
        text = f"In the scale {self.name}, {listed(items)} {verb} against the other items."
        if self.name not in self.study.scale:
            text += f" If worded the other way round, reverse with a minus sign: {', '.join(mended)}."
            return Note("scale_item_against", text, self.name, caution=True)
        raise InputError(
            f"{text}\nIf worded the other way round, reverse with a minus sign:  "
            f"{as_arguments({'scale': {self.name: mended}})}\nIf not, leave out of the scale.",
            "scale",
        )


def _spelt(ends: Ends) -> str:
    return f"{ends[0]:.6g} to {ends[1]:.6g}"


def _ends(low: float, high: float) -> str:
    return f"ends={spelt_number(float(low))}..{spelt_number(float(high))}"


def _alpha(covariance: Floats) -> float:
    if (items := len(covariance)) < 2:
        return math.nan
    return float(items / (items - 1) * (1 - np.trace(covariance) / max(covariance.sum(), 1e-300)))


def _item_rest(covariance: Floats) -> Floats:
    own, with_total = np.diag(covariance), covariance.sum(axis=1)
    rest = np.maximum(covariance.sum() - 2 * with_total + own, 1e-12 * own)
    return np.asarray((with_total - own) / np.sqrt(own * rest))
