"""From the user's X and y to a sample and its schema, and from new X to that schema."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from provefit._base import checks
from provefit._base.arrays import Floats, Ints
from provefit._base.errors import DataWarning, InputError
from provefit._base.limits import require_room
from provefit._rules.regions import Planes
from provefit._store.drift import profiled
from provefit._store.model import Model, Schema
from provefit._tables import (
    Column,
    Label,
    Labels,
    Table,
    as_groups,
    as_labels,
    as_table,
    code_labels,
    conform,
    drop_unusable,
)
from provefit._tables.identifiers import is_running_number
from provefit._tables.sample import IN_MEMORY, Sample

_TELLING_VARIETY = 8
_MOST_SUBGROUP_COLUMNS = 50
_ADDED_COLUMNS = (Column("k(x, x)"), Column("position"))


def training_sample(
    X: Any,
    y: Any,
    groups: Any = None,
    subgroups: Any = None,
    *,
    precomputed: bool = False,
    whole: bool = False,
) -> Sample:
    """With `whole`, no column is left out, since the user's transformer chooses among them."""
    table, labels = as_table(X, literal=precomputed), training_labels(y)
    require_same_length(len(table), labels.codes)
    _require_room(table)
    left_out: dict[str, str] = {}
    if precomputed:
        table = _with_positions(table)
    elif whole:
        table = _with_frame(table, X)
    elif table.named or table.levels:
        table, left_out = drop_unusable(table)
    else:
        _warn_of_running_numbers(table)
    for name, reason in left_out.items():
        warnings.warn(f"the column {name!r} is left out: it is {reason}", DataWarning, stacklevel=3)
    sample = Sample(
        table,
        labels.codes,
        labels.classes,
        None,
        precomputed,
        subgroup_columns(subgroups, X, len(table)),
        label_type=labels.type_name,
        target=_name_of(y),
        left_out=left_out,
    )
    return with_groups(sample, groups)


def with_groups(sample: Sample, groups: Any) -> Sample:
    if (codes := as_groups(groups, len(sample.labels))) is None:
        return sample
    name, cells = _name_of(groups), np.asarray(groups).ravel()
    # Bare numbers are often counted anew for each table, and then name nobody.
    names_subjects = bool(name) or cells.dtype.kind in "OUT"
    return replace(
        sample, groups=codes, group_column=name, subjects=cells if names_subjects else None
    )


def with_columns(sample: Sample, X: Any, versus: Any, time: Any) -> Sample:
    """`versus` and `time` each have a number for each row, or name a column of `X`."""
    found: dict[str, Any] = {}
    for role, given in (("versus", versus), ("time", time)):
        if given is None:
            continue
        if isinstance(given, str) and given not in getattr(X, "columns", ()):
            raise InputError(f"{role} names a column that X does not have: {given!r}")
        cells = X[given] if isinstance(given, str) else given
        values = checks.numbers(role, np.asarray(cells))
        if values.shape != sample.labels.shape:
            raise InputError(
                f"{role} must have one number for each of the {len(sample.labels):,} rows"
            )
        found[role] = Table((Column(_name_of(cells) or role),), values[:, None].astype(float))
    return replace(sample, **found)


def without_roles(sample: Sample) -> Sample:
    """For training: the follow-up and the score to compare with are never features."""
    names = {side.columns[0].name for side in (sample.versus, sample.time) if side is not None}
    kept = [j for j, column in enumerate(sample.table.columns) if column.name not in names]
    if not kept:
        raise InputError("no column is left to learn from beside versus and time")
    return replace(sample, table=sample.table.select(kept))


def _name_of(column: Any) -> str:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) else ""


def schema_of(sample: Sample) -> Schema:
    """The form that a model made from `sample` declares."""
    table = sample.table
    _require_two_classes(sample.classes)
    _require_room(table)
    columns, profiles = (table.columns, ()) if sample.precomputed else profiled(table)
    schema = Schema(
        columns,
        table.named,
        sample.classes,
        sample.label_type,
        sample.left_out,
        reading=None if sample.options is IN_MEMORY else sample.options,
        target=sample.target,
        sparse=table.sparse is not None,
        profiles=profiles,
        time=sample.time.columns[0].name if sample.time else "",
    )
    if not sample.precomputed:
        return schema
    diagonal = np.unique(table.values[:, -2])
    return structs.replace(
        schema,
        precomputed=True,
        fingerprint=fingerprint(table, precomputed=True),
        diagonal=float(diagonal[0]) if len(diagonal) == 1 else None,
    )


def _require_room(table: Table) -> None:
    require_room(
        len(table), len(table.columns), None if table.sparse is None else 12 * table.sparse.nnz
    )


def _warn_of_running_numbers(table: Table) -> None:
    """An array has no headings, and no way to keep a column, so it is used whole."""
    running = [j for j in range(len(table.columns)) if is_running_number(table, j)]
    if 0 < len(running) < len(table.columns):
        message = f"column {running[0]} of X looks like an identifier; if it is one, leave it out"
        warnings.warn(message, DataWarning, stacklevel=4)


def training_labels(y: Any) -> Labels:
    labels = as_labels(y)
    if np.asarray(y).ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected; it is read as one"
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    _require_two_classes(labels.classes)
    return labels


