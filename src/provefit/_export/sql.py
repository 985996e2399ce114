"""One SELECT. sqlglot spells and quotes each expression; the layout of the steps is set here."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import sqlglot
from sqlglot import exp

from provefit._base.errors import InputError
from provefit._export import cells, lowering
from provefit._export import expression as tree
from provefit._export.account import account_of, as_comment, gap_usage, lowered_limits
from provefit._export.expression import Definition, Expr, Field, Program, names_in
from provefit._export.probes import known_answers
from provefit._export.sql_cells import CellReader, cases, double, source_column
from provefit._export.translate import OUTPUTS, translate
from provefit._store.model import Model
from provefit._tables import Label, printable
from provefit._tables.spelling import check_distinct, listed, quoted, suggestion

# The dialects that the tests run, and the most columns that a query may have there.
TESTED = {"sqlite": 2000, "postgres": 1664, "duckdb": math.inf, "mysql": 4096}
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mariadb": "mysql"}
_SELF_TEST = "Run this second query once. It tries rows at the borders, and should return none."
_NOT_SQL = {"", "dax", "prql", "solr", "tableau"}
_MOST_OPERANDS = 100
_LINE = 96
# An optimiser pastes each step into the next, which past this many nodes takes it too long.
_MOST_PASTED = 3000

_RELATIONS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE, "=": exp.EQ}
_OPERATORS = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "/": exp.Div}


def write(model: Model, decide_gaps: bool, dialect: str, table: str, keep: Sequence[str]) -> str:
    dialect = dialect_named(dialect)
    kept = {name: f"{name} (input)" if name.lower() in OUTPUTS else name for name in keep}
    check_distinct([name.lower() for name in kept.values()], "the query")
    whole = translate(model, list(kept.values()), decide_gaps)
    program = whole.rewritten(lowering.spell_out_exp).rewritten(lowering.spell_out_highest)
    program = program.rewritten(lowering.in_pieces(_MOST_OPERANDS))
    program.prune()
    _check_names(model, program)
    width = len(kept) + len(program.fields()) + len(program.definitions)
    if width > TESTED.get(dialect, math.inf):
        raise InputError(
            f"this model needs {width:,} columns in SQL, and {dialect} allows "
            f"{TESTED[dialect]:,}; export it to duckdb, python or onnx, or fit one with fewer terms"
        )
    usage = [*_usage(program, dialect), *gap_usage(whole), *lowered_limits(whole)]
    header = [f"-- {line}".rstrip() for line in as_comment(account_of(model), usage)]
    printer = _Printer(program, dialect)
    query = printer.query(table, kept)
    if dialect not in TESTED:
        query += f";\n\n-- {_SELF_TEST}\n{printer.self_test(*known_answers(model))};"
    if "\0" in query:
        raise InputError("a name or a label holds a NUL character, which SQL cannot")
    return "\n".join([*header, "", query, ""])


def _check_names(model: Model, program: Program) -> None:
    names = {column.name for column in model.schema.columns}
    names.update(model.schema.reading.layout if model.schema.reading else ())
    for field in program.fields():
        if len(twins := sorted(x for x in names if x.lower() == field.heading.lower())) > 1:
            problem = f"the columns {listed(twins)} have one name in SQL"
            raise InputError(f"{problem}; rename one, and fit again")


def dialect_named(name: str) -> str:
    known = sorted({dialect.value for dialect in sqlglot.Dialects} - _NOT_SQL)
    dialect = _OTHER_NAMES.get(name.lower(), name.lower())
    if dialect not in known:
        raise InputError(
            f"there is no SQL dialect {quoted(name)}{suggestion(name, known)}; "
            f"choose from {', '.join(known)}"
        )
    return dialect


def _usage(program: Program, dialect: str) -> Iterator[str]:
    kinds = {field.kind for field in program.fields()}
    yield f"The query is written for {dialect}. NULL is a missing cell."
    if dialect == "sqlite" and kinds & {"number", "date"}:
        dates = ", or a date in ISO form (2024-03-01 14:30, to the millisecond)"
        yield f"So is text that is not a plain number (1200.5){dates if 'date' in kinds else ''}."
    if "boolean" in kinds:
        yield "So is a yes-or-no cell that holds anything but true, false, yes, no, 1 or 0."
    if any(field.meaning.unit == "%" for field in program.fields()):
        yield "A percentage is the text 85% or the number 85, and not 0.85."
    if "category" in kinds:
        yield "Categories must be spelt as they are here, capitals included."
    if "date" in kinds:
        yield "A date is read as the number of days since 1970-01-01, in UTC."
    if dialect not in TESTED:
        yield (
            f"provefit's tests run {', '.join(TESTED)}, but not {dialect}, which may compare text "
            "or round in its own way: run the second query below. Hold numbers in double precision."
        )


class _Printer:
    def __init__(self, program: Program, dialect: str) -> None:
        self._program = program
        self._dialect = dialect
        self._generator = sqlglot.Dialect.get_or_raise(dialect).generator()
        self._reader = CellReader(dialect, self._literal, self._among)
        # For other categories a marker such as NA is as good as any level that is not listed.
        self._tested_for_missing = {
            node.field
            for node in program.nodes()
            if isinstance(node, tree.Absent) or (isinstance(node, tree.Among) and node.negated)
        }

    def query(self, table: str, kept: dict[str, str]) -> str:
        if not all(parts := table.split(".")):
            raise InputError(f"{quoted(table)} is not the name of a table")
        source = ".".join(map(self._quoted, parts))
        stem = "stage" if table.lower().startswith("step_") else "step"
        steps, last = self._steps_from(source, kept, stem)
        names = [*map(self._quoted, kept.values())]
        names += [self._handed_out(name) for name in self._program.outputs]
        return f"WITH {steps}\n{textwrap.dedent(_select(names, last))}"

    def self_test(self, rows: Sequence[Sequence[Any]], labels: Sequence[Label]) -> str:
        """The same steps on these cells of the fields, for the rows whose label is another."""
        headings = [field.heading for field in self._program.fields()]
        expected = max(headings, key=len, default="") + " expected"
        selects = []
        for row, label in zip(rows, labels, strict=True):
            pairs = zip([*row, label], [*headings, expected], strict=True)
            values = ", ".join(
                f"{self._text(self._literal(x))} AS {self._quoted(y)}" for x, y in pairs
            )
            selects.append(f"  SELECT {values}{' FROM DUAL' if self._dialect == 'oracle' else ''}")
        steps, last = self._steps_from("made_up", {expected: "expected label"}, "step")
        found, wanted = self._quoted("prediction"), self._quoted("expected label")
        made_up = "made_up AS (\n" + "\n  UNION ALL\n".join(selects) + "\n)"
        return f"WITH {made_up},\n{steps}\nSELECT * FROM {last} WHERE {found} <> {wanted}"

    def _handed_out(self, name: str) -> str:
        if not self._program.needed or name == "remark":
            return self._quoted(name)
        decided = self._built(tree.Ref("remark")).is_(exp.Null())
        otherwise = self._literal(True) if name == "referred" else None
        value = cases([(decided, self._built(tree.Ref(name)))], otherwise)
        return f"{self._text(value)} AS {self._quoted(name)}"

    def _steps_from(self, source: str, kept: dict[str, str], stem: str) -> tuple[str, str]:
        """The named steps, and the name of the last."""
        read = [
            f"{self._text(source_column(name))} AS {self._quoted(as_)}"
            for name, as_ in kept.items()
        ]
        for field in self._program.fields():
            cell = self._reader.read(field, field in self._tested_for_missing)
            read.append(f"{self._text(cell)} AS {self._quoted(field.name)}")
        selects = [_select(read or ["1 AS one"], f"{source} t")]
        for i, step in enumerate(self._steps()):
            items = [f"{stem}_{i}.*", *map(self._defined, step)]
            selects.append(_select(items, f"{stem}_{i}"))
        fence = "MATERIALIZED " if self._dialect in TESTED and self._pasted() > _MOST_PASTED else ""
        if self._dialect == "mysql":  # it has no such word, and pastes no step that has a limit
            fence, selects = "", [f"{text}\n  LIMIT {2**64 - 1}" for text in selects]
        steps = ",\n".join(f"{stem}_{i} AS {fence}(\n{text}\n)" for i, text in enumerate(selects))
        return steps, f"{stem}_{len(selects) - 1}"

    def _steps(self) -> list[list[Definition]]:
        """The definitions in as few groups as may be, each of which reads only earlier ones."""
        depths: dict[str, int] = {}
        steps: list[list[Definition]] = []
        for definition in self._program.definitions:
            depth = max((depths[name] + 1 for name in names_in(definition.value)), default=0)
            depths[definition.name] = depth
            steps += [[]] if depth == len(steps) else []
            steps[depth].append(definition)
        return steps

    def _pasted(self) -> int:
        sizes: dict[str, int] = {}
        for name, value, *_ in self._program.definitions:
            nodes = tree.walk(value)
            sizes[name] = sum(sizes[n.name] if isinstance(n, tree.Ref) else 1 for n in nodes)
        return sum(sizes[name] for name in self._program.outputs)

    def _defined(self, definition: Definition) -> str:
        built = self._built(definition.value)
        built = double(built) if _is_constant(definition.value) else built
        text = self._text(built)
        if len(text) > _LINE:
            text = "\n      ".join(self._lines(definition.value, built))
        note = f"-- {printable(definition.note)}\n    " if definition.note else ""
        return f"{note}{text} AS {self._quoted(definition.name)}"

    def _lines(self, value: Expr, built: Any) -> Iterator[str]:
        """A line for each case, or for each term of a sum."""
        if isinstance(built, exp.Case):
            yield "CASE"
            for when in built.args["ifs"]:
                yield f"WHEN {self._text(when.this)} THEN {self._text(when.args['true'])}"
            yield f"ELSE {self._text(built.args['default'])} END"
        elif (
            isinstance(value, tree.Chain)
            and tree.is_sum(value)
            and not _is_constant(value.rest[0][1])
        ):
            yield self._text(self._operand(value.first, in_sum=True))
            for operator, term in value.rest:
                yield f"{operator} {self._text(self._operand(term, in_sum=True))}"
        else:
            yield self._text(built)

    def _built(self, node: Expr) -> Any:
        match node:
            case Field(name) | tree.Ref(name):
                return exp.column(name, quoted=True)
            case tree.Const(value) | tree.Answer(value):
                return self._literal(value)
            case tree.Filled(field, fill):
                return exp.Coalesce(this=self._built(field), expressions=[self._literal(fill)])
            case tree.Flag(test):
                return double(self._built(tree.Cases(((test, tree.Const(1)),), tree.Const(0))))
            case tree.Absent(field, negated):
                absent = exp.Is(this=self._built(field), expression=exp.Null())
                return exp.Not(this=absent) if negated else absent
            case tree.Among(field, levels, negated):
                spelt = cells.spellings(cells.with_codes(field, levels))
                return self._among(self._built(field), spelt, negated)
            case tree.Compare(left, relation, right):
                return _RELATIONS[relation](this=self._built(left), expression=self._built(right))
            case tree.Junction(word, tests):
                join = exp.and_ if word == "and" else exp.or_
                return join(*map(self._built, tests), copy=False)
            case tree.Chain(first, rest):
                total = self._operand(first, tree.is_sum(node))
                if _is_constant(first) and _is_constant(rest[0][1]):
                    total = double(total)
                for operator, term in rest:
                    operand = self._operand(term, tree.is_sum(node))
                    typed = {"typed": True} if operator == "/" else {}
                    total = _OPERATORS[operator](this=total, expression=operand, **typed)
                return total
            case tree.Call(function, arguments):
                return _called(function, *map(self._built, arguments))
            case tree.Cases(pairs, otherwise):
                branches = [(self._built(test), self._built(value)) for test, value in pairs]
                return cases(branches, self._built(otherwise))
            case tree.Lookup(index, values, start):
                places: dict[Label | None, list[int]] = {}
                for place, value in enumerate(values, start):
                    places.setdefault(value, []).append(place)
                *named, last = places
                at = (self._among(self._built(index), places[value]) for value in named)
                branches = list(zip(at, map(self._literal, named), strict=True))
                return cases(branches, self._literal(last)) if named else self._literal(last)
        raise AssertionError(f"{type(node).__name__} was not spelt out")

    def _operand(self, node: Expr, in_sum: bool) -> Any:
        enclosed = isinstance(node, tree.Chain) and (tree.is_sum(node) or not in_sum)
        return exp.Paren(this=self._built(node)) if enclosed else self._built(node)

    def _among(self, value: Any, members: Sequence[Label], negated: bool = False) -> Any:
        literals = [self._literal(member) for member in members]
        if len(literals) == 1:
            return (exp.NEQ if negated else exp.EQ)(this=value, expression=literals[0])
        among = exp.In(this=value, expressions=literals)
        return exp.Not(this=among) if negated else among

    def _literal(self, value: Label | None) -> Any:
        if isinstance(value, bool) and self._dialect in ("tsql", "fabric", "oracle"):
            return exp.convert(int(value))  # they have no true or false as a value
        if not isinstance(value, float):
            return exp.convert(value)
        text = repr(abs(value))
        if self._dialect == "sqlite" and abs(Fraction(text) - Fraction(abs(value))) > Fraction(
            0.49
        ) * Fraction(math.ulp(value)):
            text = f"{abs(value):.17e}"  # SQLite rounds twice, and may take the other neighbour
        elif len(text) > len("1.23456789012345") and "e" not in text:
            text += "e0"  # a long decimal is not always turned into the nearest double
        number = exp.Literal(this=text, is_string=False)
        return exp.Neg(this=number) if value < 0 else number

    def _quoted(self, name: str) -> str:
        return self._text(exp.to_identifier(name, quoted=True))

    def _text(self, built: Any) -> str:
        return str(self._generator.generate(built, copy=False))


def _select(items: Sequence[str], source: str) -> str:
    return "  SELECT\n    " + ",\n    ".join(items) + f"\n  FROM {source}"


def _is_constant(node: Expr) -> bool:
    """A database works in decimal for as long as it meets no double."""
    return isinstance(node, tree.Const) and isinstance(node.value, float)


def _called(function: tree.Function, first: Any, *others: Any) -> Any:
    if function == "halved":
        return exp.Pow(this=double(exp.convert(0.5)), expression=first)
    if function in ("max", "min"):
        extreme = exp.Greatest if function == "max" else exp.Least
        return extreme(this=first, expressions=list(others), ignore_nulls=True)
    return {"abs": exp.Abs, "sqrt": exp.Sqrt, "floor": exp.Floor}[function](this=first)
