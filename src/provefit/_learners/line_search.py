"""Which lines a scorecard has: a floating search that keeps the best card of each length.

Each class is fitted against the rest by logistic regression. Near a fit the loss is about
quadratic, which prices every addition, removal and exchange of a line at once. Only the most
promising are then fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._learners.cards import CellRows
from provefit._learners.line_tests import LineTests
from provefit._learners.rounding import best_first, coarse
from provefit._search.budget import Budget

# The places of one test or two in `LineTests`.
Line: TypeAlias = tuple[int, ...]

P = {
    "ridge": 0.1,
    "term": 1.0,
    "pair": 1.0,
    "steps": 0.3,
    "slack": 2,
    "rounds": 3,
    "singles": 12,
    "pairs": 24,
    "fresh": 2,
    "stepspair": 1,
    "tries": 1,
}
_INTERCEPT_RIDGE = 1e-3
_NEWTON_STEPS, _CONVERGED = 12, 0.02
_LINES_PER_COLUMN = 2


class Fit(NamedTuple):
    """`F` has the values of a constant and of each line, and `scores` is `coefficients @ F`.

    `cost` is the loss in nats, with the prices of the lines.
    """

    lines: tuple[Line, ...]
    terms: int
    F: Floats
    coefficients: Floats
    scores: Floats
    cost: float


class _Quadratic(NamedTuple):
    """The loss near a fit, for each class: by row, and the inverse Hessian of its coefficients."""

    residuals: Floats
    curvatures: Floats
    inverse: Floats


@dataclass
class LineSearch:
    """`directions` has the sign that each test's points must have, or 0."""

    tests: LineTests
    rows: CellRows
    directions: Ints

    def __post_init__(self) -> None:
        targets = self.rows.targets.T
        self.targets = np.ascontiguousarray(targets[int(len(targets) == 2) :])
        self.weights = self.rows.weights

    def best_fits(self, max_terms: int, budget: Budget) -> list[Fit]:
        """For each number of terms, the best card found, if it beats the shorter ones."""
        empty = self._fit((), np.ones((1, len(self.weights))), np.zeros((len(self.targets), 1)))
        best, limit = {0: empty}, max_terms + P["slack"]
        tried, expanded = {empty.lines}, set()
        for _ in range(int(P["rounds"] * limit)):
            waiting = [fit for fit in _undominated(best) if fit.lines not in expanded]
            if not waiting:
                break
            # Climb to the full length first, since shorter cards profit from pruning longer ones.
            fit = waiting[-1]
            expanded.add(fit.lines)
            fits = 0
            for lines, start, values in self._moves(fit, best, limit, tried):
                tried.add(lines)
                new, fits = self._fit(lines, values, start), fits + 1
                if self._obeys(lines, new.coefficients) and new.cost < _to_beat(best, new.terms):
                    best[new.terms] = new
            size = fit.scores.size
            work = 1e6 + size * (len(fit.F) * (2 * len(self.tests.bins) + 20) + 150 * fits)
            if not budget.spend(work):
                break
        return [fit for fit in _undominated(best) if 0 < fit.terms <= max_terms]

    def quadratic(self, fit: Fit) -> _Quadratic:
        p = _sigmoid(fit.scores)
        curvatures = self.weights * p * (1 - p)
        hessians = (curvatures[:, None] * fit.F) @ fit.F.T + np.diag(_ridges(len(fit.F)))
        return _Quadratic(self.weights * (self.targets - p), curvatures, np.linalg.inv(hessians))

    def _moves(
        self, fit: Fit, best: dict[int, Fit], limit: int, tried: set[tuple[Line, ...]]
    ) -> Iterator[tuple[tuple[Line, ...], Floats, Floats]]:
        """For each length, the most promising card one move away, with a start and its `F`."""
        near = self.quadratic(fit)
        offered = self._shortlist(fit, near)
        values = np.array([self._values(line) for line in offered]).reshape(-1, fit.F.shape[1])
        weighted = near.curvatures[:, None] * fit.F
        gains, signs = _exchanges(
            fit,
            near,
            near.residuals @ values.T,
            near.curvatures @ (values * values).T,
            weighted @ values.T,
        )
        # Row 0 removes no line, and the last column adds none.
        gains = np.column_stack([gains, -_removals(fit, near)])
        prices, terms = (np.array([0, *map(f, fit.lines)]) for f in (self._price, self._terms))
        gains += prices[:, None] - np.array([*map(self._price, offered), 0])
        lengths = fit.terms - terms[:, None] + np.array([*map(self._terms, offered), 0])
        wanted = np.array([self._direction(line) for line in offered])
        gains[:, :-1][signs * wanted < 0] = -np.inf
        bars = np.array([_to_beat(best, length) for length in range(limit + 1)] + [-np.inf])
        promising = np.flatnonzero(
            fit.cost - gains < bars[np.minimum(lengths, limit + 1)] + P.get("hope", 0.0)
        )
        done: list[int] = []
        for move in promising[best_first(gains.ravel()[promising])].tolist():
            removed, added = divmod(move, gains.shape[1])
            if done.count(lengths[removed, added]) >= P["tries"]:
                continue
            kept = [i for i in range(len(fit.F)) if i == 0 or i != removed]
            old, new = [fit.lines[i - 1] for i in kept[1:]], offered[added : added + 1]
            lines = tuple(sorted(old + new))
            if lines in tried or (new and not self._suits(new[0], old)):
                continue
            done.append(lengths[removed, added])
            F = np.vstack([fit.F[kept], values[added : added + 1]])
            F = F[[0, *(1 + (old + new).index(line) for line in lines)]]
            # Start from the scores nearest to those of the present fit.
            weighted = near.curvatures[:, None] * F
            gram = weighted @ F.T + np.diag(_ridges(len(F)))
            yield lines, np.linalg.solve(gram, weighted @ fit.scores[:, :, None])[:, :, 0], F

    def _shortlist(self, fit: Fit, near: _Quadratic) -> list[Line]:
        """Lines worth pricing exactly: the best tests alone, and the best second tests."""
        tests = self.tests
        amounts = np.vstack([near.residuals, *(near.curvatures[:, None] * fit.F)])
        histograms = tests.rows_in_bins @ np.ascontiguousarray(amounts.T)
        n_scores, alone = len(near.residuals), np.flatnonzero(tests.alone)
        sums = (tests.matrix @ histograms)[alone].T
        curvatures = (tests.squares @ histograms[:, n_scores :: len(fit.F)])[alone].T
        crossed = sums[n_scores:].reshape(n_scores, len(fit.F), -1)
        gains, signs = _exchanges(fit, near, sums[:n_scores], curvatures, crossed)
        gains[signs * self.directions[alone] < 0] = -np.inf
        gains = coarse(np.maximum(gains, -fit.cost), fit.cost)
        gains -= P["term"] * tests.terms[alone] + P["steps"] * (tests.counts[alone] > 1)
        additions = _one_per_column(alone, gains[0], tests.columns)[: P["singles"]]
        exchanges = alone[np.argsort(-gains[1:], kind="stable")[:, :3]].ravel().tolist()
        members = [test for line in fit.lines for test in line]
        singles = [test if tests.alone[test] else tests.opposites[test] for test in members]
        lines: list[Line] = [(int(test),) for test in (*additions, *exchanges, *singles)]
        lines += self._pairs(fit, near, list(dict.fromkeys(members + additions[: P["fresh"]])))
        return [line for line in dict.fromkeys(lines) if line not in fit.lines]

    def _pairs(self, fit: Fit, near: _Quadratic, firsts: list[int]) -> list[Line]:
        """For each of `firsts` and its opposite, the tests that best part the rows that meet it."""
        tests, n_scores = self.tests, len(near.residuals)
        if not P["stepspair"]:
            firsts = [t for t in firsts if tests.counts[t] == 1]
        if not firsts:
            return []
        values = np.array([np.ones(fit.F.shape[1]), *map(tests.values, firsts)])
        amounts = np.vstack(
            [*(near.residuals[:, None] * values), *(near.curvatures[:, None] * values**2)]
        )
        histograms = tests.rows_in_bins @ np.ascontiguousarray(amounts.T)
        histograms = np.vstack([histograms, amounts.sum(axis=1)]).reshape(
            -1, 2, n_scores, len(values)
        )
        flags = np.flatnonzero(tests.counts[firsts] == 1)
        opposites = histograms[..., :1] - histograms[..., 1 + flags]
        histograms = np.concatenate([histograms[..., 1:], opposites], axis=-1)
        firsts = [*firsts, *tests.opposites[firsts][flags].tolist()]
        (slope, curvature), by_bin = histograms[-1], histograms[:-1]
        # A condition parts the rows as its opposite does.
        alone = np.flatnonzero(tests.alone)
        sums = (tests.matrix @ by_bin.reshape(len(by_bin), -1))[alone].reshape(
            len(alone), 2, n_scores, -1
        )
        squares = (tests.squares @ by_bin[:, 1].reshape(len(by_bin), -1))[alone].reshape(
            len(alone), n_scores, -1
        )
        means = sums[:, 1] / (curvature + P["ridge"])
        gains = (
            (sums[:, 0] - means * slope) ** 2
            / (np.maximum(squares - means * sums[:, 1], 0) + P["ridge"])
        ).sum(axis=1) / 2
        gains = coarse(gains, fit.cost) - P["term"] * tests.terms[alone, None]
        stepped = tests.counts[alone, None] > 1
        barred = (tests.columns[alone, None] == tests.columns[firsts]) | stepped & (
            (tests.counts[firsts] > 1) | (not P["stepspair"])
        )
        gains[barred] = -np.inf
        chosen = []
        for _ in range(2):
            seconds = gains.argmax(axis=0)
            chosen += zip(
                (-gains.max(axis=0)).tolist(), firsts, alone[seconds].tolist(), strict=True
            )
            gains[tests.columns[alone, None] == tests.columns[alone[seconds]]] = -np.inf
        return [
            (min(first, test), max(first, test))
            for loss, first, second in sorted(chosen)[: P["pairs"]]
            if loss < np.inf
            for test in (second, int(tests.opposites[second]))
        ]

    def _fit(self, lines: tuple[Line, ...], F: Floats, coefficients: Floats) -> Fit:
        """Newton's method, with steps halved until the loss falls."""
        ridges = _ridges(len(F))
        scores = coefficients @ F
        loss, p = self._loss(coefficients, scores)
        for _ in range(_NEWTON_STEPS):
            slopes = (self.weights * (self.targets - p)) @ F.T - ridges * coefficients
            hessians = ((self.weights * p * (1 - p))[:, None] * F) @ F.T + np.diag(ridges)
            step = np.linalg.solve(hessians, slopes[:, :, None])[:, :, 0]
            if np.vdot(step, slopes) < _CONVERGED:
                break
            before = loss
            for shrinkage in 0.5 ** np.arange(10):
                moved = coefficients + shrinkage * step
                scores = moved @ F
                loss, p = self._loss(moved, scores)
                if loss <= before:
                    break
            coefficients = moved
        cost = round(loss + sum(map(self._price, lines)), 4)
        return Fit(lines, sum(map(self._terms, lines)), F, coefficients, scores, cost)

    def _loss(self, coefficients: Floats, scores: Floats) -> tuple[float, Floats]:
        """In nats, and the probabilities."""
        p = _sigmoid(scores)
        nats = ((1 - self.targets) * scores - np.log(p)) @ self.weights
        return float(nats.sum() + (coefficients**2 @ _ridges(coefficients.shape[1])).sum() / 2), p

    def _values(self, line: Line) -> Floats:
        first, *others = map(self.tests.values, line)
        return first * others[0] if others else first

    def _terms(self, line: Line) -> int:
        return sum(self.tests.terms[test] for test in line)

    def _price(self, line: Line) -> float:
        stepped = any(self.tests.counts[test] > 1 for test in line)
        return (
            P["term"] * self._terms(line)
            + P["pair"] * (len(line) - 1) * (1 + stepped)
            + P["steps"] * stepped
        )

    def _direction(self, line: Line) -> int:
        return int(np.sign(sum(self.directions[test] for test in line)))

    def _obeys(self, lines: tuple[Line, ...], coefficients: Floats) -> bool:
        signed = zip(lines, coefficients[0, 1:].tolist(), strict=True)
        return all(self.directions[test] * value >= 0 for line, value in signed for test in line)

    def _suits(self, line: Line, others: list[Line]) -> bool:
        """Whether the line would neither repeat nor undo any of the others."""
        tests = self.tests
        columns = sorted(tests.columns[test] for test in line)
        alike = [o for o in others if sorted(tests.columns[test] for test in o) == columns]
        if len(alike) >= _LINES_PER_COLUMN:
            return False
        return len(line) > 1 or not any(tests.overlap(line[0], other[0]) for other in alike)


