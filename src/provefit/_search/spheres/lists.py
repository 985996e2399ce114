"""The best ordered list of at most q labelled balls, for three or more classes."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Metric
from provefit._search.driver import Found, Step, class_floor, explore
from provefit._search.spheres.chains import Pick, Picks, gather
from provefit._search.spheres.labelled import SWEEP_WORK, Labelling, ListEditor, Lists
from provefit._search.spheres.scene import (
    SORT_WORK,
    BallList,
    Centres,
    Ladder,
    Scene,
    all_centres,
    fair_share,
    shuffled,
)

_GATHERING_SHARE = 0.35
_MAX_ENUMERATION_WORK = 1e12  # before pruning
_PRUNING = 2  # the least that pruning is counted on to divide the work by


def search_list(
    metric: Metric,
    rows: Floats,
    labels: Ints,
    costs: Ints,
    radii: Literal["own", "shared"] | float,
    max_size: int,
    budget: Budget,
    *,
    centres: Floats | None = None,
) -> list[Found[BallList]]:
    """Entry q is the best list found of at most q balls, for q from 0 to `max_size`.

    Without `centres` any row may be one; none is used twice. A shared radius is the distance
    from the first ball's centre to the border row.
    """
    scene = Scene.of(metric, rows if centres is None else centres, rows, radii)
    labels = np.ascontiguousarray(labels, np.int64)
    task = _ListSearch(scene, labels, np.asarray(costs, np.int64), radii == "shared")
    totals = np.bincount(labels, minlength=len(costs)) * task.costs
    empty = BallList((), (), int(totals.argmax()))
    result = Ladder(empty, class_floor(totals, 1), max_size)
    for size in range(max_size + 1):
        result.raise_floor(size, class_floor(totals, 1 + min(size, len(scene.centres))))
    if result.proved(max_size):
        return result.entries
    if max_size > 1:
        _search_several(task, result, budget)
    blocks = all_centres(scene, scene.block(SORT_WORK))
    found = explore(task, blocks, result[1], budget if max_size > 1 else budget.unmetered())
    result.offer(found.solution, len(found.solution.balls), found.errors)
    result.raise_floor(1, found.lower_bound)
    return result.entries


@dataclass(frozen=True)
class _ListSearch:
    """The inputs, and the exact search for one ball, which holds one block of chains at a time."""

    scene: Scene
    labels: Ints
    costs: Ints
    shared: bool

    def lists(self, which: Ints, budget: Budget | None = None) -> Lists:
        chains = gather(self.scene, np.zeros_like(self.labels), which, budget)
        return Lists(chains, self.labels, self.costs[self.labels], len(self.costs))

    def advance(self, branch: Centres, incumbent: int, work: int) -> Step[Centres, BallList]:
        lists = self.lists(branch.which[: self.scene.block(SORT_WORK)])
        count = len(lists.chains)
        found = _completed(lists, ())
        return Step(
            self.scene.work(count) + (SORT_WORK + SWEEP_WORK) * count * len(self.labels),
            Found(lists.ball_list(found, self.scene, self.shared), found.errors),
            branch.take(count)[1],
        )


def _completed(lists: Lists, picks: Picks) -> Labelling:
    """`picks` and the best last ball."""
    stakes = lists.stakes(lists.label(picks), len(picks))
    return lists.label(picks + lists.best_ball(stakes, lists.unused(picks))[1])


def _search_several(task: _ListSearch, result: Ladder[BallList], budget: Budget) -> None:
    lists = task.lists(shuffled(len(task.scene.centres)), budget.part(_GATHERING_SHARE))
    max_size = min(result.max_size, len(task.scene.centres))
    ladder = Ladder(lists.label(()), result[0].errors, max_size)
    for size, found in enumerate(result.entries[: max_size + 1]):
        ladder.raise_floor(size, found.lower_bound)
    editor = ListEditor(lists, task.shared, ladder, budget)
    editor.grow()
    if lists.chains.complete and budget.spend():
        ladder.raise_floor(1, ladder[1].errors)
        ladder.raise_floor(ladder.max_size, task.scene.conflicts(lists.labels, lists.worth))
    sizes = range(2, min(max_size, len(lists.chains)) + 1)
    for size in sizes:
        if not ladder.proved(size) and budget.spend():
            editor.polish(ladder[size].solution.picks, size)
    for size in sizes:
        if not ladder.proved(size) and budget.spend(errors=ladder[size].errors):
            share = fair_share(size, sizes[-1])
            replace(editor, budget=budget.part(share / 2)).shake(size)
            if not ladder.proved(size) and lists.chains.complete and budget.spend():
                _enumerate(replace(editor, budget=budget.part(max(share, 0.5))), size)
    ladder.pass_on(result, lambda found: lists.ball_list(found, task.scene, task.shared))


class _Prefix(NamedTuple):
    """The lists that start with `picks` and go on with `ball` or a larger one of its chain."""

    picks: Picks
    ball: Pick
    floor: int


@dataclass(frozen=True)
class _Enumeration:
    lists: Lists
    shared: bool
    size: int

    def branches(self, picks: Picks, floor: int) -> list[_Prefix]:
        chains = self._after(picks).chains
        firsts = chains.stops if chains.rigid else chains.starts + 1
        usable = [
            c for c in self.lists.unused(picks).tolist() if chains.stops[c] > chains.starts[c]
        ]
        return [_Prefix(picks, Pick(c, int(firsts[c])), floor) for c in usable]

    def advance(self, branch: _Prefix, incumbent: int, work: int) -> Step[_Prefix, Labelling]:
        chains, (chain, first) = self._after(branch.picks).chains, branch.ball
        spent, better, rest = 0.0, None, list[_Prefix]()
        for stop in range(first, chains.stops[chain] + 1):
            if rest or spent > work:
                return Step(spent, better, [*rest, branch._replace(ball=Pick(chain, stop))])
            if not chains.closes[stop - 1]:
                continue
            picks = (*branch.picks, Pick(chain, stop))
            tally = self.lists.tally(picks)
            spent += self.lists.work(picks)
            # Later balls cannot mend the rows already decided, nor can a larger radius.
            decided = int(tally[:-1].sum() - tally[:-1].max(axis=1).sum())
            if decided >= incumbent:
                break
            floor = decided + class_floor(tally[-1], self.size - len(picks) + 1)
            if floor >= incumbent or not tally[-2].any():
                continue
            found = _completed(self._after(picks), picks)
            spent += 3 * self.lists.work(picks) + SWEEP_WORK * len(chains.rows)
            if found.errors < incumbent:
                better, incumbent = Found(found, found.errors), found.errors
            if len(picks) + 1 < self.size:
                rest = self.branches(picks, floor)
        return Step(spent, better, rest)

    def _after(self, picks: Picks) -> Lists:
        if self.shared and picks:
            return self.lists.at(self.lists.chains.radius(picks[0]))
        return self.lists


def _enumerate(editor: ListEditor, size: int) -> None:
    """Try every start of a list and sweep for its last ball, unless there are far too many."""
    chains, best = editor.lists.chains, editor.ladder[size]
    first = len(chains) if chains.rigid else np.count_nonzero(chains.closes)
    later = len(chains) if editor.shared else first
    sweep = SWEEP_WORK * len(chains.rows) + 4 * editor.lists.work(())
    # An enumeration that is cut short proves next to nothing.
    affordable = min(_MAX_ENUMERATION_WORK, _PRUNING * editor.budget.work_left)
    if int(first) * int(later) ** (size - 2) > affordable / sweep:
        return
    problem = _Enumeration(editor.lists, editor.shared, size)
    found = explore(problem, problem.branches((), best.lower_bound), best, editor.budget)
    editor.record(found.solution)
    editor.ladder.raise_floor(size, found.lower_bound)
