"""What a hypothesis says about rows."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.record import require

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
