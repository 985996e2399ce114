"""Deciding as many rows as an error target allows, and leaving the rest to a person."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.record import Chance, Count, Record, require
from provefit._certify.goal import Goal
from provefit._certify.price import ONE_MODEL
from provefit._certify.statements import Limits, Statement, rows_needed
from provefit._certify.zones import (
    Observed,
    Zone,
    check_zones,
    cuts_at,
    inside,
    merged,
    positions,
)
from provefit._rules.rule import Rule

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

_STEPS = 60
# The true error rises less steeply along the steps than design rows forecast.
_FLATTER, _BASE_ERROR = 0.85, 0.1
# One start has nearly all of delta, since sharing it costs more rows than it saves. Two more, at
# these multiples of its rows, rescue a large sample from a bad forecast.
_MAIN_PARTS, _SPARE_STARTS = 18, (0.5, 1.6)
_ENOUGH_TO_EXTRAPOLATE = 20


class Walk(Record, frozen=True):
    """The sets of rows that may be decided: the first of `steps`, the first two, and so on.

    They are fixed beforehand, and each is tested for an error of at most `target`. Each of `starts`
    brings an equal part of delta to the step that it names, and under the binomial tail a step
    that passes hands on all it has. Without starts all steps are taken untested. `label` is the
    class predicted in all steps, or None for any.
    """

    label: Count | None
    target: Chance
    steps: tuple[Zone, ...]
    starts: tuple[Count, ...]

    def __post_init__(self) -> None:
        require(all(start < len(self.steps) for start in self.starts), "a start names no step")


class Decided(Record, frozen=True):
    """The first `taken` steps of `walk` are decided, with the error in `error`.

    Where none passed, `needed` estimates how many scored rows it would take, if any number would.
    """

    walk: Walk
    taken: Count
    error: Statement
    needed: Count | None = None


class Referral(Record, frozen=True):
    """The errors of all of `decided` hold at once; `referred` is a statement of its own.

    With a `prevalence` their limits are for that share of positives, whatever the sample's.
    """

    decided: tuple[Decided, ...]
    referred: Statement
    prevalence: Chance | None = None

    @property
    def zones(self) -> tuple[Zone, ...]:
        """A row that lies in none of these is left to a person."""
        return tuple(zone for each in self.decided for zone in each.error.zones or ())


class Step(NamedTuple):
    """A zone, with the share of all rows and the error that design rows forecast for it."""

    zone: Zone
    share: float
    error: float


class Mix(NamedTuple):
    """Two classes with these `shares` of the population, and these `sizes` among scored rows.

    Its `counts` are of the wrong and then of the right rows in a zone, by their true class.
    """

    shares: tuple[float, float]
    sizes: Ints

    def rate(self, counts: Floats) -> float:
        wrong, right = counts / self.sizes @ self.shares
        return float(wrong / (wrong + right)) if wrong + right else 0.5

    def upper(self, counts: Ints, label: int | None, limits: Limits) -> float:
        """Of the error in a zone where `label` is predicted, or either class."""
        said, sizes = (0, 1) if label is None else (label,), self.sizes.tolist()
        each, (wrong, right) = limits.shared(2 * len(said)), counts.tolist()
        most = sum(self.shares[1 - y] * each.upper(wrong[1 - y], sizes[1 - y]) for y in said)
        least = sum(self.shares[y] * each.lower(right[y], sizes[y]) for y in said)
        return min(most / (most + least) * (1 + 1e-14), 1.0)


def steps_of(design: Observed, doubts: Floats, labels: Mapping[int, int] | None) -> list[Step]:
    """Zones from the surest on. `doubts` estimate each design row's chance of being wrong.

    `labels` are those of the parts of a tree or list.
    """
    said, steps = design.said, []
    if labels is not None:
        chains = [[Zone(label, parts=(part,))] for part, label in labels.items()]
    else:
        chains = []
        for label in np.unique(said.labels).tolist():
            margins = said.margins[said.labels == label]
            pieces = math.ceil(_STEPS * len(margins) / len(doubts))
            ends = [None, *cuts_at(margins, np.arange(1, pieces) / pieces), None]
            chains.append([Zone(label, *pair) for pair in pairwise(ends)][::-1])
    for chain in chains:
        error = 0.0
        for zone in chain:
            rows = inside([zone], said)
            # The errors along a chain must not fall, or sorting would tear it apart.
            error = max(error, round(float(doubts[rows].mean()), 4) if rows.any() else 0.5)
            steps.append(Step(zone, float(rows.mean()), error))
    return sorted(steps, key=lambda step: step.error)


def walk_along(
    steps: Sequence[Step], label: int | None, goal: Goal, n_scored: int, delta: float
) -> Walk:
    """Start where the scored rows are likeliest to pass the test."""
    target, mix = goal.errors[label], None
    if goal.shares is not None:
        sizes = n_scored * sum(_by_class(step).sum(axis=0) for step in steps)
        mix = Mix(goal.shares, np.maximum(np.rint(sizes), 1).astype(int))
        steps = sorted(steps, key=lambda step: mix.rate(_by_class(step)))
    steps = [step for step in steps if label in (None, step.zone.label)]
    if not steps:
        return Walk(label, target, (), ())
    shares = np.cumsum([step.share for step in steps]) + 1e-12
    if mix is None:
        main = _likeliest_start(steps, shares, target, n_scored, delta)
    else:
        counts = np.rint(n_scored * np.cumsum([*map(_by_class, steps)], axis=0)).astype(int)
        limits = Limits(ONE_MODEL, delta, n_scored)
        main = int(np.argmin([round(mix.upper(each, label, limits), 6) for each in counts]))
    spare = [
        int(np.abs(shares - factor * shares[main]).round(9).argmin()) for factor in _SPARE_STARTS
    ]
    starts = [main] * _MAIN_PARTS + spare
    return Walk(label, target, tuple(step.zone for step in steps), tuple(sorted(starts)))


def _likeliest_start(
    steps: Sequence[Step], shares: Floats, target: float, n_scored: int, delta: float
) -> int:
    errors = np.cumsum([step.share * step.error for step in steps]) / shares
    errors = np.clip(_FLATTER * errors + _BASE_ERROR * target, target / 10, 1)
    width = -NormalDist().inv_cdf(min(delta, 0.4)) * math.sqrt(target * (1 - target))
    rows = shares * n_scored
    to_spare = (target - errors) * rows - width * np.sqrt(rows) - 0.5
    return int((to_spare / np.sqrt(rows * errors * np.maximum(1 - errors, 0.5))).round(6).argmax())


def _by_class(step: Step) -> Floats:
    """A step's wrong and right rows as shares of all rows, by their true class."""
    found, label = np.zeros((2, 2)), step.zone.label
    found[0, 1 - label], found[1, label] = step.share * step.error, step.share * (1 - step.error)
    return found