def fingerprint(table: Table, precomputed: bool = False) -> str:
    """A hash of each column's values, whatever the order of the rows.

    It is empty where the values are so few that another sample could well have the same.
    """
    found, variety = hashlib.sha256(), 0
    for j in range(len(table.columns) - 2 * precomputed):
        cells = table.values[:, j]
        cells = cells[~np.isnan(cells)]
        if j in table.levels:  # the codes follow the order of the rows; their counts do not
            cells = np.unique(cells, return_counts=True)[1].astype(float)
        ordered = np.sort(cells) + 0.0
        found.update(ordered.astype("<f8").tobytes())
        variety += int(np.count_nonzero(ordered[1:] > ordered[:-1]))
    return found.hexdigest() if variety >= _TELLING_VARIETY else ""


def same_data(X: Any, y: Any, groups: Any, schema: Schema) -> Sample:
    """Rows that are said to be a model's training rows, in the model's terms."""
    if schema.precomputed:
        matrix = conform(X, schema.columns[:-2], named=False)
        table = _with_positions(matrix)
    else:
        table = conform(X, schema.columns, named=schema.named)
    return labelled(table, y, groups, schema)


def labelled(table: Table, y: Any, groups: Any, schema: Schema) -> Sample:
    labels = code_labels(y, schema.classes)
    require_same_length(len(table), labels)
    return with_groups(Sample(table, labels, schema.classes, None, target=_name_of(y)), groups)


def new_rows(X: Any, model: Model, owner: str) -> Table:
    schema = model.schema
    if not schema.precomputed:
        table = conform(X, schema.columns, named=schema.named, owner=owner)
        return _with_frame(table, X) if model.rule.features.foreign else table
    given, n_training = as_table(X, literal=True), len(schema.columns) - 2
    with_diagonal = len(given.columns) == n_training + 1
    columns = schema.columns[: n_training + with_diagonal]
    matrix = _complete(conform(given, columns, named=False, owner=owner))
    diagonal = matrix[:, -1] if with_diagonal else _diagonal(matrix, model)
    values = np.column_stack([matrix[:, :n_training], diagonal, np.zeros(len(matrix))])
    return Table(schema.columns, values, named=False)


def _with_frame(table: Table, X: Any) -> Table:
    if not hasattr(X, "columns") or not hasattr(X, "dtypes"):
        return table
    names = [column.name for column in table.columns]
    if set(names) <= set(X.columns):
        return replace(table, frame=X[names])
    return replace(table, frame=X) if len(X.columns) == len(names) else table


def _diagonal(matrix: Floats, model: Model) -> Floats:
    """k(x, x) for new rows, which a kernel-induced distance needs and the matrix lacks."""
    hypothesis: Any = model.rule.hypothesis
    if isinstance(hypothesis, Planes) or not hasattr(hypothesis.metric, "kernel"):
        return np.zeros(len(matrix))
    if model.schema.diagonal is not None:
        return np.full(len(matrix), model.schema.diagonal)
    is_training_matrix = matrix.shape[0] == matrix.shape[1] and all(
        np.array_equal(matrix[int(sphere.centre[-1])], sphere.centre[:-2])
        for sphere in hypothesis.spheres
    )
    if is_training_matrix or not hypothesis.spheres:
        return matrix.diagonal() if is_training_matrix else np.zeros(len(matrix))
    raise InputError(
        "distances from a precomputed kernel need k(x, x) for each new row; add it as a last column"
    )


def _with_positions(table: Table) -> Table:
    matrix = _complete(table)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"a precomputed matrix must be square, but its shape is {matrix.shape}")
    columns = tuple(Column(f"x{j}", literal=True) for j in range(len(matrix))) + _ADDED_COLUMNS
    values = np.column_stack([matrix, matrix.diagonal(), np.arange(len(matrix))])
    return Table(columns, values, named=False)


def _complete(table: Table) -> Floats:
    if table.levels or table.incomplete:
        raise InputError("a precomputed matrix must hold numbers only, and no NaN")
    return np.asarray(table.values)


def require_same_length(n_rows: int, labels: Ints) -> None:
    if n_rows != len(labels):
        raise InputError(
            f"inconsistent numbers of samples: X has {n_rows:,} rows and y has {len(labels):,}"
        )


def _require_two_classes(classes: Sequence[Label]) -> None:
    if len(classes) < 2:
        found = f"one class only, {classes[0]!r}" if classes else "no class"
        raise InputError(f"the labels hold {found}; a classifier needs rows of at least two")


def subgroup_columns(given: Any, X: Any, n_rows: int) -> Table | None:
    """From a frame, one column, or the names of columns of `X`."""
    if given is None:
        return None
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list | tuple) and 0 < len(names) != n_rows:
        known = list(getattr(X, "columns", ()))
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                "subgroups must have a value for each row, or name columns of X; "
                f"X has no column {unknown[0]!r}"
            )
        given = X[list(names)]
    table = as_table(_as_columns(given), literal=True)
    if len(table) != n_rows:
        raise InputError(f"subgroups has {len(table):,} rows, but X has {n_rows:,}")
    if len(table.columns) > _MOST_SUBGROUP_COLUMNS:
        raise InputError(
            f"subgroups has {len(table.columns):,} columns; the limit is {_MOST_SUBGROUP_COLUMNS}"
        )
    return table


def _as_columns(given: Any) -> Any:
    import pandas as pd

    if isinstance(given, Mapping):
        given = pd.DataFrame(given)
    elif not isinstance(given, Table) and np.ndim(given) == 1:
        name = getattr(given, "name", None)
        given = pd.Series(given).to_frame("subgroup" if name in (None, "") else str(name))
    if not isinstance(given, pd.DataFrame):
        return given
    # The intervals of pandas.cut, and any other categories, are named by their text.
    named = given.select_dtypes("category").columns
    return given.astype(dict.fromkeys(named, "string")) if len(named) else given
