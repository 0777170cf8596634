"""The settings to try: each kernel's default grid, and the steps by which a grid widens."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from surveyml.solvers.svm.task import Cell


@dataclass(frozen=True)
class Axis:
    """The values of one setting to try, and the longer ladder along which they may be widened."""

    values: tuple[float, ...]
    ladder: tuple[float, ...] = ()

    def starting_at(self, value: float) -> "Axis":
        """The axis that widens from one value. One that cannot widen keeps all its values."""
        return Axis((value,), self.ladder) if self.ladder else self


def default_axes(kernel: str, variance: float, cost_unit: float = 1.0) -> dict[str, Axis]:
    """A kernel's grid for columns whose variances add up to `variance`."""
    if kernel == "linear":
        return {"C": _powers(cost_unit, (-3, -1), (-7, 3))}
    unit = (variance or 1.0) ** (-0.5 if kernel == "laplace" else -1.0)
    bounded = kernel not in ("poly", "sigmoid")
    gammas = _powers(unit, (-2, 0), (-4, 2)) if bounded else _powers(unit, (-2, -1), (-4, 0))
    axes = {"C": _powers(cost_unit, (-1, 1), (-3, 4)), "gamma": gammas}
    if kernel == "poly":
        return axes | {"degree": Axis((2, 3)), "coef0": Axis((1,))}
    return axes | {"coef0": Axis((-1, 0))} if kernel == "sigmoid" else axes


def _powers(unit: float, first: tuple[int, int], limits: tuple[int, int]) -> Axis:
    """Values of `unit` times a power of four: the powers to try first, and those to widen to."""
    rungs = {power: float(f"{unit * 4.0**power:.3g}") for power in range(limits[0], limits[1] + 1)}
    return Axis(tuple(rungs[power] for power in range(first[0], first[1] + 1)), tuple(rungs.values()))


def cells_of(axes: Mapping[str, Axis]) -> list[Cell]:
    combinations = itertools.product(*(axis.values for axis in axes.values()))
    return list(dict.fromkeys(Cell(**dict(zip(axes, each, strict=True))) for each in combinations))


def neighbours(cell: Cell, axes: Mapping[str, Axis]) -> list[Cell]:
    """One rung along each ladder, and along the ridges on which a larger C makes up for a smaller gamma.

    Straight-line effects are shrunk alike where Cγ is constant, and curves and interactions where Cγ² is.
    """
    moves = [{name: way} for name in axes for way in (-1, 1)]
    moves += [{"C": rungs * way, "gamma": -way} for way in (-1, 1) for rungs in (1, 2) if "gamma" in axes]
    found = []
    for move in moves:
        ladders = {name: axes[name].ladder for name in move if axes[name].ladder}
        rungs = {name: ladder.index(getattr(cell, name)) + move[name] for name, ladder in ladders.items()}
        if len(rungs) == len(move) and all(0 <= rung < len(ladders[name]) for name, rung in rungs.items()):
            found.append(cell._replace(**{name: ladders[name][rung] for name, rung in rungs.items()}))
    return found