def allowed_errors(rows: Ints, target: float, delta: float) -> Ints:
    """About the most errors that certify the target, or -1. It is for forecasts only."""
    from scipy.special import bdtrik

    possible = rows * math.log1p(-target) <= math.log(delta)
    most = np.nan_to_num(bdtrik(delta, rows, target))
    return np.where(possible, np.floor(most), -1).astype(int)


def blind_walk(bands: Sequence[Zone], label: int | None, target: float) -> Walk:
    """Without design rows: the bands from the widest margin on, with a start at each."""
    steps = [band for band in bands if label in (None, band.label)]
    steps.sort(key=lambda zone: -(zone.low or 0.0))
    return Walk(label, target, tuple(steps), tuple(range(len(steps))))


def referral_of(walks: Sequence[Walk], scored: Observed, limits: Limits, goal: Goal) -> Referral:
    sizes = np.bincount(scored.truth, minlength=2)
    mix = None if goal.shares is None else Mix(goal.shares, sizes)
    decided = tuple(_decided(walk, scored, limits.shared(len(walks)), mix) for walk in walks)
    zones = [zone for each in decided for zone in each.error.zones or ()]
    referred = scored.truth[~inside(zones, scored.said)]
    limits = limits.shared(math.prod(len(walk.steps) + 1 for walk in walks if walk.starts))
    upper = limits.upper(len(referred), len(scored.truth))
    if mix is not None:
        counts = zip(np.bincount(referred, minlength=2).tolist(), sizes.tolist(), strict=True)
        upper = min(float(np.dot(mix.shares, [limits.shared(2).upper(*c) for c in counts])), 1.0)
    said = Statement("referred", len(referred), len(scored.truth), 0.0, upper)
    return Referral(decided, said, goal.prevalence)


