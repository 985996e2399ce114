"""provefit certify"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from click.core import ParameterSource

from provefit._base.errors import InputError
from provefit._base.files import check_output, replacing
from provefit._cli import options
from provefit._cli import reading as reading_flags
from provefit._cli.learning import By, by_flag
from provefit._cli.messages import note, notices, warn

if TYPE_CHECKING:
    from provefit._store.model import Model
    from provefit._tables import Sample
    from provefit._workflows.drafts import Draft

without_flag = click.option(
    "--without",
    multiple=True,
    metavar="TABLE",
    help="Leave out the rows that are in this table, which the model has met.",
)


@click.command("certify", short_help="Certify a draft, a rule or a model on fresh rows.")
@options.model_file
@options.data_file
@click.option("-o", "--output", metavar="FILE", help="Save the certified model here.")
@click.option("--name", help="Of these rows. A model then keeps its certificate beside this one.")
@without_flag
@by_flag
@options.delta
@options.prevalence
@options.seed
@options.as_json
@reading_flags.reading_labelled_rows
def command(
    model_path: str,
    data: str,
    output: str | None,
    name: str | None,
    without: tuple[str, ...],
    by: By,
    delta: float,
    prevalence: float | None,
    seed: int | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Bound the true error of MODEL from DATA: labelled rows that played no part in making it.

    MODEL is a draft, a rule written as a .toml file, or a model file. Certify one rule on these
    rows, once. A model that was certified before gains a further validation.
    """
    from provefit._base import checks
    from provefit._cli.show import print_model
    from provefit._report.guarantee_text import describe_certificate
    from provefit._store.document import write_model
    from provefit._store.drift import drift_notices
    from provefit._store.written.reading import is_rule_file
    from provefit._workflows import tries
    from provefit._workflows.certifying import Certification, adds_validation, read_source
    from provefit._workflows.drafts import Draft
    from provefit._workflows.locking import LOCKED, split_beside, with_flags

    reading = by.reading(reading)
    source = None if is_rule_file(model_path) else read_source(model_path)
    if output is not None:
        check_output(output, [data, *without, *[model_path] * (not adds_validation(source, name))])
    if source is None:
        source, rows = _written(model_path, data, reading, delta)
    else:
        # Rows that were locked by group are no sample of rows, however the model was made.
        if (split := split_beside(data, LOCKED)) and split.reading.group:
            reading = {"group": split.reading.group} | reading
        given = with_flags(source.schema.reading, reading)
        rows = reading_flags.labelled_rows(cast("Model", source), data, given)
        if rows.options.group and not adds_validation(source, name):  # for its verifier
            source = _reading_with(source, rows, group=rows.options.group)
    source, names = _with_subgroups(source, rows, by)
    unset = click.get_current_context().get_parameter_source("delta") is ParameterSource.DEFAULT
    if unset and isinstance(source, Draft) and source.estimate:
        delta = source.estimate.delta
    sample, kept, dropped = leave_out(source, rows, without, reading)
    notices(drift_notices(source, sample.table))

    # The model file travels, and should not show the user's folders.
    said = [notice.replace(data, Path(data).name) for notice in rows.notices] + dropped
    label = "" if data == "-" else Path(data).stem
    whole, view = Certification(
        sample, delta, checks.seed(seed), name, label, said, by.cuts_by_name(names)
    ).of(source)
    if text := tries.record_try(data, view) or (output and tries.second_try(output, view)):
        warn(text)
        whole, view = tries.confessed(whole, view, text)
    if output is not None:
        if not kept.all():
            _write_rows(rows, data, kept, Path(output).with_suffix(".rows.csv"))
        write_model(whole, output)
    if output is None and not as_json and not isinstance(source, Draft):
        positive = view.schema.classes[view.goal.positive]
        click.echo(describe_certificate(view.certificate, positive=positive, prevalence=prevalence))
    else:
        print_model(view, prevalence, False, as_json, said=view.notices)
    if output is None:
        note("Nothing was saved; -o FILE saves the model with this certificate.")
    elif whole is not view:
        note(f"{output} holds this as the validation {whole.validations[-1].name!r}.")


def leave_out(
    source: "Draft | Model", rows: "Sample", tables: tuple[str, ...], reading: dict[str, Any]
) -> Any:
    """The rows that are in none of `tables`, which of all rows those are, and notices of it."""
    import numpy as np

    from provefit._tables.spelling import counted
    from provefit._workflows.freshness import unmet

    sample, kept = rows, np.ones(len(rows.table), dtype=bool)
    roles: dict[str, Any] = {role: reading[role] for role in ("target", "group") if role in reading}
    said = []
    for table in tables:
        met = reading_flags.labelled_rows(cast("Model", source), table, roles)
        fresh = unmet(sample, met)
        said.append(f"left out {counted(int((~fresh).sum()), 'row')} because of {Path(table).name}")
        notices(said[-1:])
        sample, kept[kept] = sample.take(np.flatnonzero(fresh)), fresh
    return sample, kept, said


def _written(path: str, data: str, reading: dict[str, Any], delta: float) -> "tuple[Draft, Sample]":
    from provefit._store.written.reading import read_written
    from provefit._tables import read_scored
    from provefit._workflows.binding import UNCHECKED, design_of, draft_of, read_for
    from provefit._workflows.drafts import described
    from provefit._workflows.locking import LOCKED, split_beside, with_flags

    written = read_written(path)
    if split := split_beside(data, LOCKED):
        reading = split.flags_with(reading)
    if design := design_of(written, reading):
        seen, schema = design
        how = reading_flags.read_options(with_flags(schema.reading, reading), schema.reading)
        rows = read_scored(data, how, schema.columns, schema.named, schema.classes)
    else:
        rows = read_for(written, data, reading, alone=True)
        rows = dataclasses.replace(rows, notices=(*rows.notices, UNCHECKED))
        seen, schema = described(rows, data)
    notices(rows.notices)
    locked = len(rows.table) if rows.groups is None else int(rows.groups.max()) + 1
    return draft_of(written, schema, seen, met=bool(design), locked=locked, delta=delta), rows


def _with_subgroups(
    source: "Draft | Model", rows: "Sample", by: By
) -> "tuple[Draft | Model, tuple[str, ...]]":
    """The columns of --by as they are spelt, and a model whose verifier will read them too."""
    from provefit._tables.spelling import locate, quoted

    found = [column.name for column in rows.subgroups.columns] if rows.subgroups else []
    names = []
    for column, j in zip(by.columns, locate(by.columns, found), strict=True):
        if j is None:
            raise InputError(f"the table has no column {quoted(column)} for --by")
        names.append(found[j])
    if not names:
        return source, ()
    stored = (source.schema.reading or rows.options).by
    return _reading_with(source, rows, by=tuple(dict.fromkeys((*stored, *names)))), tuple(names)


def _reading_with(source: "Draft | Model", rows: "Sample", **changes: Any) -> "Draft | Model":
    from msgspec.structs import replace

    how = replace(source.schema.reading or rows.options, **changes)
    return replace(source, schema=replace(source.schema, reading=how))


def _write_rows(rows: "Sample", data: str, kept: Any, path: Path) -> None:
    """A verifier needs exactly the rows that were certified."""
    from provefit._workflows.verbatim import read_verbatim, require_file

    require_file(data)
    check_output(path, [data])
    assert rows.row_numbers is not None
    with replacing(path) as stream:
        stream.write(read_verbatim(data, rows.options).csv(rows.row_numbers[kept]))
    note(f"Wrote the fresh rows to {path}; give that table to verify and report.")
