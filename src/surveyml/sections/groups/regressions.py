"""The regression in each group, as a subpopulation of the design, and tests that the groups differ."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from surveyml.arrays import Flags
from surveyml.errors import FitError, Note, counted
from surveyml.inference.estimates import Estimates
from surveyml.language.terms import Term
from surveyml.sample.limits import MIN_ROWS, effective_size
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import coefficient_table, joint_test_columns
from surveyml.sections.result import Findings, marked
from surveyml.validation.challengers import BASELINE
from surveyml.validation.pooled_regression import PooledRegression, jointly

MIN_GROUP_ROWS = 20
"""Fewer say next to nothing, and their coefficients would give their answers away."""


def group_regressions(whole: PooledRegression, by: str, groups: Mapping[str, Flags]) -> Findings:
    """`groups` marks each group's training rows. Terms that hold the grouping variable are left out."""
    terms = [term for term in whole.terms if by not in term.variables]
    fitted, sizes, notes = dict[str, PooledRegression](), Records(), list[Note]()
    for group, rows in groups.items():
        size, reason = int(rows.sum()), None
        try:
            if size < MIN_GROUP_ROWS:
                raise FitError(f"it has {counted(size, 'row')}, and needs {MIN_GROUP_ROWS}")
            if (effective := effective_size(whole.fit.rows.weights[rows])) < MIN_ROWS:
                raise FitError(f"its weights leave an effective size of {effective:.1f}, under {MIN_ROWS}")
            fitted[group] = whole.refit(terms, rows)
            if fitted[group].first.separation is not None:
                text = f"Where {by} is {group!r} the outcome is separated, so those estimates are penalised."
                notes.append(Note("group_separated", text, by, caution=True))
        except FitError as error:
            reason = str(error).rstrip(".")
            text = f"The group {group!r} of {by} has no regression: {reason}. Merge groups with recode()."
            notes.append(Note("group_failed", text, by, caution=True))
        sizes.append({"group": group, "rows": size, "reason": reason})
    tables = {group: coefficient_table(regression) for group, regression in fitted.items()}
    coefficients = [
        row for group, rows in tables.items() for row in marked(rows, group=group, model=BASELINE)
    ]
    differences = _differences(list(fitted.values()), coefficients, _incomparable(terms, coefficients))
    return Findings(
        {}, {"groups": sizes, "coefficients_by": coefficients, "differences_by": differences}, tuple(notes)
    )


def _incomparable(terms: Collection[Term], coefficients: Records) -> set[str]:
    """The terms whose coefficients do not mean the same in every group.

    A spline has each group's own knots, and a group that lacks a reference category has another. Either
    also changes the intercept, and the other terms of the variables that it interacts with.
    """
    references = defaultdict(set)
    for row in coefficients:
        references[row["whole_term"]].add(row["reference"])
    changed = [
        term
        for term in terms
        if len(references[term.name]) > 1 or any(part.transform == "spline" for part in term.parts)
    ]
    variables = {variable for term in changed for variable in term.variables}
    names = {term.name for term in terms if variables.intersection(term.variables)}
    return names | ({"Intercept", "Cut"} if changed else set())


def _differences(regressions: list[PooledRegression], coefficients: Records, skipped: set[str]) -> Records:
    """For each coefficient, the Wald test that it is the same in all the groups that have it."""
    if len(regressions) < 2:
        return []
    joint = {prefix: jointly(regressions, prefix) for prefix in regressions[0].working}
    places = defaultdict(list)
    for place, row in enumerate(coefficients):
        if row["whole_term"] not in skipped:
            places[row["term"], row.get("class"), row.get("base_class")].append(place)
    return [
        {"term": term, "class": of_class} | _equality(joint, own)
        for (term, of_class, _), own in places.items()
        if len(own) > 1
    ]


def _equality(joint: Mapping[str, Estimates], places: list[int]) -> dict[str, Any]:
    contrasts = np.diff(np.eye(len(places)), axis=0)
    differences = {prefix: each.take(np.array(places)).linear(contrasts) for prefix, each in joint.items()}
    return joint_test_columns({prefix: each.test() for prefix, each in differences.items()})
