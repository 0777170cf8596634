"""The bounds never lose a model: branch and bound agrees with fitting every model."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

from surveyml.runtime.workers import Workers
from surveyml.solvers.subsets.branching import Branching
from surveyml.solvers.subsets.counting import count_models
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.exhaustive import fit_every_model
from surveyml.solvers.subsets.forward import forward_selection
from surveyml.solvers.subsets.problem import ModelSpace, Observations, lay_out, merged
from surveyml.solvers.subsets.subtrees import Request, fit_models, walk_subtrees


def hierarchy(random, terms):
    needs = np.tril(random.random((terms, terms)) < 0.12, -1)
    for _ in range(terms):
        needs |= needs @ needs
    order = random.permutation(terms)
    return needs[np.ix_(order, order)]


def generated(seed, logistic, terms=10):
    """Any mix of wide terms, kept columns, a hierarchy, dependent columns, rare dummies and weights."""
    random = np.random.default_rng(seed)
    widths = np.sort(random.choice([1, 1, 1, 2, 3], terms))[::-1]
    owners = np.concatenate([np.full(random.integers(1, 4), -1), np.repeat(np.arange(terms), widths)])
    rows, count = int(random.choice([50, 120, 400])), len(owners) - 1
    columns = random.normal(size=(rows, count)) + random.choice([0, 1, 6]) * random.normal(size=(rows, 1))
    for column in random.choice(count, random.choice([0, 0, 3])):
        columns[:, column] = np.isin(np.arange(rows), random.choice(rows, 3))
    for _ in range(random.choice([0, 0, 1, 2])):
        a, b, c = random.choice(count, 3, replace=False)
        columns[:, a] = columns[:, b] + random.choice([0, 2]) * columns[:, c]
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    slopes = random.normal(size=count) * (random.random(count) < 0.4) * random.choice([0, 0.3, 1.5])
    outcome = columns @ slopes + random.logistic(size=rows)
    if logistic:
        outcome = 1.0 * (outcome > np.quantile(outcome, random.choice([0.5, 0.92])))
    weights = random.gamma(2, 0.5, rows) if random.random() < 0.3 else np.ones(rows)
    needs = hierarchy(random, terms) & (random.random() < 0.4)
    most = int(random.choice([terms, terms, 4]))
    return (
        ModelSpace(owners, needs, np.zeros(len(owners))),
        Observations(columns, outcome, weights, logistic),
        most,
    )


def flat(terms):
    return ModelSpace(np.arange(-1, terms), np.zeros((terms, terms), bool), np.zeros(terms + 1))


def request_of(space, data, most=99, criterion="aic", top=8):
    problem = lay_out(space, data)._replace(max_size=min(most, len(space.needs)))
    return Request(problem, Criterion.named(criterion, len(data.outcome)), top)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_branch_and_bound_finds_what_fitting_every_model_afresh_does(seed, logistic):
    request = request_of(*generated(seed, logistic), ["aic", "bic", "aicc"][seed % 3])
    table = fit_every_model(request, keep_table=True)[1].models
    afresh = fit_models(request.problem, table.masks).models
    np.testing.assert_allclose(table.figures["deviance"], afresh.figures["deviance"], atol=2e-3, rtol=0)
    for name in ("rank", "separated"):
        assert (table.figures[name] == afresh.figures[name]).all()
    plain = ~afresh.figures["separated"]
    np.testing.assert_allclose(table.figures["accuracy"][plain], afresh.figures["accuracy"][plain], atol=1e-9)

    values, search = request.values(afresh), Branching(request)
    search.run()
    np.testing.assert_allclose(
        np.sort(request.values(search.pool))[:8], np.sort(values)[:8], atol=1e-5, rtol=0
    )
    search.turn_to_sizes()
    search.run()
    found = search.pool.records(request.values(search.pool))
    np.testing.assert_allclose(found, afresh.records(values), atol=1e-5, rtol=0)


@pytest.mark.parametrize("seed", range(12))
def test_a_model_is_flagged_as_separated_exactly_when_a_linear_program_separates_it(seed):
    space, data, most = generated(seed, True, terms=5)
    models = fit_every_model(request_of(space, data, most), keep_table=True)[1].models
    signed = np.column_stack([np.ones(len(data.outcome)), data.columns]) * (2 * data.outcome - 1)[:, None]
    for mask, flagged in list(zip(models.masks, models.figures["separated"], strict=True))[::3]:
        own = signed[:, np.append(mask, True)[space.owners]]
        found = linprog(-own.sum(axis=0), -own, np.zeros(len(own)), bounds=(-1, 1))
        assert flagged == (-found.fun > 1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_count_and_the_walk_cover_each_hierarchical_model_once(seed):
    random = np.random.default_rng(seed)
    needs, most = hierarchy(random, 9), int(random.integers(1, 10))
    masks = np.array(list(itertools.product([False, True], repeat=9)))
    wanted = masks[~((masks @ needs) & ~masks).any(axis=1) & (masks.sum(axis=1) <= most)]
    data = Observations(random.normal(size=(40, 9)), random.normal(size=40), np.ones(40), False)
    request = request_of(ModelSpace(np.arange(-1, 9), needs, np.zeros(10)), data, most)
    left, found = request.whole, []
    while len(left):
        walked = walk_subtrees(request, request.goal(every=True), left, 7)[0]
        left, found = walked.left, found + walked.models.masks.tolist()
    assert sorted(found) == wanted.tolist()
    assert count_models(needs, most) == len(wanted)


@pytest.mark.parametrize("seed", range(6))
def test_sketching_subtrees_in_place_of_fitting_them_loses_no_model(seed):
    random = np.random.default_rng(seed)
    rows, owners = [600, 3000][seed % 2], np.concatenate([[-1, 0, 0, 0], np.arange(1, 14)])
    columns = random.standard_t(5, (rows, 16)) + random.normal(size=(rows, 1))
    index = columns @ random.normal(size=16) * 3 / np.sqrt(rows) - [0, 1.5, 3][seed % 3]
    outcome = 1.0 * (index + random.logistic(size=rows) > 0)
    data = Observations(columns - columns.mean(axis=0), outcome, random.gamma(4, 0.25, rows), True)
    request = request_of(ModelSpace(owners, np.zeros((14, 14), bool), np.zeros(17)), data, top=40)
    search = Branching(request)
    search.run()
    every = fit_models(request.problem, fit_every_model(request)[0].shortlist.masks).models
    found, wanted = (np.sort(request.values(models))[:40] for models in (search.pool, every))
    np.testing.assert_allclose(found, wanted, atol=1e-5, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_forward_selection_gives_the_value_of_the_hierarchical_model_that_it_picks(seed):
    request = request_of(*generated(seed, False))
    problem = request.problem._replace(known_variance=True)
    mask, value = forward_selection(problem, 2.0)
    held = np.append(mask, True)[problem.owners]
    columns = problem.x[:-1][held].T * np.sqrt(problem.weights)[:, None]
    outcome = problem.x[-1] * np.sqrt(problem.weights)
    slopes, _, rank, _ = np.linalg.lstsq(columns, outcome, rcond=1e-8)
    assert value == pytest.approx(np.sum((outcome - columns @ slopes) ** 2) + 2 * rank)
    assert mask.sum() <= problem.max_size and not (problem.needs[mask] & ~mask).any()


def test_merging_identical_rows_changes_no_deviance():
    random = np.random.default_rng(0)
    columns, outcome = random.choice([-1.0, 1.0], (500, 4)), 1.0 * (random.random(500) < 0.3)
    data = Observations(columns, outcome, random.gamma(3, size=500), True)
    masks = np.tri(4, dtype=bool)
    plain, fewer = (fit_models(lay_out(flat(4), each), masks).models.figures for each in (data, merged(data)))
    assert len(merged(data).outcome) <= 32
    np.testing.assert_allclose(fewer["deviance"], plain["deviance"], atol=1e-7, rtol=0)


def test_the_same_nodes_are_visited_on_any_number_of_threads():
    random = np.random.default_rng(1)
    data = Observations(random.normal(size=(200, 26)), 1.0 * (random.random(200) < 0.4), np.ones(200), True)
    request = request_of(flat(26), data)
    outcomes = []
    for jobs in (1, 3):
        search = Branching(request)
        with Workers(jobs):
            search.run()
        outcomes.append((search.fitted, search.pool.keys, search.pool.figures["deviance"].tolist()))
    assert outcomes[0] == outcomes[1] and outcomes[0][0] > 500
