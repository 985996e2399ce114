"""The statements beside the error bound. One rule checks all: count again, judge each limit."""

from collections import Counter
from fractions import Fraction
from math import comb, prod

import numpy as np

from provefit._base.arrays import Bools
from provefit._verify import old, scores
from provefit._verify.case import Case
from provefit._verify.claims import Json, demand, demand_close, demand_equal
from provefit._verify.means import risk_by
from provefit._verify.scored import (
    FEWEST_ROWS,
    ScoredRows,
    column_of,
    members_of,
    part_labels,
)
from provefit._verify.tails import Limit, Real, log, mp, upper_limit

_TARGET_SHARE = Fraction(4, 5)
_MOST_PARTS, _MOST_GROUPS = 16, 20

ESTIMATES = "The estimates, such as those of predict_proba, which guarantee nothing."
SUBGROUP_COUNTS = "The counts in the subgroups, since their columns were not given."
_COMPARISON = "The comparison, since the other score or the subgroups' columns were not given."
_CONDITIONS_FIRST = (
    "That the risk bands, the subgroups, the steps of a referral and the thresholds on offer were "
    "fixed before these rows were seen."
)


def check_statements(case: Case) -> str:
    certificate, rows, found = case.certificate, ScoredRows(case), []
    level = mp.log(certificate["delta"]) - case.ledger.log_cost
    if (risks := certificate["risks"]) is not None:
        _risks(ScoredRows(case, with_censored=True) if case.horizon else rows, risks, level)
        found.append("risk bands")
    if (referral := certificate["referral"]) is not None:
        _referral(rows, referral, level)
        found.append("referral")
    if certificate["subgroups"]:
        _subgroups(rows, certificate["subgroups"], level)
        found += [] if uncounted_subgroups(case) else ["subgroups"]
    for key, (name, check) in scores.CHECKS.items():
        if certificate[key] and not (key == "comparison" and scores.uncompared(case)):
            check(rows, certificate[key], float(level))
            found.append(name)
    if (floor := certificate["floor"]) is not None:
        _floor(case, floor)
        found.append("the floor, given the class, the share of delta and the errors that it claims")
    return f"the limits follow from the counts: {', '.join(found)}" if found else "there are none"


def unchecked_statements(case: Case) -> list[str]:
    stated = {
        _CONDITIONS_FIRST: case.fresh,
        ESTIMATES: case.certificate.get("risks"),
        _COMPARISON: case.certificate["comparison"] and scores.uncompared(case),
        old.UNLISTED: case.certificate["subgroups"] and old.may_lack_subgroups(case.certificate),
        SUBGROUP_COUNTS: uncounted_subgroups(case),
    }
    return [sentence for sentence, present in stated.items() if present]


def uncounted_subgroups(case: Case) -> bool:
    groups = [said["subgroup"] for said in case.certificate.get("subgroups", ())]
    return any(column_of(case, group) is None for group in groups if group)


def class_levels(case: Case, level: Real) -> list[tuple[int, Real]]:
    """For each class, the errors that its bound counts and its log level. `level` is the pooled."""
    per_class, threshold = case.certificate["per_class"], case.certificate.get("threshold")
    if threshold is None:
        return [(entry["errors"], level - log(len(per_class))) for entry in per_class]
    label, allowed = threshold["label"], threshold["allowed"]
    demand(case.option["route"] in ("design", "fresh"), "a searched rule has no ladder to climb")
    demand(len(per_class) == 2 and label < 2, "a threshold needs one of two classes")
    level += log(threshold["rungs"])
    own, rows = level + log(_TARGET_SHARE), per_class[label]["scored"]
    limit, most = Limit(own, None, rows), 1 - Fraction(threshold["target"])
    demand(
        (not allowed or limit.is_within(allowed, rows, most))
        and not Limit(own - 1e-6, None, rows).is_within(allowed + 1, rows, most),
        f"the target does not allow {allowed} misses among {rows} scored rows",
    )
    demand(per_class[label]["errors"] <= allowed, "the rule misses more rows than are allowed")
    other = (per_class[1 - label]["errors"], level + log(1 - _TARGET_SHARE))
    return [other, (allowed, own)] if label else [(allowed, own), other]


