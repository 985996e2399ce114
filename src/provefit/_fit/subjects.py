"""Signs that several rows belong to one subject, though no groups were given."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._tables.identifiers import names_subjects
from provefit._tables.sample import Sample
from provefit._tables.spelling import flag, quoted

# A few return visits hardly move a bound.
_REPEATED_SHARE = 0.1
_FEWEST_SUBJECTS, _FEWEST_REPEATS = 5, 10
# The part of a variance that lies between subjects, past which their rows are alike.
_LABELS_ALIKE, _CELLS_ALIKE = 0.8, 0.6


def subject_signs(sample: Sample, measured: Ints) -> list[str]:
    """A heading such as `patient_id` is enough. Under `id` or `site_id`, rows must be alike.

    `measured` are some columns of measurements.
    """
    if sample.groups is not None:
        return []
    found = []
    for name, codes in sample.table.identifiers.items():
        known = ~np.isnan(codes)
        sizes = np.unique(codes[known], return_counts=True)[1]
        rows, subjects = int(sizes.sum()), len(sizes)
        repeats = max(_REPEATED_SHARE * len(codes), _FEWEST_REPEATS)
        if subjects < _FEWEST_SUBJECTS or rows - subjects < repeats or 2 * sizes.max() > rows:
            continue
        # Under a heading such as `subject`, a few values may well be kinds.
        called = names_subjects(name) and subjects >= 2 * _FEWEST_SUBJECTS
        if called or _rows_are_alike(sample, codes, measured):
            found.append((not called, subjects, name, rows))
    return [
        f"column {quoted(name)} has {subjects:,} values in {rows:,} rows; rows of one subject are "
        "not independent, which voids the guarantee for a new subject; give the column as groups "
        f"({flag('--group', name)})"
        for _, subjects, name, rows in sorted(found)[:1]
    ]


def _rows_are_alike(sample: Sample, codes: Floats, measured: Ints) -> bool:
    commonest = sample.labels == np.bincount(sample.labels).argmax()
    if _between(commonest.astype(float), codes) > _LABELS_ALIKE:
        return True
    alike = sum(_between(sample.table.values[:, j], codes) > _CELLS_ALIKE for j in measured)
    return 2 * alike >= max(len(measured), 1)


def _between(cells: Floats, codes: Floats) -> float:
    """The intraclass correlation of the cells' ranks, which is near 0 for unrelated rows."""
    known = ~np.isnan(cells) & ~np.isnan(codes)
    _, places, counts = np.unique(cells[known], return_inverse=True, return_counts=True)
    ranks = (2 * counts.cumsum() - counts)[places] - len(places)
    subjects = np.unique(codes[known], return_inverse=True)[1]
    sizes = np.bincount(subjects)
    if len(counts) < 2 or len(places) - len(sizes) < _FEWEST_REPEATS:
        return 0.0
    # Sums of whole numbers, and a sorted sum, are the same in any order of the rows.
    total = np.sort(ranks.astype(float) ** 2).sum()
    within = total - np.sort(np.bincount(subjects, ranks) ** 2 / sizes).sum()
    return float(1 - within / (len(places) - len(sizes)) / (total / (len(places) - 1)))
