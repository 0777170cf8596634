"""What the app calls each option, in its fields and in messages."""

from typing import Any

from surveyml.render.blocks import printable
from surveyml.respelling import respelt
from surveyml.sections.records import capitalised
from surveyml.study import OPTIONS, as_words

_LABELS = {
    "plausible": "Plausible values",
    "counts": "Count outcome",
    "ordered": "Ordered outcome",
    "columns": "Variables",
    "by": "Groups",
    "categorical": "Read as categories",
    "numeric": "Read as numbers",
    "reference": "Reference levels",
    "keep_codes": "Codes that are real answers",
    "missing": "Missing predictors",
    "scale": "Scales",
    "derive": "New variables",
    "levels": "Order of answers",
    "label": "Labels",
    "unrelated": "Not clusters",
    "fpc": "Finite population correction",
    "replicates": "Replicate weights",
    "fay": "Fay's coefficient",
    "df": "Degrees of freedom",
    "where": "Subpopulation",
    "exclude": "Leave out",
    "models": "Challengers",
    "set": "Settings",
    "searched": "Terms from a search",
    "keep": "Keep in every model",
    "max_size": "Most added terms",
    "top": "Models to list",
    "require": "Suitability",
    "targets": "Population margins",
    "draws": "Imputations",
    "save_rows": "Save respondents' values with the models",
    "ids": "Ids to copy",
    "to": "File to write",
}


def label_of(name: str) -> str:
    return _LABELS.get(name) or capitalised(name.replace("_", " "))


def naming_fields(message: object) -> str:
    """A message that names the app's fields where the command line would name its flags."""

    def as_field(name: str, value: Any) -> str:
        words = [] if value is None or OPTIONS[name].repeated else as_words(name, value)
        return f"“{label_of(name)}: {', '.join(words)}”" if words else f"“{label_of(name)}”"

    text = str(message).replace("`surveyml inspect FILE` lists", "The Data screen lists")
    return printable(respelt(text, as_field))
