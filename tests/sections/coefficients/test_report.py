import json
import re
from dataclasses import replace

import numpy as np
import pytest

from surveyml.render.blocks import Caution, Chart, Table
from surveyml.sample.sample import Sample
from surveyml.sections.coefficients.compute import regression_findings
from surveyml.sections.coefficients.report import coefficient_blocks
from surveyml.sections.diagnostics.compute import assumption_findings
from surveyml.sections.diagnostics.report import assumption_sections
from surveyml.sections.result import gather
from surveyml.stats.design import Design
from surveyml.stats.replicates import ReplicateDesign
from surveyml.study import Study
from surveyml.validation.pooled_regression import regress_rows
from tests.regressions import arrays, of_survey, survey


def shown(table):
    return {row.cells[0]: dict(zip(table.columns, map(str, row.cells), strict=False)) for row in table.rows}


def test_the_table_names_references_powers_and_the_design():
    result = of_survey("voted", ["age", "age^2", "region"], weights="weight", cluster="school")
    table, tests, _ = coefficient_blocks(result)
    assert list(shown(table)) == [
        "age",
        "age (squared)",
        "region (ref. East)",
        "North",
        "South",
        "West",
        "Intercept",
    ]
    for words in ("N = 480", "The event is “1”", "design-based", "41 clusters", "35 degrees"):
        assert words in table.note
    assert shown(tests)["region"]["df"] == "3, 35"


@pytest.mark.parametrize("unequal", [False, True])
def test_hc3_leads_only_when_the_variance_check_fails(unequal):
    data = survey()
    data["score"] = data["age"] + np.random.default_rng(0).normal(size=480) * np.exp(unequal * data["trust"])
    result = of_survey("score", data=data, checked=True)
    table, row = coefficient_blocks(result)[0], result.tables["coefficients"].set_index("term").loc["trust"]
    assert table.columns[2] == ("HC3 SE" if unequal else "SE")
    assert table.rows[1].cells[4].value == row["robust_p" if unequal else "p"]
    assert any(isinstance(block, Caution) for block in assumption_sections(result)[0].blocks) == unequal


def test_an_ordered_logit_says_which_end_is_high():
    assert "towards “4”" in coefficient_blocks(of_survey("rating", ordered=True))[0].note


def test_a_multinomial_has_a_table_for_each_class_against_the_base():
    titles = [block.title for block in coefficient_blocks(of_survey("party"))]
    assert titles[:2] == [f"Multinomial logit of party: {own} against Blue" for own in ("Green", "Red")]


@pytest.mark.parametrize(
    ("outcome", "options", "plots"), [("score", {}, 5), ("voted", {}, 4), ("rating", {"ordered": True}, 4)]
)
def test_every_check_but_that_of_single_rows_has_a_plot(outcome, options, plots):
    (section,) = assumption_sections(of_survey(outcome, checked=True, **options))
    assert sum(isinstance(block, Chart) for block in section.blocks) == plots


def awkward_sample(seed):
    """Tiny or tied data, rare levels, collinear or constant columns, no intercept, few clusters."""
    random = np.random.default_rng(seed)
    rows = int(random.choice([10, 14, 25, 60, 200]))
    number = random.normal(size=rows) ** random.choice([1, 5]) * 10.0 ** random.integers(-6, 7)
    level, rare = random.integers(3, size=rows), random.random(rows) < 0.08
    values = np.column_stack([number, level, rare, level + rare, np.exp(random.normal(size=rows))])
    words = ["x0", "x0^2", "x1", "factor(x1)", "x2", "x3", "log(x4)", "spline(x4)", "x0:x2", "x2:factor(x1)"]
    terms = list(random.choice(words, random.integers(0, 6), replace=False))
    kind, classes = [("numeric", 0), ("binary", 2), ("nominal", 3), ("ordered", 4)][seed % 4]
    outcome = level * random.choice([0, 1, 5]) + random.normal(size=rows) * random.choice([1e-9, 1])
    if classes:
        outcome = outcome.argsort().argsort() * classes // rows
    weights = random.gamma(0.5, size=rows) if random.random() < 0.5 else None
    schema, made = arrays(values, outcome, terms, kind, classes, weights, intercept=random.random() < 0.8)
    if weights is not None and random.random() < 0.5:
        design = Design.of(rows, random.integers(2, size=rows), random.integers(3, size=rows))
        made = replace(made, design=design, grouping=design)
    return schema, made


def awkward_extension(seed):
    """The same, with counts for numbers and replicate weights for some designs."""
    schema, rows = awkward_sample(seed)
    random = np.random.default_rng(seed)
    if not schema.classes:
        means = np.exp(random.normal(rows.values[:, 1] - 1, random.choice([0, 2]))) * random.choice([1, 1e4])
        rows = replace(rows, outcome=np.append(1.0, random.poisson(means[1:])))
        family = random.choice(["poisson", "negative_binomial"])
        schema = replace(schema, outcome=replace(schema.outcome, family=family))
    if rows.design_based:
        units, plain = random.integers(6, size=len(rows)), rows.design
        own = (1.2 * (units != np.arange(6)[:, None]), rows.weights, np.arange(len(rows)), 5 / 6, "jackknife")
        rows = replace(rows, design=ReplicateDesign(plain.units, plain.unit_strata, plain.fractions, *own))
    return schema, rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("make", "seed"),
    [(awkward_sample, seed) for seed in (*range(24), 142, 327, 866, 890, 974, 1226)]
    + [(awkward_extension, seed) for seed in (*range(0, 40, 4), 1, 2, 3, 5)],
)
def test_awkward_samples_give_a_clean_report(make, seed):
    schema, rows = make(seed)
    sample = Sample(
        Study(),
        schema,
        rows,
        np.arange(len(rows)),
        facts={"rows": len(rows), "outcome_label": "y", "outcome_kind": schema.family.name},
    )
    result = gather(
        sample, [regression_findings(schema, rows), assumption_findings(regress_rows(schema, rows))], {}
    )
    sections = assumption_sections(result)
    for block in [*coefficient_blocks(result), *(block for each in sections for block in each.blocks)]:
        if isinstance(block, Chart):
            text = json.dumps(block.spec, allow_nan=False)
        else:
            text = f"{shown(block)} {block.note}" if isinstance(block, Table) else block.text
        assert not {"nan", "None", "inf"} & set(re.findall(r"[A-Za-z]+", text))
