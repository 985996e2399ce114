"""A rule's features, traced back to the user's columns for as long as each has just one."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.text import exact
from provefit._report import wording
from provefit._rules.features import Features
from provefit._rules.inputs import Input, Level, Levels, Missing, Number, Transformed
from provefit._rules.steps import Root, Select, Standardize, Step
from provefit._tables import Column, printable

# A category that is called "missing" or "not red" must not read as another condition.
_MISLEADING = re.compile(r'^(missing|true|false|)$|^(not |neither |")| (and|n?or) |, |  |->|[()]')
_ROOTS = ("", "square", "fourth", "eighth", "sixteenth")


class Scaling(NamedTuple):
    """`(x - offset) / scale`, of x after `roots` signed square roots."""

    roots: int = 0
    offset: float = 0.0
    scale: float = 1.0

    def apply(self, x: float) -> float:
        return (math.copysign(abs(x) ** 0.5**self.roots, x) - self.offset) / self.scale

    def undo(self, z: float) -> float:
        x = z * self.scale + self.offset
        for _ in range(self.roots):
            x *= abs(x)
        return x

    def formula(self, inner: str, digits: int | None) -> str:
        text = "sqrt(" * self.roots + inner + ")" * self.roots
        if self.offset:
            shift = wording.rounded_beside(abs(self.offset), self.scale, digits)
            text = f"{text} {'-' if self.offset > 0 else '+'} {shift}"
        if self.scale == 1:
            return text
        return f"{f'({text})' if self.offset else text} / {wording.rounded(self.scale, digits)}"


@dataclass(frozen=True)
class Axis:
    """One input of a rule, with the scalings that it goes through by itself.

    `position` is its place in a centre. A flag is 1 where `column` is one of `states`.
    """

    position: int
    source: Input
    column: str
    kind: Literal["number", "boolean", "date", "flag"]
    states: tuple[str, ...] = ()
    scalings: tuple[Scaling, ...] = ()
    meaning: Column | None = None

    @property
    def state(self) -> str:
        return wording.joined(self.states, len(self.states), "or")

    @property
    def other_state(self) -> str:
        """What the column is where the flag is 0."""
        word = "neither" if self.states[1:] else "not"
        return f"{word} {wording.joined(self.states, len(self.states), 'nor')}"

    @property
    def name(self) -> str:
        return f"{self.column} is {self.state}" if self.kind == "flag" else self.column

    @property
    def term(self) -> str:
        """The name of the scaled value in a formula."""
        if self.scalings:
            return f"z({self.name})"
        return f"[{self.name}]" if self.kind == "flag" else self.name

    @property
    def two_valued(self) -> bool:
        return self.kind in ("flag", "boolean")

    @property
    def fill(self) -> str:
        """What a missing cell counts as."""
        return self.show(self.source.fill) if isinstance(self.source, Number) else ""

    @property
    def with_fill(self) -> str:
        """The name in a sum that is worked by hand."""
        if not isinstance(self.source, Number):
            return self.name
        return f"{self.name} (missing counts as {self.written(self.source.fill)})"

    @property
    def rooted(self) -> str:
        """The name, with the roots that are taken of it."""
        text = self.name
        for scaling in self.scalings:
            text = f"{_ROOTS[scaling.roots]} root of {text}" if scaling.roots else text
        return text

    def written(self, value: float) -> str:
        """A value of the column, exactly, as a card writes it."""
        if self.kind != "number":
            return self.show(value)
        levels = [level for level, x in (self.meaning.order if self.meaning else ()) if x == value]
        return printable(levels[0]) if levels else wording.number(value, self.meaning)

    def show(self, value: float) -> str:
        """A value of the column, exactly."""
        if self.kind == "date":
            return wording.date(value)
        if self.two_valued and value in (0, 1):
            return "true" if value else "false"
        return exact(value)

    def roughly(self, value: float, width: float, digits: int = 3) -> str:
        """A value of the column, to `digits` digits of a range of this width."""
        if self.kind == "date":
            seconds = len("1970-01-01 00:00:00")
            return wording.date(float(np.floor(value)) if width > 2 else value)[:seconds]
        if not 0 < width < math.inf or (self.two_valued and value in (0, 1)):
            return self.show(value)
        return wording.rounded_beside(value, width, digits)

    def scaled(self, x: float) -> float:
        for scaling in self.scalings:
            x = scaling.apply(x)
        return x

    def unscaled(self, z: float) -> float:
        for scaling in reversed(self.scalings):
            z = scaling.undo(z)
        return z

    def formula(self, digits: int | None) -> str:
        text = "x"
        for scaling in self.scalings:
            text = scaling.formula(text, digits)
        return text

    def without_offset(self) -> "Axis":
        """The axis for a rule that only takes differences, in which the last offset cancels."""
        last = [scaling._replace(offset=0.0) for scaling in self.scalings[-1:]]
        return replace(self, scalings=(*self.scalings[:-1], *(s for s in last if s != Scaling())))

    def then(self, following: Scaling) -> "Axis":
        if following == Scaling():
            return self
        if following.roots or not self.scalings:
            return replace(self, scalings=(*self.scalings, following))
        roots, offset, scale = self.scalings[-1]
        merged = Scaling(roots, offset + following.offset * scale, scale * following.scale)
        return replace(self, scalings=(*self.scalings[:-1], merged))


def trace(features: Features, columns: Sequence[Column]) -> tuple[list[Axis], Sequence[Step]]:
    """The axes, and the steps from the first one that mixes them."""
    axes = input_axes(features, columns)
    for i, step in enumerate(features.steps):
        if isinstance(step, Select):
            axes = [axes[j] for j in step.features]
        elif isinstance(step, Standardize | Root):
            axes = [axis.then(s) for axis, s in zip(axes, scalings_of(step), strict=True)]
        else:
            return axes, features.steps[i:]
    return axes, ()


def input_axes(features: Features, columns: Sequence[Column]) -> list[Axis]:
    axes: list[Axis] = []
    for source in features.inputs:
        axes += _axes_of(source, len(axes), columns)
    return axes


def scalings_of(step: Standardize | Root) -> list[Scaling]:
    if isinstance(step, Root):
        return [Scaling(roots=times) for times in step.times]
    return [Scaling(0, *pair) for pair in zip(step.centres, step.scales, strict=True)]


def _axes_of(source: Input, position: int, columns: Sequence[Column]) -> Iterator[Axis]:
    if isinstance(source, Transformed):
        for i, name in enumerate(source.outputs):
            yield Axis(position + i, source, printable(name), "number")
        return
    column = columns[source.column]
    name = wording.heading(column)
    if isinstance(source, Level | Levels):
        levels = map(printable, [source.level] if isinstance(source, Level) else source.levels)
        shown = [wording.in_quotes(text) if _MISLEADING.search(text) else text for text in levels]
        yield Axis(position, source, name, "flag", tuple(shown))
    elif isinstance(source, Missing) or column.kind == "category":
        yield Axis(position, source, name, "flag", ("missing",))
    else:
        yield Axis(position, source, name, column.kind, meaning=column)


class Spread:
    """The mean and the standard deviation of each column."""

    def __init__(self, values: Floats) -> None:
        sizes = np.abs(values).max(axis=0)
        units = np.where(sizes > 0, sizes, 1.0)  # keep sums and squares in range
        shrunk = values / units
        self.means: Floats = units * shrunk.mean(axis=0)
        self.deviations: Floats = units * shrunk.std(axis=0)

    def most_unusual(self, point: Floats, most: int) -> Ints:
        """The columns in which `point` is furthest from the mean, furthest first."""
        scales = np.where(self.deviations > 0, self.deviations, np.inf)
        return np.argsort(-np.abs(point - self.means) / scales, kind="stable")[:most]
