"""What a reader must know about a search."""

from collections.abc import Iterator

import numpy as np

from surveyml.errors import Note, counted, listed
from surveyml.sections.subsets.search.requirements import EVENTS_PER_SLOPE
from surveyml.sections.subsets.search.selection import Selection

MIN_LEVEL_ROWS = 5


def candidate_notes(run: Selection) -> Iterator[Note]:
    data, candidates, rows = run.spec.data, run.spec.data.candidates, run.spec.data.rows
    yield from candidates.notes
    tangled = [term.name for term, tied in zip(candidates.terms, data.problem.tangled, strict=True) if tied]
    if tangled and not data.too_wide:
        text = (
            f"Some of {listed(tangled)} are exact combinations of each other. A model pays only for "
            "the coefficients that it can estimate, one with a term that adds nothing is not listed, and "
            "models that say the same in other terms tie."
        )
        yield Note("collinear_candidates", text, caution=True)
    fewest = {
        term.name: np.unique(rows.values[:, block[0].position], return_counts=True)[1].min()
        for term, block in zip(candidates.every, candidates.basis.blocks, strict=True)
        if len(block) == 1 and block[0].kind == "lookup"
    }
    if rare := [name for name, count in fewest.items() if count < MIN_LEVEL_ROWS]:
        text = (
            f"A level of {listed(rare)} has fewer than {MIN_LEVEL_ROWS} rows, so its coefficient rests on "
            "almost nothing. Merging it with another level would be safer."
        )
        yield Note("rare_level", text)


def search_notes(run: Selection) -> Iterator[Note]:
    data, study, searched, figures = run.spec.data, run.spec.study, run.searched, run.searched.listed.figures
    if not searched.exact:
        if study.time_limit is None:
            why = (
                "with so few events or clusters, the design-based penalty has only weak bounds. Use "
                "--criterion bic, or --time-limit to go on longer"
            )
        else:
            why = f"the search used up its part of the limit of {study.time_limit:g} seconds"
        yield Note("not_exact", f"The ranking is the best found, and is not proved: {why}.", caution=True)
    elif unproved := int((~searched.proved[searched.by_size.figures["size"]]).sum()):
        text = (
            f"The ranking is proved, but for {counted(unproved, 'size')} the best model of that size is "
            "only the best found. --criterion deviance proves the closest fit of every size, however long "
            "that takes."
        )
        yield Note("sizes_not_proved", text)
    if separated := int(figures["separated"].sum()):
        some = f"Of the listed models, {separated} {'is' if separated == 1 else 'are'}"
        which = "The best model is" if figures["separated"][0] else some
        text = (
            f"{which} separated: some rows are predicted perfectly, so the deviance is a limit that no "
            "finite coefficients reach, and it flatters the model. To leave such models out, add --require "
            "no_separation."
        )
        yield Note("separated_model", text, caution=bool(figures["separated"][0]))
    if not run.spec.requirements.flag("events", searched.listed)[0]:
        cases = "of the rarer outcome" if data.family.has_event else "rows"
        text = (
            f"The best model has {counted(int(figures['rank'][0]) - 1, 'slope')}, with fewer than "
            f"{EVENTS_PER_SLOPE} {cases} for each, so it may well be over-fitted. --require events rules "
            "that out."
        )
        yield Note("few_events", text, caution=True)
    if np.isnan(run.sample.training.values).any():
        text = (
            "The search, its criteria and the tests in the full model use one filling of the missing "
            "predictors, made without the outcome, which makes incomplete variables look weaker than they "
            "are. The chosen model's estimates and intervals are pooled over several random completions "
            "instead."
        )
        yield Note("filled_once", text)
    if data.rows.design_based:
        text = (
            "Under a design, AIC and BIC are Lumley and Scott's, which allow for each model's design "
            "effects, and the deviance uses weights with a mean of 1. AICc and the Hosmer–Lemeshow test "
            "assume independent rows, and are left empty."
        )
        yield Note("design_based_aic", text)
    if data.family.least_squares and figures["deviance"][0] < 1e-10 * data.null_deviance:
        text = (
            "The best model fits the outcome exactly, so its criteria mean nothing. Leave out what defines "
            "the outcome."
        )
        yield Note("perfect_fit", text, caution=True)
