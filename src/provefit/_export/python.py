"""A module with one public function, which needs only the standard library."""

import textwrap
from collections.abc import Iterator
from typing import assert_never

from provefit._export import cells, lowering
from provefit._export import expression as tree
from provefit._export.account import account_of, as_comment, gap_usage, render
from provefit._export.expression import Definition, Expr
from provefit._export.translate import translate
from provefit._report.wording import joined
from provefit._store.model import Model
from provefit._tables import printable
from provefit._tables.spelling import MISSING, MISSING_VALUE, PADDING

_MOST_OPERANDS = 100
_LINE = 92
_INDENT = "    "
_FUNCTIONS = {"sqrt": "math.sqrt", "floor": "math.floor"}
_USAGE = (
    "predict(row) gives the label of one row: a dict, or anything else that row[name] works on.",
    "predict(row, details=True) gives a dict with {outputs}.",
    "A missing cell is None, NaN, or text such as NA. A column that is absent raises KeyError.",
    "A number may be text such as '1200.5', and a date may be text such as '2024-03-01'.",
)


def write(model: Model, decide_gaps: bool) -> str:
    program = translate(model, (), decide_gaps).rewritten(lowering.in_pieces(_MOST_OPERANDS))
    fields, nodes = program.fields(), {type(node) for node in program.nodes()}
    body = [
        f"{field.name} = _{field.kind}(row[{field.heading!r}]{_meaning(field)})" for field in fields
    ]
    for definition in program.definitions:
        apart = bool(definition.note) or len(body) == len(fields) or body[-1].startswith(_INDENT)
        if apart:
            body.append("")
        body += _statement(definition)
    usage = [line.format(outputs=joined(program.outputs)) for line in _USAGE]
    usage += gap_usage(program)
    return render(
        "module.py.jinja",
        header=[f"# {line}".rstrip() for line in as_comment(account_of(model), usage)],
        body=[f"{_INDENT}{line}".rstrip() for line in body],
        outputs=program.outputs,
        kinds={field.kind for field in fields},
        exact=tree.Highest in nodes,
        exp=tree.ExpMinus in nodes,
        missing=("", *MISSING),
        no_value=MISSING_VALUE,
        padding=PADDING,
        cells=cells,
    )


def _meaning(field: tree.Field) -> str:
    """The arguments that tell a reading function what is particular to this column."""
    column = field.meaning
    given: dict[str, object] = {"missing": (*column.missing, *column.missing_numbers)}
    if field.kind == "category":
        given["codes"] = dict(column.codes)
    elif field.kind == "number":
        words = {text: x for x, texts in cells.words(field).items() for text in texts}
        given |= {"words": words, "ordered": column.ordered, "unit": column.unit}
    return "".join(f", {name}={value!r}" for name, value in given.items() if value)


def _statement(definition: Definition) -> Iterator[str]:
    name, value, note, _ = definition
    yield from (f"# {line}" for line in textwrap.wrap(printable(note), _LINE))
    line = f"{name} = {_text(value)}"
    if isinstance(value, tree.Cases) and (len(value.cases) > 1 or len(line) > _LINE):
        for i, (test, then) in enumerate(value.cases):
            yield from (
                f"{'elif' if i else 'if'} {_text(test)}:",
                f"{_INDENT}{name} = {_text(then)}",
            )
        yield from ("else:", f"{_INDENT}{name} = {_text(value.otherwise)}")
    elif len(line) > _LINE:
        first, *others = _lines(value)
        yield from (f"{name} = {first}", *others)
    else:
        yield line


def _lines(node: Expr) -> list[str]:
    """A long expression with a line for each term."""
    match node:
        case tree.Chain(first, rest) if tree.is_sum(node):
            terms = [f"{operator} {_operand(term, True)}" for operator, term in rest]
            return _enclosed("(", [_operand(first, True), *terms], ")")
        case tree.Highest(sums):
            return _enclosed("_highest(", [line for dot in sums for line in _dot_lines(dot)], ")")
        case tree.Lookup(index, values, start):
            return _enclosed("(", [f"{value!r}," for value in values], f"){_at(index, start)}")
    return [_text(node)]


def _dot_lines(dot: tree.Dot) -> list[str]:
    terms = [f"({weight!r}, {feature.name})," for weight, feature in dot.terms]
    return (
        _enclosed("_exact(", [f"{dot.intercept!r},", *terms], "),") if terms else [f"{_text(dot)},"]
    )


def _enclosed(opening: str, lines: list[str], closing: str) -> list[str]:
    return [opening, *(_INDENT + line for line in lines), closing]


def _text(node: Expr) -> str:
    match node:
        case tree.Field(name) | tree.Ref(name):
            return name
        case tree.Const(value) | tree.Answer(value):
            return repr(value)
        case tree.Filled(field, fill):
            return f"{fill!r} if math.isnan({field.name}) else {field.name}"
        case tree.Flag(test):
            return f"float({_text(test)})"
        case tree.Absent(field, negated) if field.kind == "category":
            return f"{field.name} is not None" if negated else f"{field.name} is None"
        case tree.Absent(field, negated):
            return f"not math.isnan({field.name})" if negated else f"math.isnan({field.name})"
        case tree.Among(field, levels, negated):
            if negated:
                return f"{field.name} not in {(*levels, None)!r}"
            return f"{field.name} " + (f"in {levels!r}" if levels[1:] else f"== {levels[0]!r}")
        case tree.Compare(left, relation, right):
            sign = "==" if relation == "=" else relation
            return f"{_term(left)} {sign} {_term(right)}"
        case tree.Junction(word, tests):
            return f" {word} ".join(map(_term, tests))
        case tree.Chain(first, rest):
            terms = (f" {operator} {_operand(term, tree.is_sum(node))}" for operator, term in rest)
            return _operand(first, tree.is_sum(node)) + "".join(terms)
        case tree.Call(function, arguments):
            return f"{_FUNCTIONS.get(function, function)}({', '.join(map(_text, arguments))})"
        case tree.Cases(cases, otherwise):
            choices = (f"{_term(then)} if {_text(test)} else " for test, then in cases)
            return "".join(choices) + _text(otherwise)
        case tree.Lookup(index, values, start):
            return f"{values!r}{_at(index, start)}"
        case tree.ExpMinus(argument):
            return f"_exp_minus({_text(argument)})"
        case tree.Dot(intercept, weighted):
            pairs = "".join(f", ({weight!r}, {feature.name})" for weight, feature in weighted)
            return f"_exact({intercept!r}{pairs})"
        case tree.Highest(sums):
            return f"_highest({', '.join(map(_text, sums))})"
        case _:
            assert_never(node)


def _term(node: Expr) -> str:
    loose = isinstance(node, tree.Cases | tree.Filled | tree.Junction)
    return f"({_text(node)})" if loose else _text(node)


def _operand(node: Expr, in_sum: bool) -> str:
    enclosed = isinstance(node, tree.Chain) and (tree.is_sum(node) or not in_sum)
    return f"({_text(node)})" if enclosed else _term(node)


def _at(index: tree.Ref, start: int) -> str:
    return f"[{index.name} - {start}]" if start else f"[{index.name}]"
