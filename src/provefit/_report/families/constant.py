"""A rule of any family that gives every row one label."""

from collections.abc import Iterator

from provefit._base.arrays import Ints
from provefit._report.families.view import Part, View
from provefit._report.layout import Block
from provefit._rules.decision import NO_PART
from provefit._tables import Table


class ConstantView(View[object]):
    noun = "constant rule"

    def title(self) -> str:
        return f"a {self.noun}"

    def measured(self) -> str:
        return self.title()

    def blocks(self, digits: int | None) -> Iterator[Block]:
        yield f"Predict {self.named(self._label)} for every row, whatever its values."

    def parts(self) -> dict[int, Part]:
        positions = range(NO_PART, max(self.rule.size, len(self.schema.classes)))
        return dict.fromkeys(positions, Part(self.noun, self._label))

    def picture(self, table: Table, labels: Ints) -> None:
        return None

    @property
    def _label(self) -> int:
        return self.rule.constant_label or 0
