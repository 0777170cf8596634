"""What answers mean, in every language that has a file in this folder."""

from surveyml.files.spelling import folded


def yes_or_no(label: str) -> bool | None:
    """True for a yes-like answer ("Yes", "Checked"), False for a no-like one, and None for any other."""
    answers = dict.fromkeys(("yes", "y", "true", "checked"), True)
    return (answers | dict.fromkeys(("no", "n", "false", "unchecked"), False)).get(folded(label))
