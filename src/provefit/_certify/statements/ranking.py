"""How well a two-class rule's score ranks rows, by itself and against a score in use."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._base.errors import InputError
from provefit._base.record import Chance, Record, require
from provefit._certify.statements import Evidence, Interval, Limits
from provefit._certify.statements.estimates import PartRates
from provefit._certify.zones import Observed
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

# The rows tell which way the other score runs, so its two directions share delta.
_RISING_SHARE = 0.8
# Each part of a tree or list with its rank by the risk of the second class, from 1.
PartOrder = tuple[tuple[int, int], ...]


class Ranking(Record, frozen=True):
    """The chance that a positive row scores above a negative one, ties counting half.

    `ks` is an estimate. A tree or a list ranks its parts by `order`. If design rows did not fix
    that, it is `paid` for as one of all the orders there are.
    """

    auc: Interval
    ks: Chance
    order: PartOrder = ()
    paid: bool = False


class Comparison(Record, frozen=True):
    """What the rule gains over the score in `column`. Each gain is a statement of its own.

    That score is `rising` if positives score higher. It then says positive at `cut` or more, and
    otherwise below `cut`. `errors_saved` is a share of all rows.
    """

    column: str
    rising: bool
    other_auc: Chance
    auc_gain: Interval
    cut: float | None = None
    errors_saved: Interval | None = None


def ranking_scores(said: Decision, positive: int, order: PartOrder) -> Floats:
    """Above 0 exactly where `positive` is predicted, and higher where it is likelier."""
    strength = np.maximum(said.margins, np.finfo(float).tiny)
    if order:
        parts, ranks = np.array(sorted(order)).T
        rank = ranks[np.searchsorted(parts, said.parts).clip(max=len(parts) - 1)]
        strength = np.where(said.labels == 1, rank, len(order) + 1 - rank) / len(order)
    return np.where(said.labels == positive, strength, -strength)


def order_of(rule: Rule, design: Observed | None) -> PartOrder:
    """The parts by their risk on design rows, drawn toward that of their label."""
    if design is None or (labels := rule.part_labels) is None:
        return ()
    ones, said = design.truth == 1, design.said
    leaning = {
        y: (ones[said.labels == y].sum() + 0.5) / ((said.labels == y).sum() + 1) for y in (0, 1)
    }
    rows = {part: said.parts == part for part in labels}
    risks = {
        p: (ones[at].sum() + 2 * leaning[labels[p]]) / (at.sum() + 2) for p, at in rows.items()
    }
    return _ranked(list(risks), list(risks.values()))


def _ranked(parts: Sequence[int], risks: Sequence[float]) -> PartOrder:
    ranks = np.unique(np.round(risks, 9), return_inverse=True)[1] + 1
    return tuple(zip(parts, ranks.tolist(), strict=True))


def auc_of(scores: Floats, positive: Bools) -> float:
    if positive.all() or not positive.any():
        return 0.5
    others, own = np.sort(scores[~positive]), np.sort(scores[positive])
    below = sum(np.searchsorted(others, own, side).sum() for side in ("left", "right"))
    return float(below / (2 * len(own) * len(others)))


def block_aucs(scores: Floats, positive: Bools) -> Floats:
    """Independent values whose mean is the AUC, for rows in the order of the draw.

    Each row of the rarer class is compared with its own share of the other class's rows.
    """
    own, others = scores[positive], scores[~positive]
    blocks, most = sorted((len(own), len(others)))
    if not blocks:
        return np.empty(0)
    turn = np.arange(most) % blocks
    own, others = (own[turn], others) if len(own) == blocks else (own, others[turn])
    return np.bincount(turn, (own > others) + (own == others) / 2) / np.bincount(turn)


def state(evidence: Evidence, certificate: "Certificate") -> Ranking | None:
    if evidence.n_classes != 2:
        return None
    order, paid = evidence.layout.order, False
    parts = evidence.rule.part_labels
    if parts is not None and {part for part, _ in order} != parts.keys():
        assert certificate.risks is not None
        rates = certificate.risks.estimates
        assert isinstance(rates, PartRates)
        order, paid = _ranked(rates.parts, [row[1] for row in rates.rates]), True
    order = order if parts is not None else ()
    scores, positive = _drawn(evidence, order)
    estimate, limits = auc_of(scores, positive), _paying(evidence.limits, order, paid)
    if _gives_a_band_back(scores, certificate):
        estimate = round(estimate, 2)
    if limits.price.log_growth is None:
        auc = limits.interval(estimate, block_aucs(scores, positive), 0.0, 1.0)
    else:  # real parameters are covered at the rule's own border only
        first, second = (1 - entry.bound for entry in certificate.per_class)
        auc = Interval(estimate, min(first * second * (1 - 1e-15), estimate), 1.0)
    return Ranking(auc, _ks(scores, positive), order, paid)


def _gives_a_band_back(scores: Floats, certificate: "Certificate") -> bool:
    """With so few scores, the exact AUC would tell the labels in a band that was pooled."""
    risks = certificate.risks
    planned = len(risks.planned) if risks else 0
    hidden = risks is not None and planned > sum(not band.withheld for band in risks.bands)
    return hidden and len(np.unique(scores)) <= planned + 1


def compare(evidence: Evidence, certificate: "Certificate") -> Comparison | None:
    if evidence.versus is None:
        return None
    if (ranking := certificate.ranking) is None or evidence.limits.price.log_growth:
        raise InputError(
            "versus needs two classes, and for a linear model design rows; give a design_size"
        )
    scores, positive = _drawn(evidence, ranking.order)
    given = evidence.versus.values[evidence.drawn, 0]
    rising = auc_of(given, positive) >= 0.5
    other, cut = given if rising else -given, evidence.goal.versus_cut
    limits = evidence.limits.shared(1 / (_RISING_SHARE if rising else 1 - _RISING_SHARE))
    other_auc, saved = auc_of(other, positive), None
    gains = block_aucs(scores, positive) - block_aucs(other, positive)
    paying = _paying(limits, ranking.order, ranking.paid)
    gain = paying.interval(ranking.auc.estimate - other_auc, gains, -1.0, 1.0)
    if cut is not None and len(given):
        losses = (((given >= cut) == rising) != positive) - 1.0 * ((scores > 0) != positive)
        saved = limits.interval(float(losses.mean()), losses, -1.0, 1.0)
    return Comparison(evidence.versus.columns[0].name, rising, other_auc, gain, cut, saved)


def _drawn(evidence: Evidence, order: PartOrder) -> tuple[Floats, Bools]:
    seen, positive = evidence.seen.take(evidence.drawn), evidence.goal.positive
    return ranking_scores(seen.said, positive, order), seen.truth == positive


def _paying(limits: Limits, order: PartOrder, paid: bool) -> Limits:
    cost = len(order) * math.log(len(order)) if paid else 0.0
    return Limits(limits.price.after({"order of the parts": cost}), limits.delta, limits.scored)


def _ks(scores: Floats, positive: Bools) -> float:
    if positive.all() or not positive.any():
        return 0.0
    own, others = np.sort(scores[positive]), np.sort(scores[~positive])
    at = np.unique(scores)
    gaps = own.searchsorted(at, "right") / len(own) - others.searchsorted(at, "right") / len(others)
    return round(float(np.abs(gaps).max()), 3)


def check(certificate: "Certificate", rule: Rule) -> None:
    if (ranking := certificate.ranking) is None:
        return
    parts, ranks = [part for part, _ in ranking.order], [rank for _, rank in ranking.order]
    require(sorted(parts) == sorted(rule.part_labels or ()), "the order does not list the parts")
    require(all(0 < rank <= len(ranks) for rank in ranks), "a part's rank is out of range")
    auc = ranking.auc
    require(0 <= auc.lower <= auc.estimate <= auc.upper <= 1, "the AUC is outside its limits")
