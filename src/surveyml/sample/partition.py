"""Which rows must stay together, and which are held out for a single test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surveyml.arrays import Flags, Ints
from surveyml.sample.declared import Declared
from surveyml.stats.design import Design
from surveyml.stats.folds import by_first_occurrence, draw_holdout
from surveyml.study import Study


def sealed_rows(declared: Declared, study: Study, together: Ints | None = None) -> Flags | None:
    """The test rows of `--split` or `--holdout` among all the file's rows; None under cross-validation.

    A holdout is drawn before any row is lost, so a seed seals the same people whatever the model.
    """
    if not study.holdout:
        return declared.is_test
    units = declared_units(declared)
    return draw_holdout(units if together is None else linked([units, together]), study.holdout, study.seed)


def declared_units(declared: Declared) -> Ints:
    """The sampling unit of each of the file's rows. A row that lacks a design value is a unit by itself."""
    return apart_where(~declared.placed, declared.design.units)


def grouping_of(design: Design, related: Ints | None, *, tested: bool) -> Design:
    """The design for folds and held-out scores. Its units are the clusters, or else the related rows."""
    if related is None and not tested:
        return replace(design, fractions=np.zeros_like(design.fractions))
    # No strata: related rows may lie in several, and a test part holds too few units of each.
    units = design.units if design.clustered else None
    return design.regrouped(units if related is None else by_first_occurrence(related))


def apart_where(alone: Flags, groups: Ints) -> Ints:
    """The groups numbered from 0, with a group of its own for each row that is `alone`."""
    return by_first_occurrence(np.where(alone, -1 - np.arange(len(groups)), groups))


def linked(groupings: Sequence[Ints]) -> Ints:
    """The smallest groups that split none of the given ones. Each numbers its groups from 0."""
    if len(groupings) == 1:
        return groupings[0]
    from scipy.sparse import coo_array, csgraph

    rows = len(groupings[0])
    firsts = [np.unique(groups, return_index=True)[1][groups] for groups in groupings]
    ends = np.tile(np.arange(rows), len(groupings)), np.concatenate(firsts)
    return np.asarray(csgraph.connected_components(coo_array((np.ones(len(ends[0])), ends), (rows, rows)))[1])
