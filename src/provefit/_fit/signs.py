"""Signs in the data that a guarantee is void. Each names a valid way to the same end.

`warning_signs` is recomputed by whoever verifies a model, so it depends on the rows alone, and
not on their order.
"""

import math

import numpy as np

from provefit._base.arrays import Floats
from provefit._fit.families.geometry import given_centres
from provefit._fit.leaks import leak_signs
from provefit._fit.settings import Settings, SphereSettings
from provefit._tables import Table
from provefit._tables.sample import Sample

# Fewer rows or distinct values than this show nothing that chance could not.
_ENOUGH = 12
_UNLIKELY = 1e-3


def signs_for(settings: Settings, sample: Sample) -> tuple[str, ...]:
    """The signs that matter to a fit with these settings."""
    if sample.precomputed:
        return ()
    signs = warning_signs(sample, scale_matters=settings.FAMILY != "tree")
    if isinstance(settings, SphereSettings):
        centres = given_centres(settings, sample)
        signs += centres_near_rows(centres, sample.table) if isinstance(centres, Table) else []
    return tuple(signs)


def warning_signs(sample: Sample, scale_matters: bool) -> list[str]:
    """`scale_matters` is false for trees, which a rescaled column cannot help."""
    table, distinct = sample.table, _variety(sample.table)
    varied = np.flatnonzero(distinct >= _ENOUGH)
    signs = []
    if scale_matters and (how := _fitted_to_these_rows(table.values, varied)):
        signs.append(
            f"the columns look {how} on exactly these rows, which lets scored rows shape the model "
            "and voids the guarantee; give the raw columns, and pass the transformer as "
            "preprocess, which is fitted on design rows only"
        )
    return signs + leak_signs(sample)


def _variety(table: Table) -> np.ndarray:
    """The number of different values in each column of numbers."""
    distinct = np.zeros(len(table.columns), int)
    for j, column in enumerate(table.columns):
        # The zeros of a sparse column repeat by nature, and no scaler has centred it.
        if column.kind == "number" and table.sparse is None:
            cells = np.sort(table.values[:, j])
            distinct[j] = 1 + np.count_nonzero(cells[1:] > cells[:-1])
    return distinct


def centres_near_rows(centres: Table, table: Table) -> list[str]:
    """A centre that equals a row is paid for; one that is a rounded row would slip through."""
    with np.errstate(over="ignore", invalid="ignore"):
        spreads = np.nan_to_num(table.values).std(axis=0)
    used = (spreads > 0) & [column.kind != "category" for column in table.columns]
    if not used.any():
        return []
    rows, ratios = table.values[:, used], []
    for centre in centres.values[:, used]:
        gaps = np.nan_to_num(np.abs(rows - centre) / spreads[used]).max(axis=1)
        nearest = gaps.min()
        farther = gaps[gaps > nearest]
        ratios.append(nearest / farther.min() if nearest and len(farther) else 1.0)
    # By chance, the nearest row is r times as far as the next with probability r or less.
    most_are_near = len(ratios) > 2 and np.median(ratios) < 10 * _UNLIKELY
    if most_are_near or min(ratios) * len(ratios) < _UNLIKELY:
        return [
            "a given centre is almost exactly a row, as if rounded from it, which voids the "
            "guarantee; give the row's exact values, which are paid for, or centers='design'"
        ]
    return []


def _fitted_to_these_rows(X: Floats, varied: np.ndarray) -> str | None:
    # A sample's own mean strays by 1/sqrt(n) deviations; a fitted one only by rounding.
    tolerance = min(1e-4, 1e-3 / math.sqrt(len(X)))
    centred = standardised = stretched = 0
    inspected = varied[:_ENOUGH]
    for j in inspected:
        column = np.sort(X[:, j][~np.isnan(X[:, j])])
        with np.errstate(over="ignore", invalid="ignore"):
            mean, spreads = column.mean(), np.array([column.std(), column.std(ddof=1)])
        if abs(mean) <= tolerance * spreads[0] < math.inf and (column % 1).any():
            centred += 1
            standardised += bool(np.abs(spreads - 1).min() <= 1e-4)
        ends = np.count_nonzero(np.abs(np.abs(column - 0.5) - 0.5) < 1e-12)
        stretched += column.min() == 0 and abs(column.max() - 1) < 1e-12 and ends == 2
    if 2 * standardised > len(inspected):
        return "standardised"
    if 2 * centred > max(len(inspected), 2):
        return "centred"
    return "scaled to the range 0 to 1" if 2 * stretched > max(len(inspected), 2) else None
