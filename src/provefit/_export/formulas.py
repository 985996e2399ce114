"""Expressions as spreadsheet formulas, in the functions that Excel and LibreOffice share."""

import re
from collections.abc import Callable, Mapping, Sequence

from provefit._export import cells
from provefit._export import expression as tree
from provefit._export.expression import Expr, Field
from provefit._tables import Label

# A spreadsheet reads no more digits of a number in a formula.
_DIGITS = 15
_PLAIN_TEXT = re.compile(r"(?:[^\W_]|[ .,:+/<>=&%'-]|_(?!x)){0,100}")
_DAYS_BEFORE_1970 = 25569
_MILLISECONDS_A_DAY = 86_400_000
_MOST_SPELT_OUT, _LAST_DAY = 8, 2_958_465
_NUMERALS = "{" + ",".join(f'"{char}"' for char in "0123456789.") + "}"
_FUNCTIONS = {"abs": "ABS", "sqrt": "SQRT", "floor": "INT", "max": "MAX", "min": "MIN"}


class Formulas:
    """`addresses` are the cells of the named values. `store` lists values, and says where."""

    def __init__(
        self, addresses: Mapping[str, str], store: Callable[[tuple[Label, ...]], str]
    ) -> None:
        self._addresses = addresses
        self._store = store

    def of(self, node: Expr) -> str:
        match node:
            case Field(name) | tree.Ref(name):
                return self._addresses[name]
            case tree.Const(value) | tree.Answer(value):
                return self.literal(value)
            case tree.Filled(field, fill):
                return f'IF({self.of(field)}="",{number(fill)},{self.of(field)})'
            case tree.Flag(test):
                return f"IF({self.of(test)},1,0)"
            case tree.Absent(field, negated):
                return f'{self.of(field)}{"<>" if negated else "="}""'
            case tree.Among(field, levels, negated):
                cell = self.of(field)
                texts = _spellings(cells.with_codes(field, levels))
                tests = [self._is_listed(cell, texts)]
                if len(texts) <= _MOST_SPELT_OUT:
                    tests = [f"EXACT({cell},{self.literal(text)})" for text in texts]
                tests += [f'{cell}=""'] * negated
                among = f"OR({','.join(tests)})" if tests[1:] else tests[0]
                return f"NOT({among})" if negated else among
            case tree.Compare(Field() as field):
                return f'IF({self.of(field)}="",FALSE,{self._compared(node)})'
            case tree.Compare():
                return self._compared(node)
            case tree.Junction(word, parts):
                return f"{word.upper()}({','.join(map(self.of, parts))})"
            case tree.Chain(first, rest):
                terms = (sign + self._operand(term, tree.is_sum(node)) for sign, term in rest)
                return self._operand(first, tree.is_sum(node)) + "".join(terms)
            case tree.Call("halved", (power,)):
                return f"POWER(0.5,{self.of(power)})"
            case tree.Call(function, arguments):
                return f"{_FUNCTIONS[function]}({','.join(map(self.of, arguments))})"
            case tree.Cases(cases, otherwise):
                opened = "".join(f"IF({self.of(test)},{self.of(then)}," for test, then in cases)
                return opened + self.of(otherwise) + ")" * len(cases)
            case tree.Lookup(index, values, start):
                position = self.of(tree.add(index, 1 - start))
                return f"CHOOSE({position},{','.join(map(self.literal, values))})"
        raise AssertionError(f"{type(node).__name__} was not spelt out")

    def literal(self, value: Label | None) -> str:
        if value is None or isinstance(value, str):
            # Other text could be taken for part of the formula, or be too long for one.
            return (
                f'"{value or ""}"'
                if _PLAIN_TEXT.fullmatch(value or "")
                else self._store((value or "",))
            )
        return str(value).upper() if isinstance(value, bool) else number(value)

    def read(self, field: Field, cell: str, needed: bool) -> str:
        """The field's value, and #N/A if it cannot be read.

        A missing cell is "", or #DIV/0! where the field is `needed`.
        """
        text, gap = f'TRIM(SUBSTITUTE({cell},_xlfn.UNICHAR(160)," "))', "1/0" if needed else '""'
        marked = self._is_listed(text, cells.markers(field)[1:])
        missing = f'IF(ISERROR({cell}),TRUE,OR({text}="",{marked}))'
        if field.kind == "category":
            return f'IF(ISLOGICAL({cell}),IF({cell},"True","False"),IF({missing},{gap},{text}))'
        if field.kind == "boolean":
            yes, no = (
                self._is_listed(f"LOWER({text})", x) for x in (cells.TRUE_WORDS, cells.FALSE_WORDS)
            )
            worded = f"IF({missing},{gap},IF({yes},1,IF({no},0,NA())))"
            return f"IF(ISLOGICAL({cell}),IF({cell},1,0),{worded})"
        # VALUE would guess at 1/2 or 1:30.
        plain = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{_NUMERALS},"")))+(LEFT({text})="-")'
        written = f'IF({plain}=LEN({text}),_xlfn.NUMBERVALUE({text},".",","),NA())'
        if field.kind == "date":
            written = (
                f'IF(MID({text},5,1)&MID({text},8,1)="--",VALUE(SUBSTITUTE({text},"T"," ")),NA())'
            )
        written = "NA()" if field.meaning.ordered else _value(field, written, gap)
        if pairs := [(w, x) for x, texts in cells.words(field).items() for w in _spellings(texts)]:
            words, numbers = (self._store(listed) for listed in zip(*pairs, strict=True))
            known = f"SUMPRODUCT(--EXACT({words},{text}))"
            looked_up = f"SUMPRODUCT(EXACT({words},{text})*{numbers})/{known}"
            written = f"IF({known}>0,{looked_up},{written})"
        if field.meaning.ordered:
            return f"IF({missing},{gap},{written})"
        typed = f"ROUND(100*{cell},12)" if is_percent(field) else f"N({cell})"
        is_typed = f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))"
        return f"IF({is_typed},{_value(field, typed, gap)},IF({missing},{gap},{written}))"

    def _is_listed(self, text: str, texts: Sequence[str]) -> str:
        return f"SUMPRODUCT(--EXACT({self._store(tuple(texts))},{text}))>0"

    def _compared(self, test: tree.Compare) -> str:
        left, right = self.of(test.left), self.of(test.right)
        counted = isinstance(test.right, tree.Const) and isinstance(test.right.value, int)
        if counted or test.relation == "=":
            return f"{left}{test.relation}{right}"
        # The signs < and > take numbers that agree to 15 digits for equal, and GESTEP does not.
        pair = f"{left},{right}" if test.relation in (">=", "<") else f"{right},{left}"
        return f"GESTEP({pair})={int('=' in test.relation)}"

    def _operand(self, node: Expr, in_sum: bool) -> str:
        enclosed = isinstance(node, tree.Chain) and (tree.is_sum(node) or not in_sum)
        return f"({self.of(node)})" if enclosed else self.of(node)


