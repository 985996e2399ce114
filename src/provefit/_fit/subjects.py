"""Making sure that the units of a sample are separate draws, or refusing it."""

import warnings
from dataclasses import replace

import numpy as np
from msgspec import structs

from provefit._base.arrays import Floats
from provefit._base.errors import DataWarning, InputError
from provefit._fit.dependence import dependence_in
from provefit._tables import Sample
from provefit._tables.identifiers import names_subjects
from provefit._tables.labels import by_first_appearance
from provefit._tables.sample import IN_MEMORY
from provefit._tables.spelling import quoted

# A few return visits hardly move a bound.
_REPEATED_SHARE = 0.1
_FEWEST_SUBJECTS, _FEWEST_REPEATS = 5, 10
# The part of a variance that lies between subjects, past which their rows are alike.
_LABELS_ALIKE, _CELLS_ALIKE = 0.8, 0.6
_MEASURED = 12
_WAYS_ON = (
    "If several rows are of one subject, give its column as groups (--group). For a rare class, "
    "use the original rows with class_weight (--class-weight balanced). If the rows really are "
    "separate draws, declare it with independent=True (--independent), which reviewers are shown"
)


def as_separate_draws(
    sample: Sample, independent: bool, *, training: bool = False, grouped: bool = False
) -> Sample:
    """Groups the rows by a column that names repeated subjects, and refuses other dependence.

    A model will not read that column if the sample is for `training`. `grouped` says that the
    model was made from groups, so that a subject counts even if each has one row here.
    """
    if sample.groups is None and grouped:
        named = [name for name in sample.table.identifiers if names_subjects(name)]
        sample = grouped_by(sample, named[0]) if named else sample
    if independent:
        return replace(sample, independent=True)
    if sample.groups is None and (name := _subject_column(sample)) is not None:
        sample = grouped_by(sample, name)
        notice = (
            f"column {quoted(name)} names {sample.n_units:,} subjects in {len(sample.labels):,} "
            "rows, so the rows are grouped by it, and the guarantee is for a new subject"
        )
        warnings.warn(notice, DataWarning, stacklevel=4)
        sample = replace(sample, notices=(*sample.notices, notice))
        sample = _without_column(sample, name) if training else sample
    if (cause := dependence_in(sample)) is not None:
        raise InputError(f"{cause}, so no guarantee would hold. {_WAYS_ON}")
    return sample


def dependence_signs(sample: Sample) -> list[str]:
    """The same findings as warnings, for the verifier of a model that was made without them."""
    if sample.groups is None and (name := _subject_column(sample)) is not None:
        return [f"column {quoted(name)} names repeated subjects, whose rows are not independent"]
    return [f"{cause}, which voids the guarantee"] if (cause := dependence_in(sample)) else []


def grouped_by(sample: Sample, name: str) -> Sample:
    column = sample.table.identifiers[name]
    if missing := int(np.isnan(column.codes).sum()):
        raise InputError(
            f"column {quoted(name)} names subjects, but is empty in {missing:,} rows; fill those "
            f"in, so that the rows can be grouped by it. {_WAYS_ON}"
        )
    return replace(
        sample,
        groups=by_first_appearance(column.codes.astype(np.int64)),
        group_column=name,
        subjects=column.cells(),
    )


def _without_column(sample: Sample, name: str) -> Sample:
    table = sample.table
    kept = [j for j, column in enumerate(table.columns) if column.name != name]
    from_file = sample.options is not IN_MEMORY
    return replace(
        sample,
        table=table.select(kept) if kept and table.frame is None else table,
        options=structs.replace(sample.options, group=name) if from_file else IN_MEMORY,
        left_out=sample.left_out | {name: "the subject"},
    )


def _subject_column(sample: Sample) -> str | None:
    """A heading such as `patient_id` is enough. Under `id` or `site_id`, rows must be alike."""
    found = []
    for name, (codes, _) in sample.table.identifiers.items():
        sizes = np.unique(codes[~np.isnan(codes)], return_counts=True)[1]
        rows, subjects = int(sizes.sum()), len(sizes)
        if subjects < _FEWEST_SUBJECTS or rows == subjects or 2 * sizes.max() > rows:
            continue
        # Under a heading such as `subject`, a few values may well be kinds.
        called = names_subjects(name) and subjects >= 2 * _FEWEST_SUBJECTS
        classes = (codes[sample.labels == k] for k in range(len(sample.classes)))
        often = any(map(_often_repeated, (codes, *classes)))
        if (called and (often or rows == len(codes))) or (often and _rows_are_alike(sample, name)):
            found.append((not called, subjects, name))
    return min(found)[2] if found else None


def _often_repeated(codes: Floats) -> bool:
    known = codes[~np.isnan(codes)]
    return len(known) - len(np.unique(known)) >= max(_REPEATED_SHARE * len(codes), _FEWEST_REPEATS)


def _rows_are_alike(sample: Sample, name: str) -> bool:
    table, codes = sample.table, sample.table.identifiers[name].codes
    commonest = sample.labels == np.bincount(sample.labels).argmax()
    if _between(commonest.astype(float), codes) > _LABELS_ALIKE:
        return True
    numbers = (j for j, c in enumerate(table.columns) if c.kind == "number" and c.name != name)
    varied = [j for j in numbers if len(np.unique(table.values[:, j])) >= _MEASURED][:_MEASURED]
    alike = sum(_between(table.values[:, j], codes) > _CELLS_ALIKE for j in varied)
    return 2 * alike >= max(len(varied), 1)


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
