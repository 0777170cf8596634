from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from surveyml.errors import InputError
from surveyml.language.terms import Term, parse_term
from surveyml.models import regression_plus
from surveyml.models.base import Training, held
from surveyml.models.regression import fit_regression
from surveyml.models.regression_plus import with_terms
from surveyml.models.term_search.evidence import Evidence
from surveyml.models.term_search.working import Working
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.stats.design import Design
from tests.planted import PLANTED, rates, sample, search

fit = regression_plus.LEARNERS[0].fit


def training_of(outcome, classes=0, terms=None, levels=(), **values):
    """Predictors are numbers, unless `levels` names them."""
    predictors = tuple(
        Column(name, "", "nominal", tuple(map(str, range(int(x.max()) + 1))))
        if name in levels
        else Column(name, "", "numeric")
        for name, x in values.items()
    )
    y = Column("y", "", "binary" if classes else "numeric", ("no", "yes")[:classes])
    schema = Schema(y, predictors, tuple(parse_term(word, values) for word in terms or values))
    rows = Rows.plain(np.column_stack(list(values.values())), outcome)
    return Training(schema, rows, np.arange(len(rows)) % 5, 0)


def names(training, **grid):
    return [term.name for term in search(training, **grid)]


@pytest.mark.parametrize(
    ("kind", "design"),
    [
        ("numeric", "plain"),
        ("binary", "plain"),
        ("nominal", "plain"),
        ("ordered", "plain"),
        ("numeric", "unequal variance"),
        ("binary", "weights and 100 clusters"),
        ("numeric", "20 clusters"),
        ("numeric", "repeated records"),
    ],
)
def test_planted_terms_are_found_and_a_linear_truth_is_left_alone(kind, design):
    found, _, quiet = rates(kind, design, 10)
    assert found >= 0.9
    assert quiet >= 0.8


def evidence_for(training, column):
    model = Working.of(regression := fit_regression(training.schema, training.rows)).widened([column])
    evidence = Evidence.of(model, model.point(), column.shape[1], training.rows, len(training.rows) - 1)
    evidence = evidence.under_design(model, training.rows, np.arange(len(evidence.gradient)))
    return regression, evidence


def test_the_statistic_is_raos_score_test():
    training = sample("binary", "plain", 0, True, 600)
    added = training.rows.values[:, :2] ** 2
    regression, evidence = evidence_for(training, added)
    theirs = sm.GLM(training.rows.outcome, regression.columns.matrix, sm.families.Binomial()).fit(tol=1e-12)
    assert_allclose(evidence.test(np.arange(2)).statistic, theirs.score_test(added)[0], 1e-6)


def test_the_design_effect_gives_wooldridges_robust_test():
    training = sample("numeric", "unequal variance", 0, False, 600)
    added = training.rows.values[:, 2:3] ** 2
    regression, evidence = evidence_for(training, added)
    net, residuals = (
        sm.OLS(y, regression.columns.matrix).fit().resid for y in (added, training.rows.outcome)
    )
    robust = 600 - sm.OLS(np.ones(600), net * residuals).fit().ssr
    test = evidence.test(np.arange(1))
    # Wooldridge's variance is not centred.
    assert_allclose(test.statistic / test.design_effect, robust * 599 / (600 - robust), 1e-6)


def test_clusters_do_not_pass_for_interactions_between_their_own_variables():
    random, clusters = np.random.default_rng(0), np.arange(2000) % 40
    values = {name: random.normal(size=40)[clusters] for name in "abcde"}
    training = training_of(random.normal(size=40)[clusters] + random.normal(size=2000), **values)
    grouping = Design.of(2000, None, clusters)
    assert names(training)
    assert not names(replace(training, rows=replace(training.rows, grouping=grouping)))


def test_cells_without_a_rare_event_are_no_evidence():
    def added(seed):
        random = np.random.default_rng(seed)
        values = {name: random.choice(4, 1500, p=[0.6, 0.2, 0.1, 0.1]) for name in "abcd"}
        return names(training_of(random.random(1500) < 0.03, 2, levels="abcd", **values))

    assert sum(bool(added(seed)) for seed in range(20)) <= 2


def test_no_slope_is_drawn_through_a_handful_of_rows():
    random = np.random.default_rng(0)
    x, group = random.normal(size=500), np.r_[2, 2, 2, random.integers(2, size=497)]
    assert not names(training_of(x * group + random.normal(size=500), levels="g", g=group, x=x))


