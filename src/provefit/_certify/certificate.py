"""The guarantee, with everything that it was computed from."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import force_setattr, replace

from provefit._base.errors import InputError
from provefit._base.record import Chance, Count, Record, require
from provefit._certify.goal import Goal
from provefit._certify.price import ONE_MODEL
from provefit._certify.statements import (
    Evidence,
    Interval,
    Limits,
    Statement,
    benefit,
    calibration,
    ranking,
    referral,
    risks,
    subgroups,
    thresholds,
)
from provefit._certify.statements.benefit import Benefit
from provefit._certify.statements.calibration import Calibration
from provefit._certify.statements.floor import Floor
from provefit._certify.statements.horizon import Horizon
from provefit._certify.statements.ranking import Comparison, Ranking
from provefit._certify.statements.referral import Referral
from provefit._certify.statements.risks import Risks
from provefit._certify.statements.thresholds import Threshold
from provefit._rules.rule import Rule
from provefit._tables.table import Label


class LedgerEntry(Record, frozen=True):
    """A choice made by looking at scored rows, which divides delta by exp(log_cost)."""

    name: str
    log_cost: Annotated[float, Meta(ge=0, le=1e15)]


class ClassBound(Record, frozen=True):
    label: Label
    errors: Count
    scored: Count
    bound: Chance


class AtPrevalence(NamedTuple):
    """Guarantees where the positive class has a stated share of the population.

    `error` is an upper bound and the other four are lower bounds. All five hold at once.
    """

    error: float
    sensitivity: float
    specificity: float
    positive_predictive_value: float
    negative_predictive_value: float


class Certificate(Record, frozen=True):
    """With probability 1 - delta, the true error is at most `bound`.

    The per-class bounds are a second statement: all of them hold with probability 1 - delta.

    Attributes
    ----------
    bound, delta : float
    errors, scored : int
        The model's errors on the scored rows, and the number of those rows.
    per_class : tuple
        `label`, `errors`, `scored` and `bound` for each class.
    route : {"all", "rest", "design", "fresh"}
        The model was searched on all rows; searched on the rest after design rows gave its
        features; learned on design rows; or fitted before these rows were seen.
    tail : {"binomial", "hypergeometric"}
    ledger : tuple
        `name` and `log_cost` of each choice that the bound pays for.
    theorem3 : float or None
        The far looser bound from Theorem 3 of Cannon et al., where it applies.
    rows, groups : int
        The size of the data; `groups` is None without groups.
    seed : int
        The seed of the draw.
    design_rows, anchor_rows : tuple of int, or None
        Positions, from 0, of the rows that were not scored. They are private, and so None in a
        model that was loaded without its private file.
    n_design_rows, n_anchor_rows : int
    digest : str or None
        SHA-256 of the parsed data.
    assumptions : tuple of str
    risks : object or None
        `bands` of the score, each with `events`, `rows`, `lower` and `upper`. They hold at once.
    subgroups : tuple
        The same four for the errors in each subgroup. They hold at once.
    referral : object or None
        Which rows are left to a person; see `decided_error` and `decided_share`.
    threshold : object or None
        How the threshold was set for a sensitivity or specificity target.
    floor : object or None
        No rule `among` a class has a true error below its `bound`, at its own `delta`.
    positive : int
        The position of the positive class in `per_class`.
    prevalence : float or None
        The share of positives that the risks and targets are for, if one was given. `bound` is
        for the shares in the sample; `at_prevalence` restates it.
    group_column : str
    unlabelled : int
        The rows of the table that had no label. No statement is about rows like those.
    independent : bool
        The author declared that rows which look alike are separate draws.
    overlap_checked : bool
        False if fresh rows could not be compared with the earlier ones, for want of the private
        file.
    ranking, comparison : object or None
        See `auc` and `auc_gain`. The latter also has the `errors_saved` over a cut.
    precisions : tuple of float
        See `precision`. They hold at once.
    benefit : object or None
        The decision `curve`, and the range of risks at which the model is `useful`.
    calibration : object or None
        Of a validation: an `upper` limit on the mean error of the model's own risks, and their
        `slope` and `intercept` as estimates.
    horizon : object or None
        For censored rows: the `time` that risks are by, and how many rows were `censored`.
    group_error : float or None
        The mean over the scored groups of each one's error on all its rows, if `bound` rests on it.
    """

    bound: Chance
    delta: Chance
    errors: Count
    scored: Count
    per_class: tuple[ClassBound, ...]
    route: Literal["all", "rest", "design", "fresh"]
    tail: Literal["binomial", "hypergeometric"]
    ledger: tuple[LedgerEntry, ...]
    theorem3: Chance | None
    rows: Count
    groups: Count | None
    seed: Count
    design_rows: tuple[Count, ...] | None
    anchor_rows: tuple[Count, ...] | None
    digest: str | None
    assumptions: tuple[str, ...]
    risks: Risks | None = None
    subgroups: tuple[Statement, ...] = ()
    referral: Referral | None = None
    threshold: Threshold | None = None
    floor: Floor | None = None
    n_design_rows: Count = 0
    n_anchor_rows: Count = 0
    positive: Count = 1
    prevalence: Chance | None = None
    group_column: str = ""
    unlabelled: Count = 0
    independent: bool = False
    overlap_checked: bool = True
    ranking: Ranking | None = None
    comparison: Comparison | None = None
    precisions: tuple[Chance, ...] = ()
    benefit: Benefit | None = None
    calibration: Calibration | None = None
    horizon: Horizon | None = None
    group_error: Chance | None = None

    def __post_init__(self) -> None:
        if self.risks is not None:
            force_setattr(self, "positive", self.risks.positive)
        if self.design_rows is not None:
            force_setattr(self, "n_design_rows", len(self.design_rows))
        if self.anchor_rows is not None:
            force_setattr(self, "n_anchor_rows", len(self.anchor_rows))

    def __repr__(self) -> str:
        counts = f"errors={self.errors}, scored={self.scored}, route={self.route!r}"
        return f"Certificate(bound={self.bound!r}, delta={self.delta!r}, {counts})"

    def __str__(self) -> str:
        sentences = [f"The true error is at most {math.ceil(1000 * self.headline_error) / 10}%"]
        if self.prevalence is not None:
            sentences[0] += f" at a prevalence of {100 * self.prevalence:g}%"
        if len(self.per_class) == 2:
            label = self.per_class[self.positive].label
            rates = (
                _floored(100 * rate(label), 1) for rate in (self.sensitivity, self.specificity)
            )
            sentences.append(
                "For {!r}, the sensitivity is at least {}% and the specificity at least {}%".format(
                    label, *rates
                )
            )
        if self.auc is not None:
            known = " among rows whose outcome is known" if self.horizon else ""
            sentences.append(f"The AUC is at least {_floored(self.auc.lower, 3)}{known}")
        scope = "" if self.groups is None else ", for a random row of a new group"
        sentences.append(
            f"Each of these has its own {100 * (1 - self.delta):.10g}% confidence{scope}"
        )
        return ". ".join(sentences) + "."

    @property
    def auc(self) -> Interval | None:
        """The `estimate` of the AUC, with its `lower` and `upper` limit. For two classes."""
        return self.ranking.auc if self.ranking else None

    @property
    def auc_gain(self) -> Interval | None:
        """The same for the AUC gained over the score that was given as `versus`."""
        return self.comparison.auc_gain if self.comparison else None

    @property
    def headline_error(self) -> float:
        """The bound on the error where the model is to be used: at `prevalence`, if given."""
        if self.prevalence is None:
            return self.bound
        return self.at_prevalence(self.prevalence, self.per_class[self.positive].label).error

    @property
    def beats_constant(self) -> bool:
        """Whether the bound is below the error of always giving the commonest label."""
        commonest = max(entry.scored for entry in self.per_class) / max(self.scored, 1)
        if self.prevalence is not None:
            commonest = max(self.prevalence, 1 - self.prevalence)
        return self.headline_error < 1 - commonest

    @property
    def error_with_unlabelled(self) -> float:
        """A bound on the error for all rows, if every row without a label were an error."""
        total = self.rows + self.unlabelled
        share = Limits(ONE_MODEL, self.delta / 2, total).upper(self.unlabelled, total)
        return share + (1 - share) * Limits.of(self).shared(2).upper(self.errors, self.scored)

    @property
    def class_bounds(self) -> dict[Label, float]:
        """An upper bound on each class's error rate."""
        return {entry.label: entry.bound for entry in self.per_class}

    @property
    def decided_error(self) -> float | None:
        """An upper bound on the error among rows that are not referred; None without referral."""
        if self.referral is None:
            return None
        decided = self.referral.decided
        return max(each.error.upper for each in [d for d in decided if d.taken] or decided)

    @property
    def decided_share(self) -> float | None:
        """A lower bound on the share of rows that are not referred; None without referral."""
        return None if self.referral is None else 1.0 - self.referral.referred.upper

    @property
    def excess_error(self) -> float | None:
        """The most by which the floor's class can do better, at the sum of the two deltas."""
        return None if self.floor is None else max(self.bound - self.floor.bound, 0.0)

    def sensitivity(self, positive: Label | None = None) -> float:
        """At least this share of positives is found. By default the second class is positive."""
        return 1.0 - self._two_bounds(positive)[0]

    def specificity(self, positive: Label | None = None) -> float:
        """At least this share of negatives raises no alarm."""
        return 1.0 - self._two_bounds(positive)[1]

    def precision(self, label: Label | None = None) -> float:
        """At least this share of the rows predicted as `label` are; by default the positive class.

        For the other of two classes that is the negative predictive value.
        """
        labels, positive = list(self.class_bounds), self.per_class[self.positive].label
        label = positive if label is None and len(labels) == 2 else label
        if label not in labels:
            raise InputError(f"name one of the classes {labels}")
        if self.prevalence is not None:
            found = self.at_prevalence(self.prevalence, positive)
            return (
                found.positive_predictive_value
                if label == positive
                else found.negative_predictive_value
            )
        if not self.precisions:
            raise InputError("this certificate has no limit on the precision")
        return self.precisions[labels.index(label)]

    def at_prevalence(self, prevalence: float, positive: Label | None = None) -> AtPrevalence:
        """The guarantees for a population in which `prevalence` of the rows are positive."""
        if not 0 < prevalence < 1:
            raise InputError(f"the prevalence must be between 0 and 1, not {prevalence}")
        miss, alarm = self._two_bounds(positive)
        missed, false_alarms = prevalence * miss, (1 - prevalence) * alarm
        found, cleared = prevalence * (1 - miss), (1 - prevalence) * (1 - alarm)
        return AtPrevalence(
            error=missed + false_alarms,
            sensitivity=1 - miss,
            specificity=1 - alarm,
            positive_predictive_value=found / (found + false_alarms),
            negative_predictive_value=cleared / (cleared + missed),
        )

    def restated(self, prevalence: float, positive: int) -> "Certificate":
        """With its risks for that share of positives. What was decided for a target stays."""
        self.at_prevalence(prevalence, self.per_class[positive].label)  # for its checks
        if len(self.per_class) != 2:
            raise InputError(f"a prevalence needs two classes, not {len(self.per_class)}")
        return replace(self, prevalence=prevalence, positive=positive)

    def error_at(self, shares: Mapping[Label, float]) -> float:
        """An upper bound on the error where the classes occur in the ratio of `shares`."""
        bounds, total = self.class_bounds, sum(shares.values())
        if shares.keys() != bounds.keys() or min(shares.values()) < 0 or not total > 0:
            raise InputError(f"give a share, not negative, for each of the classes {list(bounds)}")
        return sum(share * bounds[label] for label, share in shares.items()) / total

    def _two_bounds(self, positive: Label | None) -> tuple[float, float]:
        """The error bounds of the positive class, and of the worst other class."""
        others = self.class_bounds
        if len(others) != 2 and positive is None:
            raise InputError(f"name the positive class, one of {list(others)}")
        positive = self.per_class[1].label if positive is None else positive
        if positive not in others:
            raise InputError(f"the positive class {positive!r} is not one of {list(others)}")
        return others.pop(positive), max(others.values(), default=1.0)


