"""Tick boxes, and cells that list the boxes that were ticked: "Facebook, Reddit" or 1;3."""

import re
from collections import Counter

import numpy as np

from surveyml.codebook.draft import Draft
from surveyml.codebook.tally import Code, Tally, tally_of
from surveyml.codebook.usable import MAX_CATEGORIES
from surveyml.files.cells import Cells
from surveyml.files.spelling import folded, is_code_list, is_moment
from surveyml.files.words import is_non_answer, yes_or_no
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

TICKS: dict[Code, str] = {0.0: "Not ticked", 1.0: "Ticked"}


def read_tick_box(draft: Draft) -> None:
    """A column that is Y, 1 or its own option where it is not empty becomes ticked or not."""
    tally = draft.tally
    live, empty = np.flatnonzero(tally.live), tally.empty_rows()
    if len(live) != 1 or not empty.any():
        return
    number = float(tally.numbers[live[0]])
    text = draft.labels.get(number) or (tally.texts[live[0]] if tally.texts else "")
    is_option = text and any(
        folded(h).rstrip("])").endswith(folded(text)) for h in (draft.name, draft.cells.label)
    )
    if number == 1 or is_option or yes_or_no(text):
        draft.tally = Tally(
            np.where(empty, 0, np.where(tally.index == live[0], 1, -1)), np.array([*TICKS]), []
        )
        draft.labels = dict(TICKS)
        draft.spellings |= {"": 0.0} | ({text: 1.0} if text and draft.may_show(text) else {})
        draft.note("tick_box", f"{draft.name} was read as a tick box: an empty cell is not ticked.")


def list_separator(cells: Cells) -> str | None:
    """The mark between the options, if the answers are combinations of a smaller number of options."""
    answers = [text for text in tally_of(cells).texts if text and not is_non_answer(text)]
    for mark in ";|, ":
        lists = [_parts(answer, mark) for answer in answers]
        several = [parts for parts in lists if len(parts) > 1]
        options = {part for parts in lists for part in parts}
        if not several or len(options) >= len(answers) or is_moment(mark.join(several[0])):
            continue
        are_codes = all(part.isdecimal() for parts in several for part in parts)
        if mark == " " and not are_codes:
            return None
        if mark == "," and are_codes:
            decimals = cells.decimal == "comma" and max(map(len, several)) == 2
            if decimals or not all(is_code_list(",".join(parts)) for parts in several):
                return None
        # "Yes, often" and "No, often" are no lists: an option can come first as well as later.
        later, alone = {part for parts in several for part in parts[1:]}, {p[0] for p in lists if len(p) == 1}
        if (
            later <= alone
            if are_codes and max(map(len, several)) == 2
            else later & {p[0] for p in lists if p}
        ):
            return mark
    return None


def options_of(cells: Cells, mark: str) -> list[str]:
    """The options that enough rows have to be nobody's own words, the commonest first."""
    tally, rows = tally_of(cells), Counter[str]()
    for text, count in zip(tally.texts, tally.counts.tolist(), strict=True):
        rows.update(dict.fromkeys(_parts(text, mark), count))
    fewest = min(MIN_ROWS_SHOWN, len(tally.index) // 20 + 1)
    # An option with a comma of its own falls into parts that always come together. The first stands for it.
    together = {
        tuple(o in _parts(t, mark) for t in tally.texts): o for o in reversed(rows) if rows[o] >= fewest
    }
    options = [option for option in together.values() if option and not is_non_answer(option)]
    return sorted(options, key=lambda option: (-rows[option], option))[:MAX_CATEGORIES]


def box_of(cells: Cells, mark: str, option: str) -> Cells:
    """Whether each row lists an option. It is missing where the list is empty or a non-answer."""
    tally = tally_of(cells)
    texts = tally.texts or [f"{number:.15g}" for number in tally.numbers]
    ticked = [
        np.nan if is_non_answer(text) else folded(option) in _parts(folded(text), mark) for text in texts
    ]
    label = f"{cells.label}: {option}" if cells.label else ""
    return Cells(tally.by_row(np.array(ticked, float)), label, TICKS)


def _parts(text: str, mark: str) -> list[str]:
    return [part.strip() for part in re.split(rf"[{mark}](?![^(]*\))", text) if part.strip()]
