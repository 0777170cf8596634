"""Questions about a selection, for an interactive front end: its size, other rankings, any model's detail."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import InputError, counted, did_you_mean
from surveyml.language.terms import Term
from surveyml.sections.result import Findings, Result, gather
from surveyml.sections.subsets.checks.repeating import likely_checks_work
from surveyml.sections.subsets.chosen.compute import model_findings
from surveyml.sections.subsets.ranking import CRITERIA
from surveyml.sections.subsets.ranking.compute import ranking_findings
from surveyml.sections.subsets.search import searching
from surveyml.sections.subsets.search.requirements import FLAGS
from surveyml.sections.subsets.search.selection import SearchSetup, Selection
from surveyml.sections.subsets.search.spec import MAX_SEARCH_WORK, SearchSpec
from surveyml.solvers.subsets.exhaustive import Digest
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.records import FIXED, FREE, OUT
from surveyml.solvers.subsets.work import SECOND
from surveyml.study import Study


@dataclass(frozen=True)
class SearchSize:
    rows: int
    candidates: tuple[str, ...]
    kept: tuple[str, ...]
    models: int
    method: str
    """`all` or `bound`."""
    seconds: float
    """Roughly, on one core, for the search and its checks; a lower bound where it is refused."""
    refusal: str | None
    """What to do instead, where the search would be refused, or for `bound` very probably."""


def search_size(study: Study, data: Any) -> SearchSize:
    """How large a study's search is, from at most a short trial of it."""
    spec = SearchSetup.of(study, data).spec
    candidates, work = spec.data.candidates, searching.likely_work(spec)
    checks = likely_checks_work(spec, work) if study.checks == "all" else 0.0
    return SearchSize(
        rows=len(spec.data.rows),
        candidates=tuple(candidates.every[place].name for place in sorted(candidates.optional)),
        kept=tuple(term.name for term in candidates.kept),
        models=spec.models,
        method=spec.method,
        seconds=min((work + checks) / SECOND, study.time_limit or math.inf),
        refusal=str(searching.refusal(spec)) if work > MAX_SEARCH_WORK and study.time_limit is None else None,
    )


def usable_options(result: Result) -> dict[str, list[str]]:
    """The values of `criterion` and of `require` that `refine` can take for this result."""
    spec = _live(result).spec

    def works(**options: Any) -> bool:
        try:
            SearchSpec.of(spec.data, replace(spec.study, search="auto", **options), spec.root)
        except InputError:
            return False
        return True

    return {
        "criterion": [name for name in CRITERIA if works(criterion=name)],
        "require": [name for name in FLAGS if works(require=(name,))],
    }


def refine(
    result: Result,
    *,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    min_size: int | None = None,
    max_size: int | None = None,
    criterion: str | None = None,
    top: int | None = None,
    require: str | Sequence[str] | None = None,
    time_limit: float | None = None,
) -> Result:
    """The whole space of a finished selection, ranked and filtered anew.

    `include` and `exclude` name terms; a variable that is not itself a term stands for all its terms. The
    sizes count all of a model's terms, as the column `size` does. What is None stays as in the first search,
    whose bound on size gives way to filters that need larger models.

    The answer comes from the table of all models where that covers the filters, and otherwise from a new
    search. It has the tables `subsets`, `best_by_size` and `pareto`, which are absent if no model passes, and
    its `text` says what it covers. The search is not checked again.
    """
    run = _live(result)
    first, table, kept = run.spec, run.searched.table, len(run.spec.data.candidates.kept)
    root, least = _states(first, include, exclude), max((min_size or 0) - kept, 0)
    held, offered = int((root == FIXED).sum()), int((root != OUT).sum())
    most = max(first.max_size, least, held) if max_size is None else max_size - kept
    scope = "within these filters"
    if max_size is None and most < offered:
        scope += f" and of at most {counted(most + kept, 'term')}"
    if most == held:
        root[root == FREE] = OUT
    given = {"criterion": criterion, "top": top, "require": require, "time_limit": time_limit}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    study = replace(first.study, **options, max_size=max(min(most, offered), 1), search="auto", checks="none")
    sample, searched = replace(run.sample, study=study), None
    if max(held, least) <= min(most, offered):
        spec = SearchSpec.of(first.data, study, root, least)
        is_wider = spec.max_size > first.max_size
        searched = searching.search(spec) if table is None or is_wider else _from_table(spec, table)
    if searched is None or not len(searched.listed):
        exact = searched is None or searched.exact
        text = f"There is no model {scope}." if exact else "No model was found in the time allowed."
        return gather(sample, [Findings({"exact": exact, "terms": None, "text": text})], {})
    every = "the models" if searched.qualified is None else counted(searched.qualified, "model")
    text = f"The best of all {every} {scope}."
    if not searched.exact:
        text = (
            f"These are the best models that a new search found {scope}. They are not proved to be the best."
        )
    found = ranking_findings(replace(run, spec=spec, searched=searched))
    return replace(gather(sample, [found, Findings({"text": text})], {}), live=result.live)


