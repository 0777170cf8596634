"""`results.json`: the study, the summary and every table, unrounded, as strict JSON."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from surveyml.errors import InputError
from surveyml.sections.result import Result, table_of
from surveyml.storage.stored import FORMAT, damaged, read_json, versions
from surveyml.storage.study_file import stored_options
from surveyml.study import Study


def as_json(result: Result) -> str:
    """One row of a table to a line. Missing and infinite values are null."""
    study = {"analysis": result.study.analysis, "data": result.study.data, **stored_options(result.study)}
    head = {
        "format": FORMAT,
        "analysis": result.study.analysis,
        "versions": result.summary.get("versions", versions()),
        "study": study,
        "summary": result.summary,
    }
    tables = [
        f"  {_dumps(name)}: [" + ",".join(f"\n   {_dumps(row)}" for row in table.to_dict("records")) + "\n  ]"
        for name, table in result.tables.items()
    ]
    entries = [f" {_dumps(name)}: {_dumps(value)}" for name, value in head.items()]
    return "{\n" + ",\n".join([*entries, ' "tables": {\n' + ",\n".join(tables) + "\n }"]) + "\n}\n"


def read_results(path: Path) -> Result:
    """The result without its models. If other versions made it, the summary says which."""
    content = read_json(path)
    try:
        if content["format"] == 1:
            from surveyml.storage.format_1 import upgraded_results

            content = upgraded_results(content)
        options = dict(content["study"])
        study = Study.of(options.pop("analysis"), options.pop("data"), options)
        summary = {**content["summary"]}
        tables = {
            name: table_of(name, [dict(row) for row in rows]) for name, rows in content["tables"].items()
        }
    except InputError as error:
        raise damaged(path, str(error).rstrip(".")) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise damaged(path, "it lacks the study, the summary or the tables") from None
    if content.get("versions", versions()) != versions():
        summary["versions"] = content["versions"]
    return Result(study, summary, tables)


def plain(value: Any) -> Any:
    """A value in JSON's own types."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if value is pd.NA else value


def _dumps(value: Any) -> str:
    return json.dumps(plain(value), allow_nan=False)
