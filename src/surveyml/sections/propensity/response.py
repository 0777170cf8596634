"""The study as weighting needs it: the event is a response, and the predictors are known for everyone."""

import re
from dataclasses import replace

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook.questions import settle
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Level, Survey, Variable
from surveyml.errors import Answer, InputError, Note, Question, listed
from surveyml.sample.draft import DraftSample
from surveyml.sample.levels import find_level, levels_present
from surveyml.sample.roles import Roles
from surveyml.study import Study

MAX_DISPOSITIONS = 40
_RARELY_KNOWN = 0.2
"""A predictor comes from the survey if nonrespondents have it this much less often than respondents."""

_RESPONSE = re.compile(
    r"respon(ded|dent|der|se)s?|(full |fully )?completed?( interview| survey)?|interview(ed)?"
    r"|participa(nt|ted)|took part|returned|retained",
    re.IGNORECASE,
)
_NONRESPONSE = re.compile(
    r"(non|no|not|never|n't)[ _-]?(respon|repl|contact|participa|complet|interview)|incomplete|refus|attrit"
    r"|drop(ped)?[ _-]?out|withdr[ae]w|(?<![a-z])(lost|missing|nr|dropped)(?![a-z])",
    re.IGNORECASE,
)
_YES_NO = (("1", "0"), ("yes", "no"), ("y", "n"), ("true", "false"))


def weighting_study(source: Source) -> tuple[Study, list[Note]]:
    """The source's study with its event settled, its gaps to be filled, and no answer to the survey in it."""
    roles = Roles.of(source.study, source.names)
    # "Refused" is no answer to a question, but here it is an outcome.
    study = source.study.plus({"keep_codes": roles.definitions.sources(roles.outcome)})
    survey = DraftSample.of(source.under(replace(study, missing="median"))).survey
    variable, codes = survey.variables[roles.outcome], survey.codes(roles.outcome)
    levels = _dispositions(variable, codes)
    study = _with_event(study, variable, levels, codes)
    events = [find_level(word, variable, levels, "event") for word in study.event]
    others = [repr(level.label) for level in levels if level not in events]
    notes = []
    if len(others) > 1:
        text = (
            f"Only {listed([repr(event.label) for event in events], 'or')} is a response; "
            f"{listed(others, most=MAX_DISPOSITIONS)} all count as nonresponse. Leave ineligible cases out "
            "with --where."
        )
        notes.append(Note("nonresponse_levels", text, variable.name))
    responded = np.isin(codes, [event.code for event in events])
    if answers := _answers(survey, roles, responded, ~responded & ~np.isnan(codes)):
        text = f"Left out, as they are known almost only for respondents: {listed(answers, most=20)}."
        notes.append(Note("respondents_only", text))
    return replace(study.plus({"exclude": answers}), missing=study.missing or "median"), notes


def _dispositions(variable: Variable, codes: Floats) -> list[Level]:
    levels = levels_present(variable, codes)
    if 2 <= len(levels) <= MAX_DISPOSITIONS:
        return levels
    found = f"has {len(levels):,} different values"
    if len(levels) < 2:
        found = f"is {levels[0].label!r} wherever it has a value" if levels else "is empty"
    raise InputError(
        f"{variable.name} {found}. Weighting needs a row for everyone who was sampled, and a column that "
        "says for each whether they responded, such as 1 and 0.",
        "outcome",
    )


def _with_event(study: Study, variable: Variable, levels: list[Level], codes: Floats) -> Study:
    """The wrong level would turn every weight around, so it is never chosen for being the rarer."""
    if study.event:
        return study
    labels = [level.label for level in levels]
    by_word = {label.casefold(): label for label in labels}
    yes_no = next(([by_word[word] for word in pair] for pair in _YES_NO if by_word.keys() == set(pair)), [])
    reverses = bool(_NONRESPONSE.search(f"{variable.name} {variable.label}"))
    for plain in (
        [label for label in labels if _RESPONSE.fullmatch(label)],
        [label for label in labels if not (_NONRESPONSE.search(label) or yes_no or label.isdigit())],
        [] if reverses else yes_no[:1],
    ):
        if len(plain) == 1:
            return study.plus({"event": plain[0]})
    rows = {level.label: np.count_nonzero(codes == level.code) for level in levels}
    answers = [
        Answer(f"{label} ({rows[label]:,} rows)", {"event": label}) for label in yes_no[::-1] or labels
    ]
    text = f"Which value of {variable.name} means that the person responded?"
    return settle(study, [Question("response_level", variable.name, text, tuple(answers), bool(yes_no))])


def _answers(survey: Survey, roles: Roles, responded: Flags, refused: Flags) -> list[str]:
    """The predictors that seem to come from the survey itself, and that the user did not spell out."""
    answers, unknown = [], []
    for name in roles.predictors:
        known = ~np.isnan(survey.codes(name))
        if known[refused].mean() >= _RARELY_KNOWN * known[responded].mean():
            continue
        if name not in roles.named:
            answers.append(name)
        elif not known[refused].any():
            unknown.append(name)
    if unknown or (answers and len(answers) == len(roles.predictors)):
        raise InputError(
            f"Nonrespondents have no values of {listed(unknown or answers)}. Weighting needs predictors that "
            "are known for respondents and nonrespondents alike, such as those of the sampling frame or of "
            "an earlier wave. Name those with -x.",
            "predictors",
        )
    return answers
