"""Scatter plots that show no respondent: each mark is the mean of several rows that lie close together."""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.stats.disclosure import MIN_ROWS_SHOWN


def neighbourhoods(points: Floats, kinds: Ints | Floats | None = None, most: int = 200) -> list[Ints]:
    """Divide rows × coordinates into about `most` groups of close rows at most, and list each group's rows.

    A scatter plot shows the groups' means in place of the rows (microaggregation). Only rows of the same
    `kinds` (a value or a row of values for each) share a group, and a kind with too few rows is left out.
    Groups are halved along their widest coordinate for as long as both halves are large enough.
    """
    least, spreads = max(MIN_ROWS_SHOWN, len(points) // most), np.ptp(points, axis=0)
    scaled = points / np.where(spreads > 0, spreads, 1)

    def halved(rows: Ints) -> list[Ints]:
        for x in scaled[rows].T[np.argsort(-scaled[rows].std(axis=0), kind="stable")]:
            order = np.argsort(x, kind="stable")
            cuts = np.flatnonzero(np.diff(x[order])) + 1
            if len(cuts := cuts[(cuts >= least) & (cuts <= len(rows) - least)]):
                cut = cuts[np.abs(cuts - len(rows) / 2).argmin()]
                return halved(rows[order[:cut]]) + halved(rows[order[cut:]])
        return [rows]

    codes = np.unique(np.zeros(len(points)) if kinds is None else kinds, axis=0, return_inverse=True)[1]
    large = np.flatnonzero(np.bincount(codes.ravel()) >= MIN_ROWS_SHOWN)
    return [group for code in large for group in halved(np.flatnonzero(codes.ravel() == code))]
