"""Rewrites that spell out, in plain operations, what a target has no words for."""

import math
from collections.abc import Callable, Sequence

from provefit._export.expression import (
    Call,
    Cases,
    Chain,
    Compare,
    Const,
    Dot,
    ExpMinus,
    Expr,
    Flag,
    Highest,
    Junction,
    Lookup,
    Program,
    Ref,
    add,
    call,
    divide,
    first_of,
    multiply,
    subtract,
    walk,
)

Rewrite = Callable[[Program, Expr], Expr]

# Multiplying by this splits a double into two halves whose products are exact (Veltkamp).
_SPLITTER = 2.0**27 + 1
_WIDE = 2.0**22
_EPSILON = 2.0**-52
# The model format fixes these two.
_LN2 = 0.6931471805599453
_SERIES_TERMS = 14
_NORMAL_HALVINGS = 1000.0
# Past this many weights, a name for each would exceed a database's number of columns.
_MOST_NAMED_WEIGHTS = 400


def spell_out_exp(program: Program, node: Expr) -> Expr:
    """The series of `exp_minus`, since the exp of each library has another last bit."""
    if not isinstance(node, ExpMinus):
        return node
    t = program.let("exponent", call("min", node.argument, 800.0))
    note = "exp(-exponent) is worked as a series in the remainder, halved so many times"
    halvings = program.let("halvings", call("floor", add(divide(t, _LN2), 0.5)), note)
    remainder = program.let("remainder", subtract(multiply(halvings, _LN2), t))
    series: Expr = Const(1 / math.factorial(_SERIES_TERMS - 1))
    for power in range(_SERIES_TERMS - 2, -1, -1):
        series = add(multiply(series, remainder), 1 / math.factorial(power))
    shifts: list[Expr] = [halvings]
    if node.cut > _NORMAL_HALVINGS * _LN2:  # in two shifts, of which only the second can round
        first = call("min", halvings, _NORMAL_HALVINGS)
        shifts = [first, subtract(halvings, first)]
    value = multiply(series, *(call("halved", shift) for shift in shifts))
    return Cases(((Compare(t, ">", Const(node.cut)), Const(0.0)),), value)


def spell_out_highest(program: Program, node: Expr, snapping: bool = False) -> Expr:
    """Each sum as a coarse part, which adds up exactly, and a fine part that holds the rest.

    Adding and subtracting `grid` rounds every term to one spacing, so their sum needs no rounding
    (Rump, Ogita and Oishi, 2008). What that leaves of a term is found from exact products of
    halves (Dekker, 1971).

    A spreadsheet is `snapping`: it turns a difference of under 2^-48 of its operands into 0. There
    the spacing is wider, and a low half is taken off in two bites.
    """
    if not isinstance(node, Highest):
        return node
    terms = [term for dot in node.sums for term in dot.terms]
    if not terms:
        intercepts = [dot.intercept for dot in node.sums]
        return Const(intercepts.index(max(intercepts)))
    note = "Each sum is redone in a coarse and a fine part, so that no rounding can flip a row"
    grid = program.let("grid", multiply(_WIDE if snapping else 4.0, _size(node)), note)
    flags = {each.name for each in program.definitions if isinstance(each.value, Flag)}
    features = dict.fromkeys(x for _, x in terms)
    halves: dict[Ref, list[Expr]] = {
        x: [x] if x.name in flags else _halves(program, x, snapping) for x in features
    }
    coarse, fine, doubts = [], [], []
    for dot in node.sums:
        rounded, rests = _parts(dot, grid, halves)
        if len(terms) <= _MOST_NAMED_WEIGHTS:
            hints = (["intercept"] if dot.intercept else []) + [x.name for _, x in dot.terms]
            rests = [program.let(f"{h} rest", r) for h, r in zip(hints, rests, strict=True)]
        coarse.append(program.shared("coarse", add(0.0, *rounded)))
        fine.append(add(0.0, *rests))
        doubts += [call("abs", rest) for rest in rests]
    longest = max(len(dot.terms) for dot in node.sums)
    tie = multiply((longest + 8) * _EPSILON, add(*doubts))
    if len(node.sums) == 2:
        lead = add(subtract(coarse[1], coarse[0]), subtract(fine[1], fine[0]))
        return first_of([(Compare(lead, ">", tie), Const(1))], Const(0))
    top = program.let("top", call("max", *coarse))
    gaps = [program.let("gap", add(subtract(c, top), f)) for c, f in zip(coarse, fine, strict=True)]
    return _first_reaching(gaps, program.let("best", subtract(call("max", *gaps), tie)))


