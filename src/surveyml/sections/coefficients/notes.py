"""What a reader must know about a regression: dropped columns, separation and scarce degrees of freedom."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from surveyml.arrays import Flags, Ints
from surveyml.errors import Note, counted, listed
from surveyml.inference.estimates import Estimates
from surveyml.language.terms import Term
from surveyml.models.regression import Regression, separated_rows
from surveyml.sample.sample import Rows, Sample, Schema
from surveyml.solvers.univariate import standard_scores
from surveyml.validation.pooled_regression import PooledRegression

MIN_COMFORTABLE_DF = 8
_MAX_NAMED = 10
_MAX_TRIED = 30
_MOSTLY_MISSING = 0.5
_MAX_USUAL_COUNT = 50


def regression_notes(regression: PooledRegression, model: str = "regression") -> tuple[Note, ...]:
    schema, terms, errors = regression.schema, regression.terms, regression.working[""]

    def of_fit(fit: Regression) -> list[Note]:
        lone = _lone_levels(schema, fit.rows, terms)
        return [*_collinear(fit, terms), *_separation(schema, fit, terms), *_degrees(fit, errors), *lone]

    notes = [*distinct_notes(regression.each(of_fit)), *errors.notes]
    if regression.first.intercept and not schema.intercept:
        notes.append(Note("intercept_kept", "An ordered logit needs its cut points, despite --no-intercept."))
    if model == "regression":
        return (*notes, *_mostly_imputed(regression))
    return tuple(replace(note, text=f"In {model}: {note.text}") for note in notes)


def distinct_notes(by_imputation: Iterable[Sequence[Note]]) -> tuple[Note, ...]:
    """Each imputation's notes, unless an earlier one had that code for that variable."""
    notes: list[Note] = []
    for own in by_imputation:
        seen = {(note.code, note.variable) for note in notes}
        notes += [note for note in own if (note.code, note.variable) not in seen]
    return tuple(notes)


def count_notes(sample: Sample) -> Iterator[Note]:
    """Suggests --counts for small whole numbers from 0 that are skewed and vary as much as counts do."""
    outcome, y = sample.schema.outcome, sample.rows.outcome
    if (
        not sample.schema.family.least_squares
        or y.min() != 0
        or (y % 1).any()
        or np.median(y) > _MAX_USUAL_COUNT
    ):
        return
    skewness = float(np.mean(standard_scores(y, np.ones(len(y))) ** 3))
    if skewness > 1 and y.var() > 0.75 * y.mean() and sample.variables[outcome.name].kind == "numeric":
        text = (
            f"{outcome.name} looks like a count: whole numbers from 0 with a long right tail (skewness "
            f"{skewness:.1f}). A linear regression can predict negative counts. For rate ratios, add "
            "--counts poisson or --counts negative_binomial."
        )
        yield Note("looks_like_count", text, outcome.name)


def _mostly_imputed(regression: PooledRegression) -> Iterator[Note]:
    if not regression.imputations.drawn:
        return
    positions = regression.first.positions
    doubtful = regression.coefficients().table()["missing_information"] > _MOSTLY_MISSING
    headings = [regression.first.basis.headings[at] for at in positions[doubtful & (positions >= 0)]]
    if terms := list(dict.fromkeys(heading.term for heading in headings)):
        text = (
            f"Over half the information on {listed(terms)} is missing, so the imputation decides much of "
            "the result. If a question was not put to everyone, use --where to keep those who were asked."
        )
        yield Note("mostly_imputed", text, caution=True)


def _collinear(fit: Regression, terms: Sequence[Term]) -> Iterator[Note]:
    dropped = np.flatnonzero(~fit.kept)
    named = dropped[:_MAX_NAMED]
    for position, partners in zip(named, _partners(fit, named), strict=True):
        name, term = fit.basis.headings[position].name, terms[fit.basis.owners[position]]
        if partners:
            text = (
                f"{name} is left out of the regression: it is fully determined by {listed(partners)}, "
                "whose coefficients take in its effect. To keep it, leave one of those out."
            )
        else:
            text = f"{name} is left out of the regression: it has the same value in every row used."
        yield Note("collinear", text, term.variables[0], caution=bool(partners))
    if rest := fit.dropped[_MAX_NAMED:]:
        yield Note("collinear", f"Also left out as constant or collinear: {listed(rest, most=40)}.")


def _partners(fit: Regression, positions: Ints) -> list[list[str]]:
    """For some dropped columns, the terms whose columns add up to each."""
    names = np.array([heading.term for heading in fit.basis.headings], dtype=object)[fit.kept]
    return [list(dict.fromkeys(names[own])) for own in fit.made_up_of(positions, 1e-5).T]