class Kind(NamedTuple):
    """A kind of statement.

    `state` makes it from the scored rows, given the certificate so far. The kinds that set a rule's
    threshold or referral lack it, as they come before any choice among rules. `check` raises
    ValueError unless a file's statement fits its rule, so that using it cannot fail.
    """

    state: Callable[[Evidence, Certificate], object] | None = None
    check: Callable[[Certificate, Rule], None] | None = None


# By the field of a certificate that holds each, in the order in which they are made.
KINDS = {
    "threshold": Kind(check=thresholds.check),
    "referral": Kind(check=referral.check),
    "risks": Kind(risks.state, risks.check),
    "subgroups": Kind(subgroups.state, subgroups.check),
    "ranking": Kind(ranking.state, ranking.check),
    "comparison": Kind(ranking.compare),
    "precisions": Kind(benefit.precisions),
    "benefit": Kind(benefit.state, benefit.check),
    "calibration": Kind(calibration.state),
}


def check_statements(certificate: Certificate, rule: Rule) -> None:
    for kind in KINDS.values():
        if kind.check is not None:
            kind.check(certificate, rule)


def missed_targets(certificate: Certificate, goal: Goal) -> list[str]:
    """The targets that the rows could not support, in words."""
    return [*thresholds.shortfalls(certificate, goal), *referral.shortfalls(certificate, goal)]


