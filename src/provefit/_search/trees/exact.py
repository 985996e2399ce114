"""Branch and bound over all trees within a number of leaves and a depth.

A node tries every column and every way to share its leaves between the sides, and bisects the
thresholds (see `bisection`). Each probe searches both sides in the same way. The whole state is
immutable and holds no rows, so a search can pause, travel to another worker and go on there.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._search.driver import Found, Step
from provefit._search.trees import bisection
from provefit._search.trees.floors import class_floor
from provefit._search.trees.nodes import Node, reachable_size
from provefit._search.trees.rows import Rows
from provefit._search.trees.scans import Places
from provefit._search.trees.shallow import Sweep, run_sweep


class Mark(NamedTuple):
    """A threshold, with lower bounds on each side's errors beyond its conflict floor."""

    at: int
    left: int
    right: int


class Probe(NamedTuple):
    """A threshold, with the searches begun on its sides: the left one, then the right."""

    at: int
    sides: tuple["Search", ...] = ()


class Span(NamedTuple):
    """The trees that split `column` strictly between two marks, with `leaves` on the two sides."""

    leaves: tuple[int, int]
    column: int
    low: Mark
    high: Mark
    probe: Probe | None = None


class Untried(NamedTuple):
    """A node's pairs of a share of leaves and a column, from the `start`-th on."""

    start: int = 0


Task: TypeAlias = Untried | Span | Sweep


class Search(NamedTuple):
    """A node's search for fewer than `errors`, which `tree` makes unless it is None.

    Once no task is left, `errors` is a lower bound, and so is `floor` throughout.
    """

    leaves: int
    depth: int
    errors: int
    floor: int
    tree: Node | None = None
    tasks: tuple[Task, ...] = ()


class Branch(NamedTuple):
    floor: int
    task: Task


class Trees:
    """The problem that `explore` solves. The trees it finds have their labels left open."""

    def __init__(self, rows: Rows, leaves: int, depth: int, floor: int) -> None:
        self.rows = rows
        self.leaves, self.depth = reachable_size(leaves, depth)
        self.floor = max(floor, self.rows.lost)
        self.root = Branch(self.floor, Untried())
        rows.stumps()  # kept by `rows`, so that slices only read it

    def advance(self, branch: Branch, incumbent: int, work: int) -> Step[Branch, Node]:
        # Resuming sorts out the rows of the paused nodes again, which must not be most of a slice.
        part = _Slice(max(work, 2 * self.rows.work * (self.depth > 2)))
        search = Search(self.leaves, self.depth, incumbent, branch.floor, tasks=(branch.task,))
        search = part.resume(self.rows, search)
        better = None if search.tree is None else Found(search.tree, search.errors)
        rest = [Branch(max(branch.floor, self._floor(task)), task) for task in search.tasks]
        return Step(part.work, better, rest)

    def _floor(self, task: Task) -> int:
        if isinstance(task, Span):
            return self.rows.lost + task.low.left + task.high.right
        return self.floor


