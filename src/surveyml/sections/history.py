"""What was done with the data before this run: terms that a search chose, and looks at the test rows.

Both are options of the study (`searched` and `reveals`), so a rerun and the text for a paper keep them.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from surveyml.errors import Note, counted, listed
from surveyml.sections.result import Result, with_notes
from surveyml.sections.section import Section
from surveyml.study import Study

_CODES = ("terms_carried", "holdout_revealed")


def with_history(result: Result) -> Result:
    """The result with its study's history among the notes, in place of any earlier account."""
    notes = result.tables["notes"]
    others = notes[~notes["code"].isin(_CODES)].reset_index(drop=True)
    return with_notes(replace(result, tables={**result.tables, "notes": others}), list(_notes(result.study)))


def with_reveals(result: Result, reveals: int) -> Result:
    """The result with a new count of the looks at its test rows."""
    return with_history(replace(result, study=replace(result.study, reveals=reveals)))


def _notes(study: Study) -> Iterator[Note]:
    if study.searched:
        text = (
            f"A search of this file chose {listed(study.searched, most=30)}. On the rows that it searched, "
            "their p-values and the regression's held-out scores are too favourable: confirm them on new "
            "data."
        )
        yield Note("terms_carried", text, caution=True)
    if study.reveals:
        text = f"Test rows for this file and outcome have been revealed {counted(study.reveals, 'time')}."
        if study.reveals > 1:
            text += (
                " Choices made after a look can fit the test rows, so these scores may flatter the models."
            )
        yield Note("holdout_revealed", text, caution=study.reveals > 1)


def history_sentences(result: Result) -> Iterator[str]:
    """For a paper's method."""
    study = result.study
    if study.searched:
        subject = "The term {} was" if len(study.searched) == 1 else "The terms {} were"
        yield (
            f"{subject.format(listed(study.searched, most=30))} not specified in advance, but chosen by a "
            "search of these same data. The p-values, intervals and held-out scores do not allow for that "
            "search, and should be read as exploratory."
        )
    if study.reveals == 1:
        yield "The test rows were examined once."
    elif study.reveals:
        yield (
            f"The test rows were examined {study.reveals} times while the analysis was developed, so scores "
            "on them may be optimistic."
        )


HISTORY: Section[Any] = Section(method=history_sentences)
