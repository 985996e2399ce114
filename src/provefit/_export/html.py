"""A calculator in one page, which needs no network. Its script works out the tree, held as data."""

import dataclasses
from typing import Any, NamedTuple

from provefit._export import cells, lowering
from provefit._export import expression as tree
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
    """`extent` is the range of a number in training. `positive` allows a keypad without a minus."""

    name: str
    label: str
    kind: str
    levels: list[str]
    extent: tuple[float, float] | None
    positive: bool


def write(model: Model) -> str:
    program = translate(model).rewritten(lowering.spell_out_exp)
    tests = [node for node in program.nodes() if isinstance(node, tree.Among)]
    questions = [_question(model, tests, field) for field in program.fields()]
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
            "missingNumbers": cells.markers_of(model.schema).numbers,
            "parts": _part_names(model),
            "risks": _risk_texts(model),
        },
    )


def _question(model: Model, tests: list[tree.Among], field: Field) -> _Question:
    profile = model.schema.columns[field.column].profile
    levels = {level for test in tests if test.field == field for level in test.levels}
    if profile and profile.levels and len(profile.levels) <= _MOST_CHOICES:
        levels.update(profile.levels)
    extent = profile.extent if profile and field.kind == "number" else None
    positive = extent is not None and extent[0] >= 0
    label = wording.bare(field.heading)
    return _Question(field.name, label, field.kind, sorted(levels), extent, positive)


def _working(model: Model, program: Program) -> list[tuple[str, str]]:
    """The words and the name of each value on the way to the points, a score or a distance."""
    shown = []
    for name, _, note, _ in program.definitions:
        if name.startswith("line_") and note:
            several = len(model.schema.classes) > 2
            shown.append((f"Times that this counts: {note}" if several else note, name))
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
