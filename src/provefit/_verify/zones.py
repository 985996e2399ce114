"""What zones go by: the part of a rule that decides a row, or the row's margin."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._verify.claims import Json, demand
from provefit._verify.families.family import Family
from provefit._verify.families.sums import _steps, met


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
