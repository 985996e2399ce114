"""Spheres: on a few plain columns as cases to compare with, and otherwise as formulas."""

from collections.abc import Iterator

from provefit._base.arrays import Ints
from provefit._base.text import exact
from provefit._report import wording
from provefit._report.axes import input_axes
from provefit._report.distance_text import DIFFERENCES, describe_metric, distance_by_hand
from provefit._report.families.regions import first_match, point_blocks, row_name
from provefit._report.families.view import Landmarks, Part, Picture, View
from provefit._report.layout import Block, Grid, Note
from provefit._report.reaches import sphere_reaches
from provefit._rules.decision import NO_PART
from provefit._rules.rule import Kind
from provefit._rules.spheres import Spheres
from provefit._tables import Table


class SpheresView(View[Spheres]):
    noun, unit = "spheres", "sphere"

    @classmethod
    def title_of(cls, kind: Kind, size: int) -> str:
        return wording.count(size, cls.unit)

    @classmethod
    def with_terms(cls, kind: Kind, size: int, terms: int) -> str:
        return (
            f"{cls.title_of(kind, size)} of {wording.count(terms, 'term')}{' in all' * (size > 1)}"
        )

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
            + "Take the first case that is near. " * (len({s.label for s in spheres}) > 1)
            + f"If no case is near, predict {self.named(self.hypothesis.default)}."
        )
        if notes := features.notes(arithmetic=True, fills=False):
            yield Note(" ".join(notes))

    def _in_general(self, digits: int | None) -> Iterator[Block]:
        rule = self.hypothesis
        features = self.features(digits, differences=isinstance(rule.metric, DIFFERENCES))
        yield (
            f"{first_match(self, [s.label for s in rule.spheres], 'sphere', 'inside')} A row is "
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
        yield from point_blocks(self, features, centres, "Centres and radii")
