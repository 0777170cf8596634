"""Which rows must stay together, and which are held out for a single test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey
from surveyml.codebook.usable import names_a_respondent
from surveyml.errors import InputError, Note, counted
from surveyml.sample.repeats import MATERIAL_SHARE, MIN_REPEATS, repeat_groups
from surveyml.sample.roles import Roles
from surveyml.sample.sample import Rows, Schema
from surveyml.stats.design import Design
from surveyml.stats.folds import draw_holdout
from surveyml.study import Study, as_arguments

MIN_GROUPS = 4
MIN_IN_PART = 5
MIN_IDS = 20
MAX_IDS = 3


def respondent_ids(source: Source, roles: Roles) -> list[str]:
    """The columns that may show one respondent in several rows, where no clusters are declared."""
    used = {roles.outcome, *roles.named, *roles.design.values()}
    found = [name for name in source.names if names_a_respondent(name) and name not in used]
    return [] if "cluster" in roles.design else found[:MAX_IDS]


def group_rows(
    source: Source, survey: Survey, roles: Roles, positions: Ints, rows: Rows
) -> tuple[Design, list[Note]]:
    """The design for folds and scores. Its units are the clusters, else rows of one respondent or record."""
    design, study = rows.design, source.study
    _require_units(design, "cluster" if "cluster" in roles.design else "strata")
    if "cluster" in roles.design:
        together, notes = [design.units], list[Note]()
    else:
        together, notes = _repeats(source, survey, roles, positions, rows.outcome)
    if notes or study.holdout or study.split:
        # No strata: a respondent may lie in several, and a test part holds too few units of each.
        return Design.of(len(rows), None, _linked(together) if together else None), notes
    return replace(design, fractions=np.zeros_like(design.fractions)), []


def _require_units(design: Design, option: str) -> None:
    units, strata = (len(np.unique(codes)) for codes in (design.units, design.strata))
    if design.degrees_of_freedom < 1 or units < MIN_GROUPS:
        raise InputError(
            f"The design has {counted(units, 'sampling unit')} in {counted(strata, 'stratum', 'strata')}. It "
            f"needs at least {MIN_GROUPS} units, and more units than strata. Check --cluster and "
            "--strata.",
            option,
        )


def _repeats(
    source: Source, survey: Survey, roles: Roles, positions: Ints, outcome: Floats
) -> tuple[list[Ints], list[Note]]:
    """Each way in which rows belong together, with its note."""
    together, notes = [], []
    in_file = {name: variable for name, variable in survey.variables.items() if name not in roles.scales}
    ignore = [*roles.scales.get(roles.outcome, [roles.outcome]), roles.design.get("split", "")]
    columns = replace(survey, data=survey.data[list(in_file)], variables=in_file)
    if (groups := repeat_groups(source, columns, positions, ignore, source.study.seed, outcome)) is not None:
        text = (
            f"{len(groups) - groups.max() - 1:,} of {counted(len(groups), 'row')} repeat another's answers "
            "exactly: they are copies, or the file holds only a few related items."
        )
        if "split" not in roles.design:
            text += " They stay together, so that no model is scored on a record that it has seen."
        together.append(groups)
        notes.append(Note("repeated_records", text, caution=True))
    for name in respondent_ids(source, roles):
        ids = pd.factorize(survey.data[name].iloc[positions])[0]
        ids = pd.factorize(np.where(ids < 0, -1 - np.arange(len(ids)), ids))[0]
        known = any(_linked([ids, groups]).max() == groups.max() for groups in together)
        if survey.variables[name].left_out == "id" and not known and _alike_within(ids, outcome):
            text = (
                f"{counted(len(ids), 'row')} share {ids.max() + 1:,} values of {name}, and rows with one "
                "value have like outcomes, as in a panel. They stay together when models are scored. The "
                f"regression's standard errors need it declared: {as_arguments({'cluster': name})}"
            )
            together.append(ids)
            notes.append(Note("repeated_ids", text, name, caution=True))
    return together, notes


def _alike_within(ids: Ints, outcome: Floats) -> bool:
    """By an F test, which ids that merely restart in each year or country do not pass."""
    rows, count = len(ids), int(ids.max()) + 1
    if count < MIN_IDS or rows - count < max(MIN_REPEATS, MATERIAL_SHARE * rows):
        return False
    within = np.sum((outcome - (np.bincount(ids, outcome) / np.bincount(ids))[ids]) ** 2)
    between = max(rows * outcome.var() - within, 0.0)
    return bool(
        within == 0 or fdtrc(count - 1, rows - count, between / (count - 1) / within * (rows - count)) < 0.005
    )


def _linked(groupings: Sequence[Ints]) -> Ints:
    """The smallest groups that split none of the given ones."""
    if len(groupings) == 1:
        return groupings[0]
    from scipy.sparse import coo_array, csgraph

    rows = len(groupings[0])
    firsts = [np.unique(groups, return_index=True)[1][groups] for groups in groupings]
    ends = np.tile(np.arange(rows), len(groupings)), np.concatenate(firsts)
    return np.asarray(csgraph.connected_components(coo_array((np.ones(len(ends[0])), ends), (rows, rows)))[1])


def held_out_rows(schema: Schema, rows: Rows, study: Study, is_test: Flags | None) -> Flags | None:
    """The test rows of `--split` or `--holdout`; None under cross-validation."""
    if study.holdout:
        is_test = draw_holdout(rows.outcome, rows.groups, rows.design.strata, study.holdout, study.seed) == 1
    if is_test is None:
        return None
    option = "holdout" if study.holdout else "split"
    for part, chosen in (("training", ~is_test), ("test", is_test)):
        if chosen.sum() < MIN_IN_PART:
            problem = f"has {counted(int(chosen.sum()), 'usable row')}, and needs at least {MIN_IN_PART}"
        elif np.ptp(rows.outcome[chosen]) == 0:
            problem = f"has only one value of {schema.outcome.name}"
        elif part == "training" and len(np.unique(rows.groups[chosen])) < 2:
            problem = "lies in a single cluster"
        else:
            continue
        raise InputError(
            f"The {part} part {problem}. Change --{option}, or leave it out to cross-validate.", option
        )
    return is_test
