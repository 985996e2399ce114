"""Which lines a scorecard has: a floating search that keeps the best card of each length.

The fit's quadratic model prices every addition, removal and exchange of a line at once. Only the
most promising move to each length is then fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import CellRows
from provefit._learners.rounding import best_first, coarse
from provefit._learners.scorecards.line_tests import LineTests

RIDGE = 0.1
_CONSTANT_RIDGE = 1e-3
_NEWTON_STEPS, _HALVINGS = 12, 10
# In nats.
_CONVERGED = 0.02


@dataclass(frozen=True)
class LineFit:
    """Arrays have a line for each score; two classes have one score.

    `F` holds a constant and the values of each line, and `scores` is `coefficients @ F`. By row,
    the loss falls along `residuals` and bends by `curvatures`, and `weighted` is those times `F`.
    `step` is what the coefficients still lack of the minimum.
    """

    F: Floats
    coefficients: Floats
    scores: Floats
    loss: float
    residuals: Floats
    curvatures: Floats
    weighted: Floats
    hessians: Floats
    step: Floats

    @cached_property
    def removals(self) -> Floats:
        """The rise in loss without each line; the constant always stays."""
        return np.append(0.0, (self._minimum**2 / self._variances).sum(axis=0)[1:] / 2)

    def exchanges(
        self, slopes: Floats, curvatures: Floats, crossed: Floats
    ) -> tuple[Floats, Floats]:
        """The fall in loss if each new line replaces each old one (first, none), and its sign.

        The new lines have these `slopes` and `curvatures`, and `crossed` with the old ones.
        """
        shadows = self._inverses @ crossed
        unexplained = np.maximum(curvatures - (shadows * crossed).sum(axis=1), 0) + RIDGE
        freed = shadows / self._variances[:, :, None]
        freed[:, 0] = 0
        slopes = slopes[:, None] - self.step[:, None] @ crossed + self._minimum[:, :, None] * freed
        gains = (slopes**2 / (unexplained[:, None] + shadows * freed)).sum(axis=0) / 2
        return gains - self.removals[:, None], np.sign(slopes[0])

    @property
    def _minimum(self) -> Floats:
        return self.coefficients + self.step

    @cached_property
    def _inverses(self) -> Floats:
        return np.asarray(np.linalg.inv(self.hessians), dtype=float)

    @cached_property
    def _variances(self) -> Floats:
        return np.diagonal(self._inverses, axis1=1, axis2=2)


class LineFitter:
    def __init__(self, rows: CellRows) -> None:
        targets = rows.targets.T
        self._targets = np.ascontiguousarray(targets[int(len(targets) == 2) :])
        self._weights = rows.weights

    def constant(self) -> LineFit:
        return self._newton(np.ones((1, len(self._weights))), np.zeros((len(self._targets), 1)))

    def fit(self, F: Floats, near: LineFit) -> LineFit:
        """Start from the coefficients whose scores are closest to those of `near`."""
        weighted = near.curvatures[:, None] * F
        moments = weighted @ near.scores[:, :, None]
        start = np.linalg.solve(weighted @ F.T + np.diag(_ridges(len(F))), moments)
        return self._newton(F, start[:, :, 0].astype(float))

    def nats(self, scores: Floats) -> Floats:
        """Each row's weighted loss."""
        return self._evaluate(scores)[0].sum(axis=0) * self._weights

    def _newton(self, F: Floats, coefficients: Floats) -> LineFit:
        ridges, step, loss = _ridges(len(F)), np.zeros_like(coefficients), np.inf
        for _ in range(_NEWTON_STEPS):
            start, before = coefficients, loss
            for halvings in range(_HALVINGS):
                coefficients = start + step / 2**halvings
                scores = coefficients @ F
                nats, p = self._evaluate(scores)
                loss = float((nats @ self._weights).sum() + (coefficients**2 @ ridges).sum() / 2)
                if loss <= before:
                    break
            residuals, curvatures = self._weights * (self._targets - p), self._weights * p * (1 - p)
            weighted = curvatures[:, None] * F
            hessians = weighted @ F.T + np.diag(ridges)
            slopes = residuals @ F.T - ridges * coefficients
            step = np.linalg.solve(hessians, slopes[:, :, None])[:, :, 0].astype(float)
            if np.vdot(step, slopes) < _CONVERGED:
                break
        return LineFit(
            F, coefficients, scores, loss, residuals, curvatures, weighted, hessians, step
        )

    def _evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        scores = np.maximum(scores, -500)
        p = 1 / (1 + np.exp(-scores))
        return (1 - self._targets) * scores - np.log(p), p


