"""Which blocks a chart has: a floating search that keeps the best chart of each length.

After each move, every block is fitted again given the others, and then Newton's method sets the
heights of all blocks together. Arrays have a line for each score; two classes have one score.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._learners.models import CellRows, softmax
from provefit._learners.rounding import best_first
from provefit._learners.scorecards.bins import Binned
from provefit._learners.scorecards.blocks import Block, column_block, reversal_price
from provefit._learners.scorecards.pairs import PairFinder, confusion
from provefit._rules.inputs import PER_TERM

# Prices grow with the nats in the labels, or on a large table every line would be worth its place.
_LEAST_SCALE, _NATS_PER_SCALE = 0.15, 700
# Growth goes on past the limit, since a block may pay only beside another.
_SPARE_TERMS, _ROUNDS = 2, 2
_NEW_COLUMNS, _TRIES, _STEPS_PER_SCREEN = 4, 2, 3
# A pair singles out one corner, which tells little among many classes and is slow to judge.
_MOST_CLASSES_FOR_PAIRS = 20
_RIDGE, _LEAST_HEIGHT = 0.1, 1e-3
# A row's curvature is raised by this part of the mean, or a step could overshoot on sure rows.
_DAMPING = 0.05
_NEWTON_STEPS, _HALVINGS, _CONVERGED = 6, 8, 0.05


@dataclass(frozen=True)
class Chart:
    """`F` holds a constant and each block's values, which add up to `scores`.

    By row, the loss falls along `residuals` and bends by `curvatures`. `cost` is the loss in nats,
    with the prices of the blocks.
    """

    blocks: tuple[Block, ...]
    F: Floats
    scores: Floats
    residuals: Floats
    curvatures: Floats
    cost: float

    @property
    def terms(self) -> int:
        return sum(block.terms for block in self.blocks)

    @cached_property
    def removals(self) -> Floats:
        """About how much the loss would rise without each block."""
        variances = np.diagonal(self._inverses, axis1=1, axis2=2)
        return np.asarray((1 / variances - _RIDGE).sum(axis=0)[1:] / 2)

    def gains(self, changes: Sequence[Floats]) -> Floats:
        """About how much the loss would fall if each of these were added to the scores."""
        new = np.stack(changes, axis=2)
        crossed = self._weighted @ new
        explained = ((self._inverses @ crossed) * crossed).sum(axis=1)
        spreads = (self.curvatures[:, None] @ new**2)[:, 0]
        slopes = (self.residuals[:, None] @ new)[:, 0]
        return np.asarray(
            (slopes**2 / (np.maximum(spreads - explained, 0) + _RIDGE)).sum(axis=0) / 2
        )

    @cached_property
    def _weighted(self) -> Floats:
        return self.F * self.curvatures[:, None]

    @cached_property
    def _inverses(self) -> Floats:
        hessians = self._weighted @ self.F.transpose(0, 2, 1) + _RIDGE * np.eye(self.F.shape[1])
        return np.asarray(np.linalg.inv(hessians), dtype=float)


class ChartSearch:
    """`columns` are in order of relevance. Every chart has a block for each that is `forced`.

    `toward` is the sign of the score that points count toward.
    """

    def __init__(
        self,
        columns: Sequence[Binned],
        rows: CellRows,
        n_design: int,
        forced: Collection[Binned],
        toward: int,
    ) -> None:
        self._columns, self._forced, self._toward = columns, forced, toward
        two_classes, self._weights = rows.targets.shape[1] == 2, rows.weights
        self._targets = np.ascontiguousarray(rows.targets.T[int(two_classes) :])
        shares = (rows.weights @ rows.targets + 1e-9) / rows.weights.sum()
        self.scale = round(
            _LEAST_SCALE - rows.weights.sum() * (shares @ np.log(shares)) / _NATS_PER_SCALE, 2
        )
        odds = np.log(shares[1:] / shares[0] if two_classes else shares)
        self._empty = self._fitted((), np.outer(odds, np.ones(len(rows.weights))))
        self._finder = PairFinder(columns, n_design, self.scale)
        self._pairs: list[Block] = []
        self._best: dict[int, Chart] = {}
        self._steps = 0

    def best_charts(self, max_terms: int, budget: Budget) -> list[Chart]:
        """For each number of terms, the best chart found, if it beats the shorter ones."""
        seeds = [self._column_block(c, self._empty, None, 1) for c in self._forced]
        chart = self._settled([b._replace(values=0 * b.values) for b in seeds if b], self._empty)
        for _ in range(_ROUNDS):
            record = self._to_beat(max_terms)
            while chart.terms < max_terms + _SPARE_TERMS and (
                grown := self._grown(chart, max_terms)
            ):
                chart = grown
                work = 4e6 + chart.scores.size * (60 * len(chart.blocks) + 5 * len(self._columns))
                if not budget.spend(work):
                    return self._ladder(max_terms)
            if chart.terms <= max_terms - _SPARE_TERMS:
                break
            while chart.terms >= max_terms and (pruned := self._pruned(chart)):
                chart = pruned
            if self._to_beat(max_terms) >= record:
                break
        return self._ladder(max_terms)

    def _ladder(self, max_terms: int) -> list[Chart]:
        charts = (self._best[terms] for terms in sorted(self._best) if 0 < terms <= max_terms)
        return [chart for chart in charts if chart.cost < self._to_beat(chart.terms - 1)]

    def _to_beat(self, terms: int) -> float:
        return min((c.cost for c in self._best.values() if c.terms <= terms), default=np.inf)

    def _grown(self, chart: Chart, max_terms: int) -> Chart | None:
        """With the block that gains most for its terms; None if no block is worth its price."""
        offers = [*self._column_offers(chart), *self._pair_offers(chart, max_terms)]
        if not offers:
            return None
        changes = [new.by_row - old.by_row if old else new.by_row for new, old in offers]
        prices = np.array([new.price - (old.price if old else 0) for new, old in offers])
        prices += [self._confusion([*chart.blocks, new], new) for new, _ in offers]
        terms = np.array([1 if old else new.terms for new, old in offers])
        merits = np.maximum(chart.gains(changes) - prices, 0) / terms
        for place in best_first(merits)[:_TRIES]:
            if merits[place] > 0:
                new, old = offers[place]
                grown = self._settled([new, *(b for b in chart.blocks if b is not old)], chart)
                if grown.cost < chart.cost - 0.01:
                    return grown
        return None

    def _pruned(self, chart: Chart) -> Chart | None:
        """Without the block that is missed least for its terms."""
        losses = [
            (loss - b.price) / b.terms for b, loss in zip(chart.blocks, chart.removals, strict=True)
        ]
        for place in best_first(-np.array(losses)):
            dropped = chart.blocks[place]
            if dropped.asked or dropped.columns[0] not in self._forced:
                kept = [block for block in chart.blocks if block is not dropped]
                return self._settled(kept, self._fitted(kept, chart.scores))
        return None

    def _column_offers(self, chart: Chart) -> Iterator[tuple[Block, Block | None]]:
        """New blocks for the most promising columns, and longer ones for those that are full."""
        present = {block.columns[0]: block for block in chart.blocks if not block.asked}
        others = [column for column in self._columns if column not in present]
        promise = np.zeros(len(others))
        for place, column in enumerate(others):
            sums, weights = column.sums(chart.residuals), column.sums(chart.curvatures)
            promise[place] = (sums**2 / (weights + 1)).sum() / len(column.counts) ** 0.25
        for place in best_first(promise)[:_NEW_COLUMNS]:
            if new := self._column_block(others[place], chart, None, 1):
                yield new, None
        for column, old in present.items():
            if old.items == PER_TERM * old.terms:
                new = self._column_block(column, chart, old, old.terms + 1)
                if new and new.terms > old.terms:
                    yield new, old

    def _pair_offers(self, chart: Chart, max_terms: int) -> Iterator[tuple[Block, None]]:
        if max_terms < 2 or len(self._targets) > _MOST_CLASSES_FOR_PAIRS:
            return
        if self._steps % _STEPS_PER_SCREEN == 0:
            self._pairs = list(self._finder.shortlist(chart.residuals, chart.curvatures))
        self._steps += 1
        taken = [block.columns for block in chart.blocks]
        pairs = [pair for pair in self._pairs if taken.count(pair.columns) < 2]
        if pairs:
            gains = chart.gains([pair.by_row for pair in pairs])
            prices = [self._confusion(chart.blocks, pair) for pair in pairs]
            for place in best_first(np.maximum(gains - prices, 0))[:_TRIES]:
                if pair := self._finder.refined(pairs[place], chart.residuals, chart.curvatures):
                    yield pair, None

    def _column_block(
        self, column: Binned, chart: Chart, old: Block | None, terms: int
    ) -> Block | None:
        sums, weights = column.sums(chart.residuals), column.sums(chart.curvatures)
        sums += weights * old.values if old else 0
        return column_block(column, sums, weights, terms, self.scale, column in self._forced)

    def _settled(self, blocks: list[Block], near: Chart) -> Chart:
        """Fit each block again, starting from the scores of `near`, and remember the result."""
        weights, fitted = near.curvatures, []
        before = {(b.columns, b.asked): b for b in near.blocks}
        residuals = near.residuals.copy()
        for block in blocks:
            if old := before.get((block.columns, block.asked)):
                residuals += weights * old.by_row
            if block.asked:
                new = self._finder.refined(block, residuals, weights)
            else:
                [column] = block.columns
                sums, masses = column.sums(residuals), column.sums(weights)
                forced = column in self._forced
                new = column_block(column, sums, masses, block.terms, self.scale, forced)
            if new:
                fitted.append(new)
                residuals -= weights * new.by_row
            residuals -= weights * (residuals.sum(axis=1) / weights.sum(axis=1))[:, None]
        chart = self._fitted(fitted, near.scores)
        if chart.cost < self._to_beat(chart.terms):
            self._best[chart.terms] = chart
        return chart

    def _fitted(self, blocks: Sequence[Block], near: Floats) -> Chart:
        """The blocks at their best heights. None is turned upside down."""
        F = np.stack([np.ones_like(near), *(block.by_row for block in blocks)], axis=1)
        ridge = _RIDGE * np.eye(F.shape[1])
        heights = np.ones(F.shape[:2])
        heights[:, 0] = (near - F[:, 1:].sum(axis=1)) @ self._weights / self._weights.sum()
        lowest = np.append(-np.inf, np.full(len(blocks), _LEAST_HEIGHT))
        scores, loss, residuals, curvatures = self._at(heights, F)
        for _ in range(_NEWTON_STEPS):
            slopes = F @ residuals[:, :, None]
            hessians = (F * curvatures[:, None]) @ F.transpose(0, 2, 1) + ridge
            step = np.linalg.solve(hessians, slopes)[:, :, 0]
            if np.vdot(step, slopes) < _CONVERGED * self.scale:
                break
            for halvings in range(_HALVINGS):
                moved = np.maximum(heights + step / 2**halvings, lowest)
                if (there := self._at(moved, F))[1] <= loss:
                    heights, (scores, loss, residuals, curvatures) = moved, there
                    break
            else:
                break
        blocks = [b._replace(values=b.values * heights[:, [i]]) for i, b in enumerate(blocks, 1)]
        F[:, 1:] *= heights[:, 1:, None]
        cost = loss + sum(block.price + self._confusion(blocks, block) for block in blocks)
        return Chart(tuple(blocks), F, scores, residuals, curvatures, round(cost, 4))

    def _at(self, heights: Floats, F: Floats) -> tuple[Floats, float, Floats, Floats]:
        """The scores, the loss, the residuals and the curvatures."""
        scores = (heights[:, None] @ F)[:, 0]
        if len(scores) == 1:
            clipped = np.maximum(scores, -500)
            p = 1 / (1 + np.exp(-clipped))
            nats, curvatures = (1 - self._targets) * clipped - np.log(p), p * (1 - p)
        else:
            p = softmax(scores.T).T
            # Each score is moved as if the others stood still, so the steps are kept shorter.
            nats, curvatures = -self._targets * np.log(p + 1e-300), 1.5 * p * (1 - p)
        curvatures = self._weights * (curvatures + _DAMPING * curvatures.mean() + 1e-9)
        loss = float((nats @ self._weights).sum())
        return scores, loss, self._weights * (self._targets - p), curvatures

    def _confusion(self, blocks: Sequence[Block], block: Block) -> float:
        if not block.asked or len(self._targets) > 1:
            return 0.0
        return reversal_price(self.scale) * confusion(block, blocks, self._toward)
