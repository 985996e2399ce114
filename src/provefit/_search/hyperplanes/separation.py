"""Either a hyperplane that gets a set of rows right, or a conflict among them that none does.

Conflicts are confirmed by exact linear algebra, in unbounded integers.

With z = sign * (1, x), a set is separable unless some of its z have a zero sum with positive
weights (Gordan's theorem). Floating point proposes such a conflict; it counts once it is proved.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr
from scipy.optimize import nnls

from provefit._base.arrays import Bools, Floats, Ints
from provefit._rules.geometry.arithmetic import winners
from provefit._search.hyperplanes.frame import Frame, Halfspaces

_EPS = np.finfo(float).eps
_UNDERFLOW = 1e-200
_NOISE = 1e-11
_DEPENDENT = 1e-12
_ZOOM = 1e6
_ZOOMS = 2
_MAX_EXACT_WORK = 1e8
_MAX_SOLVE_CELLS = 5e6
_ROWS_PER_COLUMN = 6


class Separation(NamedTuple):
    """At most one of `normal` and `conflict`; neither if floating point cannot tell."""

    work: float
    normal: Floats | None = None
    conflict: Ints | None = None


def can_examine(n: int, d: int) -> bool:
    """Whether one step of `SignedRows.examine` is short enough to need no check of the budget."""
    return min(n, _ROWS_PER_COLUMN * (d + 1)) * (d + 1) * min(n, d + 1) <= _MAX_SOLVE_CELLS


class SignedRows:
    """Distinct rows of two classes: each has a sign, 1 for class 1 or else -1, and a cost.

    `rank` is that of the rows (1, x) as far as floating point can tell. No proof relies on it.
    """

    def __init__(self, X: Floats, signs: Ints, costs: Ints) -> None:
        self.X, self.signs, self.costs = X, signs, costs
        self.frame = Frame(X)
        self.points = self.frame.points(X) * signs[:, None]
        self._basis = _round_basis(self.points)
        self._round = _unit(self.points @ self._basis)
        self.rank = self._basis.shape[1]

    def errors(self, halfspaces: Halfspaces) -> int:
        return int(self.costs @ self.wrong(halfspaces))

    def wrong(self, halfspaces: Halfspaces) -> Bools:
        return winners(*halfspaces, self.X) != (self.signs > 0)

    def halfspaces(self, normal: Floats) -> Halfspaces:
        weights = self._basis @ normal
        return self.frame.halfspaces(weights[None] / np.abs(weights).max())

    def examine(self, rows: Ints, appeal: Floats) -> Separation:
        """Judge `rows`, starting from the first few and adding those that a normal gets wrong.

        A conflict tends to be made of rows with a high `appeal`, which is indexed like the costs.
        """
        batch = _ROWS_PER_COLUMN * self.rank
        chosen, work = rows[:batch], 0.0
        while True:
            found = self._examine_few(chosen, appeal[chosen])
            work += found.work
            if found.normal is None or len(chosen) == len(rows):
                return found._replace(work=work)
            margins = self._round @ found.normal
            margins[chosen] = np.inf
            missed = rows[margins[rows] <= _NOISE]
            work += 2e4 + self._round.size / 2 + 5 * len(rows)
            if not len(missed):
                return found._replace(work=work)
            worst = np.argsort((margins[missed] - _NOISE) * appeal[missed], kind="stable")
            chosen = np.concatenate([chosen, missed[worst[: batch // 2]]])

    def _examine_few(self, rows: Ints, appeal: Floats) -> Separation:
        points, work = self._round[rows], 0.0
        zooms: list[Floats] = []
        while True:
            weights = _nearest_to_origin(points, appeal)
            work += 1.1e5 + 7 * points.size * min(points.shape)
            normal = weights @ points
            length = np.sqrt(normal @ normal)
            if (points @ normal).min() > _NOISE * length:
                for zoom in reversed(zooms):
                    normal = zoom @ normal
                return Separation(work, normal=normal / np.sqrt(normal @ normal))
            support = np.flatnonzero(weights > _NOISE * weights.max())
            if not len(support):
                return Separation(work)
            proved, used = self._prove(rows[support[np.argsort(-weights[support], kind="stable")]])
            work += used
            if proved or len(zooms) == _ZOOMS:
                return Separation(work, conflict=rows[support] if proved else None)
            # The gap may be too thin to see: widen the directions in which these rows are flat.
            _, spreads, axes = np.linalg.svd(points[support])
            spreads = np.pad(spreads, (0, len(axes) - len(spreads)))
            zooms.append(axes.T / np.maximum(spreads, spreads[0] / _ZOOM))
            points, appeal = _unit(points @ zooms[-1]), np.ones(len(points))
            work += 1e5 + 200 * axes.size

    def _prove(self, rows: Ints) -> tuple[bool, float]:
        """Whether `rows` conflict, and the work done."""
        X = self.X[rows]
        # A column that is constant here is a multiple of the intercept's, and adds no equation.
        varies = (X[0] != X).any(axis=0)
        points = self.points[rows][:, np.concatenate([[True], varies[self.frame.varies]])]
        work = 1.1e5 + 100 * points.size
        if len(rows) == points.shape[1] + 1 and _surely_positive(points[1:].T, -points[0]):
            return True, work
        integers = signed_integers(X[:, varies], self.signs[rows])
        work += 5e5 + CELL_WORK * integers.size
        if (exact_work := conflict_work(integers)) > _MAX_EXACT_WORK:
            return False, work
        return is_conflict(integers), work + exact_work


def _round_basis(points: Floats) -> Floats:
    """Combinations of the columns that are orthonormal, leaving out those that only add noise."""
    triangle, order = qr(points, mode="r", pivoting=True, check_finite=False)
    sizes = np.abs(triangle.diagonal())
    rank = np.count_nonzero(sizes > _DEPENDENT * sizes[0])
    basis = np.zeros((points.shape[1], rank))
    basis[order[:rank]] = np.linalg.inv(triangle[:rank, :rank])
    return basis


def _unit(points: Floats) -> Floats:
    return points / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]


def _nearest_to_origin(points: Floats, appeal: Floats) -> Floats:
    """Weights of the point of the convex hull that is nearest the origin, up to a factor.

    Scaling a row changes only how soon the active-set method turns to it.
    """
    system = np.empty((points.shape[1] + 1, len(points)))
    system[:-1], system[-1] = points.T * appeal, appeal
    target = np.zeros(len(system))
    target[-1] = 1.0
    try:
        return nnls(system, target, maxiter=20 * len(system))[0] * appeal
    except (RuntimeError, np.linalg.LinAlgError):  # it did not converge
        return np.zeros(len(points))


def _surely_positive(matrix: Floats, target: Floats) -> bool:
    """Whether `matrix @ x = target` has a positive solution, for all data within one rounding.

    For any R with |I - R A| <= 1/2 in the maximum norm, A is regular and any x is within
    2 |R (A x - target)| of the solution. `slack` covers the rounding of the data and of this test.
    """
    try:
        inverse = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return False
    slack, size = 2 * (len(matrix) + 4) * _EPS, np.abs(inverse)
    with np.errstate(over="ignore", invalid="ignore"):
        doubt = slack * np.abs(matrix) + _UNDERFLOW
        drift = np.abs(np.eye(len(matrix)) - inverse @ matrix) + size @ doubt
        x = inverse @ target
        residual = np.abs(matrix @ x - target) + doubt @ np.abs(x) + slack * np.abs(target)
        error = (size @ (residual + _UNDERFLOW)).max()
        return bool(drift.sum(axis=1).max() < 0.4 and x.min() > 2 * error)


Exact: TypeAlias = NDArray[Any]

CELL_WORK = 400


def signed_integers(X: Floats, signs: Ints) -> Exact:
    """The rows (1, x) times their signs, after an exact affine map that makes each column small."""
    mantissas, exponents = np.frexp(X)
    lowest = np.where(X != 0, exponents, exponents.max(initial=0)).min(axis=0)
    shifts = np.maximum(exponents - lowest, 0).astype(object)
    values = np.ldexp(mantissas, 53).astype(np.int64).astype(object) << shifts
    values -= values[np.argsort(X, axis=0)[len(X) // 2], np.arange(X.shape[1])]
    values //= np.array([math.gcd(*column) or 1 for column in values.T], object)
    return np.hstack([np.ones((len(X), 1), object), values]) * signs.astype(object)[:, None]


def project(rows: Exact, pivot: Exact, column: int, divisor: int) -> Exact:
    """The rows modulo `pivot`, which leaves `column` zero.

    `divisor` is the previous pivot's entry, or 1. The division is exact, by Bareiss's identity.
    """
    return (rows * pivot[column] - np.outer(rows[:, column], pivot)) // divisor


def conflict_work(rows: Exact) -> float:
    """The work in `is_conflict`, whose numbers grow by about one column's length at each step."""
    n, width = rows.shape
    bits = n * np.mean([size.bit_length() for size in np.abs(rows).max(axis=0)])
    return float(n * n * (n + width) / 2 * (150 + (bits / 60) ** 2))


def is_conflict(rows: Exact) -> bool:
    """Whether elimination finds a zero sum of the rows with weights >= 0 that are not all zero."""
    width, divisor = rows.shape[1], 1
    rest = np.hstack([rows, np.eye(len(rows), dtype=np.int64).astype(object)])
    while len(rest):
        pivot, rest = rest[0], rest[1:]
        columns = np.flatnonzero(pivot[:width])
        if len(columns):
            rest, divisor = project(rest, pivot, columns[0], divisor), pivot[columns[0]]
        elif min(pivot) >= 0 or max(pivot) <= 0:
            return True
    return False
