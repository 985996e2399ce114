"""What every family provides: a title, a text, names for its parts, and a picture."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._report import wording
from provefit._report.axes import Axis
from provefit._report.conditions import FeatureText, Words
from provefit._report.layout import Block, Bullets, Note
from provefit._rules.conditions import Test
from provefit._rules.decision import NO_PART
from provefit._rules.rule import Kind, Rule
from provefit._rules.steps import Matrix
from provefit._store.model import Schema
from provefit._tables import Table

H = TypeVar("H")


class Described(Protocol):
    """A model, or a draft that has no certificate yet."""

    @property
    def rule(self) -> Rule: ...
    @property
    def schema(self) -> Schema: ...


class Part(NamedTuple):
    """What a value of `Decision.parts` stands for, and the class that it predicts."""

    name: str
    label: int


class CountedPart(NamedTuple):
    """`rows` is 0 where the counts are withheld."""

    name: str
    label: int
    rows: int
    errors: int


class Picture(NamedTuple):
    """The name of a macro in templates/pictures.html, and its arguments after the model."""

    macro: str
    arguments: Mapping[str, Any]


class Landmarks(NamedTuple):
    """Points that a rule is built on, with a coordinate along each of `axes`."""

    name: str
    points: Matrix
    axes: Sequence[Axis]


class View(ABC, Generic[H]):
    """One rule in the user's columns, units and labels."""

    # A kind of model, and one of the things that its size counts.
    noun: ClassVar[str]
    unit: ClassVar[str]

    def __init__(self, model: Described) -> None:
        self.rule, self.schema = model.rule, model.schema
        self.hypothesis = cast(H, model.rule.hypothesis)

    @classmethod
    def name(cls, kind: Kind) -> str:
        """The kind of model, as a row of the frontier names it."""
        return cls.noun

    @classmethod
    def title_of(cls, kind: Kind, size: int) -> str:
        return f"a {cls.name(kind)} with {wording.count(size, cls.unit)}"

    @classmethod
    def with_terms(cls, kind: Kind, size: int, terms: int) -> str:
        """The kind of model and its length."""
        return f"a {cls.name(kind)} of {wording.count(terms, 'term')}"

    def measured(self) -> str:
        return self.with_terms(self.rule.kind, self.rule.size, self.rule.terms)

    def title(self) -> str:
        return self.title_of(self.rule.kind, self.rule.size)

    @abstractmethod
    def blocks(self, digits: int | None) -> Iterable[Block]:
        """The rule, complete enough to apply by hand. The first block says how to use the rest."""

    @abstractmethod
    def parts(self) -> dict[int, Part]: ...

    def part_tag(self, position: int) -> str:
        """A part's name without its conditions, such as "leaf 3"."""
        return self.parts()[position].name.partition(":")[0]

    def picture(self, table: Table, labels: Ints) -> Picture | None:
        """How the rule treats these rows."""
        return Picture("decided", {"parts": self.counted_parts(table, labels)})

    def landmarks(self) -> Landmarks | None:
        return None

    def used(self) -> list[int]:
        """The features that the rule reads, in the order to show them."""
        return self.rule.used(len(self.rule.features.names(self.schema.columns)))

    def counted_parts(self, table: Table, labels: Ints) -> list[CountedPart]:
        decided, counted = self.rule.decide(table).parts, []
        for position, part in self.parts().items():
            truth = labels[decided == position]
            errors = int(np.count_nonzero(truth != part.label))
            counted.append(CountedPart(*part, len(truth), errors))
        # Where the small parts together are still few, the total would give them back.
        left_out = 0
        for i in sorted(range(len(counted)), key=lambda i: counted[i].rows):
            if counted[i].rows < FEWEST_ROWS or 0 < left_out < FEWEST_ROWS:
                left_out += counted[i].rows
                counted[i] = counted[i]._replace(rows=0, errors=0)
        return counted

    @cached_property
    def words(self) -> Words:
        return Words(self.rule, self.schema.columns)

    def features(self, digits: int | None, differences: bool = False) -> FeatureText:
        return FeatureText(self.rule, self.schema.columns, digits, self.used(), differences)

    def bare(self, code: int) -> str:
        return wording.bare(self.schema.classes[code])

    def named(self, code: int) -> str:
        return wording.named(self.schema.classes[code])

    def opening(self, instruction: str, toward: int | None = None) -> str:
        """A card's first line: what it predicts, and how it is worked."""
        target = wording.described_target(self.schema) or wording.target(self.schema)
        if target.endswith("?"):
            return f"{target} {instruction}."
        if toward is None:
            return f"What is {target or 'the label'}? {instruction}."
        if target and wording.is_yes_or_no(self.schema.classes):
            return f"{target}: {('no or yes', 'yes or no')[toward]}? {instruction}."
        return f"Is {target or 'the label'} {self.named(toward)}? {instruction}."

    def small_print(self, tests: Sequence[Test], missing: str, digits: int | None) -> list[Block]:
        """The conventions of a rule made of tests, and the features that are not plain columns."""
        features = self.features(digits)
        if features.scaled or features.steps:
            notes = [*features.notes(arithmetic=False), features.rounding("Thresholds")]
            return [*features.blocks(), Bullets(notes)]
        notes = [*features.origins(), *self.words.notes(tests, missing)]
        return [Note(" ".join(notes))] if notes else []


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
