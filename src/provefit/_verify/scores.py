"""The statements about a rule's score: its ranking, what acting on it brings, and its risks."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._verify.case import Case
from provefit._verify.claims import Json, demand, demand_close, demand_equal
from provefit._verify.means import check_counted, check_mean, log_tail
from provefit._verify.scored import FEWEST_ROWS, ScoredRows, part_labels
from provefit._verify.tails import mp, upper_limit


def uncompared(case: Case) -> bool:
    """Equal rows are ordered by their subgroups first, so a comparison needs those too."""
    return case.versus is None or bool(case.certificate["subgroups"] and case.subgroups is None)


def _ranking(rows: ScoredRows, ranking: Json, level: float) -> None:
    case, auc = rows.case, ranking["auc"]
    demand(len(case.classes) == 2, "an AUC needs two classes")
    fixed = case.fresh or case.roles.design.any()
    demand(fixed or ranking["paid"] or not ranking["order"], "nothing fixes the order of the parts")
    scores, positive = _scores(rows)
    if auc["estimate"] != round(found := _auc(scores, positive), 2):  # as where bands are pooled
        demand_close("the AUC", auc["estimate"], found)
    if case.ledger.log_growth is None:
        _interval("the AUC", auc, _blocks(scores, positive), 0.0, level - _order_cost(case))
    else:
        both = math.prod(1 - entry["bound"] for entry in case.certificate["per_class"])
        demand_close("the lower limit of the AUC", auc["lower"], min(both, auc["estimate"]))
        demand_equal("the upper limit of the AUC", auc["upper"], 1)


def _comparison(rows: ScoredRows, said: Json, level: float) -> None:
    case = rows.case
    assert case.versus is not None
    demand(case.certificate["ranking"] and not case.ledger.log_growth, "nothing can be compared")
    (scores, positive), given = _scores(rows), case.versus.values[rows.positions[rows.drawn], 0]
    demand_equal("the other score's direction", said["rising"], _auc(given, positive) >= 0.5)
    other, gain = given if said["rising"] else -given, said["auc_gain"]
    level += math.log(0.8 if said["rising"] else 0.2)
    demand_close("the other score's AUC", said["other_auc"], _auc(other, positive))
    own = rows.case.certificate["ranking"]["auc"]["estimate"]
    demand_close("the AUC gained", gain["estimate"], own - said["other_auc"])
    gains = _blocks(scores, positive) - _blocks(other, positive)
    _interval("the AUC gained", gain, gains, -1.0, level - _order_cost(case))
    if (saved := said["errors_saved"]) is not None:
        demand(said["cut"] is not None, "the other score has no cut")
        flagged = given >= said["cut"] if said["rising"] else given < said["cut"]
        losses = (flagged != positive).astype(float) - rows.wrong[rows.drawn]
        demand_close("the errors saved", saved["estimate"], losses.mean())
        _interval("the errors saved", saved, losses, -1.0, level)


def _scores(rows: ScoredRows) -> tuple[Floats, Bools]:
    """In the order of the draw."""
    order, positive = dict(rows.case.certificate["ranking"]["order"]), _positive(rows)
    if (parts := part_labels(rows.case.rule)) is None:
        sureness = np.maximum(rows.margins, np.finfo(float).tiny)
    else:
        demand(order.keys() == parts.keys(), "the order does not list the rule's parts")
        ranks = np.array([order[part] for part in rows.parts.tolist()])
        sureness = np.where(rows.predicted == 1, ranks, len(order) + 1 - ranks)
    scores = np.where(rows.predicted == positive, sureness, -sureness)
    return scores[rows.drawn], (rows.truth == positive)[rows.drawn]


def _positive(rows: ScoredRows) -> int:
    return int(rows.case.document["goal"]["positive"])


def _order_cost(case: Case) -> float:
    ranking = case.certificate["ranking"]
    parts = max(len(ranking["order"]), 1)
    return parts * math.log(parts) if ranking["paid"] else 0.0


def _auc(scores: Floats, positive: Bools) -> float:
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks, own = (counts.cumsum() - (counts - 1) / 2)[places], int(positive.sum())
    pairs = own * (len(scores) - own)
    return float((ranks[positive].sum() - own * (own + 1) / 2) / pairs) if pairs else 0.5


def _blocks(scores: Floats, positive: Bools) -> Floats:
    sign, rarer = (1, positive) if 2 * positive.sum() <= len(scores) else (-1, ~positive)
    own, others = sign * scores[rarer], sign * scores[~rarer]
    if not len(own):
        return np.empty(0)
    # The other class is dealt out in rounds, of which the last may be short.
    rounds = np.append(others, np.full(-len(others) % len(own), np.nan)).reshape(-1, len(own))
    won = (own > rounds).sum(axis=0) + (own == rounds).sum(axis=0) / 2
    return won / np.isfinite(rounds).sum(axis=0)


def _interval(what: str, said: Json, values: Floats, low: float, level: float) -> None:
    estimate, lower, upper = said["estimate"], said["lower"], said["upper"]
    check_mean(
        f"the lower limit of {what}", -lower, -values, -low, level + math.log(0.8), -estimate
    )
    check_mean(f"the upper limit of {what}", upper, values, 1.0, level + math.log(0.2), estimate)


def _precisions(rows: ScoredRows, limits: list[float], level: float) -> None:
    demand(not rows.case.horizon, "censored rows give no precision")
    demand_equal("the number of precisions", len(limits), len(rows.case.classes))
    limit = rows.limit(mp.mpf(level) - mp.log(len(limits)), zoned=True)
    for label, lower in enumerate(limits):
        said = rows.predicted == label
        counts = int(rows.wrong[said].sum()), int(said.sum())
        if lower or counts[1] >= FEWEST_ROWS:
            what = f"one minus the precision of {rows.case.classes[label]!r}"
            limit.check(what, 1 - Fraction(lower), *counts)


def _benefit(rows: ScoredRows, benefit: Json, level: float) -> None:
    case, risks, parts = rows.case, rows.case.certificate["risks"], part_labels(rows.case.rule)
    plain = risks and len(case.classes) == 2 and not (case.horizon or case.ledger.log_growth)
    demand(plain, "no decision curve applies here")
    referral, events = case.certificate["referral"], rows.truth == _positive(rows)
    walks = [each["walk"] for each in referral["decided"]] if referral else []
    choices = len(risks["planned"]) + 1 + sum(len(w["steps"]) for w in walks if w["starts"])
    level -= math.log(choices) if parts is None else min(len(parts), 900) * math.log(2)
    within = [rows.inside(band["zones"]) for band in risks["bands"]]
    counts = np.array([[(band & events).sum(), (band & ~events).sum()] for band in within])
    (positives, negatives), share = counts.sum(axis=0).tolist(), case.certificate["prevalence"]
    half = mp.mpf(level) - mp.log(2)

    def treating(bands: list[int]) -> tuple[int, int]:
        # Of a score, the rows above an edge; of a tree or list, any of its parts.
        top = list(range(len(within)))[len(within) - len(bands) :]
        demand(bands == (top if parts is None else sorted(set(bands))), "no such bands are treated")
        found, alarms = counts[bands].sum(axis=0).tolist()
        return found, alarms

    def shares(found: int, alarms: int) -> tuple[float, float]:
        least = 1 - upper_limit(positives - found, positives, half)
        return share * least, (1 - share) * upper_limit(alarms, negatives, half)

    for point in benefit["curve"]:
        demand(0 < point["threshold"] < 1, "a threshold is no risk")
        what, odds = (
            f"the net benefit at {point['threshold']}",
            point["threshold"] / (1 - point["threshold"]),
        )
        (found, alarms), own = treating(point["treated"]), share or positives / len(events)
        observed = own * found / positives - (1 - own) * odds * alarms / negatives
        demand_close(what, point["net_benefit"], observed)
        if not point["treated"]:
            demand_equal(f"the limit of {what}", point["lower"], 0)
        elif share is None:
            values = (
                np.array([-1, 0, odds]),
                np.array([found, len(events) - found - alarms, alarms]),
            )
            check_counted(f"the limit of {what}", -point["lower"], *values, odds, level, -1.0)
        else:
            least, most = shares(found, alarms)
            demand_close(f"the limit of {what}", point["lower"], least - odds * most)
    for cut in benefit["cuts"]:
        found, alarms = treating(cut["treated"])
        if share is None:
            low = upper_limit(positives - found, len(events) - found - alarms, half)
            high = 1 - upper_limit(alarms, found + alarms, half)
        else:
            least, most = shares(found, alarms)
            low, high = (share - least) / max(1 - least - most, 1e-300), least / (least + most)
        demand_close("the lowest useful threshold", cut["low"], low)
        demand_close("the highest useful threshold", cut["high"], high)


def _calibration(rows: ScoredRows, said: Json, level: float) -> None:
    case, stated = rows.case, np.array(said["stated"])
    planned = (case.certificate["risks"] or {}).get("planned", ())
    demand(case.fresh and len(planned) == len(stated) > 0, "no risks were stated beforehand")
    if "validation" in case.document:
        first = case.whole["certificate"]["risks"]["bands"]
        own = [band["events"] / band["rows"] if band["rows"] else 0.5 for band in first]
        same = planned == [band["zones"][0] for band in first] and own == said["stated"]
        demand(same, "the calibration is of other risks than the model's own")
    events, within = rows.truth == _positive(rows), [rows.inside([zone]) for zone in planned]
    counts = np.array([(band & side).sum() for side in (events, ~events) for band in within])
    n_groups, ranks = min(len(stated), 8), np.argsort(stated, kind="stable").argsort()
    for signs in product((1, -1), repeat=n_groups):
        sign = np.array(signs)[ranks * n_groups // len(stated)]
        values = np.append(sign * (1 - stated), -sign * stated)
        valid = log_tail(values, counts, values.max(), said["upper"]) <= level + 1e-9
        demand(valid, "the limit on the calibration error claims too much")


# By the key of a certificate that holds each: its name in the verdict, and its check.
CHECKS: dict[str, tuple[str, Callable[..., None]]] = {
    "ranking": ("the AUC", _ranking),
    "comparison": ("the comparison", _comparison),
    "precisions": ("precision", _precisions),
    "benefit": ("net benefit", _benefit),
    "calibration": ("calibration", _calibration),
}
