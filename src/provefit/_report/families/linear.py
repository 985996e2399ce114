"""Weighted sums: short ones as cards, and the others with the features that they weigh."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._report import wording
from provefit._report.axes import Axis, Spread
from provefit._report.conditions import FeatureText
from provefit._report.families.view import Landmarks, Part, Picture, View
from provefit._report.layout import Block, Bullets, Grid, Note
from provefit._rules.linear import Linear
from provefit._rules.rule import Kind
from provefit._rules.steps import Prototypes, Standardize
from provefit._tables import Table

_MOST_WEIGHTS = 20
_MOST_COORDINATES = 3
_KINDS: dict[Kind, tuple[str, str]] = {
    "plain": ("linear score", "weight"),
    "polynomial": ("polynomial score", "weight"),
    "prototypes": ("similarity score", "prototype"),
}


class Weight(NamedTuple):
    """A feature's weight in each score, and its pull there, from -1 to 1.

    `place` says where the feature's prototype lies, if it has one.
    """

    feature: str
    place: str
    values: list[str]
    pulls: list[float]


class LinearView(View[Linear]):
    noun, unit = _KINDS["plain"]

    @classmethod
    def name(cls, kind: Kind) -> str:
        return _KINDS[kind][0]

    @classmethod
    def title_of(cls, kind: Kind, size: int) -> str:
        return f"a {cls.name(kind)} with {wording.count(size, _KINDS[kind][1])}"

    def blocks(self, digits: int | None) -> Iterator[Block]:
        return self._card() if self.rule.by_hand else self._in_general(digits)

    def parts(self) -> dict[int, Part]:
        if not self._binary:
            classes = range(len(self.schema.classes))
            return {k: Part(f"highest score: {self.bare(k)}", k) for k in classes}
        cut = wording.number(-self.hypothesis.intercepts[0]) if self.rule.by_hand else "0"
        return {0: Part(f"score at most {cut}", 0), 1: Part(f"score above {cut}", 1)}

    def picture(self, table: Table, labels: Ints) -> Picture:
        parts = self.counted_parts(table, labels)
        return Picture("weights", {"parts": parts, "weights": self._strongest(table)})

    def landmarks(self) -> Landmarks | None:
        features = self.features(None)
        if features.steps and isinstance(step := features.steps[0], Prototypes):
            return Landmarks("prototype", step.points, features.axes)
        return None

    def used(self) -> list[int]:
        sizes = np.abs(self.hypothesis.weights).max(axis=0)
        # Weights can be compared, and so put in order, only once their features are scaled.
        comparable = any(isinstance(s, Standardize | Prototypes) for s in self.rule.features.steps)
        order = np.argsort(-sizes, kind="stable") if comparable else range(len(sizes))
        return [int(j) for j in order if sizes[j]]

    @property
    def _binary(self) -> bool:
        return len(self.schema.classes) == 2

    def _card(self) -> Iterator[Block]:
        rule, features = self.hypothesis, self.features(None)
        rows = [
            (features.axes[j].with_fill, *(_signed(weights[j]) for weights in rule.weights))
            for j in self.used()
        ]
        if self._binary:
            yield self.opening("Multiply each value by its weight, and add up", toward=1)
            yield Grid(["", ""], rows, "column", card=True)
            yield (
                f"Predict {self.named(1)} if the score is above "
                f"{wording.number(-rule.intercepts[0])}, and {self.named(0)} otherwise."
            )
        else:
            yield self.opening("For each class, multiply each value by its weight, and add up")
            start = ("Start from", *map(_signed, rule.intercepts))
            yield Grid(
                ["", *map(self.bare, range(len(rule.weights)))], [start, *rows], "column", card=True
            )
            yield "Predict the class with the highest score, or the first of them in a tie."
        if notes := features.notes(arithmetic=True, fills=False):
            yield Note(" ".join(notes))

    def _in_general(self, digits: int | None) -> Iterator[Block]:
        rule, classes, used = self.hypothesis, self.schema.classes, self.used()
        if digits is not None:
            # A large intercept cancels columns that lie far from 0, and takes leading digits along.
            digits += max(len(f"{max(map(abs, rule.intercepts)):.0f}") - 2, 0)
        features = self.features(digits)
        intercepts = [wording.rounded(intercept, digits) for intercept in rule.intercepts]
        total = f"plus the sum of each weight times its {features.noun}"
        if self._binary:
            headings = ["weight"]
            yield (
                f"Predict {self.named(1)} if the score is above 0, and {self.named(0)} otherwise. "
                f"The score is {intercepts[0]} {total}."
            )
        else:
            headings = [f"for {wording.named(label)}" for label in classes]
            yield (
                "Predict the class with the highest score, or the first of them in a tie. "
                f"A class's score is its base {total}."
            )
            bases = list(zip(map(wording.bare, classes), intercepts, strict=True))
            yield Grid(["class", "base"], bases)
        weights = {
            heading: [wording.rounded(row[j], digits) for j in used]
            for heading, row in zip(headings, rule.weights, strict=True)
        }
        if features.steps:
            rows = list(zip((features.names[j] for j in used), *weights.values(), strict=True))
            yield Grid(["feature", *weights], rows, "feature")
            if definitions := list(features.blocks()):
                yield from ["The features come from the columns as follows.", *definitions]
        else:
            yield from features.blocks(weights)
        yield Bullets([*features.notes(arithmetic=True), features.rounding("", computed=True)])

    def _strongest(self, table: Table) -> list[Weight]:
        """The features that move the score most: by weight times standard deviation in `table`."""
        weights: Floats = np.array(self.hypothesis.weights).T
        pulls = weights * Spread(self.rule.features(table)).deviations[:, None]
        pulls /= np.abs(pulls).max() or 1.0
        features = self.features(None)
        names = features.names if features.steps else [_weighed(axis) for axis in features.axes]
        places = self._prototype_places(features, table) or [""] * len(names)
        order = np.argsort(-np.abs(pulls).max(axis=1), kind="stable")
        digits = None if self.rule.by_hand else 3
        return [
            Weight(
                names[j],
                places[j],
                [wording.rounded(weight, digits) for weight in weights[j]],
                pulls[j].tolist(),
            )
            for j in order[weights[order].any(axis=1)][:_MOST_WEIGHTS]
        ]

    def _prototype_places(self, features: FeatureText, table: Table) -> list[str]:
        """Each prototype in the user's units, by the columns where it is furthest from average."""
        if len(features.steps) != 1 or not isinstance(step := features.steps[0], Prototypes):
            return []
        axes = features.axes
        spread = Spread(self.rule.features.encode(table)[:, [axis.position for axis in axes]])
        places = []
        for point in step.points:
            own = np.array([axis.unscaled(z) for axis, z in zip(axes, point, strict=True)])
            shown = sorted(spread.most_unusual(own, _MOST_COORDINATES))
            place = ", ".join(
                f"{axes[j].name} = {axes[j].roughly(float(own[j]), spread.deviations[j])}"
                for j in shown
            )
            places.append(f"to {place}{', ...' if len(shown) < len(axes) else ''}")
        return places


def _weighed(axis: Axis) -> str:
    """What a weight multiplies, which is seldom the column as it stands."""
    scaled = any(scaling.offset or scaling.scale != 1 for scaling in axis.scalings)
    return axis.rooted + (", scaled" if scaled and not axis.two_valued else "")


def _signed(weight: float) -> str:
    return f"+{wording.number(weight)}" if weight > 0 else wording.number(weight)


class OutsideView(LinearView):
    """An outside model's score, and the cut that it is used at."""

    def title(self) -> str:
        return f"the score {wording.named(self.schema.columns[0].name)}"

    def measured(self) -> str:
        return self.title()

    def blocks(self, digits: int | None) -> Iterator[Block]:
        ((sign,),), (intercept,) = self.hypothesis.weights, self.hypothesis.intercepts
        positive, border = int(sign > 0), -sign * intercept
        cut = float(f"{border:.15g}")
        where = "is {} or more" if (cut != border) == bool(positive) else "is above {}"
        test = f"{self.title()} {where.format(wording.number(cut))}"
        yield f"Predict {self.named(positive)} if {test}, and {self.named(1 - positive)} otherwise."

    def picture(self, table: Table, labels: Ints) -> Any:
        return None
