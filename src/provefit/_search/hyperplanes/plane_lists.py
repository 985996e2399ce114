"""Lists of pair hyperplanes: exact for two classes, greedy for more."""

from typing import NamedTuple

import numpy as np

from provefit._arrays import Bools, Floats, Ints
from provefit._geometry.kernels import Kernel
from provefit._search.budget import Budget
from provefit._search.driver import Found
from provefit._search.hyperplanes.gram_blocks import gram_rows, gram_work
from provefit._search.hyperplanes.pairs import Cut, best_cut

_CLASSES_TRIED = 8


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
    task = _Task(kernel, rows, labels, costs)
    masses = np.sort(task.masses(np.ones(len(rows), bool)))[::-1]
    best = task.tidy([])
    entries = [Found(best.solution, best.errors, best.errors)]
    peeled: list[_Placed] = []
    left = np.ones(len(rows), bool)
    for size in range(1, max(len(costs), 2)):
        floor = int(masses[size + 1 :].sum())  # s planes predict at most s + 1 labels
        classes = int(np.count_nonzero(task.masses(left)))
        if classes >= 2 and budget.spend():
            last, proved = task.split(left, budget.part(1 / _searches(classes)))
            if size == 1 and np.count_nonzero(masses) == 2:
                floor = proved
            peel = task.peel(left, budget) if classes > 2 else []
            tried = [task.tidy(peeled + extra) for extra in (last, peel) if extra]
            best = min([best, *tried], key=lambda found: found.errors)
            budget.spend(4 * (size + 1) ** 2 * len(rows), best.errors)
            peeled += peel
            left &= ~peel[0].side & (labels != peel[0].plane.label) if peel else False
        entries.append(Found(best.solution, best.errors, min(floor, best.errors)))
    return entries


def _searches(classes: int) -> int:
    """How many two-class searches are still to come."""
    return 1 + sum(1 + min(left, _CLASSES_TRIED) for left in range(3, classes + 1))


class _Task:
    def __init__(self, kernel: Kernel, rows: Floats, labels: Ints, costs: Ints) -> None:
        self.kernel, self.rows, self.labels, self.costs = kernel, rows, labels, costs

    def masses(self, among: Bools) -> Ints:
        return np.bincount(self.labels[among], minlength=len(self.costs)) * self.costs

    def split(self, left: Bools, budget: Budget) -> tuple[list[_Placed], int]:
        """The plane between the two heaviest classes, if any, and a floor on their errors."""
        both = np.sort(np.argsort(-self.masses(left), kind="stable")[:2])
        subset = np.flatnonzero(left & np.isin(self.labels, both))
        positive = self.labels == both[1]
        found = best_cut(self.kernel, self.rows, subset, positive, self.costs[both], budget)
        return self._place(found.solution, int(both[1]), budget), found.lower_bound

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
        return self._place(cut, chosen, budget)

    def tidy(self, placed: list[_Placed]) -> Found[PlaneList]:
        """The list with its best default, less the planes whose removal costs nothing."""
        best = self._count(placed)
        for index in reversed(range(len(placed))):
            fewer = placed[:index] + placed[index + 1 :]
            if self._count(fewer).errors <= best.errors:
                return self.tidy(fewer)
        return best

    def _count(self, placed: list[_Placed]) -> Found[PlaneList]:
        given = np.full(len(self.labels), -1)
        for plane, side in reversed(placed):
            given[side] = plane.label
        open_masses = self.masses(given < 0)
        default = int(open_masses.argmax())
        errors = self.masses(given != self.labels).sum() - open_masses[default]
        return Found(PlaneList(tuple(plane for plane, _ in placed), default), int(errors))

    def _place(self, cut: Cut | None, label: int, budget: Budget) -> list[_Placed]:
        if cut is None:
            return []
        head, tail = gram_rows(self.kernel, self.rows, np.array([cut.head, cut.tail]))
        budget.spend(gram_work(self.kernel, self.rows, 2))
        scores = head - tail
        threshold = float(scores[cut.border])
        return [_Placed(Plane(*cut, threshold, label), scores >= threshold)]
