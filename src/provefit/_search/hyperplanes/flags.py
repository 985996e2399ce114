"""Proofs in low dimension, by enumeration, with no assumption of general position.

Kernels first rule out flags in floating point, with a running bound on every rounding error.

Every doubt goes in the flag's favour, so a flag is dropped only when it is surely no better.
With small integers nothing is rounded: `rounding` is then zero, and ties are true ties.

With z = sign * (1, x), the normals that get the rows of an optimum right form an open cone. Take
its facet z_i · w = 0 with the least i. Just inside that facet z_i is right, rows that point
against it are wrong, and the others pose the same problem modulo z_i, one dimension down, in which
every facet has a larger index. So a *flag* of rank - 2 rising indices leaves a problem in the
plane, which one sweep solves. Shifting an optimum until it touches a row of the smaller class
shows that the cone has a facet there; those rows come first, and only they start a flag.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.driver import Found, Step, explore
from provefit._search.hyperplanes.frame import Halfspaces
from provefit._search.hyperplanes.separation import (
    CELL_WORK,
    Exact,
    SignedRows,
    project,
    signed_integers,
)
from provefit._search.hyperplanes.thresholds import (
    ZERO,
    Line,
    best_threshold,
    cheapest_gap,
    line_for,
)

_UNDERFLOW = 1e-250


class Levels(NamedTuple):
    """The rows modulo each start of a flag, indexed by (level, column, row).

    A true value is within `doubts` of `values`. `settled` is the cost of the rows that are already
    known to be wrong, and `divisors` holds the entry on which the level before pivoted.
    """

    values: Floats
    doubts: Floats
    settled: Ints
    divisors: Floats


def levels_for(columns: Floats, rounding: float) -> Levels:
    depth = len(columns) - 1
    values, doubts = np.empty((2, depth, *columns.shape))
    values[0], doubts[0] = columns, rounding * (np.abs(columns) + _UNDERFLOW)
    return Levels(values, doubts, np.zeros(depth, np.int64), np.ones(depth))


@kernel
def next_flag(flag: Ints, level: int, n: int) -> int:
    """Step past all flags that agree up to `level`, and return the first level that changed."""
    while level > 0 and flag[level] >= n - len(flag) + level:
        level -= 1
    flag[level] += 1
    for later in range(level + 1, len(flag)):
        flag[later] = flag[later - 1] + 1
    return level


@kernel
def next_hopeful_flag(
    flag: Ints,
    stop: int,
    costs: Ints,
    rounding: float,
    incumbent: int,
    work: int,
    levels: Levels,
    line: Line,
) -> tuple[int, bool]:
    """Move `flag` on to one that may beat the incumbent, while its first row is before `stop`.

    Returns the work done, and whether it stopped at such a flag.
    """
    n, last = len(costs), len(flag)
    level, spent = ZERO, 0
    while flag[0] < stop:
        if levels.settled[level] >= incumbent:
            level = next_flag(flag, level - 1, n)
        elif level == last:
            for sign in (1.0, -1.0):
                count, settled = _lay_out(levels, last, sign, costs, rounding, line)
                fewest, _, _, used = cheapest_gap(line, count, incumbent - settled)
                spent += used + 4 * n
                if fewest < incumbent - settled:
                    return spent, True
            level = next_flag(flag, last - 1, n)
        elif spent >= work:
            break
        else:
            row, width = flag[level], last + 2 - level
            column = ZERO
            for c in range(width):
                if abs(levels.values[level, c, row]) > abs(levels.values[level, column, row]):
                    column = c
            entry, doubt = levels.values[level, column, row], levels.doubts[level, column, row]
            spent += 50
            if abs(entry) > 2 * doubt:
                _project(levels, level, width, row, column, costs, rounding)
                level, spent = level + 1, spent + width * n
            elif rounding:
                return spent, True
            else:  # the row depends on those before it
                level = next_flag(flag, level, n)
    return spent, False


@kernel
def _project(
    levels: Levels, level: int, width: int, row: int, column: int, costs: Ints, rounding: float
) -> None:
    """As `integers.project`, and drop the column that becomes zero."""
    values, doubts, divisor = levels.values[level], levels.doubts[level], levels.divisors[level]
    lead, lead_doubt = values[column], doubts[column]
    entry, entry_doubt = lead[row], lead_doubt[row]
    growth = (1 + 4 * rounding) / divisor
    for kept in range(width - 1):
        old, old_doubt = values[kept + (kept >= column)], doubts[kept + (kept >= column)]
        new, new_doubt = levels.values[level + 1, kept], levels.doubts[level + 1, kept]
        other, other_doubt = old[row], old_doubt[row]
        for i in range(len(costs)):
            first, second = old[i] * entry, lead[i] * other
            doubt = old_doubt[i] * (abs(entry) + entry_doubt) + abs(old[i]) * entry_doubt
            doubt += lead_doubt[i] * (abs(other) + other_doubt) + abs(lead[i]) * other_doubt
            doubt += rounding * (abs(first) + abs(second) + _UNDERFLOW)
            new[i], new_doubt[i] = (
                (first - second) / divisor,
                doubt * growth + rounding * _UNDERFLOW,
            )
    levels.divisors[level + 1] = abs(entry)
    levels.settled[level + 1] = levels.settled[level]
    if rounding == 0:  # a row that points against the pivot is wrong whenever the pivot is right
        for i in range(len(costs)):
            against = lead[i] * entry < 0
            for kept in range(width - 1):
                against &= levels.values[level + 1, kept, i] == 0
            levels.settled[level + 1] += costs[i] * against


@kernel
def _lay_out(
    levels: Levels, level: int, sign: float, costs: Ints, rounding: float, line: Line
) -> tuple[int, int]:
    """Place rows (u, v) on the line of normals (sign, t); give their count and a cost to add."""
    values, doubts = levels.values[level], levels.doubts[level]
    places, gains = line.places[0], line.gains[0]
    count, settled = 0, levels.settled[level]
    for i in range(len(costs)):
        u, v, u_doubt, v_doubt = sign * values[0, i], values[1, i], doubts[0, i], doubts[1, i]
        if abs(v) > 2 * v_doubt:
            place = -u / v
            doubt = 3 * (u_doubt + abs(place) * v_doubt) / abs(v) + rounding * abs(place)
            places[count] = place - np.copysign(doubt, v)
            gains[count] = costs[i] if v > 0 else -costs[i]
            count += abs(places[count]) < np.inf
        elif u < -2 * u_doubt:
            # Wrong while |t| <= reach: that is two opposite rows, of which one is always wrong.
            reach = -u / (8 * v_doubt)
            if v_doubt == 0:
                settled += costs[i]
            elif reach < np.inf:
                places[count], places[count + 1] = reach, -reach
                gains[count], gains[count + 1] = costs[i], -costs[i]
                count, settled = count + 2, settled - costs[i]
    return count, settled


_MAX_WORK = 1e12
_MAX_CELLS = 200_000
_MAX_RANK = 16
_ROW_WORK = 20
_BRANCHES = 64
# Below this, products are exact, and different ratios round to different doubles.
_SMALL_MINOR = 2**25
_ROUNDING = 4 * np.finfo(float).eps


def enumeration_work(rows: SignedRows) -> float:
    """About what `enumerate_flags` takes, or infinity if that is out of reach."""
    if rows.points.size > _MAX_CELLS:
        return math.inf
    return _work(len(rows.X), int(_smaller_class(rows.signs).sum()), rows.rank)


def enumerate_flags(rows: SignedRows, best: Found[Halfspaces], budget: Budget) -> Found[Halfspaces]:
    """The optimum. The incumbent must be no worse than a constant."""
    problem = _Flags.of(rows, budget)
    if problem is None:
        return best
    start: Found[Bools | None] = Found(None, best.errors, best.lower_bound)
    found = problem.search(start, budget)
    best = replace(best, lower_bound=found.lower_bound)
    if found.solution is None:
        return best
    halfspaces = problem.realise(found.solution)
    if halfspaces is None:  # its cell is too thin for floats: look again, among wider ones
        start = replace(start, lower_bound=best.lower_bound)
        correct = replace(problem, only_realised=True).search(start, budget).solution
        halfspaces = None if correct is None else problem.realise(correct)
    if halfspaces is None:
        return best
    return Found(halfspaces, rows.errors(halfspaces), best.lower_bound)


def _smaller_class(signs: Ints) -> Bools:
    return signs == (1 if signs.sum() <= 0 else -1)


def _work(n: int, starters: int, rank: int) -> float:
    if rank > _MAX_RANK:
        return math.inf
    length = max(rank - 2, 0)
    work = (math.comb(n, length) - math.comb(n - starters, length)) * (n + 10) * _ROW_WORK
    return work if work <= _MAX_WORK else math.inf


def _independent_columns(integers: Exact, starters: int, budget: Budget) -> list[int] | None:
    """Columns that span the others, or None if they are too many or the budget ends."""
    columns: list[int] = []
    rest, divisor = integers, 1
    while len(entries := np.argwhere(rest.T != 0)):
        column, row = entries[0].tolist()
        columns.append(column)
        if _work(len(rest), starters, len(columns)) == math.inf:
            return None
        if not budget.spend(CELL_WORK * rest.size):
            return None
        rest, divisor = project(rest, rest[row], column, divisor), rest[row, column]
    return columns


def _as_floats(integers: Exact) -> tuple[Floats, float]:
    """The columns, each scaled by a positive factor, and a bound on relative rounding."""
    sizes = np.abs(integers).max(axis=0)
    order = len(sizes) - 1
    # Every value that the filter keeps is a minor of at most this order: Hadamard bounds those.
    if order**order * math.prod(sorted(sizes)[1:]) ** 2 < _SMALL_MINOR**2:
        return np.ascontiguousarray(integers.T, float), 0.0
    return np.ascontiguousarray((integers / sizes).T, float), _ROUNDING


class _Span(NamedTuple):
    """The flags from `flag` on whose first row is before `stop`."""

    flag: tuple[int, ...]
    stop: int
    floor: int = 0


@dataclass(frozen=True)
class _Flags:
    """Solutions are masks of the rows that a real hyperplane gets right, in the order `order`."""

    rows: SignedRows
    order: Ints
    starters: int
    integers: Exact
    columns: Floats
    rounding: float
    costs: Ints
    only_realised: bool = False

    @classmethod
    def of(cls, rows: SignedRows, budget: Budget) -> "_Flags | None":
        smaller = _smaller_class(rows.signs)
        order, starters = np.argsort(~smaller, kind="stable"), int(smaller.sum())
        integers = signed_integers(rows.X[order][:, rows.frame.varies], rows.signs[order])
        budget.spend(2 * CELL_WORK * integers.size)
        columns = _independent_columns(integers, starters, budget)
        if columns is None:
            return None
        integers = integers[:, columns]
        return cls(rows, order, starters, integers, *_as_floats(integers), rows.costs[order])

    def search(self, start: Found[Bools | None], budget: Budget) -> Found[Bools | None]:
        length = len(self.columns) - 2
        stop = min(self.starters, len(self.costs) - length + 1) if length else 1
        step = -(-stop // _BRANCHES)
        spans = [
            _Span(tuple(range(first, first + length)), min(first + step, stop))
            for first in range(0, stop, step)
        ]
        return explore(self, spans, start, budget)

    def advance(self, branch: _Span, incumbent: int, work: int) -> Step[_Span, Bools | None]:
        if not branch.flag:
            return Step(self._exact_work(), self._improvement([], incumbent))
        n, flag = len(self.costs), np.array(branch.flag, np.int64)
        levels, line = levels_for(self.columns, self.rounding), line_for(2 * n)
        spent, better = 30_000 + 2 * self.columns.size, None
        while flag[0] < branch.stop and incumbent > 0:
            # Enough to get past projecting the start of the flag again, so that every call moves.
            left = max(work - spent, 2 * len(flag) * (self.columns.size + 50))
            used, hopeful = next_hopeful_flag(
                flag, branch.stop, self.costs, self.rounding, incumbent, left, levels, line
            )
            spent += used
            if hopeful:
                if found := self._improvement(flag.tolist(), incumbent):
                    better, incumbent = found, found.errors
                next_flag(flag, len(flag) - 1, n)
                spent += self._exact_work()
            if spent >= work:
                break
        rest = [branch._replace(flag=tuple(flag.tolist()))] if flag[0] < branch.stop else []
        return Step(spent, better, rest)

    def realise(self, correct: Bools) -> Halfspaces | None:
        """Weights in floating point that get those rows right, if any are found."""
        rows = self.order[correct]
        normal = self.rows.examine(rows, np.ones(len(correct))).normal
        if normal is None:
            return None
        halfspaces = self.rows.halfspaces(normal)
        return None if self.rows.wrong(halfspaces)[rows].any() else halfspaces

    def _exact_work(self) -> int:
        return 200_000 * (1 + 4 * self.only_realised) + CELL_WORK * self.integers.size * 2

    def _improvement(self, flag: list[int], incumbent: int) -> Found[Bools | None] | None:
        correct = best_at_flag(self.integers, self.costs, flag)
        if correct is None or (errors := int(self.costs @ ~correct)) >= incumbent:
            return None
        if self.only_realised and self.realise(correct) is None:
            return None
        return Found(correct, errors)


def best_at_flag(rows: Exact, costs: Ints, flag: list[int]) -> Bools | None:
    """The rows that the best normal next to a flag gets right; None if its rows are dependent."""
    correct, divisor = np.zeros(len(rows), bool), 1
    for row in flag:
        pivot = rows[row]
        if not any(pivot):
            return None
        column = np.flatnonzero(pivot)[0]
        along = rows[:, column] * pivot[column] > 0
        rows = np.delete(project(rows, pivot, column, divisor), column, axis=1)
        correct |= along & (rows == 0).all(axis=1)
        divisor = pivot[column]

    # In the plane, mirror each row into one half: a normal is then a threshold on the slope.
    open_rows = np.flatnonzero((rows != 0).any(axis=1))
    u, v = rows[open_rows].T
    upper = np.where(v != 0, v > 0, u > 0)
    # Different ratios u / v are at least 1 / max(v)**2 apart, so these keys keep them apart.
    bits = 2 * np.abs(v).max().bit_length()
    keys = np.array(
        [(a << bits) // b if b else math.inf for a, b in zip(u, v, strict=True)], object
    )
    errors, sign, border = best_threshold(keys, np.where(upper, 1, -1) * costs[open_rows])
    chosen = sign * keys >= sign * keys[border]
    correct[open_rows] = chosen == upper if errors < costs[open_rows] @ upper else ~upper
    return correct
