"""What the app calls each analysis's screen, and each option in its fields and in messages."""

from collections.abc import Mapping
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Screen:
    """What sets an analysis's screen apart. Its fields come from the options of its study."""

    title: str
    verb: str
    """The label of the button that runs it."""
    question: str
    about: str
    first: Mapping[str, str | None]
    """The options that are always in view, each with its label if that is not the usual one."""
    writes: str = ""
    """What the data file that it writes is called, if it writes one."""


SCREENS = {
    "describe": Screen(
        "Table 1",
        "Describe",
        "Who is in the sample?",
        "Choose the variables, and groups to compare if you wish. You get the paper's first table: means, "
        "shares and correlations, under the design that the Data screen declares.",
        {"columns": None, "by": None},
    ),
    "compare": Screen(
        "Compare",
        "Compare",
        "Would machine learning beat your regression?",
        "Choose an outcome and its predictors, then press Compare. Every model is scored on rows that it has "
        "not seen. You get a verdict, what matters, each effect and the regression's checks.",
        {"outcome": None, "predictors": None, "by": None, "models": None},
    ),
    "select": Screen(
        "Select",
        "Search",
        "Which variables make the best model?",
        "Choose an outcome and the candidates, then press Search. You get the best linear or logistic "
        "models, to re-rank, filter and set side by side, and learn whether the choice would hold.",
        {"outcome": None, "predictors": "Candidates", "keep": None, "criterion": None},
    ),
    "rake": Screen(
        "Rake",
        "Rake",
        "Weight the sample to the population",
        "Choose the variables whose population margins you know, and give each answer's share or count. "
        "You get weights that match those margins.",
        {"targets": None},
        "raked",
    ),
    "propensity": Screen(
        "Nonresponse",
        "Make the weights",
        "Weight for nonresponse",
        "In a file of everyone who was sampled, choose the variable that says who responded, and what is "
        "known of all. You get weights from each person's estimated propensity to respond.",
        {
            "outcome": "Who responded",
            "event": "The answer that means responded",
            "predictors": "Known for all",
            "models": "Models of response",
        },
        "weights",
    ),
    "impute": Screen(
        "Impute",
        "Fill the gaps",
        "Fill in missing answers",
        "Choose the variables to fill. You get a copy of the data, and how well its gaps can be guessed. To "
        "impute within an analysis, use “Missing predictors” on that analysis's screen instead.",
        {"columns": "Variables to fill", "predictors": "Fill them from", "draws": None},
        "filled",
    ),
}