def _size(highest: Highest) -> Expr:
    """No sum's terms add up to more than this, whatever their signs."""
    largest: dict[Ref, float] = {}
    for weight, feature in (term for dot in highest.sums for term in dot.terms):
        largest[feature] = max(largest.get(feature, 0.0), abs(weight))
    sizes = [multiply(weight, call("abs", feature)) for feature, weight in largest.items()]
    return add(max(abs(dot.intercept) for dot in highest.sums), *sizes)


def _first_reaching(values: Sequence[Expr], level: Expr) -> Expr:
    cases: list[tuple[Expr, Expr]] = [
        (Compare(value, ">=", level), Const(k)) for k, value in enumerate(values[:-1])
    ]
    return first_of(cases, Const(len(values) - 1))


def in_pieces(most_operands: int, most_nodes: int | None = None) -> Rewrite:
    """A rewrite that names the parts of any expression that is larger than about this."""

    def split(program: Program, node: Expr) -> Expr:
        most = most_operands
        if most_nodes and isinstance(node, Chain | Call | Junction | Cases):
            largest = max(sum(1 for _ in walk(child)) for child in node.children())
            most = min(most, max(most_nodes // largest, 2))
        match node:
            case Chain(first, rest):
                while len(rest) > most:
                    first, rest = program.let("subtotal", Chain(first, rest[:most])), rest[most:]
                return Chain(first, rest)
            case Call(function, arguments):
                while len(arguments) > most:
                    head = program.let("so far", Call(function, arguments[:most]))
                    arguments = (head, *arguments[most:])
                return Call(function, arguments)
            case Junction(word, tests):
                while len(tests) > most:
                    met = program.let("so far", Flag(Junction(word, tests[:most])))
                    tests = (Compare(met, ">", Const(0)), *tests[most:])
                return Junction(word, tests)
            case Cases(cases, otherwise):
                while len(cases) > most:
                    otherwise = program.let("further cases", Cases(cases[-most:], otherwise))
                    cases = cases[:-most]
                return Cases(cases, otherwise)
            case Lookup(index, values, start) if len(values) > most:
                beyond = program.let("further place", call("max", index, start + most))
                later = split(program, Lookup(beyond, values[most:], start + most))
                early = Compare(index, "<", Const(start + most))
                first = Lookup(index, values[:most], start)
                return Cases(((early, first),), program.let("further cases", later))
        return node

    return split


def _halves(program: Program, x: Ref, snapping: bool) -> list[Expr]:
    spread = multiply(_SPLITTER, x)
    high = program.let(f"{x.name} high", subtract(spread, subtract(spread, x)))
    if not snapping:
        return [high, subtract(x, high)]
    bite = divide(high, _WIDE)
    return [high, program.let(f"{x.name} low", subtract(subtract(x, subtract(high, bite)), bite))]


def _parts(dot: Dot, grid: Ref, halves: dict[Ref, list[Expr]]) -> tuple[list[Expr], list[Expr]]:
    """Each term rounded to the grid, and what that leaves of it."""
    rounded, rests = [], []
    if dot.intercept:
        rounded.append(subtract(add(grid, dot.intercept), grid))
        rests.append(subtract(dot.intercept, rounded[-1]))
    for weight, x in dot.terms:
        rounded.append(subtract(add(grid, multiply(weight, x)), grid))
        high = _SPLITTER * weight - (_SPLITTER * weight - weight)
        factors = [high, weight - high] if len(halves[x]) > 1 else [weight]
        first, *others = [multiply(w, half) for w in factors if w for half in halves[x]]
        rests.append(add(subtract(first, rounded[-1]), *others))
    return rounded, rests
