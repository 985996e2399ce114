"""The rule in the user's columns, units and labels, complete enough to apply by hand."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral

import numpy as np

from provefit._errors import InputError
from provefit._geometry.halfspaces import winners
from provefit._modelfile.model import Model
from provefit._report import wording
from provefit._report.axes import Axis
from provefit._report.branches import Branch, branches
from provefit._report.distance_text import DIFFERENCES, describe_kernel, describe_metric
from provefit._report.feature_text import FeatureText
from provefit._report.layout import Block, Bullets, Grid, Lines, as_text
from provefit._rules.decision import NO_PART
from provefit._rules.linear import Linear
from provefit._rules.pairs import Planes
from provefit._rules.spheres import Spheres
from provefit._rules.steps import Polynomial, Prototypes, Standardize
from provefit._rules.trees import Fork, Leaf, Tree

# A longer table is cut to its first rows unless every digit was asked for.
_LONGEST_TABLE = 100
_ROWS_KEPT = 12
_ROW_NUMBERS = "Rows of the training data are numbered from 1; only rows with a label count."


def describe_rule(model: Model, digits: int | None = 6) -> str:
    """Scales and weights are rounded to `digits` digits; None prints everything, exactly."""
    return as_text(rule_blocks(model, digits))


def rule_blocks(model: Model, digits: int | None) -> list[Block]:
    whole = isinstance(digits, Integral) and not isinstance(digits, bool)
    if digits is not None and not (whole and digits > 0):
        raise InputError(f"digits must be a positive whole number or None, not {digits!r}")
    hypothesis = model.rule.hypothesis
    if model.rule.constant:
        label = wording.named(model.schema.classes[_constant_label(model)])
        return [f"Predict {label} for every row, whatever its values."]
    match hypothesis:
        case Spheres():
            blocks = _sphere_blocks(model, hypothesis, digits)
        case Planes():
            blocks = _plane_blocks(model, hypothesis, digits)
        case Linear():
            blocks = _linear_blocks(model, hypothesis, digits)
        case Tree():
            blocks = _tree_blocks(model, hypothesis, digits)
    return list(blocks if digits is None else _shortened(blocks))


def model_title(model: Model) -> str:
    """What kind of model this is, such as "3 spheres"."""
    rule = model.rule
    if rule.constant:
        return "a constant rule"
    if isinstance(rule.hypothesis, Tree):
        return f"a {wording.FAMILIES[rule.family]} with {rule.size} leaves"
    if not isinstance(rule.hypothesis, Linear):
        return wording.count(rule.size, "sphere" if rule.family == "spheres" else "pair hyperplane")
    steps = {type(step) for step in rule.features.steps}
    noun = "prototype" if Prototypes in steps else "term" if Polynomial in steps else "weight"
    kind = "polynomial" if noun == "term" else "linear"
    return f"a {kind} score with {wording.count(rule.size, noun)}"


def part_names(model: Model) -> dict[int, str]:
    """A short text for each value of `Decision.parts`."""
    hypothesis, classes = model.rule.hypothesis, model.schema.classes
    otherwise = "no part of the rule"
    match hypothesis:
        case Spheres():
            names = [
                f"sphere {i}" + ("" if sphere.row is None else f" ({_row(sphere.row)})")
                for i, sphere in enumerate(hypothesis.spheres, 1)
            ]
            otherwise = "outside every sphere"
        case Planes():
            names = [
                f"plane {i} (towards {_row(plane.rows[0])}, from {_row(plane.rows[1])})"
                for i, plane in enumerate(hypothesis.planes, 1)
            ]
            otherwise = "short of every plane"
        case Linear() if len(classes) == 2:
            names = ["score at most 0", "score above 0"]
        case Linear():
            names = [f"highest score: {wording.bare(label)}" for label in classes]
        case Tree():
            leaves = [b for b in tree_branches(model, hypothesis) if b.leaf is not None]
            names = [f"leaf {i}: {leaf.summary}" for i, leaf in enumerate(leaves, 1)]
    parts = dict(enumerate(names)) | {NO_PART: otherwise}
    return dict.fromkeys(parts, "constant rule") if model.rule.constant else parts


def tree_branches(model: Model, tree: Tree) -> list[Branch]:
    return branches(tree, FeatureText(model, None))


def read_axes(model: Model) -> list[Axis]:
    """The inputs that the rule reads."""
    return FeatureText(model, None, _used_features(model)).read


def _used_features(model: Model) -> list[int] | None:
    """In the order to show them; None for a rule that reads them all."""
    hypothesis = model.rule.hypothesis
    if isinstance(hypothesis, Tree):
        forks = (node for node in hypothesis.nodes if isinstance(node, Fork))
        return list(dict.fromkeys(fork.feature for fork in forks))
    if not isinstance(hypothesis, Linear):
        return None
    sizes = np.abs(hypothesis.weights).max(axis=0)
    # Weights can be compared, and so put in order, only once their features are scaled.
    comparable = any(isinstance(s, Standardize | Prototypes) for s in model.rule.features.steps)
    order = np.argsort(-sizes, kind="stable") if comparable else range(len(sizes))
    return [int(j) for j in order if sizes[j]]


def _constant_label(model: Model) -> int:
    hypothesis = model.rule.hypothesis
    if isinstance(hypothesis, Tree):
        return next(node.label for node in hypothesis.nodes if isinstance(node, Leaf))
    if isinstance(hypothesis, Linear):
        weights = np.array(hypothesis.weights)
        return int(winners(weights, np.array(hypothesis.intercepts), weights[:1])[0])
    return hypothesis.default


def _sphere_blocks(model: Model, rule: Spheres, digits: int | None) -> Iterator[Block]:
    features = FeatureText(model, digits, differences=isinstance(rule.metric, DIFFERENCES))
    labels = [sphere.label for sphere in rule.spheres]
    yield (
        f"{_first_match(model, labels, rule.default, 'sphere', 'inside')} A row is inside a sphere "
        "if its distance from the centre is at most the radius."
    )
    rows = [
        (str(i), _label(model, s.label), _row(s.row), _row(s.border), wording.exact(s.radius))
        for i, s in enumerate(rule.spheres, 1)
    ]
    header = ["sphere", "predicts", "centre", "on its border", "radius"]
    yield Grid(header, rows, "sphere", len(header)).without_blanks()
    yield describe_metric(rule.metric, features.noun)
    centres = {f"centre {i}": sphere.centre for i, sphere in enumerate(rule.spheres, 1)}
    yield from _point_blocks(model, features, centres, "Centres and radii")


def _plane_blocks(model: Model, rule: Planes, digits: int | None) -> Iterator[Block]:
    features = FeatureText(model, digits, differences=isinstance(rule.kernel, DIFFERENCES))
    labels = [plane.label for plane in rule.planes]
    yield (
        f"{_first_match(model, labels, rule.default, 'plane', 'past')} A plane is set by two "
        "training rows, its head and its tail. A row is past it if its likeness to the head, "
        "minus its likeness to the tail, is at least the threshold."
    )
    rows = [
        (str(i), _label(model, p.label), *map(_row, p.rows), wording.exact(p.threshold))
        for i, p in enumerate(rule.planes, 1)
    ]
    yield Grid(["plane", "predicts", "head", "tail", "on it", "threshold"], rows, "plane", 6)
    yield (
        f"The likeness {describe_kernel(rule.kernel)}, where a and b run over the "
        f"{features.noun}s of the two rows."
    )
    ends: dict[str, tuple[float, ...]] = {}
    for i, plane in enumerate(rule.planes, 1):
        ends |= {f"head {i}": plane.head, f"tail {i}": plane.tail}
    yield from _point_blocks(model, features, ends, "Heads, tails and thresholds")


def _first_match(model: Model, labels: Sequence[int], default: int, noun: str, side: str) -> str:
    classes = model.schema.classes
    otherwise = f"and {wording.named(classes[default])} for any other row."
    if len(set(labels)) > 1:
        return f"Predict the label of the first {noun} below that a row is {side}, {otherwise}"
    which = f"the {noun}" if len(labels) == 1 else f"one of the {len(labels)} {noun}s"
    return f"Predict {wording.named(classes[labels[0]])} for a row {side} {which}, {otherwise}"


def _point_blocks(
    model: Model, features: FeatureText, points: dict[str, tuple[float, ...]], exact: str
) -> Iterator[Block]:
    if model.schema.precomputed:
        yield Bullets([_ROW_NUMBERS, f"{exact} are exact."])
        return
    yield from features.blocks(features.points(points))
    rounding = _rounding(features, exact, computed=features.scaled or bool(features.steps))
    yield Bullets([*features.notes(arithmetic=True), _ROW_NUMBERS, rounding])


def _linear_blocks(model: Model, rule: Linear, digits: int | None) -> Iterator[Block]:
    classes, used = model.schema.classes, _used_features(model) or []
    if digits is not None:
        # A large intercept cancels columns that lie far from 0, and takes leading digits with it.
        digits += max(len(f"{max(map(abs, rule.intercepts)):.0f}") - 2, 0)
    features = FeatureText(model, digits, used)
    intercepts = [wording.rounded(intercept, digits) for intercept in rule.intercepts]
    total = f"plus the sum of each weight times its {features.noun}"
    if len(classes) == 2:
        headings = ["weight"]
        yield (
            f"Predict {wording.named(classes[1])} if the score is above 0, and "
            f"{wording.named(classes[0])} otherwise. The score is {intercepts[0]} {total}."
        )
    else:
        headings = [f"for {wording.named(label)}" for label in classes]
        yield (
            "Predict the class with the highest score, or the first of them in a tie. "
            f"A class's score is its base {total}."
        )
        yield Grid(
            ["class", "base"], list(zip(map(wording.bare, classes), intercepts, strict=True))
        )
    weights = {
        heading: [wording.rounded(row[j], digits) for j in used]
        for heading, row in zip(headings, rule.weights, strict=True)
    }
    if features.steps:
        rows = list(zip((features.names[j] for j in used), *weights.values(), strict=True))
        yield Grid(["feature", *weights], rows, "feature")
        if definitions := list(features.blocks()):
            yield from ["The features come from the columns as follows.", *definitions]
    else:
        yield from features.blocks(weights)
    yield Bullets([*features.notes(arithmetic=True), _rounding(features, "", computed=True)])


def _tree_blocks(model: Model, tree: Tree, digits: int | None) -> Iterator[Block]:
    features = FeatureText(model, digits, _used_features(model))
    yield "Start at the top and follow the conditions that a row meets, down to a leaf."
    lines = []
    for path, leaf, label in branches(tree, features)[1:]:
        line = "  " + "|   " * (len(path) - 1) + str(path[-1])
        if leaf is not None and label is not None:
            line += f"  ->  {_label(model, label)}  (leaf {leaf + 1})"
        lines.append(line)
    yield Lines(lines)
    yield from features.blocks()
    rounding = _rounding(features, "Thresholds", computed=features.scaled or bool(features.steps))
    yield Bullets([*features.notes(arithmetic=False), rounding])


def _rounding(features: FeatureText, exact: str, computed: bool) -> str:
    if not computed:
        return f"{exact} are exact."
    if features.digits is None:
        return (
            "Numbers are in full. For a row on a border, the last bit of the arithmetic decides, "
            "and predict has the last word."
        )
    return (
        f"{exact} are exact. "
        * bool(exact)
        + f"Scales and weights are rounded to {wording.count(features.digits, 'digit')}, which "
        "can matter for a row next to a border; predict does not round."
    )


def _shortened(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Grid) and len(block.rows) > _LONGEST_TABLE:
            yield block._replace(rows=block.rows[:_ROWS_KEPT])
            yield (
                f"The other {wording.count(len(block.rows) - _ROWS_KEPT, block.noun)} are not "
                "shown. The model file holds them all, and describe(digits=None) prints them."
            )
        else:
            yield block


def _label(model: Model, code: int) -> str:
    return wording.bare(model.schema.classes[code])


def _row(position: int | None) -> str:
    return "" if position is None else f"row {position + 1}"
