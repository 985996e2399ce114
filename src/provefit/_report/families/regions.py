"""What spheres and pair hyperplanes share: a list of regions, set by rows of the table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from provefit._report.families.view import View
from provefit._report.feature_text import FeatureText
from provefit._report.layout import Block, Bullets

ROW_NUMBERS = "Rows of the training data are numbered from 1; only rows with a label count."


def first_match(view: View[Any], labels: Sequence[int], noun: str, side: str) -> str:
    otherwise = f"and {view.named(view.hypothesis.default)} for any other row."
    if len(set(labels)) > 1:
        return f"Predict the label of the first {noun} below that a row is {side}, {otherwise}"
    which = f"the {noun}" if len(labels) == 1 else f"one of the {len(labels)} {noun}s"
    return f"Predict {view.named(labels[0])} for a row {side} {which}, {otherwise}"


def point_blocks(
    view: View[Any], features: FeatureText, points: Mapping[str, Sequence[float]], exact: str
) -> Iterator[Block]:
    if view.schema.precomputed:
        yield Bullets([ROW_NUMBERS, f"{exact} are exact."])
        return
    yield from features.blocks(features.points(points))
    yield Bullets([*features.notes(arithmetic=True), ROW_NUMBERS, features.rounding(exact)])


def row_name(position: int | None) -> str:
    return "" if position is None else f"row {position + 1}"
