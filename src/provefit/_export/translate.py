"""A whole model as one program: its prediction, its referral and its risk."""

from collections.abc import Sequence

from provefit._certify.statements.placing import totals_in
from provefit._certify.statements.records import Zone
from provefit._export import families
from provefit._export.expression import (
    ALWAYS,
    Answer,
    Compare,
    Const,
    Expr,
    Lookup,
    all_of,
    first_of,
)
from provefit._export.outcomes import RISKS, risk_figures
from provefit._export.program import Program
from provefit._report import wording
from provefit._rules.scorecard import Scorecard
from provefit._store.model import Model

OUTPUTS = ("prediction", "referred", *families.OUTPUTS, "risk_band", *RISKS, "remark")


def translate(model: Model, reserved: Sequence[str] = ()) -> Program:
    """`reserved` are names that the program leaves alone."""
    program = Program([*OUTPUTS, *(name.lower() for name in reserved)])
    said = families.Translator(program, model).said()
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
        columns = zip(*map(risk_figures, risks.bands), strict=True)
        for name, values, note in zip(RISKS, columns, risk_notes(model), strict=True):
            program.output(name, Lookup(band, values), note)
    program.prune()
    return program


def risk_event(model: Model) -> str:
    """What the risk is a chance of."""
    risks = model.certificate.risks
    if risks is None or risks.bands[0].event == "wrong":
        return "a wrong prediction"
    return wording.named(model.schema.classes[risks.positive])


def risk_notes(model: Model) -> tuple[str, str, str]:
    assurance = wording.assurance(model.certificate)
    return (
        f"The share of {risk_event(model)} among the scored rows of this band",
        f"The true share in this band is at least this{assurance}",
        "And it is at most this",
    )


class _Zones:
    def __init__(self, program: Program, model: Model, said: families.Said) -> None:
        self._said = said
        self._rule = model.rule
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
        total, card = self._said.total, self._rule.hypothesis
        if total is not None and isinstance(card, Scorecard):
            least, most = totals_in(zone, card)
            tests = [Compare(total, ">=", Const(least - card.base[0]))] if least is not None else []
            tests += [Compare(total, "<=", Const(most - card.base[0]))] if most is not None else []
            return all_of(*tests) if tests else ALWAYS
        assert self._margin is not None
        tests = [Compare(self._code, "=", Const(zone.label))]
        tests += [Compare(self._margin, ">=", Const(zone.low))] if zone.low is not None else []
        tests += [Compare(self._margin, "<", Const(zone.high))] if zone.high is not None else []
        return all_of(*tests)
