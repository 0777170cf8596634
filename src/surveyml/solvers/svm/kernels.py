"""The kernel functions, evaluated in single precision.

Every value comes from one compiled loop over whole tiles of columns, so it is the same to the last bit
whether it was stored, cached or computed again: no result depends on the memory budget.
"""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.runtime import workers
from surveyml.solvers.compiled import inlined, kernel

NAMES = ("rbf", "laplace", "poly", "sigmoid", "spline", "linear")
_RBF, _LAPLACE, _POLY, _SIGMOID, _SPLINE, _LINEAR = range(6)
HIGHEST_DEGREE = 20
TILE, SLACK = 256, 16
_BLOCK_CELLS = 2**20
_LARGEST = float(np.finfo(np.float32).max)
f32 = np.float32


@dataclass(frozen=True)
class Kernel:
    """A kernel and its settings.

    rbf: exp(−γ‖x − z‖²). laplace: exp(−γ‖x − z‖). poly: (γ x·z + coef0)^degree. sigmoid: tanh(γ x·z + coef0).
    spline: the product over columns of 1 + γ(xz + s), where s = a²b/2 − a³/6 for values of one sign and of
    sizes a ≤ b, and 0 otherwise: a linear spline with a knot everywhere. linear: x·z.
    """

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def code(self) -> Floats:
        """The kernel as `fill` takes it."""
        return np.array([NAMES.index(self.name), self.gamma, self.degree, self.coef0], dtype=f32)

    def require_sound(self) -> None:
        """For a kernel that was read from a file."""
        if self.name not in NAMES or not 0 <= self.degree <= HIGHEST_DEGREE:
            raise ValueError("the kernel or its degree is not one that surveyml fits")

    def matrix(self, points: Floats, others: Floats) -> Floats:
        """Points × others."""
        tiles = tiled(others)
        values = np.empty((len(points), len(tiles) * TILE), dtype=f32)
        fill(self.code, packed(points), tiles, values)
        return values[:, : len(others)]

    def diagonal(self, points: Floats) -> Floats:
        """Each point's kernel with itself. Raises `FitError` where single precision would overflow."""
        values = np.ones(len(points), dtype=f32)
        if self.name not in ("rbf", "laplace"):
            for start in range(0, len(points), TILE):
                block = points[start : start + TILE]
                values[start : start + TILE] = self.matrix(block, block).diagonal()
        check_range(values)
        return values

    def expand(self, points: Floats, vectors: Floats, weights: Floats) -> Floats:
        """`matrix(points, vectors) @ weights`, a block of points at a time."""
        if points.shape[1:] != vectors.shape[1:]:
            raise ValueError("the vectors do not match the columns")
        if self.name == "linear":
            return points @ (vectors.T @ weights)
        tiles, code = tiled(vectors), self.code
        step = max(_BLOCK_CELLS // max(len(tiles) * TILE, 1), 1)
        values = np.empty((min(step, len(points)), len(tiles) * TILE), dtype=f32)
        sums = np.empty((len(points), weights.shape[1]))
        for start in range(0, len(points), step):
            workers.check()
            block = packed(points[start : start + step])
            fill(code, block, tiles, values)
            used = values[: len(block), : len(vectors)]
            if self.name in ("poly", "spline"):
                np.nan_to_num(used, copy=False)
            sums[start : start + step] = used @ weights
        return sums


def check_range(values: Floats) -> None:
    if not (np.abs(values) < 1e24).all():
        raise FitError("its kernel's values are too large to compute with; use a smaller gamma or degree")


def packed(points: Floats) -> Floats:
    """Points in single precision, with columns of zeros up to a multiple of four."""
    result = np.zeros((len(points), -(-points.shape[1] // 4) * 4), dtype=f32)
    np.clip(points, -_LARGEST, _LARGEST, out=result[:, : points.shape[1]], casting="same_kind")
    return result


def tiled(points: Floats) -> Floats:
    """Tiles × variables × `TILE` points, so that one tile stays in the fastest cache."""
    rows = packed(points)
    padded = np.zeros((-(-len(rows) // TILE) * TILE, rows.shape[1]), dtype=f32)
    padded[: len(rows)] = rows
    count, width = len(padded) // TILE, rows.shape[1]
    tiles = aligned(np.empty(padded.size + SLACK, dtype=f32)).reshape(count, width, TILE)
    tiles[:] = padded.reshape(count, TILE, width).transpose(0, 2, 1)
    return tiles


@kernel
def aligned(values: Floats) -> Floats:
    """All but `SLACK` of some single-precision values, from the start of a cache line: vectors load whole."""
    skip = -(np.int64(values.ctypes.data) // 4) & (SLACK - 1)
    return values[skip : skip + len(values) - SLACK]


@kernel
def fill(code: Floats, points: Floats, tiles: Floats, out: Floats) -> None:
    """Write the kernel between each point and all the tiles' points into the rows of `out`."""
    kind, gamma, degree, coef0 = int(code[0]), code[1], int(code[2]), code[3]
    sums = aligned(np.empty(TILE + SLACK, dtype=f32))
    for first in range(0, len(points), 32):
        for t in range(len(tiles)):
            for i in range(first, min(first + 32, len(points))):
                values = out[i, t * TILE : (t + 1) * TILE]
                if kind <= _LAPLACE:
                    _squared_distances(points[i], tiles[t], sums)
                elif kind == _SPLINE:
                    _spline_products(points[i], tiles[t], gamma, sums)
                else:
                    _dot_products(points[i], tiles[t], sums)
                _finish(kind, gamma, degree, coef0, sums, values)


@inlined
def _squared_distances(x: Floats, tile: Floats, sums: Floats) -> None:
    for j in range(TILE):
        sums[j] = 0
    for d in range(0, len(x), 4):
        x0, x1, x2, x3 = x[d], x[d + 1], x[d + 2], x[d + 3]
        z0, z1, z2, z3 = tile[d], tile[d + 1], tile[d + 2], tile[d + 3]
        for j in range(TILE):
            a, b, c, e = z0[j] - x0, z1[j] - x1, z2[j] - x2, z3[j] - x3
            sums[j] += a * a + b * b + c * c + e * e


@inlined
def _dot_products(x: Floats, tile: Floats, sums: Floats) -> None:
    for j in range(TILE):
        sums[j] = 0
    for d in range(0, len(x), 2):
        x0, x1, z0, z1 = x[d], x[d + 1], tile[d], tile[d + 1]
        for j in range(TILE):
            sums[j] += z0[j] * x0 + z1[j] * x1


@inlined
def _spline_products(x: Floats, tile: Floats, gamma: np.float32, products: Floats) -> None:
    for j in range(TILE):
        products[j] = 1
    for d in range(len(x)):
        size, sign, z = abs(x[d]), f32(1) if x[d] > 0 else f32(-1), tile[d]
        for j in range(TILE if size else 0):
            along = sign * z[j]
            a, b = max(min(size, along), f32(0)), max(size, along)
            products[j] *= f32(1) + gamma * (size * along + a * a * (b * f32(1 / 2) - a * f32(1 / 6)))


@inlined
def _finish(kind: int, gamma: np.float32, degree: int, coef0: np.float32, sums: Floats, out: Floats) -> None:
    if kind == _LAPLACE:
        for j in range(TILE):
            sums[j] = np.sqrt(sums[j])
    if kind <= _LAPLACE:
        for j in range(TILE):
            out[j] = _decay(gamma * sums[j])
    elif kind == _SIGMOID:
        for j in range(TILE):
            inner = gamma * sums[j] + coef0
            decay = _decay(f32(2) * abs(inner))
            out[j] = np.copysign((f32(1) - decay) / (f32(1) + decay), inner)
    else:
        if kind != _POLY:
            gamma, degree, coef0 = f32(1), 1, f32(0)
        for j in range(TILE):
            out[j] = 1
        for _ in range(degree):
            for j in range(TILE):
                out[j] *= gamma * sums[j] + coef0


@inlined
def _decay(x: np.float32) -> np.float32:
    """exp(−x) for x ≥ 0 as 2^whole · 2^rest, which vectorises. It stops short of slow subnormal numbers."""
    power = min(x, f32(40)) * f32(-1.4426950408889634)
    whole = np.floor(power + f32(0.5))
    r = (power - whole) * f32(0.6931471805599453)
    tail = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * tail)))
    return f32(series * np.int32((np.int32(whole) + 127) << 23).view(f32))