def _separation(schema: Schema, fit: Regression, terms: Sequence[Term]) -> Iterator[Note]:
    if fit.separation is None:
        return
    ruled_out = fit.ruled_out
    count = int(ruled_out.any(axis=1).sum())
    moved = np.abs(fit.transform @ fit.separation)[fit.positions >= 0]
    moved *= np.tile(fit.columns.spreads[int(fit.intercept) :], fit.equations)
    owners = fit.basis.owners[fit.positions[fit.positions >= 0]]
    suspects = [terms[owner] for owner in np.unique(owners[moved > 1e-4 * moved.max(initial=0)])]
    causes = _causes(schema, fit.rows, suspects, count)
    kind = "Complete" if ruled_out.all() else "Quasi-complete"
    text = (
        f"{kind} separation by {listed(list(causes.values())) or 'the intercept'}: {fit.family.separated} "
        f"for {counted(count, 'row')}. The ordinary regression has no finite estimates, so it was fitted by "
        f"{fit.family.penalty}. Read those coefficients as rough; merge rare categories, or leave out a "
        "variable that restates the outcome."
    )
    yield Note("separation", text, next((term.variables[0] for term in causes), None), caution=True)


def _causes(schema: Schema, rows: Rows, suspects: list[Term], count: int) -> dict[Term, str]:
    """The terms that separate some rows alone, and the fewest others that bring those rows up to `count`."""
    alone = {term: found for term in suspects if (found := separated_rows(schema, rows, [term])).any()}
    causes = {term: _named(schema, rows, term, found) for term, found in alone.items()}
    if alone and np.logical_or.reduce(list(alone.values())).sum() >= count:
        return causes
    needed = suspects
    for term in [term for term in reversed(suspects) if term not in alone][:_MAX_TRIED]:
        others = [other for other in needed if other != term]
        if separated_rows(schema, rows, others).sum() >= count:
            needed = others
    return causes | {term: term.name for term in needed if term not in causes}


def _named(schema: Schema, rows: Rows, term: Term, separated: Flags) -> str:
    """A term; for a factor, with the levels at fault."""
    position = schema.position(term.variables[0])
    levels = schema.predictors[position].levels
    if len(term.parts) > 1 or not levels:
        return term.name
    at_fault = [levels[int(level)] for level in np.unique(rows.values[separated, position])]
    return f"{term.name} ({listed(at_fault)})"


def _lone_levels(schema: Schema, rows: Rows, terms: Sequence[Term]) -> Iterator[Note]:
    """Within one sampling unit a category's residuals add up to zero, which hides its own variance."""
    if not rows.design_based or rows.design.degrees_of_freedom < 1:
        return
    for name in dict.fromkeys(variable for term in terms for variable in term.variables):
        position = schema.position(name)
        if not (levels := schema.predictors[position].levels):
            continue
        codes, some_unit = rows.values[:, position].astype(np.intp), np.full(len(levels), -1)
        some_unit[codes] = rows.design.units
        elsewhere = np.bincount(codes, rows.design.units != some_unit[codes], len(levels))
        if lone := [repr(levels[level]) for level in np.flatnonzero((some_unit >= 0) & (elsewhere == 0))]:
            text = (
                f"In {name}, {listed(lone)} {'each occur' if lone[1:] else 'occurs'} in a single sampling "
                "unit, so design-based standard errors and p-values for such a category, and for the whole "
                "term, are too small. Merge it with another, by recode() in --derive."
            )
            yield Note("single_unit_category", text, name, caution=True)


def _degrees(fit: Regression, errors: Estimates) -> Iterator[Note]:
    rows, slopes = fit.rows, fit.width - 1
    if not rows.design_based:
        if errors.df == 0:
            text = (
                f"The regression has as many coefficients as rows ({len(rows):,}), so it fits them exactly "
                "and has no standard errors. Use fewer terms."
            )
            yield Note("no_degrees_of_freedom", text, caution=True)
        return
    available = rows.design.degrees_of_freedom
    has = f"The design has {counted(available, 'degree')} of freedom ({rows.design.df_source})"
    if errors.df == 0:
        text = (
            f"{has}, so there are no standard errors. Check that --cluster and --strata name the right "
            "columns, and that --where leaves two or more units in some stratum."
        )
        yield Note("no_degrees_of_freedom", text, caution=True)
    elif slopes >= available:
        text = (
            f"{has}, too few for {counted(slopes, 'slope')}: R's svyglm would give no p-values. These use "
            f"the design's {available:,}, as Stata does, and are optimistic; no more than {available:,} "
            "coefficients can be tested together. Use fewer terms."
        )
        yield Note("no_degrees_of_freedom", text, caution=True)
    elif errors.df < MIN_COMFORTABLE_DF:
        wide = "so the intervals are wide and the standard errors are themselves uncertain."
        left = f"{counted(slopes, 'slope')} leave only {errors.df:.0f}"
        text = (
            f"{has}, {wide}"
            if errors.adjusted
            else f"{has}, and {left}, {wide} Fewer terms would sharpen them."
        )
        yield Note("few_degrees_of_freedom", text, caution=True)
