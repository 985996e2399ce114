"""Where a rule puts rows. The model format fixes this arithmetic, and exports repeat it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._certify.statements.records import Zone
from provefit._rules.decision import NO_PART, Decision
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.rule_list import RuleList
from provefit._rules.scorecard import Scorecard
from provefit._rules.trees import Leaf, Tree
from provefit._tables.table import Table

_CELLS_PER_BATCH = 1 << 20


class Observed(NamedTuple):
    """What a classifier said of some rows, and their true classes."""

    said: Decision
    truth: Ints

    @property
    def wrong(self) -> Bools:
        return self.said.labels != self.truth

    def take(self, rows: Ints | Bools | slice) -> "Observed":
        labels, parts, margins = self.said
        return Observed(Decision(labels[rows], parts[rows], margins[rows]), self.truth[rows])


def place(rule: Rule, table: Table) -> Decision:
    """As `rule.decide`, but with margins that are the same on every machine."""
    decision, hypothesis = rule.decide(table), rule.hypothesis
    if not isinstance(hypothesis, Linear) or not len(table):
        return decision
    step = max(_CELLS_PER_BATCH // len(hypothesis.weights[0]), 256)
    batches = (table.take(slice(start, start + step)) for start in range(0, len(table), step))
    margins = [_linear_margins(hypothesis, rule.features(batch)) for batch in batches]
    return decision._replace(margins=np.nan_to_num(np.concatenate(margins)))


def part_labels(rule: Rule) -> dict[int, int] | None:
    """The class of each leaf or clause; None for a rule whose zones go by margins."""
    hypothesis = rule.hypothesis
    if isinstance(hypothesis, Tree):
        return dict(enumerate(node.label for node in hypothesis.nodes if isinstance(node, Leaf)))
    if isinstance(hypothesis, RuleList):
        labels = dict(enumerate(clause.label for clause in hypothesis.clauses))
        return labels | {NO_PART: hypothesis.default}
    return None


def inside(zones: Iterable[Zone], said: Decision) -> Bools:
    """Whether each row lies in any of the zones."""
    found = np.zeros(len(said.labels), dtype=bool)
    for zone in zones:
        within = said.labels == zone.label
        if zone.parts is not None:
            within &= np.isin(said.parts, zone.parts)
        if zone.low is not None:
            within &= said.margins >= zone.low
        if zone.high is not None:
            within &= said.margins < zone.high
        found |= within
    return found


def positions(zones: Sequence[Zone], said: Decision) -> Ints:
    """The first zone in which each row lies, or their number for a row in none."""
    found = np.full(len(said.labels), len(zones))
    for position, zone in reversed(list(enumerate(zones))):
        found[inside([zone], said)] = position
    return found


def totals_in(zone: Zone, card: Scorecard) -> tuple[int | None, int | None]:
    """The least and the greatest total of a two-class scorecard in a zone; None for no limit."""
    # A total t has the margin |t - 0.5|, so k steps from the border the margin is k + 0.5.
    near = 0 if zone.low is None else max(int(np.ceil(zone.low - 0.5)), 0)
    far = None if zone.high is None else int(np.ceil(zone.high - 0.5)) - 1
    if zone.label == card.toward:
        return 1 + near, None if far is None else 1 + far
    return None if far is None else -far, -near


def _linear_margins(linear: Linear, X: Floats) -> Floats:
    """Each score starts at its intercept, and adds its nonzero terms from left to right."""
    weights = np.array(linear.weights)
    scores = np.repeat(np.array(linear.intercepts)[:, None], len(X), axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        for j in np.flatnonzero(weights.any(axis=0)):
            scores += weights[:, j, None] * X[:, j]
        if len(weights) == 1:
            return np.abs(scores[0])
        second, first = np.sort(scores, axis=0)[-2:]
        return first - second