def test_each_shape_gets_its_simplest_term():
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=3000), random.uniform(0, 6, 3000), random.integers(1, 7, 3000)
    training = training_of(a**2 + 2 * np.sin(b) + c % 2 + random.normal(size=3000), a=a, b=b, c=c)
    found = search(training)
    assert {term.name for term in found} == {"a^2", "spline(b)", "factor(c)"}
    assert [term.name for term in with_terms(training.schema.terms, found)][:3] == ["a", "b", "factor(c)"]


def test_the_users_own_coding_is_kept_and_not_found_again():
    random = np.random.default_rng(0)
    a, b, c = random.lognormal(size=1000), random.normal(size=1000), random.normal(size=1000)
    y = np.log(a) * b + b * c + c**2 + random.normal(size=1000)
    assert names(training_of(y, terms=["log(a)", "b", "c", "c^2", "c:b"], a=a, b=b, c=c)) == ["log(a):b"]


def test_units_and_the_scale_of_weights_change_nothing():
    training = sample("numeric", "weights", 1, True)
    rows, stretch = training.rows, np.r_[1e6, 1e-6, np.ones(10)]
    moved = replace(
        rows,
        values=(rows.values + 2000 * (stretch != 1)) * stretch,
        outcome=1e-9 * rows.outcome,
        weights=50 * rows.weights,
    )
    assert search(replace(training, rows=moved)) == search(training)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_perfect_fit_ends_the_search(classes):
    a, b = np.random.default_rng(0).normal(size=(2, 300))
    assert names(training_of(a + b > 0 if classes else a + b, classes, a=a, b=b)) == []
    assert names(training_of(a * b > 0 if classes else a * b, classes, a=a, b=b)) == ["a:b"]


def test_predictors_that_are_constant_in_a_fold_leave_nothing_to_search():
    assert names(training_of(np.arange(40.0), a=np.ones(40), b=np.zeros(40))) == []


def test_a_term_that_would_be_read_as_a_column_is_never_chosen():
    a, b, other = np.random.default_rng(0).normal(size=(3, 500))
    assert "a:b" not in names(training_of(a * b + other, **{"a": a, "b": b, "a:b": other}))


def test_a_held_setting_refits_without_searching(monkeypatch):
    training = sample("binary", "plain", 0, True)
    first = fit(training, {})
    monkeypatch.delattr(regression_plus, "search_terms")
    again = fit(training, held(first.setting))
    assert again.setting == first.setting
    assert_allclose(again.model.predict(training.rows.values), first.model.predict(training.rows.values))


def test_held_terms_of_an_absent_variable_are_skipped():
    a, b, y = np.random.default_rng(0).normal(size=(3, 100))
    training = training_of(y, **{"a": a, "it's b": b})
    setting = {"terms": """A:a "a:it's b" 'c^2' 'a^2'"""}
    assert names(training, **held(setting)) == ["a:it's b", "a^2"]


def test_a_held_recoding_becomes_a_curve_once_noise_is_added():
    a, b, y = np.random.default_rng(0).normal(size=(3, 100))
    assert names(training_of(y, a=a, b=b), terms=("factor(a) factor(a):b",)) == ["spline(a)", "a:b"]


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
@pytest.mark.parametrize(("product", "expected"), [(0, []), (0.3, ["a:b"])])
def test_counts_are_searched_on_the_log_scale_whatever_their_dispersion(family, product, expected):
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 1500))
    mean = np.exp(1 + 0.6 * a + 0.5 * b + product * a * b) * random.gamma(2, 0.5, 1500)
    sample = training_of(random.poisson(mean) * 1.0, a=a, b=b, c=c)
    schema = replace(sample.schema, outcome=replace(sample.schema.outcome, family=family))
    assert names(replace(sample, schema=schema)) == expected


def test_the_search_stops_at_most_terms():
    assert len(search(sample("numeric", "plain", 0, True), most_terms=(1,))) == 1


def test_a_large_sample_is_searched_in_part_and_fitted_whole():
    training = sample("binary", "rare event", 0, True, 120_000)
    found = fit(training, {})
    terms = regression_plus.found_terms(training.schema, found.setting)
    assert {frozenset(term.variables) for term in terms} == PLANTED
    assert found.tables["term_search"][0]["rows"] == pytest.approx(50_000, rel=0.02)
    whole = fit_regression(training.schema, training.rows, [*map(Term.of, "abcdefghijkl"), *terms])
    assert_allclose(found.model.form.coefficients, whole.model.form.coefficients)


def test_a_grid_of_levels_is_refused():
    with pytest.raises(InputError, match=r"regression_plus\.level takes one value"):
        search(sample("numeric", "plain", 0, True, 200), level=(0.01, 0.1))