def model_detail(result: Result, terms: Sequence[str]) -> Result:
    """Any model, given by its terms: its `coefficients`, corrected as the chosen model's are, and its notes.

    Its row of `subsets` is there too, unless a term of it adds nothing to the others.
    """
    run = _live(result)
    mask, data, request = _states(run.spec, terms, ()) == FIXED, run.spec.data, run.spec.request()
    pieces = [model_findings(data, run.plan, mask, data.full_model_tests(mask))]
    if len(alone := searching.polished(request, mask[None])):
        rows = ranking_findings(replace(run, searched=searching.ranked(request, alone))).tables["subsets"]
        pieces.append(Findings(tables={"subsets": rows}))
    named = Findings({"terms": [term.name for term in data.candidates.terms_of(mask)]})
    return gather(replace(run.sample, notes=()), [*pieces, named], {})


def _live(result: Result) -> Selection:
    if "setup" not in result.live:
        raise InputError("Saved results do not hold the data. Run the selection again to explore it.")
    run: Selection = result.live["setup"]
    return run


def _states(spec: SearchSpec, include: Iterable[str], exclude: Iterable[str]) -> Ints:
    """A term that is held in brings what it needs, and one that is held out takes what needs it."""
    candidates, needs = spec.data.candidates, spec.data.problem.needs
    known = {name for term in candidates.every for name in (term.name, *term.variables)}
    include, exclude = set(include), set(exclude)
    for name in sorted((include | exclude) - known):
        raise InputError(f"{name!r} is not among the terms.{did_you_mean(name, known)}")
    names = {term.name for term in candidates.every}

    def is_out(term: Term) -> bool:
        return term.name in exclude or not (exclude - names).isdisjoint(term.variables)

    def is_in(term: Term) -> bool:
        return term.name in include or (len(term.parts) == 1 and term.variables[0] in include - names)

    for term in filter(is_out, candidates.kept):
        raise InputError(f"{term.name} is kept in every model, so it cannot be left out.", "keep")
    inside, outside = (np.array(list(map(test, candidates.terms))) for test in (is_in, is_out))
    inside, outside = inside | needs[inside].any(axis=0), outside | needs[:, outside].any(axis=1)
    for place in np.flatnonzero(inside & outside):
        raise InputError(f"{candidates.terms[place].name} cannot be both in and out.")
    return np.where(inside, FIXED, np.where(outside, OUT, FREE)).astype(np.int8)


def _from_table(spec: SearchSpec, table: Models) -> searching.Searched:
    request, held = spec.request(), np.packbits(spec.root != FREE)
    matching = ((table.bits & held) == np.packbits(spec.root == FIXED)).all(axis=1)
    models = table.take(matching & (table.figures["size"] <= spec.max_size))
    models = models.take(spec.requirements.at_sight(models))
    if untested := "significant" in spec.study.require:
        models = _tested_where_it_matters(spec, models, request.values(models))
    found = searching.ranked_among_all(request, Digest.of(request, models, np.empty((len(models), 0))))
    return replace(found, averages=None, qualified=None) if untested else found


def _tested_where_it_matters(spec: SearchSpec, models: Models, values: Floats) -> Models:
    """Without those that fail `significant` among the best, the best of each size and the front."""
    alive, untested, batch = np.ones(len(models), bool), np.ones(len(models), bool), 2 * spec.study.top
    while alive.any():
        places = np.flatnonzero(alive)
        left, own = models.take(places), values[places]
        shown = np.r_[left.ranking(own, 2 * spec.study.top), left.best_by_size(own), left.on_front()]
        if not untested[places[shown]].any():
            break
        wanted: Flags = np.zeros(len(models), bool)
        wanted[places[shown]] = wanted[places[left.ranking(own, batch)]] = True
        wanted &= untested
        alive[wanted], untested[wanted] = spec.requirements.significant(models.take(wanted)), False
        batch *= 4
    return models.take(alive)
