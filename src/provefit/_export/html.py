"""A calculator in one page, which needs no network. Its script works out the tree, held as data."""

import dataclasses
from functools import partial
from typing import Any, NamedTuple

from provefit._export import expression as tree
from provefit._export import lowering
from provefit._export.account import account_of, render
from provefit._export.expression import Expr, Field, Program
from provefit._export.translate import risk_event, translate
from provefit._report import wording
from provefit._report.bands import bands_of
from provefit._report.families import view_of
from provefit._rules.decision import NO_PART
from provefit._store.model import Model

_MOST_CHOICES = 100


class _Question(NamedTuple):
    """`levels` are chosen from, and `numbers` are theirs if they are ordered.

    A value outside `plausible` must be confirmed. `positive` allows a keypad without a minus, and
    in a column of `thousands` 6.000 may well be six thousand.
    """

    name: str
    label: str
    kind: str
    levels: list[str]
    numbers: list[float]
    hint: str
    plausible: tuple[float, float] | None
    positive: bool
    thousands: bool
    missing: list[float]
    needed: bool


def write(model: Model, decide_gaps: bool) -> str:
    program = translate(model, (), decide_gaps).rewritten(lowering.spell_out_exp)
    tests = [node for node in program.nodes() if isinstance(node, tree.Among)]
    questions = [_question(tests, field, field in program.needed) for field in program.fields()]
    return render(
        "calculator.html",
        account=account_of(model),
        questions=questions,
        working=_working(model, program),
        risks=model.certificate.risks is not None,
        data={
            "questions": [question._asdict() for question in questions],
            "definitions": [
                (name, _plain(_in_words(value) if name == "prediction" else value))
                for name, value, *_ in program.definitions
            ],
            "outcome": wording.described_target(model.schema) or wording.target(model.schema),
            "radii": [sphere.radius for sphere in getattr(model.rule.hypothesis, "spheres", ())],
            "parts": _part_names(model),
            "risks": _risk_texts(model),
        },
    )


def _question(tests: list[tree.Among], field: Field, needed: bool) -> _Question:
    column, profile = field.meaning, field.meaning.profile
    named = {level for test in tests if test.field == field for level in test.levels}
    if profile and profile.levels and len(profile.levels) <= _MOST_CHOICES:
        named.update(profile.levels)
    choices = (
        {"no": 0.0, "yes": 1.0} if column.binary or field.kind == "boolean" else dict(column.order)
    )
    usual = profile.extent if profile and not choices else None
    write = wording.date if field.kind == "date" else partial(wording.number, column=column)
    hint = (
        f"Nearly all of the data lie from {write(usual[0])} to {write(usual[1])}." if usual else ""
    )
    return _Question(
        name=field.name,
        label=wording.heading(column),
        kind="scale" if choices else field.kind,
        levels=list(choices) or sorted(named),
        numbers=list(choices.values()),
        hint=hint,
        plausible=usual and _plausible(*usual),
        positive=usual is not None and usual[0] >= 0,
        thousands=usual is not None and usual[1] >= 1000,
        missing=column.missing_numbers,
        needed=needed,
    )


def _plausible(low: float, high: float) -> tuple[float, float]:
    """A little beyond the usual range, which leaves out a few rows at each end."""
    room = (high - low or abs(high) or 1) / 2
    return (low - room if low < 0 else max(low - room, low / 2)), high + room


def _working(model: Model, program: Program) -> list[tuple[str, str]]:
    """The words and the name of each value on the way to the points, a score or a distance."""
    shown = []
    for name, _, note, _ in program.definitions:
        if name.startswith("block_") and note:
            shown.append((note, name))
        elif name in ("points", "score"):
            shown.append((f"Score. {note}" if note else "Total", name))
        elif name.startswith(("points_", "distance_", "side_")) and note:
            shown.append((note, name))
    return shown


def _part_names(model: Model) -> list[str]:
    """In the order in which the program numbers leaves and rules."""
    parts = view_of(model).parts()
    decided = [f"Decided by {parts[k].name}." for k in sorted(parts) if k != NO_PART]
    return [*decided, "No rule applies."]


def _risk_texts(model: Model) -> dict[int, str]:
    certificate = model.certificate
    chance = f"Chance of {risk_event(model)}{wording.scope(certificate)}"
    level = wording.confidence(certificate.delta)
    return {
        band.position: f"{chance}: {'unknown' if band.risk == '-' else band.risk} "
        f"({level} range {band.span})"
        for band in bands_of(certificate, model)
    }


def _in_words(node: Expr) -> Expr:
    """Labels as text, since a script would print 1.0 as 1 and True as true."""
    if isinstance(node, tree.Answer):
        return tree.Answer(wording.bare(str(node.value)))
    if isinstance(node, tree.Lookup):
        return dataclasses.replace(node, values=tuple(wording.bare(str(x)) for x in node.values))
    return node.mapped(_in_words) if isinstance(node, tree.Cases) else node


def _plain(value: Any) -> Any:
    """A node as its type's name, followed by its fields."""
    if isinstance(value, Field):
        return ["Ref", value.name]
    if isinstance(value, tree.Node):
        fields = (getattr(value, field.name) for field in dataclasses.fields(value))
        return [type(value).__name__, *map(_plain, fields)]
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
