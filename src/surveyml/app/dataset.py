"""The open data file, as the Data screen shows it. An analysis reads the file afresh, as a command does."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from surveyml.codebook.reading import Source, open_source
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, Question
from surveyml.sample.draft import derived_draft
from surveyml.storage.folder import load_result
from surveyml.storage.replacing import RESULTS
from surveyml.study import Study, options_of

FILE_OPTIONS = [name for name, option in options_of("inspect").items() if option.group == "File"]


@dataclass(frozen=True)
class Dataset:
    source: Source
    survey: Survey
    design: dict[str, list[str]]
    """The columns that look like weights, strata and clusters."""
    within: int | None
    """The rows in the subpopulation, if there is one."""

    @classmethod
    def read(cls, study: Study, before: Self | None = None) -> Self:
        """The file is parsed again only if it, or how to parse it, differs from `before`."""
        same = before and all(
            getattr(study, name) == getattr(before.source.study, name) for name in ("data", *FILE_OPTIONS)
        )
        source = before.source.under(study) if before and same else open_source(study.data, study)
        survey = source.read()
        in_scope = derived_draft(source).losses.eligible
        within = int(in_scope.sum()) if study.where else None
        return cls(source, survey, source.design_columns(), within)

    @property
    def questions(self) -> list[Question]:
        return [question for variable in self.survey.variables.values() for question in variable.questions]


def is_results(path: Path) -> bool:
    return path.is_dir() or path.name == RESULTS


def check_openable(path: Path) -> None:
    """Raise `InputError` for a file that cannot be read, unless an option such as the encoding may help."""
    try:
        load_result(path) if is_results(path) else open_source(path, Study("inspect"))
    except InputError as error:
        if error.option not in FILE_OPTIONS:
            raise
