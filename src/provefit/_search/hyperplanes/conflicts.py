"""Proofs for few errors: every hyperplane errs on some row of each conflict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.arithmetic import scores
from provefit._search.driver import Found, Step, explore
from provefit._search.hyperplanes.frame import Halfspaces
from provefit._search.hyperplanes.separation import SignedRows

_PACKING_WORK = 3e8
_DIVE_WORK = 1e9
# The tree grows several times over with each row between the two bounds.
_WIDEST_GAP_IN_ROWS = 10
_APPEAL_IF_WRONG, _APPEAL_IF_RIGHT, _APPEAL_IF_KEPT = 1e-3, (0.1, 1.0), 100.0
_IMPOSSIBLE = 1 << 62

RowNumbers = tuple[int, ...]


class _Node(NamedTuple):
    """The hyperplanes that get `kept` right, charged for `dropped` whether right or not.

    `conflicts` holds disjoint sets of other rows; each such hyperplane errs on a row of each set.
    """

    floor: int = 0
    dropped: RowNumbers = ()
    kept: RowNumbers = ()
    conflicts: tuple[RowNumbers, ...] = ()
    normal: Floats | None = None
    packed: bool = False


def pack_conflicts(rows: SignedRows, best: Found[Halfspaces], budget: Budget) -> Found[Halfspaces]:
    """Raise the lower bound by disjoint conflicts. Separable rows are separated."""
    problem, node, part = _Conflicts.around(rows, best), _Node(), budget.at_most(_PACKING_WORK)
    going = part.spend(30 * rows.X.size)
    while going and not node.packed and node.floor < best.errors:
        node, work = problem.pack(node)
        going = (part if node.conflicts else budget).spend(work)
    floor = max(best.lower_bound, node.floor)
    if node.normal is not None:
        halfspaces = rows.halfspaces(node.normal)
        best = min(best, Found(halfspaces, rows.errors(halfspaces)), key=lambda f: f.errors)
    return replace(best, lower_bound=floor)


def branch_on_conflicts(
    rows: SignedRows, best: Found[Halfspaces], budget: Budget
) -> Found[Halfspaces]:
    """Look briefly for a better hyperplane, then raise the lower bound a row at a time.

    That way a stopped search keeps what it has proved.
    """
    unit = int(np.median(rows.costs))
    if not 0 < best.errors - best.lower_bound <= _WIDEST_GAP_IN_ROWS * unit:
        return best
    best = _look_below(best.errors, rows, best, budget.part(0.2).at_most(_DIVE_WORK))
    while best.lower_bound < best.errors:
        target = min(best.errors, best.lower_bound + unit)
        best = _look_below(target, rows, best, budget)
        if best.lower_bound < target:
            break
    return best


def _look_below(
    target: int, rows: SignedRows, best: Found[Halfspaces], budget: Budget
) -> Found[Halfspaces]:
    start: Found[Halfspaces | None] = Found(None, target, best.lower_bound)
    found = explore(_Conflicts.around(rows, best), [_Node()], start, budget)
    if found.solution is None:
        return replace(best, lower_bound=found.lower_bound)
    return Found(found.solution, found.errors, found.lower_bound)


@dataclass(frozen=True)
class _Conflicts:
    rows: SignedRows
    margins: Floats
    nearest: Ints
    appeal: Floats

    @classmethod
    def around(cls, rows: SignedRows, best: Found[Halfspaces]) -> "_Conflicts":
        """The incumbent guides: a conflict should leave its errors and its border to others."""
        margins = np.nan_to_num(scores(*best.solution, rows.X)[:, 0] * rows.signs)
        nearest = np.argsort(np.abs(margins), kind="stable")
        appeal = np.empty(len(margins))
        appeal[nearest] = np.linspace(*_APPEAL_IF_RIGHT, len(margins))
        return cls(rows, margins, nearest, np.where(margins > 0, appeal, _APPEAL_IF_WRONG))

    def advance(self, branch: _Node, incumbent: int, work: int) -> Step[_Node, Halfspaces | None]:
        stack, spent = [branch], 0.0
        better: Found[Halfspaces | None] | None = None
        while stack and spent < work:
            node = stack.pop()
            if node.floor >= incumbent:
                continue
            if not node.packed:
                node, used = self.pack(node)
                stack.append(node)
                spent += used
            elif node.conflicts:
                stack.extend(reversed(list(self._children(node))))
                spent += 5e4
            else:
                better = self._leaf(node)
                incumbent = better.errors
                spent += 2e5 + 5 * self.rows.X.size
        return Step(spent, better, stack[::-1])

    def pack(self, node: _Node) -> tuple[_Node, float]:
        """Look for one more conflict, among the rows that no other has used."""
        free = np.ones(len(self.appeal), bool)
        free[[*node.dropped, *node.kept, *(row for rows in node.conflicts for row in rows)]] = False
        kept, appeal = np.array(node.kept, np.int64), self.appeal.copy()
        appeal[kept] = _APPEAL_IF_KEPT
        rows = np.concatenate([kept, self.nearest[free[self.nearest]]])
        if not len(rows):
            return node._replace(packed=True), 0.0
        work, normal, conflict = self.rows.examine(rows, appeal)
        work += 6e4 + 4 * len(free) + 500 * len(node.conflicts)
        if conflict is None:
            return node._replace(normal=normal, packed=True), work
        added = tuple(conflict[free[conflict]].tolist())
        floor = node.floor + self._cheapest(added)
        return node._replace(floor=floor, conflicts=(*node.conflicts, added)), work

    def _cheapest(self, rows: RowNumbers) -> int:
        return int(self.rows.costs[list(rows)].min()) if rows else _IMPOSSIBLE

    def _children(self, node: _Node) -> Iterator[_Node]:
        """Split on which row of the smallest conflict is the first to be wrong."""
        split = min(node.conflicts, key=len)
        others = tuple(rows for rows in node.conflicts if rows is not split)
        order = sorted(split, key=self.margins.__getitem__)
        floor = node.floor - self._cheapest(split)
        for i, row in enumerate(order):
            cost = int(self.rows.costs[row])
            yield _Node(floor + cost, (*node.dropped, row), (*node.kept, *order[:i]), others)

    def _leaf(self, node: _Node) -> Found[Halfspaces | None]:
        if node.normal is not None:
            halfspaces = self.rows.halfspaces(node.normal)
            if (errors := self.rows.errors(halfspaces)) <= node.floor:
                return Found(halfspaces, errors)
        # Undecided: it may hold a hyperplane this good, so no higher bound can be claimed.
        return Found(None, node.floor)