def _risks(rows: ScoredRows, risks: Json, level: Real) -> None:
    case, bands = rows.case, risks["bands"]
    demand_equal(
        "the class whose risk is stated", risks["positive"], case.document["goal"]["positive"]
    )
    zones = [band["zones"][0] for band in bands]
    if _unplanned(case):
        demand((risks["planned"] or zones) == _plain_zones(case), "nothing fixes these risk bands")
    places = np.sum([rows.inside([zone]) for zone in zones], axis=0)
    demand(np.all(places == 1), "a scored row lies in no risk band, or in several")
    two = len(case.classes) == 2
    event, happened = (
        ("positive", rows.truth == risks["positive"]) if two else ("wrong", rows.wrong)
    )
    for number, (band, zone) in enumerate(zip(bands, zones, strict=True), 1):
        sharing = _sharing(case, zone) if risks["planned"] else len(bands)
        what, own = f"risk band {number}", level - log(2 * sharing)
        if case.horizon and not band["withheld"]:
            rows.recount(what, band, event, happened, {"zones"})
            _by_horizon(rows, what, band, float(own + mp.log(0.8)))
        else:
            rows.check(what, band, event, happened, {"zones"}, own)
    if case.horizon:
        _errors_by_horizon(rows, risks, level + mp.log(0.2))


def _by_horizon(rows: ScoredRows, what: str, band: Json, level: float) -> None:
    case, within = rows.case, rows.positions[rows.inside(band["zones"])]
    found: tuple[float | None, ...] = (None, 0.0, 1.0)
    if len(within):
        assert case.time is not None
        ended = case.labels[within] == case.document["goal"]["positive"]
        found = risk_by(case.time.values[within, 0], ended, case.horizon or 0.0, level)
    for key, value in zip(("estimate", "lower", "upper"), found, strict=True):
        room = 1e-4 if key == "estimate" else 1e-8
        demand_close(f"{key!r} of {what}", band[key] or 0.0, value or 0.0, room)


def _errors_by_horizon(rows: ScoredRows, risks: Json, level: Real) -> None:
    """The worst that the limits on each band's risk and on its share of the rows allow."""
    case, total, bands = rows.case, len(rows.truth), []
    for band in risks["bands"]:
        size = int(rows.inside(band["zones"]).sum())
        own = level - log(2 * _sharing(case, band["zones"][0]))
        least, most = 1 - upper_limit(total - size, total, own), upper_limit(size, total, own)
        flagged = band["zones"][0]["label"] == risks["positive"]
        worst = 1 - band["lower"] if flagged else band["upper"]
        bands.append((worst, least, most, flagged))
    error, left = sum(worst * least for worst, least, *_ in bands), 1 - sum(b[1] for b in bands)
    for worst, least, most, _ in sorted(bands, reverse=True):
        added = min(most - least, left)
        error, left = error + worst * added, left - added
    demand_close("the bound", case.certificate["bound"], error)
    for code, entry in enumerate(case.certificate["per_class"]):
        own_side = code == risks["positive"]
        wrong = sum(worst * most for worst, _, most, flagged in bands if flagged != own_side)
        right = sum(
            (1 - worst) * least for worst, least, _, flagged in bands if flagged == own_side
        )
        found = wrong / (wrong + right) if wrong + right else 1.0
        demand_close(f"the bound of class {entry['label']!r}", entry["bound"], found)
    stated = case.certificate["horizon"]
    demand_equal("the horizon", stated["time"], case.horizon)
    demand_equal("the censored rows", stated["censored"], total - int(case.scored.sum()))


def _sharing(case: Case, zone: Json) -> Fraction:
    """A band that was not planned pays for being one of all that could have come of the plan."""
    planned, referral = case.certificate["risks"]["planned"], case.certificate["referral"]
    walks = [each["walk"] for each in referral["decided"]] if referral else []
    steps = [step for walk in walks if walk["starts"] for step in walk["steps"]]
    share, count = Fraction(6 if steps else 9, 10), len(planned)
    if zone in planned:
        return count / share
    if zone["parts"] is not None:
        n_parts, size = sum(len(each["parts"]) for each in planned), len(zone["parts"])
        return min(comb(n_parts, size) * 2**size, 10**300) / (1 - share)
    edges, cuts = (
        {each[end] for each in among if each["label"] == zone["label"] for end in ("low", "high")}
        for among in (planned, steps)
    )
    others = {zone["low"], zone["high"]} - edges
    demand(len(others) < 2 and others <= cuts, "a risk band ends where nothing was planned")
    return count * (Fraction(count + 1, 2) + len(steps)) / (1 - share)