def number(value: float) -> str:
    """A long number is written as a sum of two, which gives every bit of it."""
    short = f"{value + 0.0:.{_DIGITS}G}"
    rest = value - float(short)
    return f"({short}{rest:+.3G})" if rest else short


def serial(days: float) -> float:
    return days + _DAYS_BEFORE_1970


def is_percent(field: Field) -> bool:
    """Whether a spreadsheet holds a hundredth of the field's number."""
    return field.meaning.unit == "%"


def _value(field: Field, found: str, gap: str) -> str:
    if field.kind == "date":
        ticks = f"ROUND(({found}-{_DAYS_BEFORE_1970})*{_MILLISECONDS_A_DAY},0)"
        return f"IF({found}>{_LAST_DAY},NA(),{ticks}/{_MILLISECONDS_A_DAY})"
    codes = ",".join(map(number, field.meaning.missing_numbers))
    return f"IF(ISNUMBER(MATCH({found},{{{codes}}},0)),{gap},{found})" if codes else found


def _spellings(levels: Sequence[str]) -> list[str]:
    """As TRIM leaves them, and with the decimal comma of some spreadsheets."""
    commas = [text.replace(".", ",") for text in levels if re.fullmatch(r"-?\d+\.\d+", text)]
    return [re.sub(" +", " ", text) for text in (*cells.spellings(levels), *commas)]
