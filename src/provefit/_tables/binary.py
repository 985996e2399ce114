"""Parquet and NumPy files."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from provefit._errors import InputError
from provefit._tables.cells import TEXT, Cells, from_numpy
from provefit._tables.names import made_up_names
from provefit._tables.place import Place, check_size
from provefit._tables.source import CHUNK_CELLS, Chunk, Source, numbered, read_as
from provefit._tables.spelling import clean, listed, quoted


def read_parquet(path: Path, name: str, stack: ExitStack) -> Source:
    with read_as(name, "Parquet"):
        stream = stack.enter_context(path.open("rb"))
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)
        names = [clean(heading) for heading in file.schema_arrow.names]

    def chunks() -> Iterator[Chunk]:
        start = 0
        with read_as(name, "Parquet"):
            for batch in file.iter_batches(_chunk_rows(len(names)), use_threads=False):
                batch.validate(full=True)
                if len(batch):
                    yield Chunk([_widened(c) for c in batch.columns], numbered(start, len(batch)))
                start += len(batch)

    return Source(name, names, True, chunks(), length=file.metadata.num_rows)


def _widened(cells: Cells) -> Cells:
    """Text as the one type that can be filtered, and joined past 2 GB."""
    return cells.cast(TEXT) if cells.type in (pa.string(), pa.string_view()) else cells


def _chunk_rows(width: int) -> int:
    # Each column of a chunk has a fixed cost, which too few rows would not repay.
    return max(1024, CHUNK_CELLS // max(1, width))


def read_npy(path: Path, name: str) -> Source:
    with read_as(name, "a NumPy array of numbers or strings"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.names and array.ndim == 1:
        return _from_arrays(name, None, {field: array[field] for field in array.dtype.names})
    return _from_arrays(name, array, {})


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
            raise InputError(
                f"{name}: the array {quoted(key)} has shape {vector.shape}, "
                f"but there are {length:,} rows"
            )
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
                cells = [
                    from_numpy(array, Place(name, column, rows))
                    for array, column in zip(arrays, names, strict=True)
                ]
            yield Chunk(cells, rows)

    aside = () if matrix is None else tuple(vectors)
    return Source(name, names, matrix is None, chunks(), length=length, aside=aside)
