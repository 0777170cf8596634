"""The shapes that survey platforms export: tick boxes, lists of ticked boxes, and REDCap's baseline rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from surveyml.codebook.draft import Draft, min_rows_shown
from surveyml.codebook.names import BOX
from surveyml.codebook.tally import Code, Tally, tally_of
from surveyml.codebook.usable import MAX_CATEGORIES
from surveyml.files.cells import Cells, RawTable
from surveyml.files.spelling import folded, is_code_list, is_moment, is_number, spelt_number
from surveyml.files.words import is_non_answer, yes_or_no

REPEAT = "redcap_repeat_instance"
TICKS: dict[Code, str] = {0.0: "Not ticked", 1.0: "Ticked"}


def read_tick_box(draft: Draft) -> None:
    """A column that is Y, 1 or its own option where it is not empty becomes ticked or not."""
    tally = draft.tally
    if len(live := np.flatnonzero(tally.live)) != 1 or not (empty := tally.empty_rows()).any():
        return
    number = float(tally.numbers[live[0]])
    text = draft.labels.get(number) or (tally.texts[live[0]] if tally.texts else "")
    headings = [folded(heading).rstrip("])") for heading in (draft.name, draft.cells.label)]
    if number == 1 or yes_or_no(text) or (text and any(each.endswith(folded(text)) for each in headings)):
        index = np.select([empty, tally.index == live[0]], [0, 1], -1)
        draft.tally = Tally(index, np.array([*TICKS]), [])
        draft.labels = dict(TICKS)
        draft.spellings |= {"": 0.0} | ({text: 1.0} if text and draft.may_show(text) else {})
        draft.note("tick_box", f"{draft.name} was read as a tick box: an empty cell is not ticked.")


def list_separator(cells: Cells) -> str | None:
    """The mark between the options, if the answers are combinations of a smaller number of options."""
    typed = "".join(cell for cell in cells.values.tolist() if isinstance(cell, str))
    marks = [mark for mark in ";|, " if mark in typed]
    answers = [text for text in tally_of(cells).texts if text and not is_non_answer(text)] if marks else []
    for mark in marks:
        lists = [_parts(answer, mark) for answer in answers]
        several = [parts for parts in lists if len(parts) > 1]
        options = {part for parts in lists for part in parts}
        if not several or len(options) >= len(answers) or is_moment(mark.join(several[0])):
            continue
        are_codes = all(part.isdecimal() for parts in several for part in parts)
        if (mark == " " and not are_codes) or _are_numbers(lists, mark, cells.decimal):
            return None
        # "Yes, often" and "No, often" are no lists: an option can come first as well as later.
        pairs_only = are_codes and max(map(len, several)) == 2
        first = {parts[0] for parts in lists if len(parts) == 1 or (parts and not pairs_only)}
        later = {part for parts in several for part in parts[1:]}
        if later <= first or (later & first and not pairs_only):
            return mark
    return None


def _are_numbers(lists: list[list[str]], mark: str, decimal: str | None) -> bool:
    """Whether the mark is part of numbers, as in -0,25 and $1,200, or 1 200 where nobody says just 1."""
    numbers = [parts for parts in lists if len(parts) > 1 and is_number(mark.join(parts))]
    if mark != ",":
        return any(parts[:1] not in lists for parts in numbers)
    are_halves = all(parts[1:] == ["5"] for parts in numbers)
    in_pairs = (decimal == "comma" or are_halves) and max(map(len, lists)) == 2
    return any(in_pairs or not is_code_list(",".join(parts)) for parts in numbers)


def options_of(cells: Cells, mark: str) -> list[str]:
    """The options that enough rows have to be nobody's own words, the commonest first."""
    tally, rows = tally_of(cells), Counter[str]()
    for text, count in zip(tally.texts, tally.counts.tolist(), strict=True):
        rows.update(dict.fromkeys(_parts(text, mark), count))
    common = [
        option for option in rows if rows[option] >= min_rows_shown(tally) and not is_non_answer(option)
    ]
    # An option with a comma of its own falls into parts that always come together. The first stands for it.
    lists = [set(_parts(text, mark)) for text in tally.texts]
    together = {tuple(option in parts for parts in lists): option for option in reversed(common)}
    return sorted(together.values(), key=lambda option: (-rows[option], option))[:MAX_CATEGORIES]


def split_columns(names: Sequence[str]) -> dict[str, str]:
    """The columns that have others for their options, as q5 has q5/1 and q5/2, each with that mark."""
    stems = Counter((name.rpartition(mark)[0], mark) for name in names for mark in ("/", BOX))
    return {stem: mark for (stem, mark), count in stems.items() if stem and (count > 1 or mark == BOX)}


def box_of(cells: Cells, mark: str, option: str) -> Cells:
    """Whether each row lists an option. It is missing where the list is empty or a non-answer."""
    tally = tally_of(cells)
    texts, option = map(folded, tally.texts or map(spelt_number, tally.numbers)), folded(option)
    ticked = [np.nan if is_non_answer(text) else option in _parts(text, mark) for text in texts]
    return Cells(tally.by_row(np.array(ticked, float)), value_labels=TICKS)


def with_baseline(cells: dict[str, Cells], table: RawTable, outcome: str) -> dict[str, Cells]:
    """REDCap's baseline answers copied to the record's repeating rows, if the outcome is in those."""
    keys = [table.names[0], *({"redcap_event_name"} & table.positions.keys())]
    own = {name: tally_of(each) for name, each in table.read([*{*keys, outcome, REPEAT}]).items()}
    repeats = ~own[REPEAT].empty_rows()
    if not own[outcome].empty_rows()[~repeats].all():
        return cells
    rows = pd.Series(np.arange(len(repeats)))
    first = rows.mask(repeats).groupby([own[key].index for key in keys]).transform("first")
    baseline = first.fillna(rows).to_numpy(int)
    table.note("baseline_rows", "Each record's baseline answers were copied to its repeating rows.")
    only_there = [name for name, column in cells.items() if tally_of(column).empty_rows()[repeats].all()]
    return cells | {name: replace(cells[name], values=cells[name].values[baseline]) for name in only_there}


def _parts(text: str, mark: str) -> list[str]:
    parts = re.split(rf"[{mark}](?![^(]*\))", text) if ")" in text else text.split(mark)
    return list(filter(None, map(str.strip, parts)))
