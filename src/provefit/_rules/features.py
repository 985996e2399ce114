"""The way from a table to the space in which a hypothesis decides."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.record import Record, require
from provefit._rules.inputs import Cell, Input, Levels, Number, Transformed
from provefit._rules.steps import Mapped, Step, UnitLength
from provefit._tables.table import Column, Table

# Sums of squares of numbers up to this size stay finite.
_LARGEST = 1e150


class TooLarge(InputError):
    """A rule cannot be applied to a row, though another rule may be."""


class Features(Record, frozen=True):
    """`inputs` give a row in the user's units; `steps` then transform it, in order."""

    inputs: tuple[Input, ...]
    steps: tuple[Step, ...] = ()

    def __call__(self, table: Table) -> Floats:
        return self.transform(self.encode(table))

    @property
    def foreign(self) -> bool:
        """Whether the user's own code takes part."""
        return any(isinstance(part, Transformed | Mapped) for part in (*self.inputs, *self.steps))

    @property
    def incomplete(self) -> bool:
        """Whether a missing cell stays missing, for the hypothesis to deal with."""
        return any(isinstance(item, Cell | Levels) for item in self.inputs)

    @property
    def mixed(self) -> bool:
        """Whether a step lets every input change every feature."""
        return any(isinstance(step, UnitLength | Mapped) for step in self.steps)

    @property
    def own_inputs(self) -> Sequence[Input]:
        """The input behind each feature, where the steps only select."""
        inputs: Sequence[Input] = self.inputs
        for step in self.steps:
            inputs = [inputs[j] for (j,) in step.sources(len(inputs))]
        return inputs

    def mentioned(self, mentions: Callable[[int], Sequence[int]]) -> Counter[Input]:
        """How often each input occurs in the features that `mentions(n_features)` lists."""
        outputs = [
            item
            for item in self.inputs
            for _ in range(len(item.outputs) if isinstance(item, Transformed) else 1)
        ]
        layers, width = [], len(outputs)
        for step in self.steps:
            layers.append(step.sources(width))
            width = len(layers[-1])
        counts = Counter(mentions(width))
        for sources in reversed(layers):
            earlier: Counter[int] = Counter()
            for feature, count in counts.items():
                for source in sources[feature]:
                    earlier[source] += count
            counts = earlier
        found: Counter[Input] = Counter()
        for feature, count in counts.items():
            found[outputs[feature]] += count
        return found

    def then(self, *steps: Step) -> "Features":
        return Features(self.inputs, self.steps + steps)

    def encode(self, table: Table) -> Floats:
        plain = [item.column if isinstance(item, Number) else None for item in self.inputs]
        if plain == list(range(len(table.columns))) and not table.incomplete:
            return table.values
        return np.column_stack([item.values(table) for item in self.inputs])

    def transform(self, encoded: Floats) -> Floats:
        X = encoded
        for step in self.steps:
            with np.errstate(over="ignore", invalid="ignore"):
                X = step.apply(moderate(X))
        return np.ascontiguousarray(moderate(X) if self.steps else X)

    def input_names(self, columns: Sequence[Column]) -> list[str]:
        return [name for item in self.inputs for name in item.names(columns)]

    def names(self, columns: Sequence[Column]) -> list[str]:
        names = self.input_names(columns)
        for step in self.steps:
            require(names, "a step has no features to work on")
            names = step.names(names)
        require(names, "the rule has no features")
        return names


def moderate(X: Floats) -> Floats:
    """Refuse values whose squares or products could overflow."""
    if X.size and not max(X.max(), -X.min()) <= _LARGEST:
        row, feature = np.argwhere(~(np.abs(X) <= _LARGEST))[0]
        raise TooLarge(
            f"feature {feature + 1} has the value {X[row, feature]:.3g}, too large for distances "
            f"and products (the limit is {_LARGEST:g}); rescale the column or fix a tree's size"
        )
    return X


def require_row_by_row(features: Features, table: Table) -> None:
    """Refuse users' code that gives a row other features alone than among other rows."""
    together, missing = features(table), np.isnan(table.values).any(axis=1)
    tolerances = 1e-4 * np.ptp(together, axis=0) + 1e-12  # allows for sums in float32
    for row in {0, len(table) - 1, int(missing.argmax())}:
        try:
            alone = features(table.take(slice(row, row + 1)))[0]
            same = np.allclose(alone, together[row], rtol=1e-6, atol=tolerances)
        except ValueError:
            same = False
        if not same:
            raise InputError(
                "preprocess or feature_map gives a row other values alone than among other rows, "
                "so it learns from scored rows; use a transformer that learns in fit, such as "
                "StandardScaler or SimpleImputer"
            )
