"""What may be handed over of a model, and what stays with its author.

A `Model` in memory is whole. `published` is all that a model file, a report or an export may show.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import asdict, replace

from provefit._base.limits import FEWEST_ROWS
from provefit._base.record import Record
from provefit._certify.certificate import Certificate
from provefit._rules.inputs import Input, Level, Levels
from provefit._rules.rule import Rule
from provefit._store.history import Validation
from provefit._store.model import Model, Schema
from provefit._store.old.few_rows import without_few_rows
from provefit._tables.spelling import BY_COLUMN, MISSING, MISSING_VALUE, counted, listed, quoted
from provefit._tables.table import Column

_Part = TypeVar("_Part")

# The fields in which a hypothesis names the rows that it is made of.
_ROW_FIELDS = ("row", "border", "rows")
# A text as `quoted` writes it. One that follows a letter is an apostrophe, and "=" a setting.
_QUOTED = re.compile(r"""(?<![\w=])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_WITHHELD = "..."


def published(model: Model) -> Model:
    """The model without anything for each row, any extreme value or any rare category."""
    schema = _public_schema(model.schema, model.rule)
    sayable = _sayable(model.schema, model.rule)

    def worded(part: Any) -> dict[str, tuple[str, ...]]:
        return {name: _blanked(getattr(part, name), sayable) for name in ("notices", "warnings")}

    return replace(
        model,
        **worded(model),
        schema=schema,
        rule=_public_rule(model, schema),
        certificate=_public_certificate(model.certificate),
        order=b"",
        sketch=None,
        origin=model.origin and replace(model.origin, sketch=None),
        validations=tuple(
            replace(
                each, **worded(each), certificate=_public_certificate(each.certificate), sketch=None
            )
            for each in model.validations
        ),
    )


def private_part(model: Model) -> Model | None:
    """What the private file holds: the whole model, but no cell's text in a notice.

    None if that is no more than `published`.
    """
    public = published(model)
    validations = (
        replace(shown, certificate=whole.certificate, sketch=whole.sketch)
        for shown, whole in zip(public.validations, model.validations, strict=True)
    )
    whole = replace(
        model, notices=public.notices, warnings=public.warnings, validations=tuple(validations)
    )
    return None if whole == public else whole


def rejoined(public: Model, whole: Model) -> Model | None:
    """The model with its private part, or None if that is another model's.

    Validations may have been added without the private file, so those of `public` count.
    """
    if published(replace(whole, validations=())) != published(replace(public, validations=())):
        return None
    known = {each.certificate.digest: each for each in whole.validations}

    def sketched(each: Validation) -> Validation:
        own = known.get(each.certificate.digest)
        return replace(each, certificate=own.certificate, sketch=own.sketch) if own else each

    return replace(whole, validations=tuple(map(sketched, public.validations)))


def disclosures(model: Model) -> Iterator[str]:
    """What the rule itself gives away. None of it can be left out without changing the rule."""
    rule = model.rule
    if rule.hypothesis.held_points and rule.rows:
        yield (
            f"{counted(len(rule.hypothesis.held_points), 'whole row')} of the table, as the "
            f"{'centres of its spheres' if rule.family == 'spheres' else 'ends of its pairs'}"
        )
    elif rule.rows:
        yield "cells of single rows, as the thresholds that a search chose"
    if rule.kind == "prototypes" and model.run.format < 3:  # later learners keep them off the rows
        yield "prototypes, which may be whole rows of the table"
    if rare := _rare_levels(model):
        yield f"values that fewer than {FEWEST_ROWS} rows have: {listed(rare, 5)}"


def _public_certificate(certificate: Certificate) -> Certificate:
    public = replace(certificate, design_rows=None, anchor_rows=None)
    return public if certificate.risks and certificate.risks.planned else without_few_rows(public)


def _public_schema(schema: Schema, rule: Rule) -> Schema:
    read = set(rule.used_columns(len(schema.columns)))
    columns = (c if j in read else _unread(c) for j, c in enumerate(schema.columns))
    reading = schema.reading and replace(
        schema.reading, skipped=tuple((number, ()) for number, _ in schema.reading.skipped)
    )
    return replace(schema, columns=tuple(columns), reading=reading, profiles=())


def _unread(column: Column) -> Column:
    """With no more than it takes to read the model's own table again."""
    codes = () if column.kind == "category" else column.codes
    return replace(column, profile=None, codes=codes, order=() if column.banded else column.order)


def _public_rule(model: Model, schema: Schema) -> Rule:
    rule = model.rule
    read = rule.features.mentioned(rule.hypothesis.mentions)

    def shown(item: Input) -> Input:
        """A flag that nothing reads keeps its place, since the certificate paid for it."""
        if not isinstance(item, Level) or item in read or rule.features.mixed:
            return item
        profile = schema.columns[item.column].profile
        return (
            item
            if item.level in (profile.level_counts if profile else ())
            else Level(item.column, "")
        )

    features = replace(rule.features, inputs=tuple(map(shown, rule.features.inputs)))
    return Rule(features, _renumbered(rule.hypothesis, _public_number(model)))


def _public_number(model: Model) -> Callable[[int], int]:
    """A row goes by the rank of its content, which does not tell where it stood in the table."""
    if model.certificate.route == "fresh":  # the rows are of a table that nothing here is about
        return lambda _: 0
    if not model.order or not model.rule.rows:
        return lambda row: row
    ranks = np.argsort(model.positions)
    return lambda row: int(ranks[row]) if 0 <= row < len(ranks) else row


def _renumbered(part: _Part, number: Callable[[int], int], is_row: bool = False) -> _Part:
    found: Any = part
    if isinstance(part, Record):
        fields = asdict(part).items()
        found = replace(part, **{k: _renumbered(v, number, k in _ROW_FIELDS) for k, v in fields})
    elif isinstance(part, tuple) and part and (is_row or isinstance(part[0], Record)):
        found = tuple(_renumbered(item, number, is_row) for item in part)
    elif is_row and isinstance(part, int):
        found = number(part)
    return found


def _named_levels(rule: Rule) -> Iterator[tuple[int, str]]:
    """The column and the text of each level that can change a prediction."""
    for item in rule.features.mentioned(rule.hypothesis.mentions):
        if isinstance(item, Level):
            yield item.column, item.level
        elif isinstance(item, Levels):
            yield from ((item.column, level) for level in item.levels)


def _rare_levels(model: Model) -> list[str]:
    counts = {j: profile.level_counts for j, profile in enumerate(model.schema.profiles) if profile}
    named = _named_levels(model.rule)
    return [level for j, level in named if 0 < counts.get(j, {}).get(level, 0) < FEWEST_ROWS]


def _sayable(schema: Schema, rule: Rule) -> set[str]:
    """The quoted texts that are public anyway: names, labels, markers and the rule's levels."""
    texts: list[Any] = [*schema.classes, schema.target, *schema.left_out, *MISSING, *MISSING_VALUE]
    texts += [column.name for column in schema.columns]
    texts += [marker for column in schema.columns for marker in column.missing]
    texts += [level for _, level in _named_levels(rule)]
    if reading := schema.reading:
        texts += [*reading.layout, *reading.missing, *",;|\t "]
    return {quoted(str(text)) for text in texts}


def _blanked(notices: Iterable[str], sayable: set[str]) -> tuple[str, ...]:
    """A notice to the author may quote a cell, which no one else may read."""

    def shown(found: re.Match[str]) -> str:
        return found[0] if found[0] in sayable else quoted(_WITHHELD)

    return tuple(_QUOTED.sub(shown, notice.partition(BY_COLUMN)[0]) for notice in notices)