def check_arithmetic(certificate: Certificate) -> None:
    """Raise ValueError unless the limits follow from the file's own counts and ledger."""
    limits, per_class = Limits.of(certificate), certificate.per_class
    totals = sum(entry.errors for entry in per_class), sum(entry.scored for entry in per_class)
    require(totals == (certificate.errors, certificate.scored), "its counts do not add up")
    loosest = Limits(ONE_MODEL, certificate.delta, certificate.scored)
    if certificate.tail != "binomial":  # the ledger does not tell the whole growth function
        limits = loosest
    if certificate.horizon is not None:  # its limits need each row's time
        return
    # Whole groups are not counted in the file, so only their mean is known.
    errors = certificate.errors if certificate.group_error is None else 0
    least = max(limits.upper(errors, certificate.scored), (certificate.group_error or 0) - 1e-4)
    stated = [(certificate.bound, least)]
    each = limits.shared(len(per_class)) if certificate.threshold is None else loosest
    stated += [(entry.bound, each.upper(entry.errors, entry.scored)) for entry in per_class]
    for said in (*(certificate.risks.bands if certificate.risks else ()), *certificate.subgroups):
        stated.append((said.upper, loosest.upper(said.events, said.rows)))
        stated.append((1 - said.lower, loosest.upper(said.rows - said.events, said.rows)))
    for decided in certificate.referral.decided if certificate.referral else ():
        if decided.taken and certificate.referral and not certificate.referral.prevalence:
            said = decided.error
            stated.append((said.upper, loosest.upper(said.events, said.rows)))
    follow = all(claimed >= least - 1e-9 for claimed, least in stated)
    require(follow, "a bound is lower than its own counts allow")


def _floored(value: float, places: int) -> float:
    return math.floor(value * 10**places) / 10**places
