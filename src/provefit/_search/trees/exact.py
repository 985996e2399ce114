"""The exact search for trees, in slices that can pause, travel to another worker and go on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._search.driver import Found, Step, class_floor
from provefit._search.trees.descent import (
    A_LEAF,
    HALVINGS,
    NODE,
    PROBES,
    SPAN,
    SPANS_OF_PASSES,
    Path,
    Records,
    Room,
    descend,
)
from provefit._search.trees.nodes import Node, Split, reachable_size
from provefit._search.trees.rows import SortedRows
from provefit._search.trees.scans import sums_for

_CALL_WORK = 100_000


class Paused(NamedTuple):
    floor: int
    path: Path


def likely_work(rows: SortedRows, depth: int) -> float:
    """The order of magnitude of a proof. Each level probes up to some 25 cuts of a column."""
    probes = np.minimum(np.count_nonzero(rows.ends, axis=1), 25).sum() if depth > 2 else 1
    return 30.0 * rows.order.size * float(probes) ** min(depth - 2, 20)


class Trees:
    """The problem that `explore` solves: trees of three leaves or more, their labels left open."""

    def __init__(self, rows: SortedRows, leaves: int, depth: int, floor: int) -> None:
        self.rows = rows
        self.leaves, self.depth = reachable_size(leaves, depth)
        self.floor = max(floor, rows.lost)
        stumps = rows.stumps().errors
        self.ranking = stumps.argsort(kind="stable")
        most = min(self.leaves - 1, 1 << (self.depth - 1))
        root = np.zeros(1, NODE)
        root["size"], root["leaves"], root["depth"] = len(rows.members), self.leaves, self.depth
        root["leaf"] = class_floor(rows.totals, 1) - rows.lost
        root["stump"] = stumps.min() - rows.lost
        root["choices"] = (2 * most - self.leaves + 1) * len(stumps)
        no_trees = np.zeros((1, 2, 2 * self.leaves), np.int64)
        self.root = Paused(self.floor, Path(root, np.zeros(0, SPAN), no_trees))

    def advance(self, branch: Paused, incumbent: int, work: int) -> Step[Paused, Node]:
        rows, levels = self.rows, self.depth - 1
        rooms = levels, SPANS_OF_PASSES + levels * HALVINGS, levels
        path = Path(*map(_with_room, branch.path, rooms))
        root, best = path.nodes[0], path.trees[0, 0]
        root["errors"], root["floor"] = incumbent - rows.lost, branch.floor - rows.lost
        best[0], pace = 0, rows.data.slowness
        table = rows.order.ravel(), rows.ends.ravel(), rows.shared.weights
        level, spent = descend(
            *table, path, self._room(), len(branch.path.nodes) - 1, int(work / pace)
        )
        spent, better = int(spent * pace) + _CALL_WORK, None
        if best[0]:
            tree = _decoded(rows, rows.members, iter(best[1:].tolist()))
            better = Found(tree, int(root["errors"]) + rows.lost)
            spent += rows.work * int(best[0])
        return Step(spent, better, list(self._remains(path, level, branch.floor)))

    def _room(self) -> Room:
        order, weights, below = self.rows.order, self.rows.shared.weights, self.depth - 2
        rankings = np.empty((below + 1, len(order)), np.int64)
        rankings[0] = self.ranking
        return Room(
            orders=np.empty((below, order.size + 1), np.uint32),
            ends=np.empty((below, order.size + 1), bool),
            rankings=rankings,
            stumps=np.empty(len(order), np.int64),
            tally=np.empty(weights.classes, np.int64),
            kept=np.empty(len(weights.labels), bool),
            masks=np.empty(len(weights.labels), np.int64),
            sums=sums_for(weights),
            taken=np.empty(PROBES, SPAN),
            cuts=np.empty((4, PROBES + 1), np.int64),
            pace=(2 + weights.signed.itemsize) * (2 if weights.classes <= 2 else 7),
        )

    def _remains(self, path: Path, level: int, floor: int) -> Iterator[Paused]:
        """The probe under way, the root's other spans, and its untried choices, each apart."""
        nodes, spans, trees = path
        top, (_, _, no_trees) = int(nodes["top"][0]), self.root.path

        def branch(own: Records, nodes: Records, spans: Records, trees: Ints) -> Paused:
            nodes = nodes.copy()
            nodes["top"][0], nodes["untried"][0] = len(own), nodes["choices"][0]
            least = self.rows.lost + int((own["low_left"] + own["high_right"]).min())
            return Paused(max(floor, least), Path(nodes, spans.copy(), trees.copy()))

        if level:
            top -= 1
            below, paused = nodes[: level + 1].copy(), spans[top : nodes["top"][level]]
            below["base"][1:] -= top
            below["top"][1:] -= top
            yield branch(paused[:1], below, paused, trees[: level + 1])
        if top:
            share = spans["share"][0]
            # Spans whose sides have at most two leaves stay together, to fill the lanes.
            step = PROBES if max(share, self.leaves - share) <= 2 else 1
            for end in range(top, 0, -step):
                own = spans[max(end - step, 0) : end]
                yield branch(own, nodes[:1], own, no_trees)
        if nodes["untried"][0] < nodes["choices"][0]:
            untried = nodes[:1].copy()
            untried["top"] = 0
            yield Paused(floor, Path(untried, spans[:0].copy(), no_trees))


def _with_room(array: np.ndarray, length: int) -> np.ndarray:
    longer = np.empty((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def _decoded(rows: SortedRows, members: Ints, codes: Iterator[int]) -> Node:
    code = next(codes)
    if code < 0:
        return 0 if code == A_LEAF else rows.keep(members).best_stump()[1]
    split = rows.data.split_at(*divmod(code, len(rows.data.labels)))
    return Split(
        *split[:3], *(_decoded(rows, side, codes) for side in rows.data.divide(split, members))
    )
