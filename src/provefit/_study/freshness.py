"""Leaving out the rows of a table that a model has met, given that table."""

from collections import Counter

import numpy as np

from provefit._arrays import Bools
from provefit._errors import InputError
from provefit._selection.sample import Sample
from provefit._tables.content import row_keys

# Where more of a table's rows than this repeat each other, a match may well be another subject.
_RARE_REPEATS = 0.005


def unmet(sample: Sample, met: Sample) -> Bools:
    """Which rows of `sample` are not from `met`. A group with any such row goes as a whole.

    Dropping every match would also drop fresh rows of the commonest kinds, and bias the rest.
    """
    cells = row_keys(met.table)
    copies = _one_for_each(row_keys(sample.table, sample.labels), row_keys(met.table, met.labels))
    if copies.sum() < len(cells):
        if len(np.unique(cells)) < (1 - _RARE_REPEATS) * len(cells):
            raise InputError(
                "rows of this table repeat by chance, and it holds only a part of the earlier one, "
                "so copies cannot be told from fresh rows; remove them by their identifiers"
            )
        # By their cells alone, since a label may have been corrected in between.
        copies = np.isin(row_keys(sample.table), cells)
    if sample.groups is not None:
        copies = np.isin(sample.groups, sample.groups[copies])
    if copies.all():
        raise InputError("no row is left: the model has met them all")
    return ~copies


def _one_for_each(keys: np.ndarray, wanted: np.ndarray) -> Bools:
    due, found = Counter(wanted.tolist()), np.zeros(len(keys), dtype=bool)
    for row, key in enumerate(keys.tolist()):
        found[row] = due[key] > 0
        due[key] -= 1
    return found
