"""The coefficients of the straight-line models, on the same terms and in the variables' own units."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError, Note
from surveyml.language.terms import Term
from surveyml.models.base import Fit, Model
from surveyml.models.linear import Linear
from surveyml.sample.basis import Basis, term_basis
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.coefficients.compute import coefficient_findings, regression_findings
from surveyml.sections.comparison import Comparison
from surveyml.sections.learners.tuning import tuning_curves
from surveyml.sections.result import Findings, marked
from surveyml.validation.challengers import BASELINE
from surveyml.validation.pooled_regression import regress

MODELS = ("sgd", "svm_linear", "elastic_net")

_NEGLIGIBLE = 1e-7
"""An effect this small over a variable's whole range is a solver's zero, and has no sign."""
_WORDS = ("term", "whole_term", "label", "level", "reference", "role", "class", "base_class")


def side_by_side_findings(
    schema: Schema,
    rows: Rows,
    fits: Mapping[str, Fit],
    odds: Mapping[str, Floats | None] | None = None,
    tabulate: Callable[[Schema], Findings] | None = None,
) -> Findings:
    """The table `side_by_side`, and the challengers' rows of `coefficients`.

    The challengers take each variable as a straight line, so the regression is shown on those terms too.
    `odds` are the corrections of the models that were fitted to balanced classes. `tabulate` gives the
    regression's findings under a schema, where filled cells rule out a plain fit to `rows`.
    """
    names = [name for name in MODELS if name in fits]
    if not names or schema.family.cuts(schema.classes):  # An ordered logit's slopes have no counterpart.
        return Findings()
    variables = dict.fromkeys(variable for term in schema.terms for variable in term.variables)
    terms = tuple(Term.of(variable) for variable in variables)
    straight = replace(schema, terms=terms, intercept=True)
    try:
        findings = tabulate(straight) if tabulate else regression_findings(straight, rows)
    except FitError as error:
        text = f"No coefficients are set side by side, as the regression fails on main effects: {error}."
        return Findings(notes=(Note("no_side_by_side", text),))
    basis = term_basis(straight, rows)
    found = {name: _coefficients(fits[name].model, basis, rows, (odds or {}).get(name)) for name in names}
    table, challengers = Records(), Records()
    for row in findings.tables["coefficients"]:
        words = {name: row[name] for name in _WORDS if name in row}
        estimates = {name: _estimate(found[name], row, schema) for name in names}
        signs = set(np.sign([row["estimate"], *estimates.values()]))
        disagree = row["role"] == "slope" and {-1, 1} <= signs
        shared = {"signs_disagree": disagree, "refitted": straight != schema}
        own = {name: row[name] for name in ("model", *words, "estimate", "p", "robust_p") if name in row}
        others = [{"model": name} | words | {"estimate": value} for name, value in estimates.items()]
        table += [each | shared for each in (own, *others)]
        challengers += others
    challengers.sort(key=lambda row: names.index(row["model"]))
    return Findings(tables={"side_by_side": table, "coefficients": challengers})


def _coefficients(model: Model, basis: Basis, rows: Rows, odds: Floats | None) -> dict[str, Floats]:
    """A linear model's coefficients for the columns of `basis`, whatever columns it was fitted to.

    Each is read off by moving one variable away from a row that has every factor at its reference.
    """
    form = cast(Linear, model.form)
    base, moves = rows.values[0].copy(), []
    for (coding,) in basis.blocks:
        if coding.kind == "lookup":
            indicators = coding.table[:-1]
            base[coding.position] = coding.points[indicators.sum(axis=1).argmin()]
            moves += [(coding.position, level) for level in coding.points[indicators.argmax(axis=0)]]
        else:
            x = rows.values[:, coding.position]
            moves.append((coding.position, x[0] + (np.ptp(x) or 1)))
    probes = np.tile(base, (len(moves) + 1, 1))
    for probe, (position, value) in zip(probes[1:], moves, strict=True):
        probe[position] = value
    own, wanted = model.basis.matrix(probes), basis.matrix(probes)
    changes = (own[1:] - own[0]) @ form.coefficients
    changes[np.abs(changes) < _NEGLIGIBLE * (rows.outcome.std() if form.link == "identity" else 1)] = 0
    slopes = changes / np.diag(wanted[1:] - wanted[0])[:, None]
    intercepts = own[0] @ form.coefficients + form.intercepts - wanted[0] @ slopes
    if odds is not None:
        intercepts += np.log(odds) if len(intercepts) > 1 else np.log(odds[1] / odds[0])
    return {"Intercept": intercepts} | {
        h.name: slope for h, slope in zip(basis.headings, slopes, strict=True)
    }


def _estimate(coefficients: Mapping[str, Floats], row: Mapping[str, str], schema: Schema) -> float:
    outputs, levels = coefficients[row["term"]], schema.outcome.levels
    if "class" not in row:
        return float(outputs[0])
    return float(outputs[levels.index(row["class"])] - outputs[levels.index(row["base_class"])])


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    plan, fits = run.plan, run.fits
    for name, crossed in fits.items():
        curves = tuning_curves(crossed.final.fit.trials, crossed.final.fit.setting)
        yield Findings(tables={"tuning_curves": marked(curves, model=name)})
    own = {"coefficients": [row for row in found.tables["coefficients"] if row["model"] == BASELINE]}
    yield side_by_side_findings(
        plan.schema,
        plan.complete(plan.final),
        {name: fit.final.fit for name, fit in fits.items()},
        {name: fit.final.pipeline.odds for name, fit in fits.items()},
        lambda schema: (
            Findings(tables=own)
            if schema == plan.schema
            else coefficient_findings(regress(replace(plan, schema=schema)))
        ),
    )
