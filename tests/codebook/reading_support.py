"""Short ways to read one column or one small file."""

import pandas as pd
import pyreadstat

from surveyml.codebook.reading import open_source
from surveyml.study import Study


def read(data, columns=None, **options):
    return open_source(data, Study(**options)).read(columns)


def column(values, name="x", **options):
    """How one column is read: its variable, and its values with None for missing."""
    survey = read(pd.DataFrame({name: list(values)}), **options)
    return survey.variables[name], cells(survey, name)


def cells(survey, name):
    return [None if pd.isna(value) else value for value in survey.data[name]]


def labelled(folder, values, labels, missing=None, **options):
    """How one column of an SPSS file is read."""
    path = folder / "labelled.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"x": list(values)}),
        str(path),
        variable_value_labels={"x": labels},
        missing_ranges={"x": missing} if missing else None,
    )
    survey = read(path, **options)
    return survey.variables["x"], cells(survey, "x")


def labels(variable):
    return [level.label for level in variable.levels]


def asked(variable):
    """The codes that a variable's open question is about."""
    (question,) = variable.questions
    (codes,) = [a.options["missing_codes"] for a in question.answers if "keep_codes" not in a.options]
    return list(codes[variable.name])
