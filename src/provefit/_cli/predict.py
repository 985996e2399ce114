"""provefit predict"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from provefit._cli import options
from provefit._cli.messages import notices, warn
from provefit._errors import InputError
from provefit._files import check_output, replacing

if TYPE_CHECKING:
    from provefit._modelfile.model import Model
    from provefit._tables import Batch

_NOT_CSV = (".xlsx", ".xls", ".parquet", ".npy", ".npz")


@click.command("predict", short_help="Label new rows.")
@options.model_file
@options.data_file
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@click.option("--id", "--keep", "kept", multiple=True, metavar="COLUMN", help="Copy this column.")
@click.option(
    "--explain", is_flag=True, help="Add the sphere or leaf that decided, and the margin."
)
@options.reading_new_rows
def command(
    model_path: str,
    data: str,
    output: str | None,
    kept: tuple[str, ...],
    explain: bool,
    reading: dict[str, Any],
) -> None:
    """Write a CSV file with a column named prediction, and a row for each row of DATA.

    Columns are matched by name. DATA is read in pieces, so it may be larger than memory.
    """
    from provefit._modelfile.document import read_model
    from provefit._tables import read_batches, write_csv

    output = None if output == "-" else output
    if output is not None:
        check_output(output, [model_path, data])
        if Path(output).suffix.lower() in _NOT_CSV:
            raise InputError(f"predictions are written as CSV, so {output} should end in .csv")
    model = read_model(model_path)
    schema = options.tabular(model.schema)
    how = options.read_options(reading, schema.reading)
    batches = read_batches(data, how, schema.columns, schema.named, kept)
    first = next(batches)  # so that a file that does not fit writes nothing
    added = ["prediction", "decided_by", "margin"] if explain else ["prediction"]
    header = [f"{name} (input)" if name in added else name for name in first.kept] + added
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        write_csv(stream, header, _rows(model, chain([first], batches), explain))
        stream.flush()


def _rows(model: "Model", batches: Iterable["Batch"], explain: bool) -> Iterator[tuple[Any, ...]]:
    from provefit._report.rule_text import part_names

    classes, names, warned = model.schema.classes, part_names(model), False
    for batch in batches:
        notices(batch.notices)
        if not warned and (remark := model.remark_on(batch.table)):
            warn(remark)
            warned = True
        labels, parts, margins = model.rule.decide(batch.table)
        columns: list[Any] = [*batch.kept.values(), [classes[code] for code in labels.tolist()]]
        if explain:
            columns += [[names[part] for part in parts.tolist()], margins.tolist()]
        yield from zip(*columns, strict=True)
