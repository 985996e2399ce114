"""Exact search (first version)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from provefit._arrays import Ints
from provefit._search.budget import Budget
from provefit._search.driver import Found, Step, explore
from provefit._search.spheres.chains import Chains, Pick, Picks
from provefit._search.spheres.scene import empty_errors


class _Node(NamedTuple):
    chosen: tuple[int, ...]
    rest: Ints
    floor: int


@dataclass(frozen=True)
class _Cover:
    held: np.ndarray
    weights: Ints
    size: int

    def advance(self, branch: _Node, incumbent: int, work: int) -> Step[_Node, tuple[int, ...]]:
        covered = self.held[list(branch.chosen)].any(axis=0)
        errors = empty_errors(self.weights) - int(self.weights[covered].sum())
        left = self.weights * ~covered
        held = self.held[branch.rest]
        plus, minus = held @ np.maximum(left, 0), held @ np.maximum(-left, 0)
        if not len(plus):
            return Step(1e4)
        top = (plus - minus).argmax()
        better = Found((*branch.chosen, int(branch.rest[top])), errors - int((plus - minus)[top]))
        k, order = self.size - len(branch.chosen), np.argsort(-plus, kind="stable")
        rest, paid = branch.rest[order], int(-self.weights[covered & (self.weights < 0)].sum())
        nodes = [
            _Node((*branch.chosen, int(rest[i])), rest[i + 1 :], int(floor))
            for i, b in enumerate(order if k > 1 else ())
            if plus[b] and (floor := max(errors - k * plus[b], paid) + minus[b]) < incumbent
        ]
        return Step(1e5 + 3 * held.size, better, nodes)


def search_cover(
    chains: Chains, weights: Ints, size: int, best: Found[Picks], budget: Budget
) -> Found[Picks]:
    if not chains.complete or len(chains.rows) * len(weights) > 2e8:
        return best
    picks = [
        Pick(c, int(stop))
        for c, (start, end) in enumerate(zip(chains.starts, chains.stops, strict=True))
        for stop in (
            [end] if chains.rigid else start + 1 + np.flatnonzero(chains.closes[start:end])
        )
    ]
    held = np.zeros((len(picks), len(weights)), bool)
    for row, pick in zip(held, picks, strict=True):
        row[chains.members(pick)] = True
    start = Found[tuple[int, ...]]((), best.errors, best.lower_bound)
    root = _Node((), np.arange(len(picks)), 0)
    found = explore(_Cover(held, weights, size), [root], start, budget)
    solution = tuple(picks[b] for b in found.solution) or best.solution
    return Found(solution, found.errors, found.lower_bound)
