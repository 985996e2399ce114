"""Certifying a rule on scored rows, with all its statements."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs

from provefit._base.arrays import Ints
from provefit._certify.certificate import Certificate
from provefit._certify.goal import Goal
from provefit._certify.issue import Issuer, with_threshold
from provefit._certify.price import ONE_MODEL, Price
from provefit._certify.statements.estimates import fit_estimates
from provefit._certify.statements.layout import Ladder, Layout
from provefit._certify.statements.limits import Limits
from provefit._certify.statements.placing import Observed, totals_in
from provefit._certify.statements.planning import at_points, design_bands, lay_out
from provefit._certify.statements.records import Risks, Statement, Threshold, Zone
from provefit._certify.statements.referral import blind_walk, referral_of
from provefit._certify.statements.risks import band_statements
from provefit._certify.statements.subgroups import Subgroups
from provefit._certify.statements.thresholds import at_rung, strictest
from provefit._rules.rule import Rule
from provefit._tables.table import Table


class Certified(NamedTuple):
    """A rule with the statements that a choice among rules needs, and their price.

    `labels` are the classes that it gave to any of the issuer's rows.
    """

    rule: Rule
    certificate: Certificate
    price: Price
    labels: frozenset[int]


@dataclass(frozen=True)
class Trial:
    """`table` holds the issuer's rows alone, and `subgroups` all rows."""

    issuer: Issuer
    table: Table
    goal: Goal
    subgroups: Subgroups | None = None

    def certify(self, rule: Rule, price: Price, layout: Layout) -> Certified:
        """The bounds, with the threshold or the referral that the goal asks for."""
        threshold = None
        if layout.ladder is not None and self.goal.recall is not None:
            rule, threshold = self._set_threshold(rule, price, layout.ladder, self.goal.recall[1])
        said = rule.place(self.table) if layout.walks else rule.decide(self.table)
        anchors = rule.rows if self.issuer.route in ("all", "rest") else ()
        certificate = self.issuer.issue(said.labels, anchors, price, threshold)
        price = with_threshold(price, threshold)
        if layout.walks:
            scored = Observed(said, self._truth).take(self._scored(certificate))
            limits = Limits(price, certificate.delta, certificate.scored)
            referral = referral_of(layout.walks, scored, limits)
            certificate = structs.replace(certificate, referral=referral)
        return Certified(rule, certificate, price, frozenset(np.unique(said.labels).tolist()))

    def complete(self, certified: Certified, bands: tuple[Zone, ...], agree: bool) -> Certificate:
        """With the risks and the subgroups, which no choice among rules reads."""
        rule, certificate, price, _ = certified
        n_classes, positive = len(self.issuer.classes), self.goal.positive
        places = self._scored(certificate)
        table = self.table.take(places) if certificate.anchor_rows else self.table
        scored = Observed(rule.place(table), self._truth[places])
        limits = Limits(price, certificate.delta, certificate.scored)
        stated = band_statements(bands, scored, limits, n_classes, positive)
        risks = Risks(positive, stated, fit_estimates(rule, table, scored, n_classes), agree)
        groups = subgroup_statements(self.subgroups, self.issuer, places, scored, limits)
        return structs.replace(certificate, risks=risks, subgroups=groups)

    @cached_property
    def _truth(self) -> Ints:
        return self.issuer.labels[self.issuer.rows]

    def _scored(self, certificate: Certificate) -> Ints:
        return np.flatnonzero(~np.isin(self.issuer.rows, certificate.anchor_rows))

    def _set_threshold(
        self, rule: Rule, price: Price, ladder: Ladder, target: float
    ) -> tuple[Rule, Threshold]:
        own = self.table.take(np.flatnonzero(self._truth == ladder.label))

        def misses_at(rung: int) -> int:
            return int((at_rung(rule, ladder, rung).decide(own).labels != ladder.label).sum())

        limits = Limits(price, self.issuer.delta, len(own))
        rung, threshold = strictest(misses_at, ladder, target, len(own), limits)
        return at_rung(rule, ladder, rung), threshold


def subgroup_statements(
    subgroups: Subgroups | None, issuer: Issuer, places: Ints, scored: Observed, limits: Limits
) -> tuple[Statement, ...]:
    """`places` are those of the scored rows among the issuer's."""
    if subgroups is None:
        return ()
    design = issuer.draw.design_rows(issuer.design_units)
    seen = np.concatenate([design, issuer.rows])
    about = (issuer.rows[places], scored, limits, len(issuer.classes))
    return subgroups.cut_on(design).statements(seen, *about)


def _carried(layout: Layout, before: Rule, after: Rule, goal: Goal) -> tuple[Zone, ...]:
    """A scorecard's bands begin at the same points wherever its threshold has moved."""
    card, moved = before.one_total, after.one_total
    if card is None or moved is None or not moved.lines:
        return ()
    firsts = [totals_in(zone, card)[0] for zone in layout.bands]
    shifted = [first + moved.base[0] - card.base[0] for first in firsts if first is not None]
    return at_points(moved, shifted, goal.positive).bands if shifted else ()


def certify_fixed(
    rule: Rule,
    layout: Layout | None,
    goal: Goal,
    issuer: Issuer,
    table: Table,
    subgroups: Subgroups | None = None,
) -> tuple[Rule, Certificate]:
    """Certify a rule that was made without any row of `table`. A ladder may move its threshold."""
    n_scored, n_classes = len(issuer.rows), len(issuer.classes)
    if layout is None:
        layout = lay_out(rule, goal, None, n_scored, issuer.delta, n_classes=n_classes)
    elif layout.bands and not layout.walks and goal.errors:
        walks = tuple(blind_walk(layout.bands, *target) for target in goal.errors.items())
        layout = structs.replace(layout, walks=walks)
    if subgroups is not None:
        numeric = {c.name for c in subgroups.table.columns if c.kind in ("number", "date")}
        known = {name: cuts for name, cuts in layout.cuts.items() if name in numeric}
        subgroups = replace(subgroups, cuts=known | dict(subgroups.cuts))
    trial = Trial(issuer, table.take(issuer.rows), goal, subgroups)
    certified = trial.certify(rule, ONE_MODEL, layout)
    bands = layout.bands if layout.ladder is None else _carried(layout, rule, certified.rule, goal)
    bands = bands or design_bands(certified.rule, None, n_scored, n_classes, goal.positive)
    return certified.rule, trial.complete(certified, bands, agree=False)
