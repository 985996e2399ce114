"""The one way to a certificate: a finished rule is tried on the rows that it has not met."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs

from provefit import bounds
from provefit._base.arrays import Ints
from provefit._certify.assumptions import assumptions
from provefit._certify.certificate import KINDS, Certificate, ClassBound, LedgerEntry
from provefit._certify.follow_up import FollowUp
from provefit._certify.goal import Goal
from provefit._certify.layout import (
    Labelled,
    Layout,
    carried_bands,
    design_bands,
    design_order,
    lay_out,
)
from provefit._certify.plan import Route
from provefit._certify.price import ONE_MODEL, Price
from provefit._certify.statements import Evidence, Limits
from provefit._certify.statements.horizon import error_bounds, horizon_of
from provefit._certify.statements.referral import blind_walk, referral_of
from provefit._certify.statements.subgroups import Subgroups
from provefit._certify.statements.thresholds import (
    TARGET_SHARE,
    Ladder,
    Threshold,
    at_rung,
    strictest,
)
from provefit._certify.zones import Observed
from provefit._rules.rule import Rule
from provefit._tables import Table
from provefit._tables.sample import Draw, Sample

# A referral is planned as if a rule's price were at most this, so that its level stays a number.
_DEAREST_FORECAST = 30.0


class Certified(NamedTuple):
    """A rule with the bounds that a choice among rules needs. A target may have moved the rule.

    `labels` are the classes that it gave to any of the trial's rows. `completed` gives the
    certificate with all its statements.
    """

    rule: Rule
    certificate: Certificate
    labels: frozenset[int]
    completed: Callable[[], Certificate]


@dataclass
class Trial:
    """Certifies rules on one sample, whose first `design_units` in the draw are design units.

    `given` names what the user supplied in advance, and `foreign` says that the user's own code
    takes part in predicting. With `agree`, estimated chances keep to the side of the prediction.
    """

    sample: Sample
    draw: Draw
    goal: Goal
    delta: float
    route: Route = "fresh"
    design_units: int = 0
    digest: str | None = None
    subgroup_cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    given: Sequence[str] = ()
    foreign: bool = False
    agree: bool = False
    overlap_checked: bool = True

    def __post_init__(self) -> None:
        sample = self.sample
        self.design_rows = self.draw.design_rows(self.design_units)
        self.rows = self.draw.other_rows(self.design_units)  # the anchors and the scored rows
        self._n_tested = len(self.rows)  # censored ones too, since a layout must not depend on them
        truth, self._follow_up = sample.labels, FollowUp.of(sample, self.goal)
        if self._follow_up is not None:
            truth, self._tested = (
                self._follow_up.labels(self.goal.positive),
                sample.table.take(self.rows),
            )
            self._follow_up = self._follow_up.take(self.rows)
            self.rows = self.rows[self._follow_up.known]
        # These are copies, so statements can be made later, when the user's array has changed.
        self.table, self._truth = sample.table.take(self.rows), truth[self.rows]
        self._versus = sample.versus and sample.versus.take(self.rows)
        self._subgroups = None
        if sample.subgroups is not None:
            columns = sample.subgroups.take(np.arange(len(sample.labels)))
            self._subgroups = Subgroups(columns, self.subgroup_cuts)

    def certify(
        self,
        rule: Rule,
        price: Price = ONE_MODEL,
        *,
        design: Labelled | None = None,
        layout: Layout | None = None,
    ) -> Certified:
        """`price` pays for all that the trial's rows had to say in the choice of the rule.

        The conditions of its statements come from `layout` where a draft or an earlier certificate
        fixed them, and otherwise from the `design` rows or from the rule alone.
        """
        if price.log_growth:  # it covers the rule's own border, and no other cut of its score
            design = None
        layout = self._lay_out(rule, price, design, layout)
        moved, threshold = rule, None
        if layout.ladder is not None and self.goal.recall is not None:
            moved, threshold = self._set_threshold(rule, price, layout.ladder, self.goal.recall[1])
        said = moved.place(self.table) if layout.walks else moved.decide(self.table)
        anchors = moved.rows if self.route in ("all", "rest") else ()
        certificate = self.issue(said.labels, anchors, price, threshold)
        limits = Limits(_with_threshold(price, threshold), self.delta, certificate.scored)
        if (
            self.draw.groups is not None
            and self.route in ("design", "fresh")
            and not self._follow_up
        ):
            certificate = self._with_whole_groups(moved, certificate, limits)
        if layout.walks:
            scored = Observed(said, self._truth).take(self._scored(anchors))
            referral = referral_of(layout.walks, scored, limits, self.goal)
            certificate = structs.replace(certificate, referral=referral)

        def completed() -> Certificate:
            bands = layout.bands
            if layout.ladder is not None:
                bands = carried_bands(layout, rule, moved, self.goal)
            bands = bands or design_bands(
                moved, design, self._n_tested, self._n_classes, self.goal.positive
            )
            order = (layout.order or design_order(moved, design)) if self._n_classes == 2 else ()
            fixed = structs.replace(layout, bands=bands, order=order)
            evidence = self._evidence(moved, anchors, limits, fixed)
            found = certificate
            for name, kind in KINDS.items():
                if kind.state is not None:
                    found = structs.replace(found, **{name: kind.state(evidence, found)})
            return found if evidence.followed is None else self._by_horizon(evidence, found)

        if self._follow_up is not None:  # its bounds follow from its bands, so nothing can wait
            certificate = completed()
            return Certified(
                moved, certificate, frozenset(said.labels.tolist()), lambda: certificate
            )
        return Certified(moved, certificate, frozenset(np.unique(said.labels).tolist()), completed)

    def issue(
        self,
        predicted: Ints,
        anchors: Sequence[int],
        price: Price,
        threshold: Threshold | None = None,
    ) -> Certificate:
        """The error bounds of a rule that predicts `predicted` on `rows`."""
        truth, n_classes = self._truth, self._n_classes
        wrong, anchor = predicted != truth, np.isin(self.rows, anchors)
        scored = np.bincount(truth[~anchor], minlength=n_classes).tolist()
        errors = np.bincount(truth[wrong & ~anchor], minlength=n_classes).tolist()
        per_class = []
        for code, (label, k, n) in enumerate(zip(self.sample.classes, errors, scored, strict=True)):
            counted, delta = k, self.delta / n_classes
            if threshold is not None:
                found = code == threshold.label
                counted = threshold.allowed if found else k
                delta = self.delta * (TARGET_SHARE if found else 1 - TARGET_SHARE)
            per_class.append(ClassBound(label, k, n, price.bound(counted, n, delta)))
        price, grouped = _with_threshold(price, threshold), self.draw.groups is not None
        certificate = Certificate(
            bound=price.bound(sum(errors), sum(scored), self.delta),
            delta=self.delta,
            errors=sum(errors),
            scored=sum(scored),
            per_class=tuple(per_class),
            route=self.route,
            tail="hypergeometric" if price.log_growth else "binomial",
            ledger=tuple(LedgerEntry(*entry) for entry in price.ledger(len(self.rows)).items()),
            theorem3=self._theorem3(float(wrong.sum() / max(len(wrong), 1)), price),
            rows=self.draw.n_rows,
            groups=self.draw.n_units if grouped else None,
            seed=self.draw.seed,
            design_rows=self._listed_design_rows,
            anchor_rows=tuple(np.sort(self.rows[anchor]).tolist()),
            digest=self.digest,
            assumptions=(),
            threshold=threshold,
            prevalence=self.goal.prevalence,
            group_column=self.sample.group_column,
            unlabelled=self.sample.unlabelled,
            independent=self.sample.independent,
            overlap_checked=self.overlap_checked,
        )
        assumed = assumptions(certificate, self.given, self.foreign)
        return structs.replace(certificate, assumptions=assumed)

    @property
    def _n_classes(self) -> int:
        return len(self.sample.classes)

    @cached_property
    def _listed_design_rows(self) -> tuple[int, ...]:
        return tuple(np.sort(self.design_rows).tolist())

    def _scored(self, anchors: Sequence[int]) -> Ints:
        """The places of the scored rows among `rows`."""
        return np.flatnonzero(~np.isin(self.rows, anchors))

    def _lay_out(
        self, rule: Rule, price: Price, design: Labelled | None, given: Layout | None
    ) -> Layout:
        goal = self.goal
        if given is not None:
            if not given.bands or given.walks:
                return given
            walks = tuple(blind_walk(given.bands, *target) for target in goal.errors.items())
            return structs.replace(given, walks=walks)
        searched = self.route in ("all", "rest")
        if not goal.errors and (goal.recall is None or searched):
            return Layout()  # bands can wait until the rule is chosen
        delta = self.delta * math.exp(-min(sum(price.choices.values()), _DEAREST_FORECAST))
        return lay_out(rule, goal, design, len(self.rows), delta, n_classes=self._n_classes)

    def _set_threshold(
        self, rule: Rule, price: Price, ladder: Ladder, target: float
    ) -> tuple[Rule, Threshold]:
        own = self.table.take(np.flatnonzero(self._truth == ladder.label))

        def misses_at(rung: int) -> int:
            return int((at_rung(rule, ladder, rung).decide(own).labels != ladder.label).sum())

        limits = Limits(price, self.delta, len(own))
        rung, threshold = strictest(misses_at, ladder, target, len(own), limits)
        return at_rung(rule, ladder, rung), threshold

    def _evidence(
        self, rule: Rule, anchors: Sequence[int], limits: Limits, layout: Layout
    ) -> Evidence:
        places = self._scored(anchors)
        table = self.table.take(places) if anchors else self.table
        return Evidence(
            rule=rule,
            goal=self.goal,
            n_classes=self._n_classes,
            limits=limits,
            table=table,
            seen=Observed(rule.place(table), self._truth[places]),
            positions=self.rows[places],
            drawn=np.argsort(self.draw.turns(self.rows[places])),
            layout=layout,
            subgroups=self._subgroups and self._subgroups.cut_on(self.design_rows, layout.cuts),
            agree=self.agree,
            versus=self._versus and self._versus.take(places),
            followed=self._follow_up and (rule.place(self._tested), self._follow_up),
        )

    def _with_whole_groups(
        self, rule: Rule, certificate: Certificate, limits: Limits
    ) -> Certificate:
        """A group's mean loss has the mean of a random row's, and varies less."""
        table, labels, groups = self._whole_groups
        losses = np.bincount(groups, rule.decide(table).labels != labels) / np.bincount(groups)
        bound, mean = limits.mean_upper(losses, 1.0), round(float(losses.mean()), 4)
        return structs.replace(certificate, bound=bound, group_error=mean)

    @cached_property
    def _whole_groups(self) -> tuple[Table, Ints, Ints]:
        sample = self.sample
        assert sample.groups is not None
        rows = np.setdiff1d(np.arange(len(sample.labels)), self.design_rows)
        groups = np.unique(sample.groups[rows], return_inverse=True)[1]
        return sample.table.take(rows), sample.labels[rows], groups

    def _by_horizon(self, evidence: Evidence, found: Certificate) -> Certificate:
        assert self.sample.time is not None
        bound, class_bounds = error_bounds(evidence, found)
        pairs = zip(found.per_class, class_bounds, strict=True)
        found = structs.replace(
            found,
            bound=bound,
            per_class=tuple(structs.replace(entry, bound=own) for entry, own in pairs),
            theorem3=None,
            horizon=horizon_of(evidence, self.sample.time.columns[0].name),
        )
        return structs.replace(found, assumptions=assumptions(found, self.given, self.foreign))

    def _theorem3(self, training_error: float, price: Price) -> float | None:
        if price.log_shatter is None or not len(self.rows):
            return None
        log_count = price.log_shatter + sum(price.choices.values())
        deviation = bounds.uniform_deviation(len(self.rows), log_count, self.delta)
        return min(training_error + deviation, 1.0)


def _with_threshold(price: Price, threshold: Threshold | None) -> Price:
    """What every statement but the per-class bounds pays."""
    if threshold is None:
        return price
    return replace(price, choices=price.choices | {"threshold": math.log(threshold.rungs)})
