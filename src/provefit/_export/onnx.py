"""A graph in double precision, with an input for each column and one node for each operation."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from provefit._base.version import __version__
from provefit._export import cells, lowering
from provefit._export import expression as tree
from provefit._export.account import account_of, as_comment, gap_usage, lowered_limits
from provefit._export.expression import Expr, Field, Program
from provefit._export.translate import translate
from provefit._report.wording import numbering
from provefit._store.document import as_document
from provefit._store.model import Model
from provefit._tables import Label

# The first set of operators that compares text, and the version of the file that goes with it.
_OPSET, _IR_VERSION = 19, 9
_NODES = {
    **{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "and": "And", "or": "Or", "=": "Equal"},
    **{"<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual"},
    **{"abs": "Abs", "sqrt": "Sqrt", "max": "Max", "min": "Min"},
}
_USAGE = (
    "Each input is one column, with a value for each row.",
    "A category is text, spelt as in the model, and empty where it is missing.",
    "Any other column is doubles, with NaN where it is missing. Yes is 1 and no is 0, and a date "
    "is the number of days since 1970-01-01, in UTC.",
    "An input that has the name of an output ends in ' (input)'.",
)
_BLANKS: dict[int, Label] = {TensorProto.STRING: "", TensorProto.INT64: -(2**63)}
_NO_DECISION = (
    "Its texts are then empty, its doubles NaN and its whole numbers -2^63. A label of true or "
    "false cannot be withheld, so read the remark first."
)


def write(model: Model, decide_gaps: bool) -> bytes:
    whole = translate(model, (), decide_gaps)
    program = whole.rewritten(lowering.spell_out_exp).rewritten(lowering.spell_out_highest)
    program.prune()
    fields = inputs_of(model, program.fields())
    graph = _Graph(program, fields).graph()
    usage = [*_USAGE, *gap_usage(whole), *lowered_limits(whole)]
    usage += [_NO_DECISION] if whole.needed else []
    usage += [numbering(field.meaning) for field in fields if field.meaning.ordered]
    built = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="provefit",
        producer_version=__version__,
        doc_string="\n".join(as_comment(account_of(model), usage)),
    )
    helper.set_model_props(
        built, {"seal": as_document(model)["seal"], "guarantee": built.doc_string}
    )
    onnx.checker.check_model(built)
    return bytes(built.SerializeToString())


def inputs_of(model: Model, fields: Sequence[Field]) -> list[Field]:
    """Even a constant rule needs an input, to know the number of rows."""
    first = model.schema.columns[0]
    return list(fields) or [Field("", 0, first)]


def _input_name(heading: str, outputs: list[str]) -> str:
    return f"{heading} (input)" if heading in outputs or not heading else heading


class _Graph:
    def __init__(self, program: Program, fields: list[Field]) -> None:
        self._program = program
        self._inputs = {field: _input_name(field.heading, program.outputs) for field in fields}
        self._stem = "_" * (1 + max(len(n) - len(n.lstrip("_")) for n in self._inputs.values()))
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._known: dict[Any, str] = {}
        self._values: dict[str, str] = {}
        self._types: dict[str, int] = {}

    def graph(self) -> Any:
        for name, value, *_ in self._program.definitions:
            self._values[name] = self._built(value)
        shape = self._node("Shape", next(iter(self._inputs.values())))
        outputs = {each.name: each for each in self._program.definitions}
        declared = [
            self._output(name, outputs[name].whole, shape) for name in self._program.outputs
        ]
        inputs = [
            _declared(name, TensorProto.STRING if field.kind == "category" else TensorProto.DOUBLE)
            for field, name in self._inputs.items()
        ]
        return helper.make_graph(self._nodes, "provefit", inputs, declared, self._constants)

    def _output(self, name: str, whole: bool, shape: str) -> Any:
        value = self._values[name]
        if whole:
            value = self._cast(value, TensorProto.INT64)
        kind = self._types.get(value, TensorProto.DOUBLE)
        if self._program.needed and name != "remark":
            gap = self._built(tree.any_of(*map(tree.Absent, self._program.needed)))
            if kind != TensorProto.BOOL:
                value = self._node("Where", gap, self._constant(_BLANKS.get(kind)), value)
            elif name == "referred":
                value = self._node("Or", gap, value)
        self._nodes.append(helper.make_node("Expand", [value, shape], [name]))
        return _declared(name, kind)

    def _built(self, node: Expr) -> str:
        match node:
            case Field():
                return self._read(node)
            case tree.Ref(name):
                return self._values[name]
            case tree.Const(value):
                return self._constant(float(value))
            case tree.Answer(answer):
                return self._constant(answer)
            case tree.Filled(field, fill):
                absent = self._built(tree.Absent(field))
                return self._node("Where", absent, self._constant(fill), self._read(field))
            case tree.Flag(test):
                return self._cast(self._built(test), TensorProto.DOUBLE)
            case tree.Absent(field, negated):
                if field.kind == "category":
                    absent = self._among(field, cells.markers(field))
                else:
                    absent = self._node("IsNaN", self._read(field))
                return self._node("Not", absent) if negated else absent
            case tree.Among(field, levels, negated):
                spelt = cells.spellings(cells.with_codes(field, levels))
                among = self._among(field, (*spelt, *(cells.markers(field) if negated else ())))
                return self._node("Not", among) if negated else among
            case tree.Compare(left, relation, right):
                return self._node(_NODES[relation], self._built(left), self._built(right))
            case tree.Junction(word, tests):
                return self._folded(_NODES[word], [self._built(test) for test in tests])
            case tree.Chain(first, rest):
                total = self._built(first)
                for operator, term in rest:
                    total = self._node(_NODES[operator], total, self._built(term))
                return total
            case tree.Call("floor", (argument,)):
                whole = self._cast(self._built(argument), TensorProto.INT64)
                return self._cast(whole, TensorProto.DOUBLE)
            case tree.Call("halved", (argument,)):
                return self._node("Pow", self._constant(0.5), self._built(argument))
            case tree.Call(function, arguments):
                return self._node(_NODES[function], *map(self._built, arguments))
            case tree.Cases(cases, tree.Answer(last)):
                # Where takes few types, so answers are chosen by their number.
                numbers = tuple((test, tree.Const(i)) for i, (test, _) in enumerate(cases))
                index = self._built(tree.Cases(numbers, tree.Const(len(cases))))
                answers = [then.value for _, then in cases if isinstance(then, tree.Answer)]
                return self._looked_up(index, (*answers, last))
            case tree.Cases(cases, otherwise):
                chosen = self._built(otherwise)
                for test, then in reversed(cases):
                    chosen = self._node("Where", self._built(test), self._built(then), chosen)
                return chosen
            case tree.Lookup(position, values, start):
                return self._looked_up(self._built(tree.subtract(position, start)), values)
        raise AssertionError(f"{type(node).__name__} was not spelt out")

    def _read(self, field: Field) -> str:
        cell = self._inputs[field]
        if field.kind != "number" or not field.meaning.missing_numbers:
            return cell
        marked = [
            self._node("Equal", cell, self._constant(x)) for x in field.meaning.missing_numbers
        ]
        return self._node("Where", self._folded("Or", marked), self._constant(None), cell)

    def _among(self, field: Field, texts: tuple[str, ...]) -> str:
        """A graph cannot clean text, so it knows the usual padding and spaces that do not break."""
        spaced = (x for text in texts for x in (text, text.replace(" ", "\u00a0")))
        padded = dict.fromkeys(x for text in spaced for x in (text, f" {text}", f"{text} "))
        equal = [self._node("Equal", self._inputs[field], self._constant(text)) for text in padded]
        return self._folded("Or", equal)

    def _looked_up(self, index: str, values: tuple[Label | None, ...]) -> str:
        table = self._constant(*values)
        found = self._node("Gather", table, self._cast(index, TensorProto.INT64))
        self._types[found] = self._types[table]
        return found

    def _folded(self, operator: str, values: list[str]) -> str:
        return functools.reduce(functools.partial(self._node, operator), values)

    def _cast(self, value: str, to: int) -> str:
        cast = self._node("Cast", value, to=to)
        self._types[cast] = to
        return cast

    def _constant(self, *values: Label | None) -> str:
        if (key := repr(values)) not in self._known:
            name = self._known[key] = f"{self._stem}{len(self._known)}"
            texts = any(isinstance(value, str) for value in values)
            blank = "" if texts else np.nan
            array = np.array([blank if x is None else x for x in values], object if texts else None)
            self._constants.append(numpy_helper.from_array(array, name))
            self._types[name] = self._constants[-1].data_type
        return self._known[key]

    def _node(self, operator: str, *inputs: str, **attributes: int) -> str:
        if (key := (operator, inputs, *attributes.items())) not in self._known:
            name = self._known[key] = f"{self._stem}{len(self._known)}"
            self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))  # type: ignore[arg-type]
        return self._known[key]


def _declared(name: str, kind: int) -> Any:
    return helper.make_tensor_value_info(name, kind, ["rows"])
