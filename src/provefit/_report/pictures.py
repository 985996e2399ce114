"""What the page draws of a rule: its parts, with the rows that each of them decides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._modelfile.model import Model
from provefit._report import wording
from provefit._report.branches import Condition
from provefit._report.feature_text import FeatureText
from provefit._report.rule_text import part_names, tree_branches
from provefit._report.spread import Spread
from provefit._rules.decision import NO_PART, Decision
from provefit._rules.linear import Linear
from provefit._rules.pairs import Plane, Planes
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import Prototypes
from provefit._rules.trees import Tree
from provefit._tables import Table

_MOST_WEIGHTS = 20
_MOST_COORDINATES = 3
# In characters: the page, and the least that a leaf takes of it.
_PAGE_WIDTH, _LEAF_WIDTH = 130, 18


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


class Weight(NamedTuple):
    """A feature's weight in each score, and its pull there, from -1 to 1.

    `place` says where the feature's prototype lies, if it has one.
    """

    feature: str
    place: str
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


def fits_across(model: Model, nodes: Sequence[TreeNode]) -> bool:
    """Whether the leaves have room side by side."""
    widths = (
        max(
            _LEAF_WIDTH,
            len(node.condition.subject),
            len(str(model.schema.classes[node.leaf.label])),
        )
        for node in nodes
        if node.leaf and node.condition
    )
    return sum(widths) <= _PAGE_WIDTH


def strongest_weights(model: Model, rule: Linear, table: Table) -> list[Weight]:
    """The features that move the score most: by weight times standard deviation in `table`."""
    weights: Floats = np.array(rule.weights).T
    pulls = weights * Spread(model.rule.features(table)).deviations[:, None]
    pulls /= np.abs(pulls).max() or 1.0
    features = FeatureText(model, None)
    names = features.names if features.steps else [axis.name for axis in features.axes]
    places = _prototype_places(model, features, table) or [""] * len(names)
    order = np.argsort(-np.abs(pulls).max(axis=1), kind="stable")
    return [
        Weight(names[j], places[j], [wording.rounded(w, 3) for w in weights[j]], pulls[j].tolist())
        for j in order[weights[order].any(axis=1)][:_MOST_WEIGHTS]
    ]


def _prototype_places(model: Model, features: FeatureText, table: Table) -> list[str]:
    """Each prototype in the user's units, by the columns in which it is furthest from average."""
    if len(features.steps) != 1 or not isinstance(step := features.steps[0], Prototypes):
        return []
    axes = features.axes
    spread = Spread(model.rule.features.encode(table)[:, [axis.position for axis in axes]])
    places = []
    for point in step.points:
        own = np.array([axis.unscaled(z) for axis, z in zip(axes, point, strict=True)])
        shown = sorted(spread.most_unusual(own, _MOST_COORDINATES))
        place = ", ".join(
            f"{axes[j].name} = {axes[j].roughly(float(own[j]), spread.deviations[j])}"
            for j in shown
        )
        places.append(f"to {place}{', ...' if len(shown) < len(axes) else ''}")
    return places
