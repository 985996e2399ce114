"""provefit split"""

import shlex
from pathlib import Path
from typing import Any

import click

from provefit._base.errors import InputError
from provefit._cli import options
from provefit._cli import reading as flags
from provefit._cli.options import notices


@click.command("split", short_help="Lock rows away, to certify a draft on later.")
@options.data_file
@click.option("-o", "--output", metavar="FOLDER", default="study", show_default=True)
@click.option(
    "--locked",
    type=options.number,
    metavar="N|SHARE",
    help="The rows, or groups, to lock away.  [default: 0.5]",
)
@options.seed
@options.independent
@options.as_json
@flags.reading_training_rows
def command(
    data: str,
    output: str,
    locked: Any,
    seed: Any,
    independent: bool,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Divide DATA at random into design.csv, to draft from, and locked.csv, to certify on once.

    With --group, all the rows of a group go the same way. Cells are copied as they were written.
    """
    from provefit._base import checks
    from provefit._cli.options import print_json
    from provefit._fit.subjects import as_separate_draws
    from provefit._tables import printable, read_training
    from provefit._tables.spelling import counted
    from provefit._tables.verbatim import read_verbatim, require_file
    from provefit._workflows import split as locking
    from provefit._workflows.reading import read_options

    folder = Path(output)
    if folder.is_file():
        raise InputError(f"{output} is a file; name a folder for the two tables")
    require_file(data)
    rows = read_training(data, read_options(reading))
    notices(rows.notices)
    rows, seed = as_separate_draws(rows, independent, training=True), checks.seed(seed)
    away = locking.lock(rows, locking.LOCKED_SHARE if locked is None else locked, seed)
    split = locking.write_split(folder, rows, read_verbatim(data, rows.options), away, seed)

    found: dict[str, Any] = {
        "design": {"file": str(folder / locking.DESIGN), "rows": int((~away).sum())},
        "locked": {"file": str(folder / locking.LOCKED), "rows": int(away.sum())},
    }
    sides = zip(found.values(), (split.design, split.locked), strict=True)
    lines = []
    for (side, units), use in zip(sides, ("to draft from", "to certify on, once"), strict=True):
        side["groups"] = None if rows.groups is None else units
        groups = "" if rows.groups is None else f" in {counted(units, 'group')}"
        lines.append(f"{side['file']}: {counted(side['rows'], 'row')}{groups} {use}")
    if as_json:
        print_json(found | {"seed": seed})
        return
    design = shlex.quote(str(folder / locking.DESIGN))
    lines += ["", f"Leave the locked rows unopened. Next: provefit draft {design} -o draft.json"]
    click.echo("\n".join(map(printable, lines)))
