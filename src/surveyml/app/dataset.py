"""The open data file, as the Data screen shows it. An analysis reads the file afresh, as a command does."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Self

from surveyml.app.choices import FILE_OPTIONS, Choices
from surveyml.arrays import Flags
from surveyml.codebook.override import overrides_of
from surveyml.codebook.questions import as_one, by_pattern
from surveyml.codebook.reading import Source, open_source
from surveyml.codebook.survey import Survey
from surveyml.errors import OpenQuestions, Question
from surveyml.sample.draft import derived_draft
from surveyml.storage.stored import file_sha256
from surveyml.study import Study


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Source
    modified: int
    sha256: str
    design: Mapping[str, list[str]]
    """The columns that look like weights, strata and clusters."""
    as_read: Survey
    survey: Survey
    """The same, but its `variables` and `codes` include the derived ones."""
    within: Flags | None = None
    """The rows of the subpopulation, if there is one."""
    alphas: Mapping[str, float] = field(default_factory=dict)
    """Cronbach's alpha of each scale."""
    unsettled: tuple[Question, ...] = ()
    """The open questions on which the subpopulation or a derived variable depends."""

    @classmethod
    def of(cls, choices: Choices, before: Self | None = None) -> Self | None:
        """None if the choices know their file by its name alone, as those of a reopened project may."""
        study = choices.study()
        return cls.read(study, before) if choices.file and choices.file.is_absolute() else None

    @classmethod
    def read(cls, study: Study, before: Self | None = None) -> Self:
        """The file is parsed again only if it, or how to parse it, differs from `before`."""
        path = Path(study.data or "")
        if before and before._is_parsed_as(study):
            if before.source.study == study:
                return before
            source, sha256, design = before.source.under(study), before.sha256, before.design
            survey = before._read_again(source)
        else:
            source = open_source(path, study)
            survey, sha256, design = source.read(), file_sha256(path), source.design_columns()
        return cls(source, path.stat().st_mtime_ns, sha256, design, survey, survey)._with_derived()

    @property
    def questions(self) -> list[Question]:
        """One for each pattern, led by those that hold something up."""
        others = [question for variable in self.survey.variables.values() for question in variable.questions]
        held_up = {question.variable for question in self.unsettled}
        groups = by_pattern([*self.unsettled, *(each for each in others if each.variable not in held_up)])
        return [as_one(group) for group in groups]

    def _is_parsed_as(self, study: Study) -> bool:
        path = Path(study.data or "")
        parsing = attrgetter("data", *FILE_OPTIONS)
        return (
            parsing(study) == parsing(self.source.study)
            and path.is_file()
            and path.stat().st_mtime_ns == self.modified
        )

    def _read_again(self, source: Source) -> Survey:
        """The file under other choices. Only the columns that those choices touch are read again."""
        survey = self.as_read
        old, new = (overrides_of(each.study, dict.fromkeys(source.names)) for each in (self.source, source))
        names = [
            name
            for name, variable in survey.variables.items()
            if new[name]
            != (old[name] if variable.text else replace(old[name], mentioned=new[name].mentioned))
        ]
        if not names:
            return survey
        part, data = source.read(names), survey.data.copy(deep=False)
        data[names] = part.data
        variables, numbers = {**survey.variables, **part.variables}, {**survey.numbers, **part.numbers}
        return Survey(data, variables, survey.notes, numbers=numbers)

    def _with_derived(self) -> Self:
        study, survey = self.source.study, self.survey
        if not (study.where or study.derive or study.scale):
            return self
        try:
            draft = derived_draft(self.source)
        except OpenQuestions as error:
            return replace(self, unsettled=error.questions)
        made = [name for name in (*study.derive, *study.scale) if name in draft.survey.variables]
        survey = replace(
            survey,
            variables={name: draft.survey.variables[name] for name in made} | dict(survey.variables),
            numbers={**survey.numbers, **{name: draft.survey.codes(name) for name in made}},
        )
        asked = [question for variable in draft.read for question in variable.questions]
        return replace(
            self,
            survey=survey,
            within=draft.losses.eligible if study.where else None,
            alphas={row["scale"]: row["alpha"] for row in draft.derivation.scale_items},
            unsettled=(*asked, *draft.derivation.questions),
        )
