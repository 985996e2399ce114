"""The first step: a table, how it is read, and locking rows away.

Nothing here sets a column against the outcome.
"""

import csv
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from flask import Blueprint, redirect, render_template, request, url_for

from provefit._app.session import current, receive, require_idle, run
from provefit._base.errors import InputError
from provefit._report.data_summary import missing_cells, usual_values
from provefit._store.drift import profiled
from provefit._tables import ReadOptions, Sample, read_training
from provefit._tables.verbatim import column_names

pages = Blueprint("table", __name__)
_FILE = ("separator", "decimal", "encoding", "sheet", "date_order")
_ROLES = ("target", "group", "time")


class Found(NamedTuple):
    """How a column was read."""

    kind: str
    values: str = ""
    missing: str = ""


@pages.get("/table")
def show() -> Any:
    study = current().study
    name, choices = study.notes.get("table"), study.notes.get("choices", {})
    names, sample, found, problem = [], None, {}, None
    if name and study.split is None:
        try:
            how = ReadOptions(**_given(choices, _FILE), skip_rows=_skipped(choices))
            names = column_names(study.path(name), how, [])
            if choices.get("target"):
                sample = whole = read_training(study.path(name), _options(choices))
                # With one outcome called missing, the usual values would be those of the other.
                if choices.get(code := f"missing:{choices['target']}"):
                    kept = {key: value for key, value in choices.items() if key != code}
                    whole = read_training(study.path(name), _options(kept))
                found = _found(whole) | {sample.target: _outcome(sample)}
        except InputError as error:
            problem = study.plain(error)
    return render_template(
        "table.html",
        step="table",
        name=name,
        names=names,
        choices=choices,
        sample=sample,
        found=found,
        problem=problem,
    )


@pages.post("/table")
def upload() -> Any:
    _require_unlocked()
    current().study.note(table=receive("table", "tables"), choices={})
    return redirect(url_for(".show"), 303)


@pages.post("/table/read")
def choose() -> Any:
    _require_unlocked()
    study = current().study
    choices = {key: value for key, value in request.form.items() if value and key != "lock"}
    study.note(choices=choices)
    if "lock" not in request.form or "table" not in study.notes:
        return redirect(url_for(".show"), 303)
    words = ["split", study.notes["table"], "-o", ".", *_flags(choices), *declared(choices)]
    return run("Locking rows away", words, url_for(".show"), url_for("card.show"))


def _require_unlocked() -> None:
    require_idle()
    if current().study.split is not None:
        raise InputError(
            "this study's rows are locked; for another table, start the app in another folder. "
            "Locking the same table again would void both guarantees"
        )


def declared(choices: Mapping[str, str]) -> list[str]:
    return ["--independent"] if choices.get("independent") else []


def meanings(choices: Mapping[str, str]) -> Iterator[str]:
    """The flags that a split does not pass on to a draft."""
    for key in ("order", "describe"):
        yield from (f"--{key}={name}={text}" for name, text in _by_column(choices, key))


def _flags(choices: Mapping[str, str]) -> Iterator[str]:
    for key, value in _given(choices, (*_ROLES, *_FILE, "skip_rows")).items():
        yield f"--{key.replace('_', '-')}={value}"
    for name, use in _by_column(choices, "use"):
        yield f"--ignore={name}" if use == "ignore" else f"--type={name}={use}"
    yield from (f"--missing={name}={text}" for name, text in _by_column(choices, "missing"))
    yield from meanings(choices)


def _options(choices: Mapping[str, str]) -> ReadOptions:
    """The same reading as `_flags` asks of a command."""
    uses: list[Any] = _by_column(choices, "use")
    return ReadOptions(
        **_given(choices, (*_ROLES, *_FILE)),
        skip_rows=_skipped(choices),
        ignore=tuple(name for name, use in uses if use == "ignore"),
        kinds=tuple((name, use) for name, use in uses if use != "ignore"),
        missing=tuple(f"{name}={text}" for name, text in _by_column(choices, "missing")),
        descriptions=tuple(_by_column(choices, "describe")),
        orders=tuple(
            (name, tuple(next(csv.reader([text], skipinitialspace=True))))
            for name, text in _by_column(choices, "order")
        ),
    )


def _given(choices: Mapping[str, str], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: choices[key] for key in keys if key in choices}


def _by_column(choices: Mapping[str, str], key: str) -> list[tuple[str, str]]:
    """The fields called "key:column"."""
    fields = ((*field.partition(":"), value) for field, value in choices.items())
    return [(name, value) for start, _, name, value in fields if start == key]


def _skipped(choices: Mapping[str, str]) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in choices.get("skip_rows", "").split(",") if part)
    except ValueError:
        raise InputError("give the rows to skip as numbers, such as 1,2") from None


def _found(sample: Sample) -> dict[str, Found]:
    found = {name: Found("left out", reason) for name, reason in sample.left_out.items()}
    for j, column in enumerate(profiled(sample.table)[0]):
        kind = "ordered" if column.ordered else column.kind.replace("boolean", "yes or no")
        cells = sample.table.values[:, j]
        found[column.name] = Found(kind, usual_values(column), missing_cells(cells))
    return found


def _outcome(sample: Sample) -> Found:
    return Found("the outcome", ", ".join(map(str, sample.classes[:10])))
