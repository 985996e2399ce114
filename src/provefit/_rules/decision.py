"""What the record of every family can do, and what it says about rows."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import ClassVar, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.record import Record, require
from provefit._rules.conditions import Conditions
from provefit._rules.features import Features
from provefit._rules.steps import Vector

FamilyName: TypeAlias = Literal[
    "scorecard", "rules", "linear", "tree", "spheres", "pairs", "dyadic"
]
FAMILY_NAMES: tuple[FamilyName, ...] = get_args(FamilyName)

NO_PART = -1
_SHORT_DIGITS = 6


class Decision(NamedTuple):
    """For each row: its class code, the part that decided, and how far it is from a border."""

    labels: Ints
    parts: Ints
    margins: Floats

    def scores(self, n_classes: int) -> Floats:
        """The margin for the class predicted, and 0 for the others."""
        return np.where(self.labels[:, None] == np.arange(n_classes), self.margins[:, None], 0.0)


class BaseHypothesis(Record, frozen=True):
    """The operations of a family's record. A new family must write those that have no default.

    A target moves a rule of two classes in one of two ways: a rule with `part_labels` is
    `relabelled` part by part, and any other is `shifted`.
    """

    family: ClassVar[FamilyName]
    # Whether it only compares cells, and so can say what a missing one does.
    takes_gaps: ClassVar[bool] = False
    # What its margin is measured in, if that is a sum that a reader works out.
    sum_name: ClassVar[str | None] = None

    @property
    def size(self) -> int:
        """Lines, clauses, weighted features, leaves, spheres or planes."""
        raise NotImplementedError

    @property
    def constant_label(self) -> int | None:
        """The one class that it can predict, if there is but one."""
        raise NotImplementedError

    def mentions(self, n_features: int) -> list[int]:
        """The feature of each condition, weight or coordinate."""
        raise NotImplementedError

    def decide(self, X: Floats, features: Features) -> Decision:
        raise NotImplementedError

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        """Raise ValueError unless the record fits these numbers."""
        raise NotImplementedError

    def as_constant(self, label: int) -> Self:
        """The member of the family that gives every row this one of two classes."""
        raise NotImplementedError

    @property
    def has_small_numbers(self) -> bool:
        return True

    @property
    def by_hand(self) -> bool:
        """Whether its own numbers and arithmetic suit pencil and paper."""
        return False

    @property
    def rows(self) -> set[int | None]:
        """The positions of the training rows that it is made of."""
        return set()

    @property
    def held_points(self) -> tuple[Vector, ...]:
        """The points that it stores in the user's units. Each may be a real row."""
        return ()

    @property
    def fixed_setting(self) -> str | None:
        """The name of a setting that a search held fixed, such as an unusual distance."""
        return None

    @property
    def part_labels(self) -> dict[int, int] | None:
        """The class of each leaf or clause; None for a rule that ranks rows by their margins."""
        return None

    @property
    def first_matches(self) -> list[tuple[int, Conditions]]:
        """For a rule with `part_labels`: a row is in the first part whose conditions it all meets.

        The last part has no conditions.
        """
        raise NotImplementedError

    def grounds(self, X: Floats) -> tuple[list[Conditions], Ints]:
        """For a rule with `part_labels`: sets of conditions, and the one that placed each row."""
        raise NotImplementedError

    @property
    def shifts_nest(self) -> bool:
        """Whether a larger shift towards a class keeps every row that a smaller one gave it."""
        return False

    def place(self, X: Floats, features: Features) -> Decision:
        """As `decide`, but with margins that are the same on every machine."""
        return self.decide(X, features)

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats:
        return self.decide(X, features).scores(n_classes)

    def shifted(self, shift: float, label: int) -> Self:
        """The rule with its border moved by `shift` in favour of `label`, if it can be moved."""
        return self

    def relabelled(self, parts: Collection[int], label: int) -> Self:
        """The rule in which these of its `part_labels` give `label`, and the rest the other."""
        raise NotImplementedError


def decimal_sum(value: float, shift: float) -> float:
    """The sum as a reader would work it, so that short numbers stay short."""
    return float(Decimal(repr(value)) + Decimal(repr(shift)))


def first_match(depths: Floats, labels: Sequence[int], default: int) -> Decision:
    """Decide by an ordered list of regions; `depths[i]` is at least 0 inside region i."""
    n_rows = depths.shape[1]
    if not labels:
        return Decision(np.full(n_rows, default), np.full(n_rows, NO_PART), np.ones(n_rows))
    # Where all regions agree their order is immaterial, and the deepest explains a row best.
    nearest = depths.argmax(axis=0)
    first = nearest if len(set(labels)) == 1 else (depths >= 0).argmax(axis=0)
    rows = np.arange(n_rows)
    inside = depths[nearest, rows] >= 0
    parts = np.where(inside, first, NO_PART)
    margins = np.abs(depths[np.where(inside, first, nearest), rows])
    return Decision(np.array([*labels, default])[parts], parts, margins)


def require_labels(labels: Iterable[int], n_classes: int) -> None:
    require(all(0 <= label < n_classes for label in labels), "the rule names no such class")


def require_features(features: Iterable[int], n_features: int) -> None:
    require(all(0 <= j < n_features for j in features), "the rule names no such feature")


def only_label(labels: Iterable[int]) -> int | None:
    distinct = set(labels)
    return distinct.pop() if len(distinct) == 1 else None


def all_short(numbers: Iterable[float], spare_digits: int = 0) -> bool:
    """Whether each number is written in full with a few digits."""
    return all(float(f"{x:.{_SHORT_DIGITS + spare_digits}g}") == x for x in numbers)
