"""`surveyml.read`, and the file behind a Python call's data. Reading a file loads none of the analyses."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from surveyml.codebook.names import find_columns
from surveyml.codebook.reading import open_source
from surveyml.codebook.survey import Survey
from surveyml.respelling import python_errors
from surveyml.signatures import with_options_of
from surveyml.study import Study


@with_options_of("inspect")
def read(data: Any, **options: Any) -> Survey:
    """Read a file or frame as a `Survey`, which every other function takes in place of the file."""
    with python_errors(options):
        study = Study.of("inspect", path_of(data), options)
        source = open_source(data, study)
        derived = [*study.derive, *study.scale]
        named = find_columns(study.columns, [*source.names, *derived], "columns")
        survey = source.read([name for name in named if name not in derived] or None)
        if derived:
            from surveyml.sample.draft import with_derived

            survey = with_derived(survey, source)
        return replace(survey, numbers={})


def path_of(data: Any) -> str | None:
    """The file that holds just this data, which a rerun can read again."""
    if isinstance(data, Survey):
        data = open_source(data, Study()).path
    return str(Path(data).expanduser().absolute()) if isinstance(data, str | os.PathLike) else None
