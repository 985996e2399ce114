"""The conditions of a rule's statements, which design rows fix before any scored row is read."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.record import Record
from provefit._certify.certificate import Certificate
from provefit._certify.goal import Goal
from provefit._certify.statements.estimates import chances, fit_estimates
from provefit._certify.statements.ranking import PartOrder, order_of
from provefit._certify.statements.referral import Walk, blind_walk, steps_of, walk_along
from provefit._certify.statements.risks import bands_of, margin_bands, ranges, total_cuts
from provefit._certify.statements.subgroups import Subgroups
from provefit._certify.statements.thresholds import Ladder, ladder_of
from provefit._certify.zones import Observed, Zone, totals_in
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Scorecard
from provefit._rules.steps import Vector
from provefit._tables.table import Table

# More design rows than this move no cut by much.
_MOST_ROWS = 20_000


class Layout(Record, frozen=True):
    """Without `bands` they follow from the rule alone. `cuts` divide numeric subgroup columns.

    `order` ranks the parts of a tree or list. `stated` are the risks that an earlier certificate
    gave the bands.
    """

    bands: tuple[Zone, ...] = ()
    walks: tuple[Walk, ...] = ()
    ladder: Ladder | None = None
    cuts: dict[str, Vector] = {}  # noqa: RUF012
    order: PartOrder = ()
    stated: Vector = ()


class Labelled(Protocol):
    @property
    def table(self) -> Table: ...

    @property
    def labels(self) -> Ints: ...


def lay_out(
    rule: Rule,
    goal: Goal,
    design: Labelled | None,
    n_scored: int,
    delta: float,
    subgroups: Subgroups | None = None,
    *,
    n_classes: int,
) -> Layout:
    """All that design rows fix for a rule, to be certified on `n_scored` others.

    `subgroups` are those of the design rows.
    """
    cuts = dict(subgroups.cut_on(np.arange(len(subgroups.table))).cuts) if subgroups else {}
    table, seen = _observed(rule, design)
    order = order_of(rule, seen) if n_classes == 2 else ()
    if goal.recall is not None:
        return Layout(ladder=ladder_of(rule, seen, goal.recall[0]), cuts=cuts, order=order)
    bands, targets = bands_of(rule, seen, n_scored, n_classes, goal.positive), goal.errors.items()
    if table is None or seen is None or not targets:
        walks = tuple(blind_walk(bands, *target) for target in targets)
        return Layout(bands, walks, cuts=cuts, order=order)
    steps = steps_of(seen, doubts_of(rule, table, seen, n_classes), rule.part_labels)
    walks = tuple(walk_along(steps, y, goal, n_scored, delta / len(targets)) for y in goal.errors)
    return Layout(bands, walks, cuts=cuts, order=order)


def design_bands(
    rule: Rule, design: Labelled | None, n_scored: int, n_classes: int, positive: int
) -> tuple[Zone, ...]:
    return bands_of(rule, _observed(rule, design)[1], n_scored, n_classes, positive)


def design_order(rule: Rule, design: Labelled | None) -> PartOrder:
    return () if rule.part_labels is None else order_of(rule, _observed(rule, design)[1])


def doubts_of(rule: Rule, table: Table, seen: Observed, n_classes: int) -> Floats:
    """Each row's estimated chance of being wrong."""
    estimates = fit_estimates(rule, table, seen, n_classes)
    found = chances(estimates, seen.said, rule.scores(table, n_classes))
    return 1 - found[np.arange(len(found)), seen.said.labels]


def layout_of(certificate: Certificate) -> Layout:
    """The conditions of a certified rule, to state the same about other rows."""
    decided = certificate.referral.decided if certificate.referral else ()
    walks = tuple(Walk(d.walk.label, d.walk.target, d.error.zones or (), ()) for d in decided)
    cuts: dict[str, set[float]] = {}
    for group in (statement.subgroup for statement in certificate.subgroups):
        if group and (ends := {end for end in (group.low, group.high) if end is not None}):
            cuts.setdefault(group.column.name, set()).update(ends)
    bands = certificate.risks.zones if certificate.risks else ()
    return Layout(
        bands,
        walks,
        cuts={name: tuple(sorted(ends)) for name, ends in cuts.items()},
        order=certificate.ranking.order if certificate.ranking else (),
        stated=tuple(0.5 if math.isnan(risk.rate) else risk.rate for risk in ranges(certificate)),
    )


def at_points(card: Scorecard, firsts: Sequence[int], positive: int = 1) -> Layout:
    """Bands of a two-class scorecard that begin at these totals, its base included."""
    return Layout(margin_bands(total_cuts(card, firsts), 2, positive))


def _observed(rule: Rule, design: Labelled | None) -> tuple[Table, Observed] | tuple[None, None]:
    if design is None:
        return None, None
    table = design.table.take(slice(_MOST_ROWS))
    return table, Observed(rule.place(table), design.labels[:_MOST_ROWS])


def carried_bands(layout: Layout, before: Rule, after: Rule, goal: Goal) -> tuple[Zone, ...]:
    """A scorecard's bands begin at the same points wherever its threshold has moved."""
    card, moved = before.one_total, after.one_total
    if card is None or moved is None or not moved.lines:
        return ()
    firsts = [totals_in(zone, card)[0] for zone in layout.bands]
    shifted = [first + moved.base[0] - card.base[0] for first in firsts if first is not None]
    return at_points(moved, shifted, goal.positive).bands if shifted else ()