def _ridges(count: int) -> Floats:
    return np.append(_CONSTANT_RIDGE, np.full(count - 1, RIDGE))


# The places of one test or two in `LineTests`.
Places: TypeAlias = tuple[int, ...]

# In nats: what each term must gain, and a line of two tests or of steps besides.
_TERM_PRICE, _PAIR_PRICE, _STEPS_PRICE = 0.4, 1.5, 0.1
# And two lines that pull one column in opposite directions.
_REVERSAL_PRICE = 3.0
# Growth goes on past the limit, since a line may pay only beside another.
_SPARE_TERMS = 2
_EXPANSIONS_PER_TERM = 2.0
# The shortlist: new columns, replacements for each line, pairs, and new tests to start pairs.
_ADDITIONS, _REPLACEMENTS, _PAIRS, _NEW_STARTS = 8, 2, 12, 3
_LINES_PER_COLUMN = 2


class FittedLines(NamedTuple):
    """`cost` is the fit's loss in nats, with the prices of the lines."""

    lines: tuple[Places, ...]
    terms: int
    fit: LineFit
    cost: float


class _Facts(NamedTuple):
    terms: int
    price: float
    direction: int
    columns: list[int]
    values: Floats
    supported: bool


class LineSearch:
    """`directions` has the sign that each test's points must have, or 0."""

    def __init__(self, tests: LineTests, rows: CellRows, directions: Ints) -> None:
        self._tests, self._directions, self._fitter = tests, directions, LineFitter(rows)
        self._best: dict[int, FittedLines] = {}
        self._tried: set[tuple[Places, ...]] = set()
        self._known: dict[Places, _Facts] = {}

    def best_cards(self, max_terms: int, budget: Budget) -> list[FittedLines]:
        """For each number of terms, the best card found, if it beats the shorter ones."""
        self._offer((), self._fitter.constant())
        limit, expanded = max_terms + _SPARE_TERMS, set()
        for _ in range(int(_EXPANSIONS_PER_TERM * limit)):
            waiting = [card for card in self._ladder() if card.lines not in expanded]
            if not waiting:
                break
            # Climb to the full length first, since shorter cards profit from pruning longer ones.
            card = waiting[-1]
            expanded.add(card.lines)
            for lines in list(self._moves(card, limit)):
                F = np.array([card.fit.F[0], *(self._facts(line).values for line in lines)])
                self._offer(lines, self._fitter.fit(F, card.fit))
            per_row = 300 + len(card.fit.F) * (2 * len(self._tests.bins) + 40)
            if not budget.spend(2e6 + card.fit.scores.size * per_row):
                break
        return [card for card in self._ladder() if 0 < card.terms <= max_terms]

    def _ladder(self) -> list[FittedLines]:
        cards = (self._best[terms] for terms in sorted(self._best))
        return [card for card in cards if card.cost < self._to_beat(card.terms - 1)]

    def _to_beat(self, terms: int) -> float:
        return min((c.cost for c in self._best.values() if c.terms <= terms), default=np.inf)

    def _offer(self, lines: tuple[Places, ...], fit: LineFit) -> None:
        self._tried.add(lines)
        signed = list(zip(lines, np.sign(fit.coefficients[0, 1:]).tolist(), strict=True))
        if any(self._directions[test] * sign < 0 for line, sign in signed for test in line):
            return
        facts = [self._facts(line) for line in lines]
        cost = fit.loss + sum(each.price for each in facts)
        if len(fit.coefficients) == 1:
            tests = self._tests
            pulls = {(tests.columns[t], tests.trends[t] * s) for line, s in signed for t in line}
            cost += _REVERSAL_PRICE * sum(pull > 0 and (j, -1) in pulls for j, pull in pulls)
        card = FittedLines(lines, sum(each.terms for each in facts), fit, round(cost, 4))
        if card.cost < self._to_beat(card.terms):
            self._best[card.terms] = card

    def _moves(self, card: FittedLines, limit: int) -> Iterator[tuple[Places, ...]]:
        """For each length, the most promising card that is one move away."""
        fit, offered = card.fit, self._shortlist(card)
        old, new = ([self._facts(line) for line in lines] for lines in (card.lines, offered))
        values = np.array([each.values for each in new]).reshape(-1, fit.F.shape[1])
        gains, signs = fit.exchanges(
            fit.residuals @ values.T, fit.curvatures @ (values * values).T, fit.weighted @ values.T
        )
        gains[signs * [each.direction for each in new] < 0] = -np.inf
        # Row 0 removes no line, and the last column adds none.
        gains = np.column_stack([gains, -fit.removals])
        gains += np.subtract.outer([0, *(f.price for f in old)], [*(f.price for f in new), 0])
        fewer = np.subtract.outer([0, *(f.terms for f in old)], [*(f.terms for f in new), 0])
        lengths = np.minimum(card.terms - fewer, limit + 1).ravel()
        bars = np.array([*map(self._to_beat, range(limit + 1)), -np.inf])
        promising = np.flatnonzero(card.cost - gains.ravel() < bars[lengths] - 1e-3)
        reached = set()
        for move in promising[best_first(gains.ravel()[promising])].tolist():
            if lengths[move] in reached:
                continue
            removed, added = divmod(move, gains.shape[1])
            kept = [line for place, line in enumerate(card.lines, 1) if place != removed]
            lines = tuple(sorted(kept + offered[added : added + 1]))
            if lines not in self._tried and (
                added == len(new) or self._suits(offered[added], kept)
            ):
                reached.add(lengths[move])
                yield lines

    def _shortlist(self, card: FittedLines) -> list[Places]:
        """Lines worth pricing exactly: the best tests alone, and the best second tests."""
        tests, fit, n_scores = self._tests, card.fit, len(card.fit.scores)
        histograms = tests.histograms(np.vstack([fit.residuals, *fit.weighted]))
        alone, sums = np.flatnonzero(tests.alone), (tests.sums_of_lines @ histograms).T
        gains, signs = fit.exchanges(
            sums[:n_scores],
            (tests.sums_of_squares @ histograms[:, n_scores :: len(fit.F)]).T,
            sums[n_scores:].reshape(n_scores, len(fit.F), -1),
        )
        gains = coarse(gains, card.cost) - _TERM_PRICE * tests.terms[alone]
        gains -= _STEPS_PRICE * (tests.counts[alone] > 1)
        gains[signs * self._directions[alone] < 0] = -np.inf
        ranked = alone[np.argsort(-gains[0], kind="stable")]
        # Steps cannot start a pair, so each column's best condition is taken besides its best test.
        additions = self._one_per_column(ranked)[:_ADDITIONS]
        starts = self._one_per_column(ranked[tests.counts[ranked] == 1])[:_NEW_STARTS]
        members = [test for line in card.lines for test in line]
        singles = additions + [t if tests.alone[t] else int(tests.opposites[t]) for t in members]
        for _ in range(_REPLACEMENTS):
            best = gains.argmax(axis=1)
            gains[np.arange(len(gains)), best] = -np.inf
            singles += alone[best].tolist()
        conditions = [test for test in dict.fromkeys(members + starts) if tests.counts[test] == 1]
        pairs = self._pairs(card, conditions) + [
            (min(kept, near), max(kept, near))
            for line in card.lines
            for kept, moved in permutations(line, 2)
            for near in tests.neighbours(moved)
        ]
        lines = dict.fromkeys([*((test,) for test in singles), *pairs])
        # The values of a line are kept only while it stays on the shortlist.
        self._known = {line: self._facts(line) for line in (*card.lines, *lines)}
        return [line for line in lines if line not in card.lines and self._facts(line).supported]

    def _pairs(self, card: FittedLines, firsts: list[int]) -> list[Places]:
        """For each of `firsts` and its opposite, the conditions that best part its rows."""
        tests, fit = self._tests, card.fit
        if not firsts:
            return []
        met = np.array([fit.F[0], *(self._facts((test,)).values for test in firsts)])
        amounts = np.vstack([fit.residuals, fit.curvatures])[:, None] * met
        histograms = tests.histograms(amounts.reshape(-1, met.shape[1]))
        sums = np.vstack([tests.sums_of_conditions @ histograms, amounts.sum(axis=2).ravel()])
        sums = sums.reshape(len(sums), 2, -1, len(met))
        sums = np.concatenate([sums[..., 1:], sums[..., :1] - sums[..., 1:]], axis=-1)
        firsts, seconds = [*firsts, *tests.opposites[firsts].tolist()], tests.conditions
        slopes, curvatures, (slope, curvature) = sums[:-1, 0], sums[:-1, 1], sums[-1]
        parts = curvatures / (curvature + RIDGE)
        gains = ((slopes - parts * slope) ** 2 / (curvatures * (1 - parts) + RIDGE)).sum(axis=1) / 2
        gains = coarse(gains, card.cost) - _TERM_PRICE * tests.terms[seconds, None]
        taken = tests.columns[firsts]
        found: list[tuple[float, int, int]] = []
        for _ in range(2):
            gains[tests.columns[seconds, None] == taken] = -np.inf
            best = seconds[gains.argmax(axis=0)]
            found += zip((-gains.max(axis=0)).tolist(), firsts, best.tolist(), strict=True)
            taken = tests.columns[best]
        # A condition parts the rows as its opposite does.
        return [
            (min(first, test), max(first, test))
            for loss, first, second in sorted(found)[:_PAIRS]
            if loss < np.inf
            for test in (second, int(tests.opposites[second]))
        ]

    def _one_per_column(self, ranked: Ints) -> list[int]:
        firsts = np.unique(self._tests.columns[ranked], return_index=True)[1]
        return [*ranked[np.sort(firsts)].tolist()]

    def _facts(self, line: Places) -> _Facts:
        if line not in self._known:
            tests, places = self._tests, list(line)
            terms = int(tests.terms[places].sum())
            price = _PAIR_PRICE if len(line) > 1 else _STEPS_PRICE * (tests.counts[line[0]] > 1)
            first, *others = map(tests.values, line)
            values = first * others[0] if others else first
            self._known[line] = _Facts(
                terms=terms,
                price=_TERM_PRICE * terms + price,
                direction=int(np.sign(self._directions[places].sum())),
                columns=tests.columns[places].tolist(),
                values=values,
                supported=tests.supported(values),
            )
        return self._known[line]

    def _suits(self, line: Places, others: list[Places]) -> bool:
        """Whether the line would neither repeat nor cut across any of the others."""
        tests, columns = self._tests, set(self._facts(line).columns)
        alike = [other for other in others if set(self._facts(other).columns) == columns]
        if len(alike) >= _LINES_PER_COLUMN:
            return False
        if len(line) == 1 and any(tests.overlap(line[0], other[0]) for other in alike):
            return False
        return not any(tests.cross(a, b) for a in line for other in others for b in other)
