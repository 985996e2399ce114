"""Locking rows away, and the record that a split leaves beside its two tables."""

import math
import os
import warnings
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from provefit._base import checks
from provefit._base.arrays import Bools
from provefit._base.errors import CertificateWarning, InputError
from provefit._base.files import PathLike, replacing, sole_writer
from provefit._base.record import Count, Record
from provefit._fit.signs import warning_signs
from provefit._store.document import digest_of, read_record, write_document
from provefit._store.model import Model
from provefit._tables import Label, ReadOptions, Sample
from provefit._tables.verbatim import Verbatim
from provefit._workflows.reading import with_flags
from provefit._workflows.tries import RowMarks

DESIGN, LOCKED, RECORD = "design.csv", "locked.csv", "split.json"
# A card gains little from more than half of the rows, and a bound narrows as their root.
LOCKED_SHARE = 0.5
# What still applies to the two tables, which are plain text whatever their source was.
_INHERITED = (
    "target",
    "group",
    "time",
    "ignore",
    "keep",
    "kinds",
    "missing",
    "decimal",
    "date_order",
)


class Split(Record, frozen=True):
    """`design` and `locked` count rows, or groups. `certified` has a digest for each rule tried.

    `marks` are those of the locked rows.
    """

    design: Count
    locked: Count
    seed: Count
    classes: tuple[Label, ...]
    reading: ReadOptions
    certified: tuple[str, ...] = ()
    marks: RowMarks | None = None

    def flags_with(self, given: dict[str, Any]) -> dict[str, Any]:
        """The reading flags of the split, overruled by those `given`."""
        flags = {name: value for name in _INHERITED if (value := getattr(self.reading, name))}
        return flags | with_flags(self.reading, given)


def lock(sample: Sample, locked: Any, seed: int) -> Bools:
    """Which rows are locked. The draw is not by class, so that they stay a plain sample.

    `sample` has passed `as_separate_draws`.
    """
    draw = sample.draw(seed)
    units = locked_units(locked, draw.n_units)
    if units >= draw.n_units:
        noun = "rows" if sample.groups is None else "groups"
        raise InputError(f"locking {units:,} of {draw.n_units:,} {noun} leaves none to draft from")
    # A scale fitted to all rows would tie the two sides together.
    for sign in warning_signs(sample, scale_matters=True):
        warnings.warn(sign, CertificateWarning, stacklevel=3)
    return np.isin(np.arange(draw.n_rows), draw.design_rows(units))


def locked_units(locked: Any, n_units: int) -> int:
    if isinstance(locked, Integral):
        return checks.whole("locked", locked, 1, math.inf, ", or a share")
    return max(round(checks.between("the locked share", locked, 0, 1) * n_units), 1)


def write_split(folder: Path, rows: Sample, cells: Verbatim, locked: Bools, seed: int) -> Split:
    """Rows without a label go to the design table, where nothing reads them."""
    assert rows.row_numbers is not None
    away = rows.row_numbers[locked]
    tables = {DESIGN: cells.csv(np.setdiff1d(cells.numbers, away)), LOCKED: cells.csv(away)}
    for name, text in tables.items():
        if (folder / name).exists() and (folder / name).read_bytes() != text:
            raise InputError(
                f"{folder / name} exists and holds other rows; another split would lock rows that "
                "drafts have seen. If none has, delete it or name another folder"
            )
    units = np.arange(len(locked)) if rows.groups is None else rows.groups
    design_units, locked_units = (len(np.unique(units[side])) for side in (~locked, locked))
    reading = ReadOptions(**{name: getattr(rows.options, name) for name in _INHERITED})
    marks = RowMarks.of(rows.take(np.flatnonzero(locked)))
    split = Split(design_units, locked_units, seed, rows.classes, reading, marks=marks)
    if (folder / RECORD).exists():
        earlier = read_record(folder / RECORD, "split", Split)
        if (folder / LOCKED).exists() or (earlier.marks and earlier.marks.matches(marks)):
            split = replace(split, certified=earlier.certified)
    folder.mkdir(parents=True, exist_ok=True)
    write_document({"split": split}, folder / RECORD)
    for name, text in tables.items():
        with replacing(folder / name) as stream:
            stream.write(text)
    return split


def split_beside(data: PathLike, name: str) -> Split | None:
    """The split that made `data`, if that is its table of this `name`."""
    record = Path(data).parent / RECORD
    found = Path(data).name == name and Path(data).is_file() and record.is_file()
    return read_record(record, "split", Split) if found else None


def use_locked_rows(sample: Sample, model: Model | None, data: PathLike, *near: PathLike) -> bool:
    """Note that these rows were used, if a split locked them, and refuse a second rule on them.

    Without a `model` they were used for a draft. The split is looked for beside `data`, beside
    the files `near` it, and in the working folder.
    """
    records = {(Path(path).parent / RECORD).resolve() for path in (data, *near, RECORD)}
    this, used = "draft" if model is None else digest_of(_result(model)), False
    for record in sorted(filter(Path.is_file, records)):
        with suppress(InputError):  # another program's file of that name
            used = _locks(record, sample, data)
        if used:
            _note_use(record, this)
            break
    return used


def _locks(record: Path, sample: Sample, data: PathLike) -> bool:
    marks = read_record(record, "split", Split).marks
    if Path(data).resolve() == record.with_name(LOCKED):
        return True
    return (
        marks is not None
        and marks.rows == len(sample.labels)
        and marks.matches(RowMarks.of(sample))
    )


def _note_use(record: Path, this: str) -> None:
    # Locked rows may well be kept where nothing can be written.
    writable = os.access(record.parent, os.W_OK)
    with sole_writer(record if writable else None):
        split = read_record(record, "split", Split)
        if this != "draft" and split.certified and split.certified[0] != this:
            before = "a draft" if split.certified[0] == "draft" else "another rule or settings"
            raise InputError(
                f"these are the locked rows of {record}, and they were used for {before} already. "
                "They certify one rule, once: the best of several tries keeps no guarantee. "
                "Another rule needs new rows; compare rules with provefit draft on the design rows"
            )
        if writable and this not in split.certified:
            write_document({"split": replace(split, certified=(*split.certified, this))}, record)


def _result(model: Model) -> Any:
    """A try goes by its results, since one rule can be written in several ways."""
    certificate = model.certificate
    bands = certificate.risks.bands if certificate.risks else ()
    counts = sorted((band.events, band.rows) for band in bands)
    return certificate.delta, certificate.per_class, counts, certificate.decided_share
