"""Reading a file as the columns and classes of a model. `given` are the user's reading flags."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from msgspec.structs import asdict, replace

from provefit import _tables
from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._store.model import Run, Schema
from provefit._tables import Batch, ReadOptions, Sample
from provefit._tables.spelling import MISSING, fold, level_text, listed, locate, name_key, quoted
from provefit._tables.verbatim import column_names, read_verbatim

Flags = dict[str, Any]


class Reads(Protocol):
    """A model or a draft."""

    @property
    def schema(self) -> Schema: ...
    @property
    def run(self) -> Run: ...


def read_options(given: Flags, stored: ReadOptions | None = None) -> ReadOptions:
    """The options that a model's file was read with, overruled by the flags given now."""
    return ReadOptions(**(asdict(stored) if stored else {}) | given)


def model_options(model: Reads, given: Flags) -> ReadOptions:
    """The same for a model. One that was fitted in Python reads as others of its format do."""
    if model.schema.precomputed:
        raise InputError("this model reads a precomputed matrix, so it is used from Python only")
    stored = model.schema.reading
    if model.schema.time:
        given = {"time": model.schema.time} | given
    return read_options(given if stored else {"edition": model.run.format} | given, stored)


def with_flags(stored: ReadOptions | None, given: Flags) -> Flags:
    """One more --ignore or --by adds to those that are stored, and must not undo them."""
    flags = dict(given)
    for name in ("ignore", "keep", "kinds", "by", "orders", "descriptions"):
        if stored and name in given:
            items = (*getattr(stored, name), *given[name])
            flags[name] = tuple({name_key(str(item)): item for item in items}.values())
    return flags


def skipping_by_number(options: ReadOptions) -> ReadOptions:
    """A model file tells which rows of its own table were no data, but not what they held."""
    numbers = (number for number, marks in options.skipped if not marks)
    return replace(options, skip_rows=tuple(sorted({*options.skip_rows, *numbers})))


def labelled_rows(model: Reads, data: PathLike, options: ReadOptions) -> Sample:
    schema = model.schema
    return _tables.read_scored(data, options, schema.columns, schema.named, schema.classes)


def read_column(data: PathLike, name: str, given: Flags) -> Sample:
    """The labelled rows of a file, with this one column of numbers."""
    options = read_options(given | {"kinds": ((name, "number"),)})
    names = column_names(data, options, [name])
    if (own := locate([name], names)[0]) is None:
        raise InputError(
            f"{data} has no column {quoted(name)}; its columns are {listed(names, 30)}"
        )
    roles = locate([options.target or "", options.group or ""], names)
    others = tuple(other for j, other in enumerate(names) if j != own and j not in roles)
    return _tables.read_training(data, replace(options, ignore=others))


def read_labelled(model: Reads, data: PathLike, given: Flags) -> Sample:
    """Later rows. Such a row as was skipped in training is skipped only if it cannot be read."""
    options = model_options(model, given)
    try:
        return labelled_rows(model, data, options)
    except InputError:
        if (skipping := skipping_by_number(options)) == options or not Path(data).is_file():
            raise
    return labelled_rows(model, data, skipping)


def read_new(
    model: Reads, data: PathLike, given: Flags, keep: Sequence[str] = ()
) -> Iterator[Batch]:
    """The same for rows to predict. The first batch is read at once, to fail before any output."""
    options, schema = model_options(model, given), model.schema

    def started(how: ReadOptions) -> Iterator[Batch]:
        batches = _tables.read_batches(data, how, schema.columns, schema.named, keep)
        return chain([next(batches)], batches)

    try:
        return started(options)
    except InputError:
        if (skipping := skipping_by_number(options)) == options or not Path(data).is_file():
            raise
    return started(skipping)


def read_if_labelled(model: Reads, data: PathLike, given: Flags) -> Sample | None:
    """None if the table has no labels. Any doubt about that is an error, not a quiet month."""
    try:
        return read_labelled(model, data, given)
    except InputError:
        how = model_options(model, given)
        if Path(data).is_file() and _lacks_labels(data, how, model.schema, "target" in given):
            return None
        raise


def without_folders(sample: Sample, data: PathLike) -> Sample:
    """Its notices go into a model file, which travels and should not show the user's folders."""
    notices = tuple(notice.replace(str(data), Path(data).name) for notice in sample.notices)
    return dataclasses.replace(sample, notices=notices)


def _lacks_labels(path: PathLike, options: ReadOptions, schema: Schema, named: bool) -> bool:
    """If the user `named` the labels' column, it has to be there, and empty."""
    cells = read_verbatim(path, options)
    features = [column.name for column in schema.columns]
    if cells.header is None or not schema.named:
        return not named and len(cells.columns) < (len(options.layout) or len(features) + 1)
    blank = {"", *MISSING, *options.missing}

    def filled(j: int) -> list[str]:
        texts = map(level_text, cells.columns[j].drop_null().to_pylist())
        return [text for text in texts if text not in blank]

    if options.target and (target := locate([options.target], cells.header)[0]) is not None:
        return not filled(target)
    known = locate([*dict.fromkeys([*features, *options.layout])], cells.header)
    classes = {fold(level_text(label)) for label in schema.classes}
    # The labels may stand under another heading.
    others = (filled(j) for j in range(len(cells.header)) if j not in known)
    like_labels = (2 * sum(fold(t) in classes for t in texts) > len(texts) for texts in others)
    return not named and not any(like_labels)
