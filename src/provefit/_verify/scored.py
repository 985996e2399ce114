"""The scored rows: what the rule says of each, and which of them a statement is about."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._verify.case import Case
from provefit._verify.claims import Json, demand, demand_equal
from provefit._verify.draw import turns
from provefit._verify.families.family import Family
from provefit._verify.families.sums import _steps, met
from provefit._verify.tails import Limit, Real

FEWEST_ROWS = 10
_CONDITIONS = ("zones", "label", "subgroup")


@dataclass
class ScoredRows:
    """Under a horizon, the rows whose outcome is known. Any property may raise `Refuted`."""

    case: Case
    with_censored: bool = False

    @cached_property
    def positions(self) -> Ints:
        return np.flatnonzero(self.case.roles.drawn if self.with_censored else self.case.scored)

    @cached_property
    def drawn(self) -> Ints:
        """The places of the scored rows, in the order of the draw."""
        return turns(self.case.certificate["seed"], self.case.ranking)[self.positions].argsort()

    @cached_property
    def truth(self) -> Ints:
        return self.case.truth[self.positions]

    @cached_property
    def predicted(self) -> Ints:
        return self._of_each(self.case.rule.predict)

    @cached_property
    def parts(self) -> Ints:
        return self._of_each(partial(parts_of, self.case.rule))

    @cached_property
    def margins(self) -> Floats:
        return np.nan_to_num(self._of_each(partial(margins_of, self.case.rule)))

    @property
    def wrong(self) -> Bools:
        return self.predicted != self.truth

    def limit(self, level: Real, zoned: bool) -> Limit:
        return Limit(level, self.case.ledger.log_growth, len(self.truth), zoned)

    def inside(self, zones: list[Json]) -> Bools:
        found = np.zeros(len(self.truth), dtype=bool)
        for zone in zones:
            demand(zone["label"] < len(self.case.classes), "a zone names no class")
            within = self.predicted == zone["label"]
            if zone["parts"] is not None:
                within &= np.isin(self.parts, zone["parts"])
            if zone["low"] is not None:
                within &= self.margins >= zone["low"]
            if zone["high"] is not None:
                within &= self.margins < zone["high"]
            found |= within
        return found

    def meeting(self, said: Json) -> Bools | None:
        """The rows that meet a statement's condition; None if its subgroup's column is absent."""
        rows = np.ones(len(self.truth), dtype=bool)
        if said["zones"] is not None:
            rows &= self.inside(said["zones"])
        if said["label"] is not None:
            rows &= self.truth == said["label"]
        if (group := said["subgroup"]) is not None:
            if (members := members_of(self.case, group)) is None:
                return None
            members = members[self.positions]
            if group["spared"]:
                members[self.drawn[members[self.drawn]][: group["spared"]]] = False
            rows &= members
        return rows

    def recount(self, what: str, said: Json, event: str, happened: Bools, given: set[str]) -> None:
        """`given` names the parts that this kind of statement may have in its condition."""
        demand_equal(f"the event of {what}", said["event"], event)
        extra = [key for key in _CONDITIONS if said[key] is not None and key not in given]
        demand(not extra, f"{what} may not depend on {extra}")
        demand(not said["withheld"], f"{what} may not be withheld")
        demand(self.with_censored or said["estimate"] is None, f"{what} has no censored rows")
        demand(said["events"] <= said["rows"] <= len(self.truth), f"{what} has impossible counts")
        if (rows := self.meeting(said)) is not None:
            demand_equal(f"the rows of {what}", said["rows"], int(rows.sum()))
            demand_equal(f"the events of {what}", said["events"], int(happened[rows].sum()))

    def check(
        self,
        what: str,
        said: Json,
        event: str,
        happened: Bools,
        given: set[str],
        level: Real,
        exact: bool = True,
    ) -> None:
        """The one rule. A lower limit of 0 needs no evidence. Unless `exact`, any may be wider."""
        if said["withheld"]:
            silent = (said["events"], said["rows"], said["lower"], said["upper"]) == (0, 0, 0, 1)
            # Bands that were not planned for pooling are withheld in twos, to hide a small one.
            unpooled = not (self.case.certificate["risks"] or {}).get("planned")
            few = "zones" in given and (unpooled or self.inside(said["zones"]).sum() < FEWEST_ROWS)
            demand(silent and few, f"{what} is withheld, yet says something or has enough rows")
            return
        self.recount(what, said, event, happened, given)
        limit, events, rows = self.limit(level, "zones" in given), said["events"], said["rows"]
        limit.check(f"the upper limit of {what}", said["upper"], events, rows, exact)
        if said["lower"]:
            rest = 1 - Fraction(said["lower"])
            limit.check(f"one minus the lower limit of {what}", rest, rows - events, rows, exact)

    def _of_each(self, function: Callable[[Floats], np.ndarray]) -> np.ndarray:
        rule = self.case.rule
        batches = map(rule.space.features, rule.space.batches(self.positions))
        return np.concatenate([np.empty(0, dtype=np.int64), *map(function, batches)])


def column_of(case: Case, group: Json) -> int | None:
    wanted = group["column"]["name"], group["column"]["kind"]
    found = (
        [(column.name, column.kind) for column in case.subgroups.columns] if case.subgroups else []
    )
    return found.index(wanted) if wanted in found else None


def members_of(case: Case, group: Json) -> Bools | None:
    if case.subgroups is None or (j := column_of(case, group)) is None:
        return None
    cells, level = case.subgroups.values[:, j], group["level"]
    if isinstance(level, str):
        codes = [i for i, name in enumerate(case.subgroups.levels.get(j, ())) if name == level]
        return np.isin(cells, codes)
    if level is not None:
        return cells == level
    if group["low"] is None and group["high"] is None:
        return np.isnan(cells)
    above = cells >= (-np.inf if group["low"] is None else group["low"])
    return above & (cells < (np.inf if group["high"] is None else group["high"]))


def part_labels(rule: Family) -> dict[int, int] | None:
    """The class of each leaf or clause; None for a rule whose zones go by margins."""
    hypothesis = rule.hypothesis
    if hypothesis["type"] in MARGINS:
        return None
    if "clauses" in hypothesis:
        clauses = dict(enumerate(clause["label"] for clause in hypothesis["clauses"]))
        return clauses | {-1: hypothesis["default"]}
    return dict(enumerate(node["label"] for node in hypothesis["nodes"] if node["type"] == "leaf"))


def parts_of(rule: Family, X: Floats) -> Ints:
    """What the same rule predicts when each part has its own number for a label."""
    demand(rule.hypothesis["type"] not in MARGINS, "a zone names parts of a rule that has none")
    numbers = iter(part_labels(rule) or ())

    def numbered(parts: list[Json]) -> list[Json]:
        return [part | {"label": next(numbers)} if "label" in part else part for part in parts]

    key = "clauses" if "clauses" in rule.hypothesis else "nodes"
    hypothesis = rule.hypothesis | {key: numbered(rule.hypothesis[key]), "default": -1}
    return replace(rule, hypothesis=hypothesis).predict(X)


def margins_of(rule: Family, X: Floats) -> Floats:
    demand(rule.hypothesis["type"] in MARGINS, "a zone names margins of a rule that has none")
    return MARGINS[rule.hypothesis["type"]](rule, X)


def _lead(scores: Floats) -> Floats:
    """One score's distance from 0, or the lead of the highest among several."""
    if scores.shape[1] == 1:
        return np.abs(scores[:, 0])
    ranked = np.sort(scores, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def _of_scorecard(rule: Any, X: Floats) -> Floats:
    totals = np.full((len(X), len(rule.hypothesis["base"])), rule.hypothesis["base"])
    for line in rule.hypothesis["lines"]:
        times = [
            (met if test["type"] == "condition" else _steps)(test, X) for test in line["tests"]
        ]
        totals += np.prod(times, axis=0, dtype=np.int64)[:, None] * line["points"]
    return _lead(totals - 0.5)


def _of_linear(rule: Family, X: Floats) -> Floats:
    scores = np.zeros((len(X), len(rule.hypothesis["intercepts"])))
    for k, weights in enumerate(rule.hypothesis["weights"]):
        scores[:, k] = rule.hypothesis["intercepts"][k]
        for j, weight in enumerate(weights):
            if weight:
                scores[:, k] += float(weight) * X[:, j]
    return _lead(scores)


def _of_spheres(rule: Any, X: Floats) -> Floats:
    depths = [float(sphere["radius"]) - rule._distances(sphere, X) for sphere in rule.spheres]
    return _of_regions(depths, rule.spheres, len(X))


def _of_pairs(rule: Any, X: Floats) -> Floats:
    depths = [rule._heights(plane, X) - float(plane["threshold"]) for plane in rule.planes]
    return _of_regions(depths, rule.planes, len(X))


def _of_regions(depths: list[Floats], regions: list[Json], n_rows: int) -> Floats:
    """The depth in the first region that holds a row, or in the deepest if all agree."""
    if not depths:
        return np.ones(n_rows)
    found = np.max(depths, axis=0)
    if len({region["label"] for region in regions}) > 1:
        for depth in reversed(depths):
            found = np.where(depth >= 0, depth, found)
    return np.abs(found)


MARGINS: dict[str, Callable[[Family, Floats], Floats]] = {
    "scorecard": _of_scorecard,
    "linear": _of_linear,
    "spheres": _of_spheres,
    "pairs": _of_pairs,
}
