"""provefit predict"""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import click

from provefit._base.errors import InputError
from provefit._base.files import check_output, replacing
from provefit._cli import options
from provefit._cli.options import notices, warn
from provefit._cli.reading import reading_new_rows

_NOT_CSV = (".xlsx", ".xls", ".parquet", ".npy", ".npz")


@click.command("predict", short_help="Label new rows.")
@options.model_file
@options.data_file
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@options.force
@click.option("--id", "--keep", "kept", multiple=True, metavar="COLUMN", help="Copy this column.")
@click.option("--risk", is_flag=True, help="Add the row's risk band, with its rate and its range.")
@click.option("--explain", is_flag=True, help="Add what decided, the margin, and the reasons.")
@options.decide_gaps
@options.score_scale
@reading_new_rows
def command(
    model_path: str,
    data: str,
    output: str | None,
    force: bool,
    kept: tuple[str, ...],
    risk: bool,
    explain: bool,
    decide_gaps: bool,
    scoring: options.Scale,
    reading: dict[str, Any],
) -> None:
    """Write a CSV file with a column named prediction, and a row for each row of DATA.

    A model with an error target adds the column referred, which is True for a row that a person
    must decide. A row with a gap that training never had gets no prediction, and the column remark
    says why. A scorecard with a scale adds a score and the codes of its top reasons.

    Columns are matched by name. DATA is read in pieces, so it may be larger than memory.
    """
    from provefit._report.lending import scaled
    from provefit._store.document import read_model
    from provefit._store.outputs import over_predictions
    from provefit._tables import printable, write_csv
    from provefit._workflows.predict import answers
    from provefit._workflows.reading import read_new

    output = None if output == "-" else output
    if output is not None:
        copied = [*kept, *(f"{name} (input)" for name in kept)]
        check_output(output, [model_path, data], over_predictions(copied), force=force)
        if Path(output).suffix.lower() in _NOT_CSV:
            raise InputError(f"predictions are written as CSV, so {output} should end in .csv")
    model = scaled(read_model(model_path), *scoring)
    if risk and model.certificate.risks is None:
        raise InputError(f"{model_path} holds no risks; a model from provefit 0.2 or later does")
    if risk and model.certificate.groups is not None:
        notices(["the risks are those of a random row of a new group"])
    batches = read_new(model, data, reading, kept)
    found = answers(
        model, batches, risk=risk, explain=explain, decide_gaps=decide_gaps, note=notices, warn=warn
    )
    first = next(found)  # so that a file that does not fit writes nothing
    rows = (row for columns in chain([first], found) for row in zip(*columns.values(), strict=True))
    lines: Iterable[Iterable[Any]] = chain([first], rows)
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        if stream.isatty():
            lines = ([printable(x) if isinstance(x, str) else x for x in line] for line in lines)
        write_csv(stream, None, lines)
        stream.flush()
