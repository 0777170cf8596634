"""Questions about a selection, for an interactive front end: its size, other rankings, any model's detail."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import InputError, did_you_mean
from surveyml.sections.result import Findings, Result, gather
from surveyml.sections.subsets.chosen import after_search, model_findings
from surveyml.sections.subsets.listing import coefficients, model_tables, search_summary
from surveyml.sections.subsets.preparation import Setup
from surveyml.sections.subsets.searching import Searched, polished, ranked, search
from surveyml.sections.subsets.spec import LONGEST, SearchSpec
from surveyml.solvers.subsets.exhaustive import TOLERANCE
from surveyml.solvers.subsets.found import Averages, Models
from surveyml.solvers.subsets.records import FIXED, FREE, OUT
from surveyml.solvers.subsets.subtrees import SECOND, Subtrees
from surveyml.study import Study


@dataclass(frozen=True)
class SearchSize:
    rows: int
    candidates: tuple[str, ...]
    kept: tuple[str, ...]
    models: int
    method: str
    """`all` or `bound`."""
    seconds: float | None
    """Roughly, on one core, to fit every model; None for `bound`, whose time shows only as it runs."""
    refused: bool


def search_size(study: Study, data: Any) -> SearchSize:
    """How large a study's search is, without running it."""
    spec = Setup.of(study, data).spec
    candidates, every = spec.data.candidates, spec.method == "all"
    return SearchSize(
        rows=len(spec.data.rows),
        candidates=tuple(candidates.every[place].name for place in sorted(candidates.optional)),
        kept=tuple(term.name for term in candidates.kept),
        models=spec.models,
        method=spec.method,
        seconds=spec.census_work / SECOND if every else None,
        refused=every and spec.census_work > LONGEST and study.time_limit is None,
    )


def refine(
    result: Result,
    *,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    min_size: int | None = None,
    max_size: int | None = None,
    **options: Any,
) -> Result:
    """The whole space of a finished selection, ranked and filtered anew.

    `include` names terms and `exclude` terms or variables. The sizes count all of a model's terms, as the
    column `size` does. `options` may be `criterion`, `top`, `require` and `time_limit`. The answer comes from
    the table of all models where there is one, else from a new search. It has the tables `subsets`,
    `best_by_size` and `pareto`, which are absent if no model passes; the search is not checked again.
    """
    setup, table = _live(result)
    if unknown := options.keys() - {"criterion", "top", "require", "time_limit"}:
        raise InputError(f"A finished selection cannot change {min(unknown)!r}. Run it again.")
    first, kept = setup.spec, len(setup.spec.data.candidates.kept)
    most = first.max_size if max_size is None else min(max_size - kept, first.max_size)
    root = _states(first, include, exclude)
    if most == 0:
        root[root == FREE] = OUT
    study = replace(first.study, **options, max_size=max(most, 1), search="auto", checks="none")
    spec = SearchSpec.of(first.data, study, root, max((min_size or 0) - kept, 0))
    sample = replace(setup.sample, study=study)
    if (root == FIXED).sum() > most:
        return gather(sample, [Findings({"exact": True, "terms": None})], {})
    searched = search(spec) if table is None else _from_table(spec, table)
    if not len(searched.listed):
        return gather(sample, [Findings({"exact": searched.exact, "terms": None})], {})
    tables = model_tables(spec, searched, setup.folds, coefficients(spec.data, searched.listed.masks))
    return replace(gather(sample, [Findings(search_summary(spec, searched), tables)], {}), live=result.live)


def model_detail(result: Result, terms: Sequence[str]) -> Result:
    """The `coefficients` and notes of any model, given by its terms, with p-values as after a search."""
    setup = _live(result)[0]
    mask, data = _states(setup.spec, terms, ()) == FIXED, setup.spec.data
    findings, _ = model_findings(data, setup.plan, mask, after_search(data, mask))
    named = Findings({"terms": [term.name for term in data.candidates.terms_of(mask)]})
    return gather(replace(setup.sample, notes=()), [findings, named], {})


def _live(result: Result) -> tuple[Setup, Models | None]:
    if "setup" not in result.live:
        raise InputError("Saved results do not hold the data. Run the selection again to explore it.")
    return result.live["setup"], result.live["table"]


def _states(spec: SearchSpec, include: Iterable[str], exclude: Iterable[str]) -> Ints:
    """A term that is held in brings what it needs, and one that is held out takes what needs it."""
    candidates, needs = spec.data.candidates, spec.data.problem.needs
    known = {name for term in candidates.every for name in (term.name, *term.variables)}
    include, exclude = set(include), set(exclude)
    for name in sorted((include | exclude) - known):
        raise InputError(f"{name!r} is not among the terms.{did_you_mean(name, known)}")
    for term in candidates.kept:
        if exclude & {term.name, *term.variables}:
            raise InputError(f"{term.name} is kept in every model, so it cannot be left out.", "keep")
    names = {term.name for term in candidates.every}
    inside = np.array(
        [
            term.name in include or (len(term.parts) == 1 and term.variables[0] in include - names)
            for term in candidates.terms
        ]
    )
    outside = np.array([bool(exclude & {term.name, *term.variables}) for term in candidates.terms])
    inside, outside = inside | needs[inside].any(axis=0), outside | needs[:, outside].any(axis=1)
    for place in np.flatnonzero(inside & outside):
        raise InputError(f"{candidates.terms[place].name} cannot be both in and out.")
    return np.where(inside, FIXED, np.where(outside, OUT, FREE)).astype(np.int8)


def _from_table(spec: SearchSpec, table: Models) -> Searched:
    request, held = spec.request(), np.packbits(spec.root != FREE)
    matching = ((table.bits & held) == np.packbits(spec.root == FIXED)).all(axis=1)
    models = table.take(matching & (table.figures["size"] <= spec.max_size))
    models = models.take(spec.screen.at_sight(models))
    values, front = request.values(models), models.on_front()
    counted = "significant" not in spec.study.require or spec.screen.charging
    if not counted:
        models = _tested_where_it_matters(spec, models, values)
        values, front = request.values(models), models.on_front()
    pool = polished(request, models.shortlist(values, request.top, 4 * TOLERANCE))
    found = ranked(request, pool, "all", Subtrees.of(np.empty((0, table.terms), np.int8)), 0, 0.0)
    found = replace(found, front=polished(request, models.take(front)), complete=True)
    if not counted:
        return found
    evidence = spec.criterion.information.values(request.problem, models.figures)
    averages = Averages.of(evidence, models.masks, np.empty((len(models), 0)))
    return replace(found, averages=averages, qualified=len(models))


def _tested_where_it_matters(spec: SearchSpec, models: Models, values: Floats) -> Models:
    """Without those that fail `significant` among the best, the best of each size and the front."""
    alive, untested, batch = np.ones(len(models), bool), np.ones(len(models), bool), 2 * spec.study.top
    while alive.any():
        places = np.flatnonzero(alive)
        left, own = models.take(places), values[places]
        shown = np.concatenate(
            [left.ranking(own, 2 * spec.study.top), left.best_by_size(own), left.on_front()]
        )
        if not untested[places[shown]].any():
            break
        wanted: Flags = np.zeros(len(models), bool)
        wanted[places[shown]] = wanted[places[left.ranking(own, batch)]] = True
        wanted &= untested
        alive[wanted], untested[wanted] = spec.screen.significant(models.take(wanted)), False
        batch *= 4
    return models.take(alive)
