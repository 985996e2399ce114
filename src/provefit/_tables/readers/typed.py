"""Formats that declare the type of each column: Parquet and NumPy."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from provefit._base.errors import InputError
from provefit._tables.cells import (
    STRINGS,
    Cells,
    from_numpy,
    large_text,
)
from provefit._tables.readers.source import CHUNK_CELLS, Chunk, Source, numbered, read_as
from provefit._tables.spelling import (
    Place,
    check_size,
    clean,
    listed,
    made_up_names,
    quoted,
)


def read_parquet(path: Path, name: str, stack: ExitStack, exact: bool) -> Source:
    """A file, or a folder of parts. In nanoseconds, a date after 2262 would wrap around."""
    unit = {"coerce_int96_timestamp_unit": "us" if exact or path.is_dir() else None}
    with read_as(name, "Parquet"):
        if path.is_dir():
            schema, length, batches = _parts(path, name, unit)
        else:
            stream = stack.enter_context(path.open("rb"))
            file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=65536, **unit)
            schema, length, batches = file.schema_arrow, file.metadata.num_rows, file.iter_batches

    def chunks() -> Iterator[Chunk]:
        start = 0
        with read_as(name, "Parquet"):
            for batch in batches(batch_size=_chunk_rows(len(schema)), use_threads=False):
                batch.validate(full=True)
                columns = [_widened(cells, exact) for cells in batch.columns]
                yield Chunk(columns, numbered(start, len(batch)))
                start += len(batch)

    return Source(name, list(map(clean, schema.names)), True, chunks(), length=length)


def _parts(folder: Path, name: str, unit: dict[str, Any]) -> tuple[pa.Schema, int, Any]:
    from pyarrow import dataset

    form = dataset.ParquetFileFormat(**unit)
    found = dataset.dataset(folder, format=form, partitioning="hive")
    # The log of a Delta table says which of its parts are deleted.
    if not found.files or (folder / "_delta_log").exists():
        raise InputError(f"cannot read {name}: it is a folder, but not of plain Parquet parts")
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    found = dataset.dataset(folder, schema, form, partitioning="hive")
    return schema, found.count_rows(), found.to_batches


def _widened(cells: Cells, exact: bool) -> Cells:
    """Text as the one type that can be filtered and joined past 2 GB; long decimals as text."""
    long = exact and pa.types.is_decimal(cells.type) and cells.type.precision > 15
    return large_text(cells) if long or cells.type in STRINGS else cells


def _chunk_rows(width: int) -> int:
    # Each column of a chunk has a fixed cost, which too few rows would not repay.
    return max(1024, CHUNK_CELLS // max(1, width))


def read_npy(path: Path, name: str) -> Source:
    with read_as(name, "a NumPy array of numbers or strings"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    fields = {key: array[key] for key in array.dtype.names or () if array.ndim == 1}
    return _from_arrays(name, None if fields else array, fields)


def read_npz(path: Path, name: str) -> Source:
    with read_as(name, "NumPy arrays of numbers or strings"), np.load(path) as archive:
        arrays = {key: np.asarray(archive[key]) for key in archive.files}
    wide = [key for key, array in arrays.items() if array.ndim > 1 and array.shape[1:] != (1,)]
    matrices = [key for key in ("X", "x") if key in arrays and arrays[key].ndim > 1] or wide
    if len(wide) > 1 and matrices is wide:
        raise InputError(f"{name} holds several matrices, {listed(wide)}; name the features X")
    matrix = arrays.pop(matrices[0]) if matrices else None
    vectors = {key: a.reshape(-1) for key, a in arrays.items() if a.ndim and key not in wide}
    return _from_arrays(name, matrix, vectors)


def _from_arrays(name: str, matrix: np.ndarray | None, vectors: dict[str, np.ndarray]) -> Source:
    if matrix is not None and matrix.ndim != 2:
        raise InputError(f"{name} must hold rows and columns, but its shape is {matrix.shape}")
    length = len(matrix) if matrix is not None else max(map(len, vectors.values()), default=0)
    for key, vector in vectors.items():
        if vector.shape != (length,) and (matrix is None or key == "y"):
            problem = f"has shape {vector.shape}, but there are {length:,} rows"
            raise InputError(f"{name}: the array {quoted(key)} {problem}")
    vectors = {key: vector for key, vector in vectors.items() if len(vector) == length}
    width = 0 if matrix is None else matrix.shape[1]
    check_size(name, 0, width)
    names = made_up_names(width) + list(vectors)

    def chunks() -> Iterator[Chunk]:
        step = _chunk_rows(len(names))
        for start in range(0, length, step):
            part = slice(start, start + step)
            arrays = [] if matrix is None else list(np.ascontiguousarray(matrix[part].T))
            arrays += [vector[part] for vector in vectors.values()]
            rows = numbered(start, min(step, length - start))
            with read_as(name, "NumPy arrays"):
                cells = list(map(from_numpy, arrays, (Place(name, x, rows) for x in names)))
            yield Chunk(cells, rows)

    aside = () if matrix is None else tuple(vectors)
    return Source(name, names, matrix is None, chunks(), length=length, aside=aside)