def _subgroups(rows: ScoredRows, statements: list[Json], level: Real) -> None:
    demand(all(said["subgroup"] for said in statements), "a subgroup's statement names no subgroup")
    complete = not old.may_lack_subgroups(rows.case.certificate)
    sizes = Counter(said["subgroup"]["column"]["name"] for said in statements)
    for number, said in enumerate(statements, 1):
        limits = 2 * len(sizes) * sizes[said["subgroup"]["column"]["name"]]
        what, given = f"subgroup statement {number}", {"subgroup", "label"}
        rows.check(what, said, "wrong", rows.wrong, given, level - log(limits), complete)
    for name in sizes if complete else ():
        whole = [s for s in statements if s["subgroup"]["column"]["name"] == name]
        _none_hidden(rows, name, [said["subgroup"] for said in whole if said["label"] is None])


def _none_hidden(rows: ScoredRows, name: str, groups: list[Json]) -> None:
    """Only a small group may go unlisted, and only a few rows be spared."""
    demand(sum(group["spared"] for group in groups) < FEWEST_ROWS, "too many rows are spared")
    case = rows.case
    if case.subgroups is None or (j := column_of(case, groups[0])) is None:
        return
    members = np.array([members_of(case, group) for group in groups])
    times = members.sum(axis=0)[rows.positions]
    demand(times.max() <= 1, f"the subgroups of {name!r} hold a scored row twice")
    unlisted = case.subgroups.values[rows.positions[times == 0], j]
    alike = np.unique(unlisted, return_counts=True)[1].max(initial=0)
    ranged = any(group["low"] is not None or group["high"] is not None for group in groups)
    small = alike < 2 * FEWEST_ROWS and (not ranged or len(unlisted) < _MOST_GROUPS * FEWEST_ROWS)
    demand(small or len(groups) >= _MOST_GROUPS - 1, f"a subgroup of {name!r} is not listed")


def _referral(rows: ScoredRows, referral: Json, level: Real) -> None:
    targets = referral["decided"]
    stated = [(decided["walk"]["label"], decided["walk"]["target"]) for decided in targets]
    demand_equal("the targets of the referral", stated, _targets(rows.case.document["goal"]))
    for number, decided in enumerate(targets, 1):
        _decided(rows, f"referral target {number}", decided, level - log(len(targets)))
    zones = [zone for decided in targets for zone in decided["error"]["zones"]]
    outcomes = prod(len(d["walk"]["steps"]) + 1 for d in targets if d["walk"]["starts"])
    said = referral["referred"]
    demand(not said["lower"], "the share referred has an upper limit only")
    what, referred, level = "the share referred", ~rows.inside(zones), level - log(outcomes)
    if referral["prevalence"] is None:
        rows.check(what, said, "referred", referred, set(), level)
        return
    rows.recount(what, said, "referred", referred, set())
    most = sum(_at_prevalence(rows, referred, y, level - log(2))[1] for y in (0, 1))
    demand_close(f"the limit of {what}", said["upper"], most)


def _at_prevalence(rows: ScoredRows, among: Bools, label: int, level: Real) -> tuple[float, float]:
    """Limits on the share of the population that is of this class and like the rows `among`."""
    case, own = rows.case, rows.truth == label
    demand(len(case.classes) == 2 and not case.ledger.log_growth, "no prevalence applies here")
    share = case.certificate["referral"]["prevalence"]
    share = share if label == case.document["goal"]["positive"] else 1 - share
    events, size = int((among & own).sum()), int(own.sum())
    least, most = 1 - upper_limit(size - events, size, level), upper_limit(events, size, level)
    return share * least, share * most


def _error_at_prevalence(rows: ScoredRows, met: Bools, label: int | None, level: Real) -> float:
    said = (0, 1) if label is None else (label,)
    level -= log(2 * len(said))
    most = sum(_at_prevalence(rows, met & rows.wrong, 1 - y, level)[1] for y in said)
    least = sum(_at_prevalence(rows, met & ~rows.wrong, y, level)[0] for y in said)
    return most / (most + least)


def _targets(goal: Json) -> list[tuple[int | None, float]]:
    """The most error among decided rows, with the class predicted; None stands for any."""
    if goal["max_error"] is not None:
        return [(None, goal["max_error"])]
    values = ((1 - goal["positive"], goal["min_npv"]), (goal["positive"], goal["min_ppv"]))
    return [(label, round(1 - value, 15)) for label, value in values if value is not None]


