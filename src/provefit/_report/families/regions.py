"""Spheres and pair hyperplanes: lists of regions, each set by rows of the table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar, assert_never

from provefit._base.arrays import Ints
from provefit._base.text import exact
from provefit._report import wording
from provefit._report.axes import input_axes
from provefit._report.conditions import FeatureText
from provefit._report.families.view import Landmarks, Part, Picture, View
from provefit._report.layout import Block, Bullets, Grid, Note
from provefit._report.reaches import DIFFERENCES, sphere_reaches
from provefit._rules.decision import NO_PART
from provefit._rules.geometry import kernels, metrics
from provefit._rules.regions import Planes, Spheres
from provefit._rules.rule import Kind
from provefit._tables import Table


def describe_metric(metric: metrics.Metric, noun: str) -> str:
    """`noun` names what is compared: "value", "scaled value" or "feature"."""
    where = f"where a runs over the row's {noun}s and b over the centre's"
    match metric:
        case metrics.Euclidean():
            return f"The distance is Euclidean: sqrt(sum((a - b)^2)), {where}."
        case metrics.Manhattan():
            return f"The distance is Manhattan: sum(abs(a - b)), {where}."
        case metrics.Chebyshev():
            return f"The distance is Chebyshev: max(abs(a - b)), {where}."
        case metrics.Cosine():
            return (
                "The distance is one minus the cosine: 1 - sum(a * b) / sqrt(sum(a^2) * sum(b^2)), "
                f"{where}. It is 1 if either has only zeros."
            )
        case metrics.KernelDistance():
            return (
                f"The distance is sqrt(k(a, a) + k(b, b) - 2 * k(a, b)), {where}, and "
                f"{describe_kernel(metric.kernel)}."
            )
        case metrics.PrecomputedDistance():
            return "The distance is the entry of your matrix in the column of the centre's row."
        case metrics.CallableDistance():
            return f"The distance is {wording.bare(metric.function.name)}(b, a), {where}."
        case _:
            assert_never(metric)


def distance_by_hand(metric: metrics.Metric) -> str:
    """For the three distances that a card may use."""
    gaps = "the differences between the row's values and the case's"
    if isinstance(metric, metrics.Euclidean):
        return f"The distance is the square root of the sum of the squares of {gaps}."
    taken = "sum" if isinstance(metric, metrics.Manhattan) else "largest"
    return f"The distance is the {taken} of {gaps}, each taken as positive."


def describe_kernel(kernel: kernels.Kernel) -> str:
    match kernel:
        case kernels.LinearKernel():
            return "k(a, b) = -sum((a - b)^2) / 2"
        case kernels.RbfKernel():
            return f"k(a, b) = exp(-{exact(kernel.gamma)} * sum((a - b)^2))"
        case kernels.PolynomialKernel():
            gamma, coef0 = exact(kernel.gamma), exact(kernel.coef0)
            return f"k(a, b) = ({gamma} * sum(a * b) + {coef0})^{kernel.degree}"
        case kernels.PrecomputedKernel():
            return "k is read from your kernel matrix"
        case kernels.CallableKernel():
            return f"k is your function {wording.bare(kernel.function.name)}"
        case _:
            assert_never(kernel)


ROW_NUMBERS = "Rows of the training data are numbered from 1; only rows with a label count."


R = TypeVar("R", Spheres, Planes)


class _RegionsView(View[R]):
    @classmethod
    def title_of(cls, kind: Kind, size: int) -> str:
        return wording.count(size, cls.unit)

    @classmethod
    def with_terms(cls, kind: Kind, size: int, terms: int) -> str:
        text = f"{cls.title_of(kind, size)} of {wording.count(terms, 'term')}"
        return f"{text} in all" if size > 1 else text

    def first_match(self, labels: Sequence[int], noun: str, side: str) -> str:
        otherwise = f"and {self.named(self.hypothesis.default)} for any other row."
        if len(set(labels)) > 1:
            return f"Predict the label of the first {noun} below that a row is {side}, {otherwise}"
        which = f"the {noun}" if len(labels) == 1 else f"one of the {len(labels)} {noun}s"
        return f"Predict {self.named(labels[0])} for a row {side} {which}, {otherwise}"

    def point_blocks(
        self, features: FeatureText, points: Mapping[str, Sequence[float]], exact: str
    ) -> Iterator[Block]:
        if self.schema.precomputed:
            yield Bullets([ROW_NUMBERS, f"{exact} are exact."])
            return
        yield from features.blocks(features.points(points))
        yield Bullets([*features.notes(arithmetic=True), ROW_NUMBERS, features.rounding(exact)])


def row_name(position: int | None) -> str:
    return "" if position is None else f"row {position + 1}"


class SpheresView(_RegionsView[Spheres]):
    noun, unit = "spheres", "sphere"

    def blocks(self, digits: int | None) -> Iterator[Block]:
        return self._card() if self.rule.is_card else self._in_general(digits)

    def parts(self) -> dict[int, Part]:
        card = self.rule.is_card
        parts = {
            i: Part(
                f"{'near case' if card else 'sphere'} {i + 1}"
                + ("" if sphere.row is None else f" ({row_name(sphere.row)})"),
                sphere.label,
            )
            for i, sphere in enumerate(self.hypothesis.spheres)
        }
        otherwise = "near no case" if card else "outside every sphere"
        return parts | {NO_PART: Part(otherwise, self.hypothesis.default)}

    def picture(self, table: Table, labels: Ints) -> Picture:
        reaches = sphere_reaches(self.rule, self.schema, self.hypothesis, table)
        return Picture("spheres", {"parts": self.counted_parts(table, labels), "reaches": reaches})

    def landmarks(self) -> Landmarks:
        centres = tuple(sphere.centre for sphere in self.hypothesis.spheres)
        return Landmarks("centre", centres, input_axes(self.rule.features, self.schema.columns))

    def _card(self) -> Iterator[Block]:
        spheres, features = self.hypothesis.spheres, self.features(None)
        yield self.opening(f"Compare a row with {'each' if spheres[1:] else 'this'} case")
        rows = [
            (axis.with_fill, *(axis.written(sphere.centre[axis.position]) for sphere in spheres))
            for axis in features.read
        ]
        rows.append(("Near: a distance of at most", *(wording.number(s.radius) for s in spheres)))
        rows.append(("If near, predict", *(self.bare(sphere.label) for sphere in spheres)))
        yield Grid(["", *(f"case {i + 1}" for i in range(len(spheres)))], rows, "column", card=True)
        yield (
            f"{distance_by_hand(self.hypothesis.metric)} "
            + ("Take the first case that is near. " if len({s.label for s in spheres}) > 1 else "")
            + f"If no case is near, predict {self.named(self.hypothesis.default)}."
        )
        if notes := features.notes(arithmetic=True, fills=False):
            yield Note(" ".join(notes))

    def _in_general(self, digits: int | None) -> Iterator[Block]:
        rule = self.hypothesis
        features = self.features(digits, differences=isinstance(rule.metric, DIFFERENCES))
        yield (
            f"{self.first_match([s.label for s in rule.spheres], 'sphere', 'inside')} A row is "
            "inside a sphere if its distance from the centre is at most the radius."
        )
        rows = [
            (str(i), self.bare(s.label), *map(row_name, (s.row, s.border)), exact(s.radius))
            for i, s in enumerate(rule.spheres, 1)
        ]
        header = ["sphere", "predicts", "centre", "on its border", "radius"]
        yield Grid(header, rows, "sphere", len(header)).without_blanks()
        yield describe_metric(rule.metric, features.noun)
        centres = {f"centre {i}": sphere.centre for i, sphere in enumerate(rule.spheres, 1)}
        yield from self.point_blocks(features, centres, "Centres and radii")


class PairsView(_RegionsView[Planes]):
    noun, unit = "pair hyperplanes", "pair hyperplane"

    def blocks(self, digits: int | None) -> Iterator[Block]:
        rule = self.hypothesis
        features = self.features(digits, differences=isinstance(rule.kernel, DIFFERENCES))
        yield (
            f"{self.first_match([plane.label for plane in rule.planes], 'plane', 'past')} A plane "
            "is set by two training rows, its head and its tail. A row is past it if its likeness "
            "to the head, minus its likeness to the tail, is at least the threshold."
        )
        rows = [
            (str(i), self.bare(p.label), *map(row_name, p.rows), exact(p.threshold))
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
        yield from self.point_blocks(features, ends, "Heads, tails and thresholds")

    def parts(self) -> dict[int, Part]:
        parts = {
            i: Part(
                f"plane {i + 1} (towards {row_name(p.rows[0])}, from {row_name(p.rows[1])})",
                p.label,
            )
            for i, p in enumerate(self.hypothesis.planes)
        }
        return parts | {NO_PART: Part("short of every plane", self.hypothesis.default)}

    def landmarks(self) -> Landmarks:
        ends = tuple(end for plane in self.hypothesis.planes for end in (plane.head, plane.tail))
        return Landmarks("pair", ends, input_axes(self.rule.features, self.schema.columns))
