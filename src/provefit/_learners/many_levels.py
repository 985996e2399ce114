"""Categories with more levels than get a flag by default."""

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._learners.design import Design
from provefit._rules.features import Features
from provefit._rules.inputs import MAX_LEVELS, Level

# Over all columns together.
MAX_RARE_LEVELS = 900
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
    kept = sorted(rare)[: min(MAX_RARE_LEVELS, _MAX_CELLS // len(table))]
    return Features((*features.inputs, *(Level(column, level) for _, column, level in kept)))


def _association(codes: Ints, labels: Ints) -> float:
    """By how many standard errors more pairs of rows of one level share a label than by chance."""

    def pairs(groups: Ints) -> float:
        sizes: Floats = np.unique(groups, return_counts=True)[1].astype(float)
        return float((sizes * (sizes - 1)).sum() / 2)

    shares = np.bincount(labels, minlength=1) / max(len(labels), 1)
    chance, within = float((shares**2).sum()), pairs(codes)
    agreeing = pairs(codes * len(shares) + labels)
    return (agreeing - chance * within) / (within * chance * (1 - chance) + 1) ** 0.5