def _decided(rows: ScoredRows, what: str, decided: Json, level: Real) -> None:
    case, walk, taken, said = rows.case, decided["walk"], decided["taken"], decided["error"]
    steps, starts = walk["steps"], Counter(walk["starts"])
    restated = case.certificate["referral"]["prevalence"] is not None
    demand(taken <= len(steps), f"{what} takes more steps than there are")
    demand(all(walk["label"] in (None, z["label"]) for z in steps), f"{what} decides another class")
    demand_equal(f"the zones of {what}", said["zones"], _joined(steps[:taken]))
    demand(not said["lower"], f"{what} has an upper limit only")
    if _unplanned(case):
        plain = [zone for zone in _plain_zones(case) if walk["label"] in (None, zone["label"])]
        fixed = steps == plain and walk["starts"] == list(range(len(steps)))
        demand(fixed, f"nothing fixes {what}")
    if not starts:
        fresh = case.option["route"] == "fresh"
        demand(taken == len(steps) and (fresh or not steps), f"{what} was not tested")
        if restated:
            rows.recount(what, said, "wrong", rows.wrong, {"zones"})
            found = _error_at_prevalence(rows, rows.inside(steps), walk["label"], level)
            demand_close(f"the limit of {what}", said["upper"], found)
        else:
            rows.check(what, said, "wrong", rows.wrong, {"zones"}, level)
        return
    rows.recount(what, said, "wrong", rows.wrong, {"zones"})
    demand_equal(f"the limit of {what}", said["upper"], walk["target"])
    held, met = 0, rows.inside([])
    for position, step in enumerate(steps[:taken]):
        handed_on = 0 if case.ledger.log_growth else held
        held, met = handed_on + starts[position], met | rows.inside([step])
        if not held:
            continue
        own = level + log(Fraction(held, starts.total()))
        if restated:
            passes = _error_at_prevalence(rows, met, walk["label"], own) <= walk["target"] + 1e-9
        else:
            counts = int(rows.wrong[met].sum()), int(met.sum())
            passes = rows.limit(own, zoned=True).is_within(*counts, Fraction(walk["target"]))
        held = held if passes else 0
    demand(held or not taken, f"step {taken} of {what} does not pass its test")


def _floor(case: Case, floor: Json) -> None:
    errors, rows, anchors = floor["errors"], floor["rows"], floor["anchors"]
    units = case.certificate["groups"] or case.certificate["rows"]
    demand_equal("the floor's delta", floor["delta"], case.certificate["delta"])
    demand(
        anchors < errors <= rows <= units and floor["share"], "the floor's counts are impossible"
    )
    level = mp.log(floor["delta"]) + mp.log(floor["share"]) - log(comb(rows, anchors))
    rest = 1 - Fraction(floor["bound"])
    Limit(level, None, rows).check("one minus the floor", rest, rows - errors, rows - anchors)


def _unplanned(case: Case) -> bool:
    """Whether the zones must follow from the rule alone."""
    return not (case.fresh or case.roles.design.any()) or case.ledger.log_growth is not None


def _plain_zones(case: Case) -> list[Json]:
    """A zone for each part; with many parts or none, one for each class that can be predicted.

    A walk takes them in this order. Any other order would be a choice that nothing pays for.
    """
    labels, plain = part_labels(case.rule), {"low": None, "high": None, "parts": None}
    if labels is None:
        positive = case.document["goal"]["positive"]
        classes = [1 - positive, positive] if len(case.classes) == 2 else range(len(case.classes))
        if not case.rule.size:
            classes = case.rule.predict(case.rule.space.features([0])).tolist()
        return [plain | {"label": label} for label in classes]
    if len(labels) <= _MOST_PARTS:
        return [plain | {"label": label, "parts": [part]} for part, label in labels.items()]
    return _joined([plain | {"label": label, "parts": [part]} for part, label in labels.items()])


def _joined(steps: list[Json]) -> list[Json]:
    """One zone for each class. Steps of margins must come down from no limit without a gap."""
    zones: dict[int, Json] = {}
    for step in steps:
        before = zones.get(step["label"])
        if before is None:
            zones[step["label"]] = step
        elif step["parts"] is not None and before["parts"] is not None:
            zones[step["label"]] = before | {"parts": sorted({*before["parts"], *step["parts"]})}
        else:
            ends = (step["low"] is None or step["low"] < (step["high"] or 0), step["parts"] is None)
            demand(all(ends) and step["high"] == before["low"] is not None, "the steps leave a gap")
            zones[step["label"]] = before | {"low": step["low"]}
    return [zones[label] for label in sorted(zones)]
