"""Branch and bound over all trees within a number of leaves and a depth.

A node tries every column and every way to share its leaves between the sides, and bisects the
thresholds (see `bisection`). Each probe searches both sides in the same way. The whole state is
immutable and holds no rows, so a search can pause, travel to another worker and go on there.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._arrays import Ints
from provefit._search.driver import Found, Step
from provefit._search.trees import bisection
from provefit._search.trees.floors import class_floor
from provefit._search.trees.nodes import Node, Split, reachable_size
from provefit._search.trees.rows import Rows
from provefit._search.trees.scans import Places
from provefit._search.trees.shallow import Sweep, run_sweep


class Mark(NamedTuple):
    """A threshold, with lower bounds on each side's errors beyond its conflict floor."""

    at: int
    left: int
    right: int


class Probe(NamedTuple):
    """A threshold whose sides are being searched, the left one first."""

    at: int
    left: "Search | None" = None
    right: "Search | None" = None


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
        self.conflict_floor = int(rows.shared.conflicts[rows.members].sum())
        self.floor = max(floor, self.conflict_floor)
        self.root = Branch(self.floor, Untried())
        rows.stumps()  # kept by `rows`, so that slices only read it

    def advance(self, branch: Branch, incumbent: int, work: int) -> Step[Branch, Node]:
        # Resuming sorts out the rows of the paused nodes again, which must not be most of a slice.
        part = _Slice(max(work, 2 * self.rows.work))
        search = Search(self.leaves, self.depth, incumbent, branch.floor, tasks=(branch.task,))
        search = part.resume(self.rows, search)
        better = None if search.tree is None else Found(search.tree, search.errors)
        rest = [Branch(max(branch.floor, self._floor(task)), task) for task in search.tasks]
        return Step(part.work, better, rest)

    def _floor(self, task: Task) -> int:
        if isinstance(task, Span):
            return self.conflict_floor + task.low.left + task.high.right
        return self.floor


class _Thresholds(NamedTuple):
    """A column's rows, and what lies left of each threshold."""

    order: Places
    sizes: Ints
    passed: Ints  # cost, less that of the rows lost to conflicts anyway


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
        order, sizes, passed = _thresholds(rows, span.column)
        self.work += 15_000 + 2 * len(order)
        low, high, conflicts = span.low, span.high, rows.shared.conflicts
        slack = search.errors - int(conflicts[rows.members].sum())
        width = int(passed[high.at] - passed[low.at])
        least, most = bisection.open_range(low.left, low.right, high.left, high.right, width, slack)
        at = bisection.middle(passed, low.at, high.at, least, most)
        if at < 0:
            return search
        at, left, right = span.probe or Probe(at)
        before = int(passed[at] - passed[low.at])
        left_rows, right_rows = order[: sizes[at]], order[sizes[at] :]
        left_lost, right_lost = int(conflicts[left_rows].sum()), int(conflicts[right_rows].sum())

        # A side this bad rules out half of the span, so its exact optimum is not needed.
        if left is None:
            floor = left_lost + max(low.left, high.left - (width - before))
            left = Search(span.leaves[0], search.depth - 1, left_lost + slack - high.right, floor)
            left = self._begin(rows, left_rows, left)
        elif left.tasks:
            left = self.resume(self._keep(rows, left_rows), left)
        elif right is None:
            floor = right_lost + max(high.right, low.right - before)
            right = Search(span.leaves[1], search.depth - 1, right_lost + slack - low.left, floor)
            right = self._begin(rows, right_rows, right)
        else:
            right = self.resume(self._keep(rows, right_rows), right)
        if right is None or right.tasks:
            paused = span._replace(probe=Probe(at, left, right))
            return search._replace(tasks=(paused, *search.tasks))

        errors = left.errors + right.errors
        if left.tree is not None and right.tree is not None and errors < search.errors:
            tree: Split = rows.data.split_at(span.column, left_rows[-1], left.tree, right.tree)
            search = search._replace(errors=errors, tree=tree)
        mark = Mark(
            at,
            max(left.errors, left.floor) - left_lost,
            max(right.errors, right.floor) - right_lost,
        )
        halves = [Span(*span[:2], low, mark), Span(*span[:2], mark, high)]
        halves.sort(key=lambda half: half.low.left + half.high.right)
        return search._replace(tasks=(*halves, *search.tasks))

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


def _thresholds(rows: Rows, column: int) -> _Thresholds:
    order = rows.order[column]
    sizes, passed = np.empty((2, len(order) + 1), np.int64)
    last = bisection.list_thresholds(order, rows.ends[column], rows.shared.at_stake, sizes, passed)
    return _Thresholds(order, sizes[: last + 1], passed[: last + 1])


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
