"""Locking rows away, and the record that a split leaves beside its two tables."""

import math
import warnings
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from provefit._base import checks
from provefit._base.arrays import Bools
from provefit._base.errors import CertificateWarning, InputError
from provefit._base.files import PathLike, replacing
from provefit._base.record import Count, Record
from provefit._fit.signs import warning_signs
from provefit._store.document import write_document
from provefit._tables import Label, ReadOptions, Sample
from provefit._tables.spelling import name_key
from provefit._workflows.files import read_record
from provefit._workflows.verbatim import Verbatim

DESIGN, LOCKED, RECORD = "design.csv", "locked.csv", "split.json"
# A card gains little from more than half of the rows, and a bound narrows as their root.
LOCKED_SHARE = 0.5
# What still applies to the two tables, which are plain text whatever their source was.
_INHERITED = ("target", "group", "ignore", "keep", "kinds", "missing", "decimal", "date_order")


class Split(Record, frozen=True):
    """`design` and `locked` count rows, or groups. `certified` has a digest for each rule tried."""

    design: Count
    locked: Count
    seed: Count
    classes: tuple[Label, ...]
    reading: ReadOptions
    certified: tuple[str, ...] = ()

    def flags_with(self, given: dict[str, Any]) -> dict[str, Any]:
        """The reading flags of the split, overruled by those `given`."""
        flags = {name: value for name in _INHERITED if (value := getattr(self.reading, name))}
        return flags | with_flags(self.reading, given)


def with_flags(stored: ReadOptions | None, given: dict[str, Any]) -> dict[str, Any]:
    """One more --ignore or --by adds to those that are stored, and must not undo them."""
    flags = dict(given)
    for name in ("ignore", "keep", "kinds", "by"):
        if stored and name in given:
            items = (*getattr(stored, name), *given[name])
            flags[name] = tuple({name_key(str(item)): item for item in items}.values())
    return flags


def lock(sample: Sample, locked: Any, seed: int) -> Bools:
    """Which rows are locked. The draw is not by class, so that they stay a plain sample."""
    draw = sample.draw(seed)
    units = locked_units(locked, draw.n_units)
    if units >= draw.n_units:
        noun = "rows" if sample.groups is None else "groups"
        raise InputError(f"locking {units:,} of {draw.n_units:,} {noun} leaves none to draft from")
    # Repeated subjects, or a scale fitted to all rows, would tie the two sides together.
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
    split = Split(design_units, locked_units, seed, rows.classes, reading)
    if earlier := split_beside(folder / LOCKED, LOCKED):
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
