"""The result of a command that models no outcome, and so takes its rows straight from a draft."""

from collections.abc import Callable

from surveyml.errors import InputError, counted
from surveyml.sample.declared import describe_design
from surveyml.sample.draft import DraftSample
from surveyml.sections.derived.report import derived_sentences
from surveyml.sections.result import Findings, Result, answered, joined, result_of
from surveyml.sections.sample.paper import rows_sentence
from surveyml.sections.section import Section

ROWS = Section[object](method=lambda result: [*derived_sentences(result), rows_sentence(result)])
"""Opens the method of such a command."""


def require_rows(draft: DraftSample) -> None:
    if (kept := draft.losses.kept).sum() < 2:
        causes = f": {draft.losses.summary()}" if not kept.all() else ""
        raise InputError(
            f"Too few rows: {kept.sum()} of the file's {counted(len(kept), 'row')} can be used{causes}. "
            "Check --where and --weights."
        )


def drafted_result(draft: DraftSample, found: Findings, answer: Callable[[Result], str]) -> Result:
    """The sections' findings, with what the draft says of its rows and variables, and the `answer`."""
    kept = draft.losses.kept
    facts = {
        "rows": int(kept.sum()),
        "rows_in_file": len(kept),
        "design": describe_design(draft.roles.design, draft.declared.design.take(kept)),
    }
    own = Findings(facts, draft.tables() | {"lost_rows": draft.losses.records()}, tuple(draft.notes))
    return answered(result_of(draft.recorded_study, joined([own, found])), answer)
