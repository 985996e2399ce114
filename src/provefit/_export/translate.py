"""A whole model as one program: what its family decides, its referral and its risk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from provefit._base.errors import InputError
from provefit._certify.zones import Zone, totals_in
from provefit._export.expression import (
    ALWAYS,
    Absent,
    Answer,
    Cases,
    Compare,
    Const,
    Dot,
    Expr,
    Highest,
    Lookup,
    Program,
    Ref,
    add,
    all_of,
    call,
    first_of,
    lead,
    multiply,
    rounded_sum,
    subtract,
)
from provefit._export.features import Space, distances, likeness
from provefit._export.outcomes import RISKS, gap_remark, needed_columns, risk_figures
from provefit._report import wording
from provefit._report.conditions import Words
from provefit._report.families.scorecard import ScorecardView
from provefit._report.lending import (
    REASONS,
    counts_against,
    reason_code,
    scale_sentence,
    scaled_scores,
)
from provefit._rules.chart import ChartBlock, chart_of
from provefit._rules.conditions import Condition, Steps
from provefit._rules.decision import NO_PART
from provefit._rules.linear import Linear
from provefit._rules.regions import Planes, Spheres
from provefit._rules.scorecard import Line, Scorecard
from provefit._store.model import Model, Schema
from provefit._tables import Column
from provefit._tables.spelling import markers_for

OUTPUTS = (
    "prediction",
    "referred",
    "points",
    "score",
    "leaf",
    "rule",
    "risk_band",
    *RISKS,
    *REASONS,
    "remark",
)


def translate(model: Model, reserved: Sequence[str] = (), decide_gaps: bool = False) -> Program:
    """`reserved` are names that the program leaves alone."""
    program = Program([*OUTPUTS, *(name.lower() for name in reserved)])
    translator = _Translator(program, model)
    said = translator.said()
    workings = program.outputs
    program.outputs = []
    program.output("prediction", said.prediction)
    zones = _Zones(program, model, said)
    if (referral := model.certificate.referral) is not None:
        decided = zones.choose([(zone, Answer(False)) for zone in referral.zones], Answer(True))
        program.output("referred", decided, "True for a row that a person must decide")
    program.outputs += workings
    if (risks := model.certificate.risks) is not None:
        *first, last = [(zone, Const(i)) for i, zone in enumerate(risks.zones)]
        note = "The row of the risk table, from 0"
        band = program.output("risk_band", zones.choose(first, last[1]), note, whole=True)
        columns = risk_figures(model.certificate)
        for name, values, note in zip(RISKS, columns, risk_notes(model), strict=True):
            program.output(name, Lookup(band, values), note)
    if model.scale is not None and said.total is not None:
        _add_lending(program, model, said.total, translator.blocks)
    program.needed = [] if decide_gaps else list(map(translator.space.field, needed_columns(model)))
    if gaps := [(Absent(x), Answer(gap_remark(x.meaning))) for x in program.needed]:
        program.output("remark", Cases(tuple(gaps), Answer(None)), "Why a row gets no decision")
    program.prune()
    return program


def _add_lending(program: Program, model: Model, total: Ref, blocks: Sequence[Ref]) -> None:
    program.output("score", Lookup(total, scaled_scores(model)), scale_sentence(model), whole=True)
    # A key holds a block's points against the applicant, and then its place, so no two are equal.
    chart, n, keys = chart_of(model.rule, model.schema.columns), len(blocks), []
    for i, (earned, block) in enumerate(zip(blocks, chart.blocks, strict=True)):
        pull = earned if counts_against(model) else subtract(block.most, earned)
        keys.append(program.let("reason key", add(multiply(n, pull), n - 1 - i), whole=True))
    left: list[Expr] = list(keys)
    for name in REASONS:
        top = program.let("top key", call("max", *left, 0), whole=True)
        codes = [(Compare(key, "=", top), Answer(reason_code(i))) for i, key in enumerate(keys)]
        program.output(
            name, Cases(((Compare(top, "<", Const(n)), Answer(None)), *codes), Answer(None))
        )
        left = [first_of([(Compare(key, "<", top), key)], Const(0)) for key in keys]


def _columns(schema: Schema) -> list[Column]:
    """Each with all its markers. A model of an earlier format has them in its reading options."""
    declared = schema.reading.missing if schema.reading else ()
    return [replace(c, missing=c.missing or markers_for(c.name, declared)) for c in schema.columns]


def risk_event(model: Model) -> str:
    """What the risk is a chance of."""
    risks, certificate = model.certificate.risks, model.certificate
    if risks is None or risks.bands[0].event == "wrong":
        return "a wrong prediction"
    event = wording.outcome(model.schema, risks.positive)
    if certificate.horizon is not None:
        return f"{event} by {wording.number(certificate.horizon.time)}"
    if certificate.prevalence is not None:
        return f"{event} at a prevalence of {wording.given(certificate.prevalence)}"
    return event


def risk_notes(model: Model) -> tuple[str, str, str]:
    assurance = wording.assurance(model.certificate)
    return (
        f"The share of {risk_event(model)} among the scored rows of this band",
        f"The true share in this band is at least this{assurance}",
        "And it is at most this",
    )


class _Said(NamedTuple):
    """A rule's decision. The last three are there for the families whose zones go by them.

    `total` is a two-class scorecard's, as its chart adds it up. `part` numbers `parts` from 1.
    """

    prediction: Expr
    code: Expr
    margin: Expr | None = None
    total: Ref | None = None
    part: Ref | None = None
    parts: Sequence[int] = ()


class _Translator:
    def __init__(self, program: Program, model: Model) -> None:
        self._program = program
        self._rule = model.rule
        self._classes = model.schema.classes
        self.space = Space(program, model.rule.features, _columns(model.schema))
        self.blocks: list[Ref] = []
        self._model = model
        self._words = Words(model.rule, model.schema.columns)

    def said(self) -> _Said:
        if (labels := self._rule.part_labels) is not None:
            return self._by_part(labels)
        match hypothesis := self._rule.hypothesis:
            case Scorecard():
                return self._scorecard(hypothesis)
            case Linear():
                return self._linear(hypothesis)
            case Spheres():
                return self._spheres(hypothesis)
            case Planes():
                return self._planes(hypothesis)
        raise InputError(f"a model of the family {self._rule.family} has no export")

    def _scorecard(self, card: Scorecard) -> _Said:
        """Block by block, so that the points are those of the printed chart."""
        view = ScorecardView(self._model)
        chart, titles = view.chart, [" ".join(entry.title) for entry in view.look_up().entries]
        if len(card.base) == 1:
            for block, title in zip(chart.blocks, titles, strict=True):
                name = f"block {len(self.blocks) + 1}"
                self.blocks.append(
                    self._program.let(name, self._earned(block, 0), title, whole=True)
                )
            total = self._program.output("points", add(0, *self.blocks), whole=True)
            cases = [(Compare(total, ">=", Const(chart.cut)), card.toward)]
            return self._decided(cases, 1 - card.toward)._replace(total=total)
        totals = []
        for k, label in enumerate(self._classes):
            value = add(chart.starts[k], *(self._earned(block, k) for block in chart.blocks))
            name, note = self._program.name(f"points {label}"), f"Points for {wording.named(label)}"
            totals.append(self._program.output(name, value, note, whole=True))
        most = self._program.let("most points", call("max", *totals))
        winners = [(Compare(total, "=", most), k) for k, total in enumerate(totals[:-1])]
        return self._decided(winners, len(totals) - 1)._replace(margin=lead(totals))

    def _earned(self, block: ChartBlock, k: int) -> Expr:
        """What a row earns in a block, toward total `k`."""
        lines = (
            self._program.let(
                "line", self._line(line, line.points[k]), self._words.all_of(line.tests), whole=True
            )
            for line in block.lines
            if line.points[k]
        )
        return add(block.offset[k], *lines)

    def _line(self, line: Line, points: int) -> Expr:
        counts = [test for test in line.tests if isinstance(test, Steps)]
        earned: Expr = Const(points)
        if counts:
            others = (self.space.steps(steps, 1) for steps in counts[1:])
            earned = multiply(self.space.steps(counts[0], points), *others)
        if conditions := [test for test in line.tests if isinstance(test, Condition)]:
            return first_of([(self._all(conditions), earned)], Const(0))
        return earned

    def _by_part(self, labels: dict[int, int]) -> _Said:
        *matches, _ = numbered = self._rule.hypothesis.first_matches
        parts = [part for part, _ in numbered]
        name, note = "leaf", "The first leaf whose conditions are met"
        if NO_PART in parts:
            name, note = "rule", f"The first rule that applies, or {len(parts)} for none"
        cases = [(self._all(tests), Const(i)) for i, (_, tests) in enumerate(matches, 1)]
        number = self._program.output(
            name, first_of(list(cases), Const(len(parts))), note, whole=True
        )
        codes = tuple(labels[part] for part in parts)
        prediction = Lookup(number, tuple(self._classes[code] for code in codes), start=1)
        return _Said(prediction, Lookup(number, codes, start=1), part=number, parts=parts)

    def _linear(self, linear: Linear) -> _Said:
        sums = [
            Dot(intercept, tuple((w, self.space.value(j)) for j, w in enumerate(weights) if w))
            for weights, intercept in zip(linear.weights, linear.intercepts, strict=True)
        ]
        if len(sums) > 1:
            scores = [
                self._program.let(f"score {label}", rounded_sum(dot))
                for label, dot in zip(self._classes, sums, strict=True)
            ]
            margin = lead(scores)
        else:
            # A card compares its sum with a cut, where a longer rule adds an intercept.
            shown = Dot(0.0, sums[0].terms) if self._rule.by_hand else sums[0]
            cut = wording.number(shown.intercept - sums[0].intercept)
            note = f"Above {cut} means {wording.named(self._classes[1])}"
            score = self._program.output("score", rounded_sum(shown), note)
            margin = call("abs", score if shown == sums[0] else rounded_sum(sums[0]))
            sums.insert(0, Dot(0.0, ()))
        note = "The position of the predicted class, from sums that are not rounded"
        code = self._program.let("winner", Highest(tuple(sums)), note, whole=True)
        return _Said(Lookup(code, self._classes), code, margin)

    def _spheres(self, rule: Spheres) -> _Said:
        if not rule.spheres:
            return self._first_match([], [], rule.default)
        centres = self._points([sphere.centre for sphere in rule.spheres])
        found = distances(self._program, rule.metric, centres, self.space.values())
        inside, depths = [], []
        for i, (sphere, value) in enumerate(zip(rule.spheres, found, strict=True), 1):
            distance = self._program.let(
                f"distance {i}", value, f"Distance to the centre of sphere {i}"
            )
            inside.append((Compare(distance, "<=", Const(sphere.radius)), sphere.label))
            depths.append(subtract(sphere.radius, distance))
        return self._first_match(inside, depths, rule.default)

    def _planes(self, rule: Planes) -> _Said:
        past, depths = [], []
        for i, plane in enumerate(rule.planes, 1):
            head, tail = (
                likeness(self._program, rule.kernel, end, self.space.values())
                for end in self._points([plane.head, plane.tail])
            )
            note = f"Likeness to the head of plane {i}, minus likeness to its tail"
            side = self._program.let(f"side {i}", subtract(head, tail), note)
            past.append((Compare(side, ">=", Const(plane.threshold)), plane.label))
            depths.append(subtract(side, plane.threshold))
        return self._first_match(past, depths, rule.default)

    def _first_match(
        self, cases: Sequence[tuple[Expr, int]], depths: list[Expr], default: int
    ) -> _Said:
        margin = call("abs", call("max", *depths)) if depths else Const(1.0)
        if len({label for _, label in cases}) > 1:
            margin = first_of([(t, d) for (t, _), d in zip(cases, depths, strict=True)], margin)
        return self._decided(cases, default)._replace(margin=margin)

    def _decided(self, cases: Sequence[tuple[Expr, int]], default: int) -> _Said:
        labels = [Answer(label) for label in self._classes]
        return _Said(
            first_of([(test, labels[code]) for test, code in cases], labels[default]),
            first_of([(test, Const(code)) for test, code in cases], Const(default)),
        )

    def _all(self, conditions: Sequence[Condition]) -> Expr:
        return all_of(*map(self.space.condition, conditions))

    def _points(self, points: list[tuple[float, ...]]) -> list[list[float]]:
        return self._rule.features.transform(np.array(points)).tolist()


class _Zones:
    def __init__(self, program: Program, model: Model, said: _Said) -> None:
        self._said = said
        self._rule = model.rule
        self._origin = chart_of(model.rule, model.schema.columns).origin[0] if said.total else 0
        self._code = program.shared("class code", said.code)
        self._margin = said.margin and program.shared("margin", said.margin)

    def choose(
        self, cases: Sequence[tuple[Zone, Const | Answer]], otherwise: Const | Answer
    ) -> Expr:
        """The value of the first zone in which a row lies."""
        said, labels = self._said, self._rule.part_labels
        if said.part is None or labels is None:
            return first_of([(self._inside(zone), value) for zone, value in cases], otherwise)
        values = [
            next(
                (
                    value
                    for zone, value in cases
                    if zone.label == labels[part] and part in (zone.parts or ())
                ),
                otherwise,
            )
            for part in said.parts
        ]
        return Lookup(said.part, tuple(value.value for value in values), start=1)

    def _inside(self, zone: Zone) -> Expr:
        total, card = self._said.total, self._rule.one_total
        if total is not None and card is not None:
            (least, most), origin = totals_in(zone, card), self._origin
            tests = [Compare(total, ">=", Const(least - origin))] if least is not None else []
            tests += [Compare(total, "<=", Const(most - origin))] if most is not None else []
            return all_of(*tests) if tests else ALWAYS
        assert self._margin is not None
        tests = [Compare(self._code, "=", Const(zone.label))]
        tests += [Compare(self._margin, ">=", Const(zone.low))] if zone.low is not None else []
        tests += [Compare(self._margin, "<", Const(zone.high))] if zone.high is not None else []
        return all_of(*tests)
