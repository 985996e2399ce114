"""provefit export"""

import sys
from typing import TYPE_CHECKING, Any

import click

from provefit._base.errors import InputError
from provefit._base.files import check_output
from provefit._cli import options
from provefit._cli.options import note, notices, warn
from provefit._cli.reading import reading_new_rows
from provefit._export import DIALECT, SUFFIXES, TABLE, as_bytes, export, target_of

if TYPE_CHECKING:
    from provefit._tables import Batch
    from provefit._workflows.export import Checked

_DIFFERS, _NOT_RUN = 1, 3
_SHOWN = 5


@click.command("export", short_help="Write a model as SQL, a workbook, a calculator or code.")
@options.model_file
@click.option("--to", type=click.Choice(list(SUFFIXES)), help="[default: by the ending of -o]")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@options.force
@click.option(
    "--dialect", metavar="NAME", help=f"For SQL: postgres, duckdb, mysql, ...  [default: {DIALECT}]"
)
@click.option("--table", metavar="NAME", help=f"For SQL: the table to read.  [default: {TABLE}]")
@click.option(
    "--id", "--keep", "kept", multiple=True, metavar="COLUMN", help="For SQL: copy this column."
)
@click.option(
    "--check", "data", metavar="DATA", help="Run the export on these rows; compare with predict."
)
@options.decide_gaps
@options.score_scale
@reading_new_rows
def command(
    model_path: str,
    to: str | None,
    output: str | None,
    force: bool,
    dialect: str | None,
    table: str | None,
    kept: tuple[str, ...],
    data: str | None,
    decide_gaps: bool,
    scoring: options.Scale,
    reading: dict[str, Any],
) -> None:
    """Write MODEL, with its guarantee, in a form that runs without provefit.

    \b
      sql     one SELECT with a column named prediction
      xlsx    the card, and a sheet of formulas to paste rows into
      html    a calculator for one row, which works offline
      python  a function that needs only the standard library
      onnx    a graph in double precision

    With --check the exit status is 1 if a row differs, and 3 if the export cannot be run here.
    """
    from provefit._report.lending import scaled
    from provefit._store.document import read_model
    from provefit._workflows.reading import read_new

    output = None if output == "-" else output
    to = to or (output and target_of(output))
    if not to:
        raise InputError(f"say what to write with --to: {', '.join(SUFFIXES)}")
    if output is not None:
        check_output(output, filter(None, [model_path, data]))
    elif to in ("xlsx", "onnx") and sys.stdout.isatty():
        raise InputError(f"{to} is not text; name a file, as in -o model{SUFFIXES[to]}")
    model = scaled(read_model(model_path), *scoring)
    batches = None if data is None else read_new(model, data, reading)
    content = export(
        model,
        to,
        output,
        dialect=dialect,
        table=table,
        keep=kept,
        force=force,
        decide_gaps=decide_gaps,
    )
    if output is None:
        sys.stdout.buffer.write(as_bytes(content))
        sys.stdout.buffer.flush()
    else:
        note(f"Wrote {output}")
    for warning in model.warnings:
        warn(warning)
    if to == "sql" and not kept:
        notices(
            ["a database may return rows in any order; --id COLUMN copies a key to match them by"]
        )
    if batches is None:
        return
    from provefit._export.check import PROGRAMS
    from provefit._export.running import CannotRun
    from provefit._workflows.export import check_export

    context, dialect = click.get_current_context(), (dialect or DIALECT).lower()
    try:
        found = check_export(
            model, to, dialect, str(data), map(_noted, batches), reading, decide_gaps
        )
    except CannotRun as error:
        warn(f"the export was not checked: {error}")
        context.exit(_NOT_RUN)
    context.exit(_tell(found, PROGRAMS[dialect if to == "sql" else to], str(data)))


def _noted(batch: "Batch") -> "Batch":
    notices(batch.notices)
    return batch


def _tell(found: "Checked", program: str, data: str) -> int:
    from provefit._tables.spelling import counted

    rows, in_data, made_up, at_borders, as_loaded, problems = found
    read = f"as {program} loads it" if as_loaded else "as provefit reads it"
    note(
        f"In {program}, the export agrees with predict on:",
        f"  {rows - len(in_data):,} of {counted(rows, 'row')} of {data}, {read}",
        f"  {made_up - len(at_borders):,} of {made_up:,} made-up rows at borders, with missing "
        "cells or with new categories",
    )
    for problem in problems:
        warn(problem)
    for row, name, expected, got in in_data[:_SHOWN]:
        note(f"Row {row + 1:,} of the data: {name} is {got!r}, and predict says {expected!r}")
    return _DIFFERS if in_data or at_borders else 0
