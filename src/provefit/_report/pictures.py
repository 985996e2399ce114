"""What the page draws of a rule: its parts, with the rows that each of them decides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._modelfile.model import Model
from provefit._report import wording
from provefit._report.axes import Axis
from provefit._report.branches import Condition
from provefit._report.distance_text import DIFFERENCES
from provefit._report.feature_text import FeatureText
from provefit._report.rule_text import part_names, tree_branches
from provefit._rules.decision import NO_PART, Decision
from provefit._rules.linear import Linear
from provefit._rules.pairs import Plane, Planes
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import Project, Select, Standardize
from provefit._rules.trees import Tree
from provefit._tables import Table

_MOST_REACHES = 12
_MOST_WEIGHTS = 32


class Part(NamedTuple):
    name: str
    label: int
    rows: int
    errors: int


class TreeNode(NamedTuple):
    """In preorder. After a leaf, `closes` subtrees end."""

    condition: Condition | None
    rows: int
    leaf: Part | None
    closes: int


class Reach(NamedTuple):
    """A sphere along one column. The positions run from 0 to 1 over the column's values."""

    column: str
    centre: str
    extent: str
    at: float
    start: float
    end: float


class Ball(NamedTuple):
    part: Part
    radius: str
    reaches: list[Reach]


class Balls(NamedTuple):
    balls: list[Ball]
    columns: int
    measured: bool


class Weight(NamedTuple):
    """A feature's weight in each score, and its pull there, from -1 to 1."""

    feature: str
    values: list[str]
    pulls: list[float]


def count_parts(model: Model, decision: Decision, labels: Ints) -> list[Part]:
    """Each sphere, plane or leaf, and then the rows that none of them takes."""
    hypothesis, names = model.rule.hypothesis, part_names(model)
    regions: Sequence[Sphere | Plane]
    match hypothesis:
        case Spheres(spheres=regions) | Planes(planes=regions):
            predicts = dict(enumerate(region.label for region in regions))
            predicts[NO_PART] = hypothesis.default
        case Tree():
            found = tree_branches(model, hypothesis)
            predicts = dict(enumerate(b.label for b in found if b.label is not None))
        case Linear():
            predicts = {code: code for code in range(len(model.schema.classes))}
    parts = []
    for part, label in predicts.items():
        truth = labels[decision.parts == part]
        parts.append(Part(names[part], label, len(truth), int(np.count_nonzero(truth != label))))
    return parts


def tree_nodes(model: Model, tree: Tree, leaves: Sequence[Part]) -> list[TreeNode]:
    nodes: list[TreeNode] = []
    below: list[int] = []  # the rows in each finished subtree, going backwards
    next_depth = 0
    for path, leaf, _ in reversed(tree_branches(model, tree)):
        part = None if leaf is None else leaves[leaf]
        below.append(part.rows if part else below.pop() + below.pop())
        closes = len(path) - next_depth if part else 0
        nodes.append(TreeNode(path[-1] if path else None, below[-1], part, closes))
        next_depth = len(path)
    return nodes[::-1]


def sphere_reaches(model: Model, rule: Spheres, table: Table, parts: Sequence[Part]) -> Balls:
    """Each sphere along the columns in which its centre lies furthest from the average row."""
    features = FeatureText(model, None)
    axes = [] if model.schema.precomputed else features.read
    strides = _strides(features, rule)
    values = model.rule.features.encode(table)[:, [axis.position for axis in axes]]
    lows, highs, means = values.min(axis=0), values.max(axis=0), values.mean(axis=0)
    spreads = np.where(highs > lows, values.std(axis=0), np.inf)
    balls = []
    for sphere, part in zip(rule.spheres, parts, strict=False):
        centre = np.array([sphere.centre[axis.position] for axis in axes])
        shown = np.argsort(-np.abs(centre - means) / spreads, kind="stable")[:_MOST_REACHES]
        reaches = [
            _reach(sphere, axes[j], strides.get(axes[j]), float(lows[j]), float(highs[j]))
            for j in sorted(shown)
        ]
        balls.append(Ball(part, wording.rounded(sphere.radius, 4), reaches))
    return Balls(balls, len(axes), bool(strides))


def _strides(features: FeatureText, rule: Spheres) -> dict[Axis, float]:
    """The distance that one unit along each axis covers, where that is the same everywhere."""
    affine = all(isinstance(step, Project | Select | Standardize) for step in features.steps)
    if not affine or not isinstance(rule.metric, DIFFERENCES):
        return {}
    if not features.steps:
        return dict.fromkeys(features.axes, 1.0)
    moves = np.eye(len(features.axes) + 1, len(features.axes))  # the last row stays put
    for step in features.steps:
        moves = np.ascontiguousarray(step.apply(moves))
    lengths = rule.metric.distances(moves[-1:], moves[:-1])[0].tolist()
    return {axis: length for axis, length in zip(features.axes, lengths, strict=True) if length}


def _reach(sphere: Sphere, axis: Axis, stride: float | None, low: float, high: float) -> Reach:
    centre = start = end = sphere.centre[axis.position]
    extent = ""
    if stride:
        ends = (axis.scaled(centre) + side * sphere.radius / stride for side in (-1, 1))
        start, end = sorted(map(axis.unscaled, ends))
        extent = _extent(axis, centre, start, end)

    def position(value: float) -> float:
        return min(max((value - low) / (high - low), 0.0), 1.0) if high > low else 0.5

    shown = axis.show(centre) if axis.kind != "number" else _near(centre, high - low, 6)
    return Reach(axis.name, shown, extent, position(centre), position(start), position(end))


def _extent(axis: Axis, centre: float, start: float, end: float) -> str:
    if axis.two_valued:
        return "either" if start <= 1 - centre <= end else f"only {axis.show(centre)}"
    if axis.kind == "date":
        places = 0 if end - start > 2 else 4
        return " to ".join(wording.date(round(value, places))[:19] for value in (start, end))
    return " to ".join(_near(value, end - start, 3) for value in (start, end))


def _near(value: float, width: float, digits: int) -> str:
    return wording.rounded_beside(value, width, digits if 0 < width < np.inf else None)


def strongest_weights(model: Model, rule: Linear, table: Table) -> list[Weight]:
    """The features that move the score most: by weight times standard deviation in `table`."""
    weights: Floats = np.array(rule.weights).T
    pulls = weights * model.rule.features(table).std(axis=0)[:, None]
    pulls /= np.abs(pulls).max() or 1.0
    names = FeatureText(model, None).names
    order = np.argsort(-np.abs(pulls).max(axis=1), kind="stable")
    return [
        Weight(names[j], [wording.rounded(w, 3) for w in weights[j]], pulls[j].tolist())
        for j in order[weights[order].any(axis=1)][:_MOST_WEIGHTS]
    ]