def _exchanges(
    fit: Fit, near: _Quadratic, slopes: Floats, curvatures: Floats, crossed: Floats
) -> tuple[Floats, Floats]:
    """The fall in loss if each new line replaces each old one (in row 0, none), and its sign.

    By class, the new lines have these `slopes` and `curvatures`, and `crossed` with the old.
    """
    shadows = near.inverse @ crossed
    unexplained = np.maximum(curvatures - (shadows * crossed).sum(axis=1), 0) + P["ridge"]
    freed = shadows / np.diagonal(near.inverse, axis1=1, axis2=2)[:, :, None]
    freed[:, 0] = 0
    slopes = slopes[:, None] + fit.coefficients[:, :, None] * freed
    gains = (slopes**2 / (unexplained[:, None] + shadows * freed)).sum(axis=0) / 2
    return gains - _removals(fit, near)[:, None], np.sign(slopes[0])


def _removals(fit: Fit, near: _Quadratic) -> Floats:
    """The rise in loss without each line; the constant always stays."""
    rises = (fit.coefficients**2 / np.diagonal(near.inverse, axis1=1, axis2=2)).sum(axis=0) / 2
    return np.append(0.0, rises[1:])


def _one_per_column(places: Ints, gains: Floats, columns: Ints) -> list[int]:
    ranked = places[np.argsort(-gains, kind="stable")]
    return ranked[np.sort(np.unique(columns[ranked], return_index=True)[1])].tolist()


def _undominated(best: dict[int, Fit]) -> list[Fit]:
    return [best[terms] for terms in sorted(best) if best[terms].cost < _to_beat(best, terms - 1)]


def _to_beat(best: dict[int, Fit], terms: int) -> float:
    return min((fit.cost for length, fit in best.items() if length <= terms), default=np.inf)


def _ridges(count: int) -> Floats:
    return np.append(_INTERCEPT_RIDGE, np.full(count - 1, P["ridge"]))


def _sigmoid(scores: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(scores, -500)))
