"""The conditions of statements in words: zones of a rule's score, and subgroups."""

from decimal import Decimal

from provefit._certify.statements.placing import totals_in
from provefit._certify.statements.records import Subgroup, Zone
from provefit._report import wording
from provefit._report.families import view_of
from provefit._report.families.view import Described
from provefit._rules.linear import Linear
from provefit._rules.scorecard import Scorecard
from provefit._tables import printable


def zone_heading(model: Described | None) -> str:
    """What zones are zones of. None stands for a black box."""
    if model is None:
        return "margin"
    hypothesis, two = model.rule.hypothesis, len(model.schema.classes) == 2
    if model.rule.part_labels is not None or not model.rule.size:
        return "rows"
    if name := hypothesis.sum_name:
        return name if two else f"lead in {name}"
    return "distance from the border"


def zone_name(model: Described | None, zone: Zone) -> str:
    if model is not None:
        hypothesis, two = model.rule.hypothesis, len(model.schema.classes) == 2
        if not model.rule.size or (zone.parts is not None and model.rule.constant):
            return "all" if len(model.rule.part_labels or ()) < 2 else _numbered(zone)
        if zone.parts is not None:
            names = [*map(view_of(model).part_tag, zone.parts)]
            return wording.joined(names, most=16)
        if card := model.rule.one_total:
            return _points(zone, card)
        if isinstance(hypothesis, Linear) and two:
            return _score(zone, -hypothesis.intercepts[0] if model.rule.by_hand else 0.0)
    return _between(
        *(None if end is None else wording.number(end) for end in (zone.low, zone.high))
    )


def subgroup_name(group: Subgroup) -> str:
    """The group within its column, such as "50 to under 65"."""
    if isinstance(group.level, str):
        return (
            wording.in_quotes(group.level) if group.level == "missing" else printable(group.level)
        )
    if group.level is not None and group.column.kind == "boolean":
        return "yes" if group.level else "no"
    write = wording.date if group.column.kind == "date" else wording.number
    if group.level is not None:
        return write(group.level)
    if group.low is None and group.high is None:
        return "missing"
    return _between(*(None if end is None else write(end) for end in (group.low, group.high)))


def _between(low: str | None, high: str | None) -> str:
    if high is None:
        return "any" if low is None else f"{low} or more"
    return f"under {high}" if low is None else f"{low} to under {high}"


def _numbered(zone: Zone) -> str:
    return f"part {wording.joined([str(part + 1) for part in zone.parts or ()], most=16)}"


def _points(zone: Zone, card: Scorecard) -> str:
    least, most = (None if t is None else t - card.base[0] for t in totals_in(zone, card))
    if least is None or most is None:
        return f"up to {most:,}" if least is None else f"{least:,} or more"
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _score(zone: Zone, border: float) -> str:
    def at(margin: float) -> str:
        signed = margin if zone.label else -margin
        return wording.number(float(Decimal(repr(border)) + Decimal(repr(signed))))

    near, far = at(zone.low or 0.0), None if zone.high is None else at(zone.high)
    if not zone.label:
        return f"up to {near}" if far is None else f"over {far}, up to {near}"
    if zone.low is None:
        return f"over {near}" if far is None else f"over {near}, under {far}"
    return _between(near, far)
