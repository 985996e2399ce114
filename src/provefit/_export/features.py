"""The features of a rule, its tests of them and its distances, operation for operation."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

import numpy as np

from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._export.expression import (
    ALWAYS,
    NEVER,
    Absent,
    Among,
    Cases,
    Compare,
    Const,
    ExpMinus,
    Expr,
    Field,
    Filled,
    Flag,
    Program,
    Ref,
    add,
    any_of,
    call,
    divide,
    first_of,
    multiply,
    subtract,
)
from provefit._rules.conditions import Condition, Steps
from provefit._rules.features import Features
from provefit._rules.geometry import kernels, metrics
from provefit._rules.geometry.arithmetic import squared_norms
from provefit._rules.inputs import Cell, Input, Level, Levels, Missing, Number, Transformed
from provefit._rules.steps import (
    Mapped,
    Polynomial,
    Project,
    Prototypes,
    Root,
    Select,
    Standardize,
    Step,
    UnitLength,
)
from provefit._tables import Column

# PostgreSQL stops at a product that underflows, so a closeness below exp(-500) may count as 0.
_FARTHEST_PROTOTYPE = 500.0
# The largest t for which exp(-t) is not rounded to 0.
_LAST_POSITIVE = 745.1332191019411


class _Feature(NamedTuple):
    """`source` is the input that the feature is, for as long as no step has changed it."""

    hint: str
    value: Expr
    source: Input | None = None


class Space:
    """The features of one rule, defined in a program as they are asked for."""

    def __init__(self, program: Program, features: Features, columns: Sequence[Column]) -> None:
        self._program = program
        self._columns = columns
        self._fields: dict[int, Field] = {}
        self._named: dict[Expr, Ref] = {}
        self._features = [self._input(item) for item in features.inputs]
        for step in features.steps:
            self._features = self._after(step, self._features)

    def value(self, feature: int) -> Ref:
        return self._ref(self._features[feature])

    def values(self) -> list[Ref]:
        return [self._ref(feature) for feature in self._features]

    def condition(self, condition: Condition) -> Expr:
        source = self._features[condition.feature].source
        if source is None or isinstance(source, Transformed):
            left = self.value(condition.feature)
            return Compare(left, condition.relation, Const(float(condition.value)))
        field = self.field(source.column)
        on, off = (bool(_tested(condition, value)) for value in (1.0, 0.0))
        tests: list[Expr] = [Absent(field, negated=True)] if off else []
        if isinstance(source, Number | Cell):
            tests = [Compare(field, condition.relation, Const(float(condition.value)))]
        elif isinstance(source, Level | Levels) and on != off:
            tests = [Among(field, _levels(source), negated=off)]
        if _tested(condition, _if_missing(source)):
            tests.append(Absent(field))
        if tests == [Absent(field, negated=True), Absent(field)]:
            return ALWAYS
        return any_of(*tests) if tests else NEVER

    def steps(self, steps: Steps, each: int) -> Expr:
        """`each` times the number of steps."""
        source = self._features[steps.feature].source
        missing = 0 if source is None else _tested(steps, _if_missing(source))
        cases: list[tuple[Expr, Expr]] = []
        if isinstance(source, Number | Cell):
            left: Expr = self.field(source.column)
        else:
            left = self.value(steps.feature)
        if isinstance(source, Number | Cell | Levels) and (missing or isinstance(source, Levels)):
            cases.append((Absent(self.field(source.column)), Const(each * missing)))
        for reached, edge in reversed(list(enumerate(steps.edges, 1))):
            cases.append((Compare(left, ">=", Const(edge)), Const(each * reached)))
        return first_of(cases, Const(0))

    def field(self, j: int) -> Field:
        if j not in self._fields:
            column = self._columns[j]
            self._fields[j] = Field(self._program.name(column.name), j, column)
        return self._fields[j]

    def _ref(self, feature: _Feature) -> Ref:
        if feature.value not in self._named:
            self._named[feature.value] = self._program.let(feature.hint, feature.value)
        return self._named[feature.value]

    def _input(self, item: Input) -> _Feature:
        if isinstance(item, Transformed):
            raise _code_refused(item.transformer)
        field = self.field(item.column)
        match item:
            case Number() | Cell():
                fill = float(item.fill) if isinstance(item, Number) else 0.0
                return _Feature(f"{field.name} value", Filled(field, fill), item)
            case Missing():
                return _Feature(f"{field.name} is missing", Flag(Absent(field)), item)
            case Level() | Levels():
                hint = f"{field.name} is {' or '.join(_levels(item))}"
                return _Feature(hint, Flag(Among(field, _levels(item))), item)
            case _:
                assert_never(item)

    def _after(self, step: Step, features: list[_Feature]) -> list[_Feature]:
        match step:
            case Select():
                return [features[j] for j in step.features]
            case Standardize():
                return [
                    _Feature(_renamed(f, "scaled"), divide(subtract(f.value, centre), scale))
                    for f, centre, scale in zip(features, step.centres, step.scales, strict=True)
                ]
            case Root():
                return [self._root(f, times) for f, times in zip(features, step.times, strict=True)]
            case UnitLength():
                values = [self._ref(feature) for feature in features]
                length = self._program.let("length", call("sqrt", _squared_length(values)))
                positive = Cases(((Compare(length, ">", Const(0)), length),), Const(1.0))
                divisor = self._program.let("divisor", positive)
                return [
                    _Feature(_renamed(feature, "unit"), divide(value, divisor))
                    for feature, value in zip(features, values, strict=True)
                ]
            case Project():
                values = [self._ref(feature) for feature in features]
                return [
                    _Feature(f"component {k}", _products(direction, values))
                    for k, direction in enumerate(step.directions, 1)
                ]
            case Polynomial():
                values = [self._ref(feature) for feature in features]
                return [
                    _Feature(
                        " times ".join(_renamed(features[j], "") for j in term),
                        multiply(1.0, *(values[j] for j in term)),
                    )
                    for term in step.terms
                ]
            case Prototypes():
                return self._closeness(step, features)
            case Mapped():
                raise _code_refused(step.function)
            case _:
                assert_never(step)

    def _root(self, feature: _Feature, times: int) -> _Feature:
        if not times:
            return feature
        value = self._ref(feature)
        size = call("abs", value)
        for _ in range(times):
            size = call("sqrt", size)
        signed = Cases(((Compare(value, "<", Const(0)), multiply(-1.0, size)),), size)
        return _Feature(_renamed(feature, "root"), signed)

    def _closeness(self, step: Prototypes, features: list[_Feature]) -> list[_Feature]:
        values = [
            self._ref(_Feature(_renamed(feature, "scaled"), divide(feature.value, scale)))
            for feature, scale in zip(features, step.scales, strict=True)
        ]
        points = (np.array(step.points) / np.array(step.scales)).tolist()
        return [
            _Feature(
                f"closeness {k}",
                ExpMinus(multiply(gamma, _squared_gaps(point, values)), _FARTHEST_PROTOTYPE),
            )
            for k, (point, gamma) in enumerate(zip(points, step.gammas, strict=True), 1)
        ]


def _squared_gaps(point: Sequence[float], values: Sequence[Expr]) -> Expr:
    return _squared_length([subtract(x, p) for p, x in zip(point, values, strict=True)])


def _squared_length(values: Sequence[Expr]) -> Expr:
    return add(*(multiply(value, value) for value in values))


def _products(point: Sequence[float], values: Sequence[Expr]) -> Expr:
    return add(0.0, *(multiply(p, x) for p, x in zip(point, values, strict=True) if p))


def _code_refused(code: Opaque) -> InputError:
    return InputError(f"the {code.role} {code.name} is Python code, which no export can reproduce")


def _renamed(feature: _Feature, change: str) -> str:
    return f"{feature.hint.removesuffix(' value')} {change}"


def _levels(item: Level | Levels) -> tuple[str, ...]:
    return item.levels if isinstance(item, Levels) else (item.level,)


def _if_missing(item: Input) -> float:
    if isinstance(item, Number):
        return item.fill
    return np.nan if isinstance(item, Cell | Levels) else float(isinstance(item, Missing))


def _tested(test: Condition | Steps, value: float) -> int:
    return int(test.values(np.full((1, test.feature + 1), value))[0])


def distances(
    program: Program, metric: metrics.Metric, centres: list[list[float]], row: Sequence[Expr]
) -> list[Expr]:
    match metric:
        case metrics.Euclidean():
            return [call("sqrt", _squared_gaps(centre, row)) for centre in centres]
        case metrics.Manhattan():
            return [add(*_gaps(centre, row)) for centre in centres]
        case metrics.Chebyshev():
            return [call("max", *_gaps(centre, row)) for centre in centres]
        case metrics.Cosine():
            length = program.let("length", call("sqrt", _squared_length(row)))
            return [_cosine(centre, row, length) for centre in centres]
        case metrics.KernelDistance(kernel):
            if not isinstance(kernel, kernels.PolynomialKernel):
                raise _refusal(kernel)
            own = program.let("own likeness", _raised(program, kernel, _squared_length(row)))
            squares = [
                subtract(add(float(theirs), own), multiply(2.0, likeness(program, kernel, c, row)))
                for c, theirs in zip(centres, kernel.diagonal(np.array(centres)), strict=True)
            ]
            return [call("sqrt", call("max", square, 0.0)) for square in squares]
        case metrics.PrecomputedDistance() | metrics.CallableDistance():
            raise _refusal(metric)
        case _:
            assert_never(metric)


def likeness(
    program: Program, kernel: kernels.Kernel, point: list[float], row: Sequence[Expr]
) -> Expr:
    match kernel:
        case kernels.LinearKernel():
            return multiply(-0.5, _squared_gaps(point, row))
        case kernels.RbfKernel():
            return ExpMinus(multiply(kernel.gamma, _squared_gaps(point, row)), _LAST_POSITIVE)
        case kernels.PolynomialKernel():
            return _raised(program, kernel, _products(point, row))
        case kernels.PrecomputedKernel() | kernels.CallableKernel():
            raise _refusal(kernel)
        case _:
            assert_never(kernel)


def _gaps(centre: list[float], row: Sequence[Expr]) -> list[Expr]:
    return [call("abs", subtract(x, c)) for c, x in zip(centre, row, strict=True)]


def _cosine(centre: list[float], row: Sequence[Expr], length: Expr) -> Expr:
    lengths = multiply(float(np.sqrt(squared_norms(np.array([centre])))[0]), length)
    quotient = divide(_products(centre, row), lengths)
    cosine = Cases(((Compare(lengths, ">", Const(0)), quotient),), Const(0.0))
    return call("max", subtract(1.0, cosine), 0.0)


def _raised(program: Program, kernel: kernels.PolynomialKernel, product: Expr) -> Expr:
    base = program.let("base", add(multiply(kernel.gamma, product), kernel.coef0))
    return multiply(*[base] * kernel.degree)


def _refusal(measure: object) -> InputError:
    if isinstance(measure, kernels.CallableKernel | metrics.CallableDistance):
        return _code_refused(measure.function)
    return InputError("this model reads a precomputed matrix, which no export can reproduce")
