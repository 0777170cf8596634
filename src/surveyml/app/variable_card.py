"""One variable on the Data screen: how it is read, its distribution, and the ways to change that."""

from htmltools import Tag, TagChild, tags

from surveyml.app.dataset import Dataset
from surveyml.app.distribution import MAX_BARS, distribution_blocks
from surveyml.app.widgets import button, folded, hint, question_list, shown
from surveyml.codebook.survey import Variable
from surveyml.codebook.usable import PERSONAL
from surveyml.errors import listed
from surveyml.files.spelling import spelt
from surveyml.render.blocks import Caution, Paragraph

_KINDS = {
    "numeric": "Read as a number.",
    "ordered": "Read as ordered answers, which enter a regression as one slope.",
    "binary": "Read as two categories.",
    "nominal": "Read as categories.",
}


def variable_card(dataset: Dataset, name: str) -> Tag:
    variable = dataset.survey.variables[name]
    reading = _KINDS[variable.kind]
    if variable.missing_codes:
        reading += f" Missing codes: {listed(list(map(spelt, variable.missing_codes)))}."
    if variable.left_out:
        reading += f" It is a predictor only if you name it ({variable.left_out})."
    notes = [(Caution if note.caution else Paragraph)(note.text) for note in variable.notes]
    kinds = {"categorical": ("categories", ("numeric", "ordered")), "numeric": ("a number", ("nominal",))}
    return tags.div(
        tags.h2(variable.label or name),
        hint(f"{name} · {reading}" if variable.label else reading),
        question_list(variable.questions, "answer") if variable.questions else None,
        shown([*distribution_blocks(dataset.survey, name), *notes]),
        *(
            button(f"Read as {words}", "read_as", [name, option])
            for option, (words, of) in kinds.items()
            if variable.kind in of and variable.left_out not in ("constant", "empty")
        ),
        _as_missing(variable),
        class_="card-of-variable",
    )


def _as_missing(variable: Variable) -> TagChild:
    if not 0 < len(variable.levels) <= MAX_BARS or variable.left_out in PERSONAL:
        return None
    answers = {level.label: level.label if variable.text else level.code for level in variable.levels}
    return folded(
        "Read an answer as missing",
        *(
            button(label, "add_options", {"missing_codes": {variable.name: [value]}})
            for label, value in answers.items()
        ),
    )