class _Slice:
    """One stretch of work. Every call makes some progress, whatever is left of the allowance."""

    def __init__(self, allowance: int) -> None:
        self.allowance = allowance
        self.work = 0

    def resume(self, rows: Rows, search: Search) -> Search:
        while search.tasks:
            task, search = search.tasks[0], search._replace(tasks=search.tasks[1:])
            if isinstance(task, Untried):
                search = _take_up(rows, search, task)
                continue
            if isinstance(task, Sweep):
                search = self._sweep(rows, search, task)
            else:
                search = self._bisect(rows, search, task)
            if search.errors <= search.floor:
                return search._replace(tasks=())
            if self.work >= self.allowance:
                break
        return search

    def _sweep(self, rows: Rows, search: Search, task: Sweep) -> Search:
        swept = run_sweep(rows, task, search.errors, search.floor, self.allowance - self.work)
        self.work += swept.work
        tree = search.tree if swept.tree is None else swept.tree
        return search._replace(errors=swept.errors, tree=tree, tasks=(*swept.rest, *search.tasks))

    def _bisect(self, rows: Rows, search: Search, span: Span) -> Search:
        """Drop the span, or probe its middle and leave its two halves as tasks."""
        order, low, high = rows.order[span.column], span.low, span.high
        # Costs are counted less those of rows lost to conflicts anyway, which tightens the bounds.
        sizes, passed = np.empty((2, len(order) + 1), np.int64)
        bisection.list_thresholds(
            order, rows.ends[span.column], rows.shared.at_stake, sizes, passed
        )
        self.work += 30_000 + 5 * len(order)
        slack, width = search.errors - rows.lost, int(passed[high.at] - passed[low.at])
        least, most = bisection.open_range(low.left, low.right, high.left, high.right, width, slack)
        at = bisection.middle(passed, low.at, high.at, least, most)
        if at < 0:
            return search

        probe = span.probe or Probe(at)
        members = order[: sizes[probe.at]], order[sizes[probe.at] :]
        left_lost = rows.shared.lost(members[0])
        lost = left_lost, rows.lost - left_lost
        before = int(passed[probe.at] - passed[low.at])
        floors = max(low.left, high.left - width + before), max(high.right, low.right - before)
        # A side this bad rules out half of the span, so its exact optimum is not needed.
        cutoffs = slack - high.right, slack - low.left
        fresh = [
            Search(span.leaves[i], search.depth - 1, lost[i] + cutoffs[i], lost[i] + floors[i])
            for i in range(2)
        ]
        sides = self._advance_sides(rows, members, probe.sides, fresh)
        if len(sides) < 2 or sides[1].tasks:
            paused = span._replace(probe=Probe(probe.at, sides))
            return search._replace(tasks=(paused, *search.tasks))

        left, right = sides
        if left.tree is not None and right.tree is not None:
            tree = rows.data.split_at(span.column, members[0][-1], left.tree, right.tree)
            search = _improved(search, left.errors + right.errors, tree)
        mark = Mark(probe.at, *(max(sides[i].errors, sides[i].floor) - lost[i] for i in range(2)))
        halves = [Span(*span[:2], low, mark), Span(*span[:2], mark, high)]
        halves.sort(key=lambda half: half.low.left + half.high.right)
        return search._replace(tasks=(*halves, *search.tasks))

    def _advance_sides(
        self,
        rows: Rows,
        members: tuple[Places, Places],
        sides: tuple[Search, ...],
        fresh: list[Search],
    ) -> tuple[Search, ...]:
        while True:
            if sides and sides[-1].tasks:
                kept = self._keep(rows, members[len(sides) - 1])
                sides = *sides[:-1], self.resume(kept, sides[-1])
            else:
                sides = *sides, self._begin(rows, members[len(sides)], fresh[len(sides)])
            if len(sides) == 2 or self.work >= self.allowance:
                return sides

    def _begin(self, parent: Rows, members: Places, search: Search) -> Search:
        """Start the search of a side from its best leaf or stump."""
        totals = parent.data.totals(members)
        leaves, depth = reachable_size(min(search.leaves, len(members)), search.depth)
        floor = max(search.floor, class_floor(totals, leaves))
        search = _improved(Search(leaves, depth, search.errors, floor), class_floor(totals, 1), 0)
        if search.errors <= floor:
            return search
        rows = self._keep(parent, members)
        search = _improved(search, *rows.best_stump())
        if search.errors <= floor or leaves == 2:
            return search
        return self.resume(rows, search._replace(tasks=(Untried(),)))

    def _keep(self, parent: Rows, members: Places) -> Rows:
        rows = parent.keep(members)
        self.work += parent.work // 3 + rows.work
        return rows


def _improved(search: Search, errors: int, tree: Node) -> Search:
    return search._replace(errors=errors, tree=tree) if errors < search.errors else search


def _take_up(rows: Rows, search: Search, untried: Untried) -> Search:
    """Turn the next untried pair into a task: even shares first, and columns with good stumps."""
    columns = rows.stumps().errors.argsort(kind="stable")
    most = min(search.leaves - 1, 1 << (search.depth - 1))
    shares = sorted(range(search.leaves - most, most + 1), key=lambda k: abs(2 * k - search.leaves))
    share, rank = divmod(untried.start, len(columns))
    leaves = shares[share], search.leaves - shares[share]
    tasks: list[Task]
    if max(leaves) <= 2:
        tasks, following = [Sweep(leaves, columns)], untried.start + len(columns)
    else:
        column = int(columns[rank])
        last = int(np.count_nonzero(rows.ends[column]))
        tasks, following = (
            [Span(leaves, column, Mark(0, 0, 0), Mark(last, 0, 0))],
            untried.start + 1,
        )
    if following < len(shares) * len(columns):
        tasks.append(Untried(following))
    return search._replace(tasks=(*tasks, *search.tasks))
