"""Trying an export on a file, in the program that it is for."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from provefit._export import check
from provefit._export.check import Difference
from provefit._export.outcomes import Outcomes
from provefit._export.running import Stopped
from provefit._store.model import Model
from provefit._tables import Batch
from provefit._tables.verbatim import read_verbatim
from provefit._workflows.reading import Flags, model_options


class Checked(NamedTuple):
    """`as_loaded` says that the program got the file's own cells, and not provefit's reading.

    `problems` are reasons for which it may differ there.
    """

    rows: int
    in_data: list[Difference]
    made_up: int
    at_borders: list[Difference]
    as_loaded: bool = False
    problems: tuple[str, ...] = ()


def check_export(
    model: Model,
    to: str,
    dialect: str,
    data: str,
    batches: Iterable[Batch],
    given: Flags,
    decide_gaps: bool,
) -> Checked:
    rows = made_up = 0
    in_data: list[Difference] = []
    at_borders: list[Difference] = []
    expected: Outcomes = {}
    for batch in batches:
        found = check.check(model, to, batch.table, dialect, not rows, decide_gaps)
        in_data += [d._replace(row=rows + d.row) for d in found.differences if d.row < found.given]
        at_borders += [d for d in found.differences if d.row >= found.given]
        rows, made_up = rows + found.given, made_up + found.made_up
        for name, values in check.answers(model, batch.table, decide_gaps).items():
            expected.setdefault(name, []).extend(values)
    checked = Checked(rows, in_data, made_up, at_borders)
    if to not in ("sql", "python") or not Path(data).is_file() or not model.schema.named:
        return checked
    raw = read_verbatim(data, model_options(model, given), every_row=True)
    if raw.header is None:
        return checked
    problems = []
    try:
        loaded = check.run_as_loaded(model, to, dialect, Path(data), raw, decide_gaps)
        if (count := len(loaded["prediction"])) != rows:
            raise Stopped(f"it finds {count:,} rows")
    except Stopped as error:
        loaded = {name: ["an error"] * rows for name in expected}
        problems.append(f"the export stops on this file: {error}")
    if in_data := check.differences(expected, loaded):
        problems += [f"it cannot read the column {x}" for x in check.unreadable_columns(model, raw)]
    return checked._replace(in_data=in_data, as_loaded=True, problems=tuple(problems))
