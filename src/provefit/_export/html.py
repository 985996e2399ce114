"""A calculator in one page, which needs no network. Its script works out the tree, held as data."""

import dataclasses
from typing import Any, NamedTuple

from provefit._export import cells, lowering
from provefit._export import expression as tree
from provefit._export.account import account_of
from provefit._export.expression import Expr, Field
from provefit._export.program import Program
from provefit._export.rendering import render
from provefit._export.translate import risk_event, translate
from provefit._modelfile.model import Model
from provefit._report import statement_text, wording
from provefit._report.families import view_of
from provefit._rules.decision import NO_PART
from provefit._rules.scorecard import Scorecard
from provefit._tables.table import Profile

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
    questions = [_question(model, program, field) for field in program.fields()]
    return render(
        "calculator.html",
        account=account_of(model),
        questions=questions,
        working=_working(model, program),
        risks=statement_text.risk_grid(model.certificate, model),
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


def _question(model: Model, program: Program, field: Field) -> _Question:
    profile: Profile | None = model.schema.columns[field.column].profile
    levels = (
        {
            x
            for n in program.nodes()
            if isinstance(n, tree.Among) and n.field == field
            for x in n.levels
        }
        if field.kind == "category"
        else set()
    )
    if profile and profile.levels and len(profile.levels) <= _MOST_CHOICES:
        levels.update(profile.levels)
    extent = profile.extent if profile and field.kind == "number" else None
    positive = extent is not None and extent[0] >= 0
    label = wording.bare(field.heading)
    return _Question(field.name, label, field.kind, sorted(levels), extent, positive)


def _working(model: Model, program: Program) -> list[tuple[str, str]]:
    """The words and the name of each value that shows how the points or a distance came about."""
    if not isinstance(model.rule.hypothesis, Scorecard) and "score" in program.outputs:
        return [
            (f"Score. {each.note}", each.name)
            for each in program.definitions
            if each.name == "score"
        ]
    shown = ("line_", "points", "distance_", "side_")
    return [
        (each.note or "Total", each.name)
        for each in program.definitions
        if each.name == "points" or (each.note and each.name.startswith(shown))
    ]


def _part_names(model: Model) -> list[str]:
    """In the order in which the program numbers leaves and rules."""
    parts = view_of(model).parts()
    return [parts[k].name for k in sorted(parts, key=lambda k: (k == NO_PART, k))]


def _risk_texts(model: Model) -> list[str]:
    grid = statement_text.risk_grid(model.certificate, model)
    scope = wording.scope(model.certificate)
    return [
        f"Risk of {risk_event(model)}{scope}: {'unknown' if rate == '-' else rate} "
        f"({grid.header[-1]} {span})"
        for *_, rate, span in (grid.rows if grid else ())
        if grid
    ]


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
