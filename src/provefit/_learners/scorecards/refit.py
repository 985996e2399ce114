"""New points for the lines of a scorecard that somebody else has written."""

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._learners.scorecards.points import cut_off, whole_points
from provefit._learners.teachers.regression import Logistic, with_ones
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Scorecard
from provefit._tables.table import Table

# A normal prior of about 1.4 on the log odds that a line is worth.
_PENALTY = 0.5


def refitted(rule: Rule, table: Table, labels: Ints, weights: Floats | None = None) -> Rule:
    """The same lines in the same order, with the points and the cut-off that suit these rows.

    A line that adds nothing to the others gets 0 points.
    """
    card = rule.hypothesis
    if not isinstance(card, Scorecard) or not card.lines:
        raise InputError("only a scorecard with at least one line has points to learn")
    weights = np.ones(len(labels)) if weights is None else weights / weights.mean()
    two_classes = len(card.base) == 1
    targets = np.eye(max(len(card.base), 2))[1 * (labels == card.toward) if two_classes else labels]
    X = rule.features(table)
    earned = np.column_stack([line.values(X) for line in card.lines])
    means = weights @ earned / len(earned)
    solver = Logistic(with_ones(earned - means), targets, weights)
    solver.solve(_PENALTY, Budget())
    slopes, starts = solver.coefficients[:-1], solver.coefficients[-1]
    if two_classes:
        slopes = slopes[:, 1:]

    # To be rounded, a line is like a column of two ranges that are equally likely.
    shares = weights @ targets / len(targets)
    variances = weights @ (earned - means) ** 2 * (shares * (1 - shares)).mean()
    rounded, unit = whole_points(
        [np.outer(slope, [0, 1]) for slope in slopes],
        [np.full((slopes.shape[1], 2), 2 * variance) for variance in variances],
    )
    points = np.array([each[:, 1] for each in rounded])
    if two_classes:
        base = [cut_off(earned @ points[:, 0], targets, weights)]
    else:
        base = np.rint((starts - starts.max()) / unit - means @ points).astype(int).tolist()
    pairs = zip(card.lines, points.tolist(), strict=True)
    lines = tuple(replace(line, points=tuple(new)) for line, new in pairs)
    return Rule(rule.features, replace(card, lines=lines, base=tuple(base)))
