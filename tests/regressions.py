"""What the regression's tests share: R's stored answers, and short ways from data to tables."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from surveyml.language.terms import parse_term
from surveyml.sample.prepare import prepare
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.sections.coefficients.compute import regression_findings
from surveyml.sections.diagnostics.compute import assumption_findings
from surveyml.sections.result import gather
from surveyml.study import Study
from surveyml.validation.pooled_regression import regress_rows

R = Path(__file__).parent / "r"
TERMS = ["age", "trust", "female", "region"]


def answers(name):
    return json.loads((R / f"regression_{name}.json").read_text())


@cache
def _survey():
    return pd.read_csv(R / "regression_sample.csv")


def survey():
    """The simulated survey that the R scripts analysed."""
    return _survey().copy()


def regression(data, checked=False, **options):
    """The result of the regression alone, through the product's own reading of the data."""
    sample = prepare(Study(**options), data)
    pieces = [regression_findings(sample.schema, sample.rows)]
    if checked:
        pieces.append(
            assumption_findings(regress_rows(sample.schema, sample.rows), sample.positions, with_rows=True)
        )
    return gather(sample, pieces, {})


def of_survey(outcome, predictors=TERMS, data=None, **options):
    """With R's reference levels, and only the design that is declared."""
    reference = {"region": "East"} if "region" in predictors else {}
    reference |= {"party": "Blue"} if outcome == "party" else {}
    data = survey() if data is None else data
    return regression(
        data, outcome=outcome, predictors=predictors, reference=reference, unrelated="*", **options
    )


def fit_statistics(result):
    return dict(result.tables["fit"][["statistic", "value"]].to_numpy())


def notes(result, code):
    return [note.text for note in result.tables["notes"].itertuples() if note.code == code]


def arrays(values, outcome, terms=None, kind="numeric", classes=0, weights=None, intercept=True):
    """A schema and rows straight from numbers, with predictors named x0, x1 and so on."""
    values = np.asarray(values, float).reshape(len(outcome), -1)
    names = [f"x{index}" for index in range(values.shape[1])]
    schema = Schema(
        Column("y", "", "binary" if classes == 2 else kind, tuple(map(str, range(classes)))),
        tuple(Column(name, "", "numeric") for name in names),
        tuple(parse_term(word, names) for word in (names if terms is None else terms)),
        intercept,
    )
    return schema, Rows.plain(values, outcome, weights)


def extended(method=None):
    """The survey with a count, three plausible values, and any one method's replicate weights."""
    stored = answers("replicates")
    data = survey().assign(**stored["more"])
    if method is None:
        return data
    weights = np.array(stored["factors"][method])[data["school"] - 1] * data[["weight"]].to_numpy()
    return pd.concat([data, pd.DataFrame(weights).rename(columns=lambda at: f"rep{at + 1}")], axis=1)


def assert_like_r(result, expected):
    table = result.tables["coefficients"].query("model == 'regression'")
    for column in {"estimate", "se", "df"} & expected.keys():
        np.testing.assert_allclose(table[column], expected[column], rtol=1e-6)
    if "region_p" in expected:
        np.testing.assert_allclose(result.tables["term_tests"]["p"].iloc[-1], expected["region_p"], rtol=1e-6)
