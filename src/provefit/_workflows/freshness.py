"""Leaving out the rows of a table that a model has met, given that table."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import special

from provefit._base.arrays import Bools
from provefit._base.errors import InputError
from provefit._store.overlap import repeats_among
from provefit._tables.content import row_keys
from provefit._tables.sample import Sample

# Where more of a table's rows than this repeat each other, a match may well be another subject.
_RARE_REPEATS = 0.005
_COINCIDENCE = 1e-3


def unmet(sample: Sample, met: Sample) -> Bools:
    """Which rows of `sample` are not from `met`. A group with any such row goes as a whole.

    Dropping every match would also drop fresh rows of the commonest kinds, and bias the rest.
    """
    new, old = (_kinds(rows, sample.subgroups is not None) for rows in (sample, met))
    whole = _holds_all(Counter(new), Counter(old))
    # Of two equal rows it does not matter which goes, unless each takes its group along.
    if whole and sample.groups is None:
        copies = _one_for_each(new, old)
    elif _often_repeats(sample) or (not whole and _often_repeats(met)):
        raise InputError(
            "rows of these tables repeat by chance, so copies cannot be told from fresh rows "
            "here; remove them by their identifiers"
        )
    else:
        # By their cells alone, since a label may have been corrected in between.
        copies = np.isin(row_keys(sample.table), row_keys(met.table))
    if sample.groups is not None:
        copies = np.isin(sample.groups, sample.groups[copies])
    if copies.all():
        raise InputError("no row is left: the model has met them all")
    return ~copies


def _kinds(rows: Sample, by_subgroup: bool) -> list[Hashable]:
    """Equal for rows that no statement tells apart."""
    keys: list[Hashable] = row_keys(rows.table, rows.labels).tolist()
    if by_subgroup and rows.ties is not None:
        return list(zip(keys, rows.ties.tolist(), strict=True))
    return keys


def _holds_all(new: Counter[Hashable], old: Counter[Hashable]) -> bool:
    """With few kinds of row, any larger table does so by chance.

    Taking the old counts off it would leave the noise of both tables in a few rows.
    """
    if not old <= new:
        return False
    both = np.array(list((new + old).values()))
    return bool(special.bdtr(both // 2, both, old.total() / both.sum()).prod() < _COINCIDENCE)


def _often_repeats(rows: Sample) -> bool:
    return repeats_among(row_keys(rows.table), rows.groups) > _RARE_REPEATS * len(rows.labels)


def _one_for_each(kinds: Sequence[Hashable], wanted: Sequence[Hashable]) -> Bools:
    due, found = Counter(wanted), np.zeros(len(kinds), dtype=bool)
    for row, kind in enumerate(kinds):
        found[row] = due[kind] > 0
        due[kind] -= 1
    return found
