"""Counting the tries on one table's rows, since the best of several is not a test of one."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from provefit._base.errors import DataWarning, InputError
from provefit._base.files import sole_writer
from provefit._base.record import Record
from provefit._fit.recording import recorded
from provefit._fit.settings import Settings, values_of
from provefit._fit.task import goal_of
from provefit._store.document import digest_of, read_record, write_document
from provefit._tables import Sample

RECORD = ".provefit-tries.json"
# These change what is said of a rule, and not which rule it is. A target is counted by itself.
_NO_NEW_TRY = ("subgroup_cuts", "independent", "pos_label", "prevalence", "versus_cut")
_ODD = np.uint64(0x9E3779B97F4A7C15)


class RowMarks(Record, frozen=True):
    """Knows labelled rows again, in any order, under any name and with other columns left out."""

    rows: int
    columns: dict[str, str]

    @classmethod
    def of(cls, sample: Sample) -> "RowMarks":
        table, columns = sample.table, {}
        labels = _checksums(sample.classes)[sample.labels].astype(np.uint64) * _ODD | np.uint64(1)
        for j, column in enumerate(table.columns):
            cells = np.nan_to_num(table.values[:, j] + 0.0, nan=-1.0)
            if j in table.levels:
                cells = _checksums((*table.levels[j], ""))[cells.astype(np.int64)]
            bits = np.ascontiguousarray(cells).view(np.uint64)
            mixed = (bits ^ (bits >> np.uint64(32))) * _ODD
            columns[f"{column.kind} {column.name}"] = (
                f"{(mixed ^ mixed >> np.uint64(29)) @ labels:x}"
            )
        return cls(len(table), columns)

    def matches(self, other: "RowMarks") -> bool:
        shared = self.columns.keys() & other.columns.keys()
        equal = sum(self.columns[name] == other.columns[name] for name in shared)
        return self.rows == other.rows and 2 * equal > len(shared)


def _checksums(values: tuple) -> np.ndarray:
    return np.array([zlib.crc32(str(value).encode()) for value in values], dtype=float)


class Tried(Record, frozen=True):
    """A table, and a digest of each different fit of it."""

    marks: RowMarks
    fits: tuple[str, ...]


@contextmanager
def counted_try(folder: Path, settings: Settings, sample: Sample) -> Iterator[int]:
    """The number of different fits of these rows that `folder` records, this one included.

    The try is noted first, so that fits which run at once count each other. One that fails is not.
    """
    path, marks, this = folder / RECORD, RowMarks.of(sample), _identity(settings, sample)

    def note(keep: bool) -> tuple[str, ...]:
        with sole_writer(path):
            known = _tried(path)
            before = next((each for each in known if each.marks.matches(marks)), Tried(marks, ()))
            fits = tuple(fit for fit in before.fits if fit != this) + ((this,) if keep else ())
            others = [each for each in known if each is not before]
            write_document({"tries": [*others, Tried(before.marks, fits)]}, path)
        return before.fits

    earlier = note(keep=True)
    try:
        yield len({*earlier, this})
    except BaseException:
        note(keep=this in earlier)
        raise


def _tried(path: Path) -> list[Tried]:
    try:
        return read_record(path, "tries", list[Tried]) if path.exists() else []
    except InputError as error:
        warnings.warn(f"{error}; tries are counted anew", DataWarning, stacklevel=2)
        return []


def _identity(settings: Settings, sample: Sample) -> str:
    values, goal = values_of(settings), goal_of(vars(settings), sample.classes)
    asked = recorded({name: value for name, value in values.items() if name not in _NO_NEW_TRY})
    targets = goal.recall, list(goal.errors.items()), goal.errors and goal.prevalence
    read = [(column.name, column.kind) for column in sample.table.columns], sample.group_column
    return digest_of((settings.ESTIMATOR, asked, targets, read))
