"""Hyperplanes, each set by a pair of rows."""

from collections.abc import Iterator

from provefit._base.text import exact
from provefit._report import wording
from provefit._report.axes import input_axes
from provefit._report.distance_text import DIFFERENCES, describe_kernel
from provefit._report.families.regions import first_match, point_blocks, row_name
from provefit._report.families.view import Landmarks, Part, View
from provefit._report.layout import Block, Grid
from provefit._rules.decision import NO_PART
from provefit._rules.pairs import Planes
from provefit._rules.rule import Kind


class PairsView(View[Planes]):
    noun, unit = "pair hyperplanes", "pair hyperplane"

    @classmethod
    def title_of(cls, kind: Kind, size: int) -> str:
        return wording.count(size, cls.unit)

    @classmethod
    def with_terms(cls, kind: Kind, size: int, terms: int) -> str:
        return (
            f"{cls.title_of(kind, size)} of {wording.count(terms, 'term')}{' in all' * (size > 1)}"
        )

    def blocks(self, digits: int | None) -> Iterator[Block]:
        rule = self.hypothesis
        features = self.features(digits, differences=isinstance(rule.kernel, DIFFERENCES))
        yield (
            f"{first_match(self, [plane.label for plane in rule.planes], 'plane', 'past')} A plane "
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
        yield from point_blocks(self, features, ends, "Heads, tails and thresholds")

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
