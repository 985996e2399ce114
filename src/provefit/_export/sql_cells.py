"""How a query reads a cell, whether its database holds it as text, a boolean or a float."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from provefit._export import cells
from provefit._export.expression import Field
from provefit._tables import Label

# These turn any number into the shortest text that gives it back, so a single-precision 1.3 is 1.3.
_EXACT_TEXT = ("postgres", "duckdb")
_PADDING = " \t\r\n"
_NUMERAL = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
# The time since 1970 in whole ticks, and the microseconds in a tick.
_TICKS = {
    "sqlite": ("ROUND((JULIANDAY({}) - 2440587.5) * 86400000)", 1000),
    "postgres": ("EXTRACT(EPOCH FROM {}) * 1000000", 1),
    "duckdb": ("EPOCH_US({})", 1),
    "mysql": ("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {})", 1),
    "tsql": ("DATEDIFF_BIG(MILLISECOND, '1970-01-01', {})", 1000),
    "oracle": ("ROUND((CAST({} AS DATE) - DATE '1970-01-01') * 86400)", 1_000_000),
}


class CellReader:
    def __init__(
        self, dialect: str, literal: Callable[[Label | None], Any], among: Callable[..., Any]
    ) -> None:
        self._dialect, self._literal, self._among = dialect, literal, among

    def read(self, field: Field, with_gaps: bool) -> Any:
        """A double, or the text of a category; NULL where the cell is missing.

        Unless it is read `with_gaps`, a category keeps a marker such as NA.
        """
        if field.kind == "category":
            text = self._text(field)
            return cases([(self._is_filled(field), text)]) if with_gaps else text
        if field.kind == "date":
            return self._days(source_column(field.heading))
        if field.kind == "boolean":
            words = ((cells.TRUE_WORDS, 1), (cells.FALSE_WORDS, 0))
            tests = [(self._among(exp.Lower(this=self._text(field)), w), x) for w, x in words]
            return double(cases([(test, exp.convert(x)) for test, x in tests]))
        worded = [
            (self._among(self._text(field), texts), double(self._literal(number)))
            for number, texts in cells.words(field).items()
        ]
        if field.meaning.ordered:
            return cases(worded)
        number = cases([*worded, self._number(field)])
        for marker in field.meaning.missing_numbers:
            number = exp.Nullif(this=number, expression=self._literal(marker))
        return number

    def _text(self, field: Field) -> Any:
        """Trimmed as the reader trims it, and to be compared letter for letter."""
        cell, dialect = source_column(field.heading), self._dialect
        if dialect == "mysql":
            text: Any = exp.var(f"CONVERT({cell.sql(dialect)} USING utf8mb4) COLLATE utf8mb4_bin")
        else:
            text = exp.cast(
                cell, "TEXT" if dialect in (*_EXACT_TEXT, "sqlite") else "VARCHAR(4000)"
            )
        if field.kind == "number" and not field.meaning.ordered:
            return exp.Trim(this=text)
        text = _replaced(text, "\u00a0", " ")
        if dialect in (*_EXACT_TEXT, "sqlite"):
            char = "CHAR" if dialect == "sqlite" else "CHR"
            padding = " || ".join(f"{char}({ord(each)})" for each in _PADDING)
            return exp.Anonymous(this="TRIM", expressions=[text, exp.var(padding)])
        return exp.Trim(this=text)

    def _is_filled(self, field: Field) -> Any:
        # To Oracle an empty text is NULL, and nothing is ever outside a list that holds NULL.
        markers = [text for text in cells.markers(field) if text or self._dialect != "oracle"]
        return self._among(self._text(field), markers, True)

    def _number(self, field: Field) -> tuple[Any, Any]:
        """When a cell is a number, and which."""
        cell, dialect = source_column(field.heading), self._dialect
        if unit := field.meaning.unit:
            text = _replaced(_replaced(self._text(field), unit, ""), " ", "")
            # A comma may be a decimal mark, unless three digits follow it.
            grouped = self._text(field).like("%,___%") if unit != "%" else exp.convert(1).eq(0)
            cell = cases([(grouped, _replaced(text.copy(), ",", ""))], text)
        if dialect == "sqlite":  # it would read any text as a number, NA as 0
            numeric = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="NUMERIC")
            same = exp.Cast(this=cell.copy(), to=numeric).eq(cell.copy())
            return same, double(cell)
        written = double(cell.copy() if unit else self._text(field))
        if dialect == "mysql":  # so would this, and it writes a float to six digits
            single = exp.var(f"CAST({written.sql(dialect)} AS FLOAT)")
            exact = cases([(exp.EQ(this=single, expression=cell.copy()), written)], double(cell))
            return exp.var(f"{cell.sql(dialect)} REGEXP '{_NUMERAL}'"), exact
        return self._is_filled(field), written if dialect in _EXACT_TEXT else double(cell)

    def _days(self, cell: Any) -> Any:
        """A whole number of ticks over the ticks in a day, so that it is rounded once."""
        name, day = cell.sql(self._dialect), cells.MICROSECONDS_A_DAY
        if self._dialect in _TICKS:
            form, microseconds = _TICKS[self._dialect]
            day /= microseconds
            ticks: Any = exp.var(form.format(name))
        else:
            moment, start = (exp.cast(x, "TIMESTAMP") for x in (cell, exp.convert("1970-01-01")))
            ticks = exp.DateDiff(this=moment, expression=start, unit=exp.var("SECOND"))
            day /= 1_000_000
        return exp.Div(this=double(ticks), expression=self._literal(day), typed=True)


def _replaced(text: Any, old: str, new: str) -> Any:
    return exp.Replace(this=text, expression=exp.convert(old), replacement=exp.convert(new))


def source_column(heading: str) -> Any:
    # With the table's name, since SQLite takes an unknown "name" for text.
    return exp.Column(this=exp.to_identifier(heading, quoted=True), table=exp.to_identifier("t"))


def double(value: Any) -> Any:
    return exp.cast(value, "DOUBLE")


def cases(branches: Sequence[tuple[Any, Any]], otherwise: Any = None) -> Any:
    return exp.Case(
        ifs=[exp.If(this=test, true=then) for test, then in branches], default=otherwise
    )
