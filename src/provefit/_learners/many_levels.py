"""Categories with more levels than get a flag by default."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._learners.design import Design
from provefit._rules.features import Features
from provefit._rules.inputs import MAX_LEVELS, Level
from provefit._rules.rule import Rule
from provefit._tables.table import Table

# Over all columns together.
_MAX_RARE_LEVELS = 900
_MAX_CELLS = 10_000_000
_STANDARD_ERRORS = 3.0


def with_telling_levels(features: Features, design: Design) -> Features:
    """Add flags for a column's rarer levels, if together they say more of the label than luck."""
    flagged, table = set(features.inputs), design.table
    rare: list[tuple[int, int, str]] = []
    for column, names in table.levels.items():
        present = ~np.isnan(table.values[:, column])
        codes = table.values[present, column].astype(np.int64)
        seen, counts = np.unique(codes, return_counts=True)
        if len(seen) <= MAX_LEVELS:
            continue
        left = np.array([Level(column, names[code]) not in flagged for code in seen])
        rows = np.isin(codes, seen[left])
        if _association(codes[rows], design.labels[present][rows]) > _STANDARD_ERRORS:
            pairs = zip(counts[left].tolist(), seen[left].tolist(), strict=True)
            rare += [(-count, column, names[code]) for count, code in pairs]
    kept = sorted(rare)[: min(_MAX_RARE_LEVELS, _MAX_CELLS // len(table))]
    return Features((*features.inputs, *(Level(column, level) for _, column, level in kept)))


def lumped_levels(rule: Rule, table: Table) -> Iterator[str]:
    """A notice for each column that the rule reads through flags of only its commonest levels."""
    flags = Counter(item.column for item in rule.features.inputs if isinstance(item, Level))
    for column, count in flags.items():
        n_levels = len(table.levels[column])
        if MAX_LEVELS <= count < n_levels and column in rule.used_columns(len(table.columns)):
            yield (
                f"the column {table.columns[column].name!r} has {n_levels:,} levels, of which the "
                f"model tells apart the {count:,} commonest in its design rows; a scorecard can "
                "group any levels"
            )


def _association(codes: Ints, labels: Ints) -> float:
    """By how many standard errors more pairs of rows of one level share a label than by chance."""

    def pairs(groups: Ints) -> float:
        sizes: Floats = np.unique(groups, return_counts=True)[1].astype(float)
        return float((sizes * (sizes - 1)).sum() / 2)

    shares = np.bincount(labels, minlength=1) / max(len(labels), 1)
    chance, within = float((shares**2).sum()), pairs(codes)
    agreeing = pairs(codes * len(shares) + labels)
    return (agreeing - chance * within) / (within * chance * (1 - chance) + 1) ** 0.5
