"""The found terms as a sentence names them."""

from surveyml.sections.records import Record, in_prose, records
from surveyml.sections.result import Result


def in_words(row: Record) -> str:
    """A row of `added_terms`: "a curve in Age", "an interaction of Age with Sex"."""
    names = [in_prose(name) for name in row["labels"]]
    if row["kind"] == "interaction":
        return f"an interaction of {' with '.join(names)}"
    return f"a curve in {names[0]}" if row["kind"] == "curve" else f"{names[0]} as categories"


def advised_terms(result: Result) -> list[str]:
    """The found terms, the largest first, if together they gain on held-out rows."""
    found = records(result, "added_terms", in_model=True) if result.summary.get("terms_gain", True) else []
    return list(dict.fromkeys(in_words(row) for row in sorted(found, key=lambda row: -row["gain"])))
