"""Rules out flags in floating point, with a running bound on every rounding error.

Every doubt goes in the flag's favour, so a flag is dropped only when it is surely no better.
With small integers nothing is rounded: `rounding` is then zero, and ties are true ties.
"""

from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.jit import kernel
from provefit._search.hyperplanes.cuts import ZERO, Line, cheapest_gap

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
