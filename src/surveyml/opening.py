"""`surveyml.read`, and the study for a Python call's data. Reading a file loads none of the analyses."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from surveyml.codebook.names import find_columns
from surveyml.codebook.reading import open_source
from surveyml.codebook.survey import Survey
from surveyml.study import Study


def read(data: Any, **options: Any) -> Survey:
    """A file or frame as a survey: `.data` is a DataFrame and `.variables` the codebook."""
    study = study_for("inspect", data, options)
    source = open_source(data, study)
    return replace(source.read(find_columns(study.columns, source.names, "columns") or None), numbers={})


def study_for(analysis: str, data: Any, options: Mapping[str, Any]) -> Study:
    given = {name: value for name, value in options.items() if value is not None}
    return Study.of(analysis, path_of(data), given)


def path_of(data: Any) -> str | None:
    """The file that holds just this data, which a rerun can read again."""
    if isinstance(data, Survey):
        data = open_source(data, Study()).path
    return str(Path(data).expanduser().absolute()) if isinstance(data, str | os.PathLike) else None
