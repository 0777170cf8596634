from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyml.language.terms import Part, Term
from surveyml.models import learner
from surveyml.sections.learners.compute import side_by_side_findings
from tests.support import training

UNPENALISED = {"mix": (0.5,), "penalty": (1e-10,)}


def sample_in_odd_units(classes):
    sample = training(600, classes, weighted=True)
    *others, region = sample.schema.predictors
    schema = replace(sample.schema, predictors=(*others, replace(region, reference=2)))
    rows = replace(sample.rows, values=sample.rows.values * [100, 0.01, 1, 1, 1] + [0, 0, 2000, 0, 0])
    return replace(sample, schema=schema, rows=rows)


def table(sample, fits, **options):
    return pd.DataFrame(
        side_by_side_findings(sample.schema, sample.rows, fits, **options).tables["side_by_side"]
    )


def estimates(found, model):
    return found[found["model"] == model]["estimate"].to_numpy()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_an_unpenalised_net_has_the_regressions_coefficients_in_the_variables_own_units(classes):
    sample = sample_in_odd_units(classes)
    found = table(sample, {"elastic_net": learner("elastic_net").fit(sample, UNPENALISED)})
    assert estimates(found, "elastic_net") == pytest.approx(estimates(found, "regression"), rel=1e-3)
    assert list(found["term"].unique()) == ["Intercept", *"abc", "d[yes]", "e[north]", "e[east]", "e[west]"]
    assert (found["p"].notna() == (found["model"] == "regression")).all()
    assert not found["signs_disagree"].any()


@pytest.mark.parametrize("name", ["sgd", "svm_linear", "elastic_net"])
def test_the_coefficients_reproduce_the_models_predictions(name):
    sample = sample_in_odd_units(0)
    fit, values = learner(name).fit(sample, {}), sample.rows.values
    matrix = np.column_stack([np.ones(len(values)), values[:, :4], values[:, [4]] == [0, 1, 3]])
    assert matrix @ estimates(table(sample, {name: fit}), name) == pytest.approx(
        fit.model.predict(values)[:, 0]
    )


def test_opposite_signs_are_marked_and_a_zero_is_no_sign():
    sample = training()
    contrary = replace(sample, rows=replace(sample.rows, outcome=-sample.rows.outcome))
    found = table(
        sample, {"elastic_net": learner("elastic_net").fit(contrary, {"mix": (1,), "penalty": (0.4,)})}
    )
    assert set(found[found["signs_disagree"]]["term"]) == {"a"}


def test_what_a_solver_leaves_of_a_zero_has_no_sign():
    sample = training()
    fit = learner("elastic_net").fit(sample, UNPENALISED)
    form = replace(fit.model.form, coefficients=-1e-10 * fit.model.form.coefficients)
    found = table(sample, {"elastic_net": replace(fit, model=replace(fit.model, form=form))})
    assert not found["signs_disagree"].any()
    assert not estimates(found, "elastic_net")[1:].any()


def test_a_curved_regression_is_shown_on_straight_lines():
    sample = training()
    curved = replace(
        sample, schema=replace(sample.schema, terms=(*sample.schema.terms, Term((Part("b", power=2),))))
    )
    fits = {"elastic_net": learner("elastic_net").fit(sample, UNPENALISED)}
    plain, refitted = table(sample, fits), table(curved, fits)
    assert (plain["refitted"].any(), refitted["refitted"].all()) == (False, True)
    assert estimates(refitted, "regression") == pytest.approx(estimates(plain, "regression"))


def test_the_correction_after_balancing_moves_only_the_intercept():
    sample = training(classes=2)
    fits = {"elastic_net": learner("elastic_net").fit(sample, UNPENALISED)}
    moved = table(sample, fits, odds={"elastic_net": np.array([1, 0.25])})
    change = estimates(moved, "elastic_net") - estimates(table(sample, fits), "elastic_net")
    assert change == pytest.approx([np.log(0.25)] + [0] * 7)


def test_there_is_no_table_without_a_straight_line_challenger():
    sample = training()
    assert not side_by_side_findings(
        sample.schema, sample.rows, {"tree": learner("tree").fit(sample, {})}
    ).tables
