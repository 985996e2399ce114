"""The best direction x_i - x_j and its threshold: exact for two classes, greedy for more."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.kernels import Kernel
from provefit._search.driver import Found
from provefit._search.hyperplanes.pair_filter import lay_out
from provefit._search.hyperplanes.pair_scan import (
    Cut,
    Pairing,
    fit_pair,
    gram_rows,
    gram_work,
    row_work,
    try_all_pairs,
)
from provefit._search.hyperplanes.thresholds import SORT_WORK

_SAMPLED_FROM = 4096
_SAMPLING = 8
_PROBE_WORK = 1e7
_MAX_PROBES = 16


def best_cut(
    kernel: Kernel, rows: Floats, subset: Ints, positive: Bools, costs: Ints, budget: Budget
) -> Found[Cut | None]:
    """The best cut of the rows in `subset`, or None if none beats a constant.

    `positive` marks class 1 among all the rows, and `costs` is for classes 0 and 1.
    """
    subset = np.r_[subset[positive[subset]], subset[~positive[subset]]]
    counts = np.bincount(positive[subset], minlength=2)
    best: Found[Cut | None] = Found(None, int((counts * costs).min()))
    if best.errors == 0:
        return best
    gains = np.where(positive[subset], costs[1], -costs[0])
    if len(subset) >= _SAMPLED_FROM:
        found = _from_sample(kernel, rows, subset, gains, costs, budget)
        best = best if found is None or found.errors >= best.errors else found

    if best.errors and budget.spend(1e5 + 20 * len(rows), best.errors):
        points = rows[subset]
        budget.spend(4 * points.size)
        sides = lay_out(int(counts[1]), int(counts[0]), int(costs[1]), int(costs[0]))
        order = _by_promise(kernel, points, sides.positives, budget)
        best = try_all_pairs(Pairing(kernel, points, order, sides, gains), best, budget)
    if best.solution is None:
        return best
    return replace(best, solution=Cut(*subset[list(best.solution)].tolist()))


def _from_sample(
    kernel: Kernel, rows: Floats, subset: Ints, gains: Ints, costs: Ints, budget: Budget
) -> Found[Cut | None] | None:
    """A sample tries far more pairs for the same work; its best gets a threshold on all rows."""
    sample, positive = rows[subset[::_SAMPLING]], gains[::_SAMPLING] > 0
    cut = best_cut(kernel, sample, np.arange(len(sample)), positive, costs, budget.part(0.75))
    if cut.solution is None:
        return None
    pair = _SAMPLING * np.array(cut.solution[:2])
    head, tail = gram_rows(kernel, rows, subset[pair])
    budget.spend(gram_work(kernel, rows, 2) + 2 * SORT_WORK * len(subset))
    return fit_pair(pair[0], pair[1], (head - tail)[subset], gains)


def _by_promise(kernel: Kernel, points: Floats, positives: int, budget: Budget) -> Ints:
    """Rows far along the difference of the class means, mixed with random ones for variety."""
    n, rng = len(points), np.random.default_rng(0)
    count = int(np.clip(_PROBE_WORK / row_work(kernel, points) / 2, 1, _MAX_PROBES))
    probes = np.r_[rng.integers(positives, size=count), rng.integers(positives, n, size=count)]
    gram = gram_rows(kernel, points, probes)
    ranked = np.argsort(gram[:count].mean(axis=0) - gram[count:].mean(axis=0), kind="stable")
    turn = np.empty(n, np.int64)
    turn[ranked] = 2 * np.minimum(np.arange(n), np.arange(n)[::-1])
    budget.spend(gram_work(kernel, points, len(probes)) + 200 * n)
    return np.argsort(np.minimum(turn, rng.permutation(n)), kind="stable")


_CLASSES_TRIED = 8
_MAX_SHARES = 48
_GREEDY_ROWS = 8192
# What a sample has found is worth this much work past the budget, to count it on all rows.
_GRACE_WORK = 4e8


class Plane(NamedTuple):
    """Its side is where Gram row `head` less Gram row `tail` is at least `threshold`.

    The threshold is that difference at row `border`.
    """

    head: int
    tail: int
    border: int
    threshold: float
    label: int


class PlaneList(NamedTuple):
    """A point takes the label of the first plane whose side holds it, or else the default."""

    planes: tuple[Plane, ...]
    default: int


class _Placed(NamedTuple):
    plane: Plane
    side: Bools


def search_pairs(
    kernel: Kernel, rows: Floats, labels: Ints, costs: Ints, budget: Budget
) -> list[Found[PlaneList]]:
    """Entry s is the best list found with at most s planes, for s up to max(classes - 1, 1).

    It peels off s - 1 classes, one plane each, and then splits the two heaviest that are left.
    Where no plane beats a constant, the entry has none.
    """
    task = _Peeling(kernel, rows, labels, costs)
    masses = np.sort(task.masses())[::-1]
    constant = task.tidy([])
    entries = [replace(constant, lower_bound=constant.errors)]
    if np.count_nonzero(masses) == 2:
        placed, proved = task.split(np.ones(len(rows), bool), budget)
        entries.append(replace(task.tidy(placed), lower_bound=proved))
    elif constant.errors:
        entries += task.greedy(budget) if len(rows) <= _GREEDY_ROWS else _by_sample(task, budget)
    frontier: list[Found[PlaneList]] = []
    for size in range(max(len(costs), 2)):
        best = min(entries[: size + 1], key=lambda found: found.errors)
        floor = entries[size].lower_bound if size < len(entries) else 0
        # s planes predict at most s + 1 labels.
        floor = max(floor, int(masses[size + 1 :].sum()))
        frontier.append(replace(best, lower_bound=min(floor, best.errors)))
    return frontier


def _by_sample(task: "_Peeling", budget: Budget) -> list[Found[PlaneList]]:
    """The greedy lists of a sample, counted on all rows."""
    sample = np.sort(np.random.default_rng(0).choice(len(task.rows), _GREEDY_ROWS, replace=False))
    few = _Peeling(task.kernel, task.rows[sample], task.labels[sample], task.costs)
    placed: dict[Plane, list[_Placed]] = {}
    entries, overtime = [], 0.0
    for found in few.greedy(budget.part(0.75)):
        planes = found.solution.planes
        work = _tidy_work(len(planes), len(task.rows))
        work += len({*planes} - {*placed}) * gram_work(task.kernel, task.rows, 2)
        overtime += 0 if budget.spend(work) else work
        if overtime > _GRACE_WORK:
            break
        for plane in (plane for plane in planes if plane not in placed):
            placed[plane] = task.place(Cut(*sample[list(plane[:3])].tolist()), plane.label)
        entries.append(task.tidy([item for plane in planes for item in placed[plane]]))
    return entries


def _tidy_work(planes: int, rows: int) -> float:
    return (planes + 1) * (planes + 4) * (2e4 + 2 * rows)


def _searches(classes: int) -> int:
    """How many two-class searches share what is left. Too many would each find nothing."""
    to_come = 1 + sum(1 + min(left, _CLASSES_TRIED) for left in range(3, classes + 1))
    return min(to_come, _MAX_SHARES)


class _Peeling:
    def __init__(self, kernel: Kernel, rows: Floats, labels: Ints, costs: Ints) -> None:
        self.kernel, self.rows, self.labels, self.costs = kernel, rows, labels, costs
        self._total = int(self.masses().sum())

    def masses(self, among: Bools | None = None) -> Ints:
        counts = np.bincount(self.labels, among, minlength=len(self.costs))
        return counts.astype(np.int64) * self.costs

    def greedy(self, budget: Budget) -> list[Found[PlaneList]]:
        """A list for each size from 1, as far as the classes and the budget go."""
        entries: list[Found[PlaneList]] = []
        peeled: list[_Placed] = []
        left = np.ones(len(self.rows), bool)
        while (classes := int(np.count_nonzero(self.masses(left)))) >= 2 and budget.spend():
            last, _ = self.split(left, budget.part(1 / _searches(classes)))
            peel = self.peel(left, budget) if classes > 2 else []
            tried = self.tidy(peeled + last), self.tidy(peeled + peel)
            entries.append(min(tried, key=lambda found: found.errors))
            budget.spend(2 * _tidy_work(len(entries), len(left)), entries[-1].errors)
            if not peel:
                break
            peeled += peel
            left &= ~peel[0].side & (self.labels != peel[0].plane.label)
        return entries

    def split(self, left: Bools, budget: Budget) -> tuple[list[_Placed], int]:
        """The plane between the two heaviest classes, if any, and a floor on their errors."""
        both = np.sort(np.argsort(-self.masses(left), kind="stable")[:2])
        subset = np.flatnonzero(left & np.isin(self.labels, both))
        positive = self.labels == both[1]
        found = best_cut(self.kernel, self.rows, subset, positive, self.costs[both], budget)
        budget.spend(gram_work(self.kernel, self.rows, 2) + _tidy_work(1, len(left)))
        return self.place(found.solution, int(both[1])), found.lower_bound

    def peel(self, left: Bools, budget: Budget) -> list[_Placed]:
        """The plane that takes most of one class, less what it takes of the others, if any."""
        masses, subset = self.masses(left), np.flatnonzero(left)
        classes = int(np.count_nonzero(masses))
        heaviest = np.argsort(-masses, kind="stable")[: min(classes, _CLASSES_TRIED)].tolist()
        most, cut, chosen = 0, None, 0
        for done, label in enumerate(heaviest, start=1):
            if not budget.spend(10 * len(left)):
                break
            positive = self.labels == label
            others = (masses.sum() - masses[label]) // np.count_nonzero(left & ~positive)
            costs = np.array([others, self.costs[label]])
            part = budget.part(1 / (_searches(classes) - done))
            found = best_cut(self.kernel, self.rows, subset, positive, costs, part)
            if found.solution is not None and masses[label] - found.errors > most:
                most, cut, chosen = masses[label] - found.errors, found.solution, label
        budget.spend(gram_work(self.kernel, self.rows, 2))
        return self.place(cut, chosen)

    def tidy(self, placed: list[_Placed]) -> Found[PlaneList]:
        """The list with its best default, less the planes whose removal costs nothing."""
        best = self._count(placed)
        for index in reversed(range(len(placed))):
            fewer = placed[:index] + placed[index + 1 :]
            if self._count(fewer).errors <= best.errors:
                return self.tidy(fewer)
        return best

    def _count(self, placed: list[_Placed]) -> Found[PlaneList]:
        is_open, errors = np.ones(len(self.labels), bool), self._total
        for plane, side in placed:
            taken = np.count_nonzero(is_open & side & (self.labels == plane.label))
            errors -= taken * self.costs[plane.label]
            is_open &= ~side
        open_masses = self.masses(is_open)
        default = int(open_masses.argmax())
        errors -= open_masses[default]
        return Found(PlaneList(tuple(plane for plane, _ in placed), default), int(errors))

    def place(self, cut: Cut | None, label: int) -> list[_Placed]:
        if cut is None:
            return []
        head, tail = gram_rows(self.kernel, self.rows, np.array([cut.head, cut.tail]))
        scores = head - tail
        threshold = float(scores[cut.border])
        return [_Placed(Plane(*cut, threshold, label), scores >= threshold)]
