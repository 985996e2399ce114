"""The state of a log, in words and as plain data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from provefit._report import wording
from provefit._report.layout import Block, Bullets, Grid, Sentences, as_text
from provefit._store.model import Model
from provefit._tables import printable

if TYPE_CHECKING:
    from provefit._workflows.monitor import Course, Log, Watched


def rate_name(watched: Watched, model: Model) -> str:
    classes = model.schema.classes
    if watched.label is not None:
        return f"rows that are {wording.named(classes[watched.label])}"
    if watched.zones is None:
        return "all rows"
    label, *others = {zone.label for zone in watched.zones}
    return "decided rows" if others else f"rows decided as {wording.named(classes[label])}"


def progress(course: Course) -> float:
    """The evidence after the last batch, from 0 for none to 1 for an alarm."""
    return min(max(float(course.evidence[-1]) / course.limit, 0.0), 1.0) if len(course.rows) else 0


def log_blocks(log: Log, model: Model) -> Iterator[Block]:
    if not log.batches:
        yield "No labelled rows have been counted yet."
        return
    courses, unit = log.courses(), "row" if model.certificate.groups is None else "group"
    seen = (
        f"{wording.count(int(courses[0].rows.sum()), unit)} in "
        f"{wording.count(len(log.batches), 'batch', 'batches')}"
    )
    alarms = [
        f"ALARM since {_batch_name(log, course.raised_at)}: the error on "
        f"{rate_name(course.watched, model)} is above its certified bound of "
        f"{wording.at_most(course.watched.bound)}."
        for course in courses
        if course.raised_at is not None
    ]
    yield Sentences([*alarms, f"The log holds {seen}."] if alarms else [f"No alarm after {seen}."])
    header = ["error on", "bound", "last batch", "all batches", "way to an alarm"]
    yield Grid(header, [_row(course, model) for course in courses])
    chance = wording.given(log.delta)
    yield (
        f"While the bounds hold, the chance of ever seeing an alarm is at most {chance}. "
        + (
            "Find the cause; a repaired model needs a new certificate and a new log."
            if alarms
            else "Silence is no certificate: a small rise can take many rows to show."
        )
    )


def describe_hints(name: str, hints: list[str], psi: float | None) -> str:
    title = f"Hints from {printable(name)}, which prove nothing about errors:"
    blocks: list[Block] = [title, Bullets(wording.sentences(hints))]
    if not hints:
        blocks = [f"No shift shows in {printable(name)}."]
    if psi is not None:
        blocks.append(
            f"The population stability index (PSI) of its risk bands is {psi:.3f}; by custom, "
            "under 0.1 is stable and over 0.25 a large shift."
        )
    return as_text(blocks)


def log_as_data(log: Log, model: Model) -> dict[str, Any]:
    rates = [
        {
            "rate": rate_name(course.watched, model),
            "bound": course.watched.bound,
            "errors": course.errors.tolist(),
            "rows": course.rows.tolist(),
            "log_evidence": course.evidence.tolist(),
            "log_limit": course.limit,
            "alarm": course.raised_at is not None,
            "since": None if course.raised_at is None else log.batches[course.raised_at].name,
        }
        for course in log.courses()
    ]
    return {
        "alarm": log.alarm,
        "delta": log.delta,
        "rows": sum(batch.rows[0] for batch in log.batches),
        "errors": sum(batch.errors[0] for batch in log.batches),
        "batches": [batch.name for batch in log.batches],
        "rates": rates,
    }


def _batch_name(log: Log, place: int) -> str:
    """Each month's export may have the same name."""
    names = [batch.name for batch in log.batches]
    name = printable(names[place])
    return f"{name} (batch {place + 1})" if names.count(names[place]) > 1 else name


def _row(course: Course, model: Model) -> list[str]:
    last, total = (course.errors[-1], course.rows[-1]), (course.errors.sum(), course.rows.sum())
    return [
        rate_name(course.watched, model),
        wording.at_most(course.watched.bound),
        *(f"{wording.observed(k, n)} of {n:,}" if n else "-" for k, n in (last, total)),
        "ALARM" if course.raised_at is not None else f"{math.floor(100 * progress(course))}%",
    ]
