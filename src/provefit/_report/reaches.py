"""Each sphere in the user's units, one column at a time."""

from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.limits import FEWEST_ROWS
from provefit._report import wording
from provefit._report.axes import Axis, Spread
from provefit._report.conditions import FeatureText
from provefit._rules.geometry import kernels, metrics
from provefit._rules.regions import Sphere, Spheres
from provefit._rules.rule import Rule
from provefit._rules.steps import Project, Select, Standardize
from provefit._store.model import Schema
from provefit._tables import Table

# These read only the differences between two rows.
DIFFERENCES = (
    metrics.Euclidean,
    metrics.Manhattan,
    metrics.Chebyshev,
    kernels.LinearKernel,
    kernels.RbfKernel,
)
_MOST_COLUMNS = 10
_MIDDLE = (0.25, 0.75)


class Stretch(NamedTuple):
    """Part of a column. `start` and `end` run from 0 to 1 over the column's values."""

    text: str = ""
    start: float = 0.0
    end: float = 0.0


class Reach(NamedTuple):
    """A sphere's centre, its `extent` along a column, and the `bulk` of the rows it decides."""

    column: str
    centre: Stretch
    extent: Stretch
    bulk: Stretch


class Reaches(NamedTuple):
    """`measured` is false where the distance gives no fixed extent along a column."""

    by_sphere: list[list[Reach]]
    columns: int
    measured: bool


class _Ruler(NamedTuple):
    axis: Axis
    low: float
    high: float

    def stretch(self, text: str, start: float, end: float) -> Stretch:
        width = self.high - self.low
        shares = ((value - self.low) / width if width else 0.5 for value in (start, end))
        return Stretch(text, *(min(max(share, 0.0), 1.0) for share in shares))

    def between(self, start: float, end: float) -> Stretch:
        ends = dict.fromkeys(self.axis.roughly(value, end - start) for value in (start, end))
        both = self.axis.two_valued and len(ends) > 1
        return self.stretch("either" if both else " to ".join(ends), start, end)


def sphere_reaches(whole: Rule, schema: Schema, rule: Spheres, table: Table) -> Reaches:
    """Each sphere along the columns in which the rows that it decides stand out most."""
    features, parts = FeatureText(whole, schema.columns, None), whole.decide(table).parts
    axes = [] if schema.precomputed else features.read
    strides = _strides(features, rule)
    values = whole.features.encode(table)[:, [axis.position for axis in axes]]
    inward = min(FEWEST_ROWS - 1, (len(values) - 1) // 2)
    (lows, highs), spread = np.sort(values, axis=0)[[inward, -1 - inward]], Spread(values)
    rulers = [_Ruler(*ends) for ends in zip(axes, lows.tolist(), highs.tolist(), strict=True)]
    found = []
    for part, sphere in enumerate(rule.spheres):
        rows = values[parts == part]
        shown = spread.most_unusual(
            rows.mean(axis=0) if len(rows) >= FEWEST_ROWS else spread.means, _MOST_COLUMNS
        )
        found.append([_reach(sphere, rulers[j], strides.get(axes[j]), rows[:, j]) for j in shown])
    return Reaches(found, len(axes), bool(strides))


def _strides(features: FeatureText, rule: Spheres) -> dict[Axis, float]:
    """The distance that one unit along each axis covers, where that is the same everywhere."""
    affine = all(isinstance(step, Project | Select | Standardize) for step in features.steps)
    if not affine or not isinstance(rule.metric, DIFFERENCES):
        return {}
    if not features.steps:
        return dict.fromkeys(features.axes, 1.0)
    moves = np.eye(len(features.axes) + 1, len(features.axes))  # the last row stays put
    for step in features.steps:
        moves = np.ascontiguousarray(step.apply(moves))
    lengths = rule.metric.distances(moves[-1:], moves[:-1])[0].tolist()
    return {axis: length for axis, length in zip(features.axes, lengths, strict=True) if length}


def _reach(sphere: Sphere, ruler: _Ruler, stride: float | None, rows: Floats) -> Reach:
    centre = sphere.centre[ruler.axis.position]
    enough = len(rows) >= 4 * FEWEST_ROWS
    middle = np.quantile(rows, _MIDDLE, method="nearest").tolist() if enough else None
    return Reach(
        ruler.axis.name,
        ruler.stretch(ruler.axis.roughly(centre, ruler.high - ruler.low, 6), centre, centre),
        _extent(ruler, centre, sphere.radius / stride) if stride else Stretch(),
        ruler.between(*middle) if middle else Stretch(),
    )


def _extent(ruler: _Ruler, centre: float, scaled_radius: float) -> Stretch:
    axis = ruler.axis
    start, end = sorted(axis.unscaled(axis.scaled(centre) + s * scaled_radius) for s in (-1, 1))
    if axis.two_valued:
        other = 1 - centre if start <= 1 - centre <= end else centre
        return ruler.between(*sorted((centre, other)))
    if any(scaling.roots for scaling in axis.scalings):
        return ruler.between(start, end)
    unit = " days" if axis.kind == "date" else ""
    return ruler.stretch(f"± {wording.rounded((end - start) / 2, 3)}{unit}", start, end)