def _decided(walk: Walk, scored: Observed, limits: Limits, mix: Mix | None) -> Decided:
    places, size = positions(walk.steps, scored.said), len(walk.steps) + 1

    def so_far(among: Bools) -> list[int]:
        return [0, *np.bincount(places[among], minlength=size)[:-1].cumsum().tolist()]

    rows, errors = so_far(np.ones(len(places), dtype=bool)), so_far(scored.wrong)
    by_class = np.array(
        [
            [so_far(side & (scored.truth == y)) for y in (0, 1)]
            for side in (scored.wrong, ~scored.wrong)
        ]
    )

    def error_limit(taken: int, level: Limits) -> float:
        if mix is None:
            return level.upper(errors[taken], rows[taken], zoned=True)
        return mix.upper(by_class[:, :, taken], walk.label, level)

    taken, upper, needed = size - 1, walk.target, None
    if not walk.starts:
        upper = error_limit(taken, limits)
    elif not (taken := _last_passed(walk, error_limit, limits)) and mix is None:
        needed = _scored_rows_needed(walk.target, errors, rows, limits)
    error = Statement("wrong", errors[taken], rows[taken], 0.0, upper, merged(walk.steps[:taken]))
    return Decided(walk, taken, error, needed)


def _last_passed(walk: Walk, error_limit: Callable[[int, Limits], float], limits: Limits) -> int:
    """A step that is truly above the target gets only the starts since the last such step.

    Those steps differ from rule to rule, and a growth function covers all rules at one level.
    So with real parameters a step hands nothing on.
    """
    brought, held, last = Counter(walk.starts), 0, 0
    for taken in range(1, len(walk.steps) + 1):
        held += brought[taken - 1]
        if not held:
            continue
        level = limits.shared(len(walk.starts) / held)
        if passed := error_limit(taken, level) <= walk.target:
            last = taken
        if not passed or limits.price.log_growth:
            held = 0
    return last


def _scored_rows_needed(
    target: float, errors: list[int], rows: list[int], limits: Limits
) -> int | None:
    seen = [(k / m, m) for k, m in zip(errors, rows, strict=True) if m and k < target * m]
    seen = [(rate, m) for rate, m in seen if m >= min(_ENOUGH_TO_EXTRAPOLATE, rows[-1])]
    if not seen:
        return None
    rate, met = max(seen, key=lambda step: (target - step[0]) ** 2 * step[1])
    wanted = rows_needed(rate, target, limits.shared(2))
    if wanted is None:
        return None
    return int(float(f"{max(wanted / met, 1.5) * limits.scored:.2g}"))


def check(certificate: "Certificate", rule: Rule) -> None:
    if (referral := certificate.referral) is not None:
        n_classes = len(certificate.per_class)
        check_zones(referral.zones, rule, n_classes)
        labels = [each.walk.label or 0 for each in referral.decided]
        require(labels and max(labels) < n_classes, "a referral has no target, or names no class")


def shortfalls(certificate: "Certificate", goal: Goal) -> Iterator[str]:
    """The targets for decided rows that these rows could not support, in words."""
    for decided in certificate.referral.decided if certificate.referral else ():
        walk = decided.walk
        if decided.taken or (walk.steps and not walk.starts):
            continue
        wanted, verb = f"an error of {100 * walk.target:g}%", "decided"
        if walk.label is not None:
            kind, verb = ("positive", "in") if walk.label == goal.positive else ("negative", "out")
            wanted = f"a {kind} predictive value of {100 * (1 - walk.target):.10g}%"
            verb = f"ruled {verb}"
        remedy = "even the surest rows are wrong too often, so that takes a better model"
        if goal.prevalence is not None:
            wanted += f" at a prevalence of {100 * goal.prevalence:g}%"
            remedy = "that takes more rows or a better model"
        if not walk.steps:
            remedy = "the model has no such rows to offer"
        elif decided.needed is not None:
            # More rows of the same groups would not help.
            units = certificate.groups or certificate.rows
            unit = "rows" if certificate.groups is None else "groups"
            needed = decided.needed * units / max(certificate.scored, 1)
            remedy = f"that would take about {float(f'{needed:.2g}'):,.0f} {unit} like these"
        yield f"these rows cannot certify {wanted}, so no row is {verb}; {remedy}"
