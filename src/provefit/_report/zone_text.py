"""The conditions of statements in words: zones of a rule's score, and subgroups."""

import math
from decimal import Decimal

from provefit._certify.statements import Subgroup
from provefit._certify.zones import Zone, totals_in
from provefit._report import wording
from provefit._report.families import is_outside, view_of
from provefit._report.families.view import Described
from provefit._rules.chart import chart_of
from provefit._rules.linear import Linear
from provefit._tables import printable

NO_TOTAL = "no total"


def zone_heading(model: Described | None) -> str:
    """What zones are zones of. None stands for a black box."""
    if model is None:
        return "margin"
    hypothesis, two = model.rule.hypothesis, len(model.schema.classes) == 2
    if model.rule.part_labels is not None or not model.rule.size:
        return "rows"
    if model.rule.one_total:
        return "total"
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
        if model.rule.one_total:
            return _points(*chart_totals(model, zone))
        if isinstance(hypothesis, Linear) and is_outside(model):
            return _outside_score(zone, hypothesis)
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


def chart_totals(model: Described, zone: Zone) -> tuple[int, int | None]:
    """The least and the greatest total of a chart in a zone. None is the chart's own greatest."""
    card, chart = model.rule.one_total, chart_of(model.rule, model.schema.columns)
    assert card is not None
    least, most = (None if t is None else t - chart.origin[0] for t in totals_in(zone, card))
    least = max(least or 0, 0)
    if most is None or most >= chart.most:
        return least, None if least <= chart.most else least - 1
    return least, most


def _points(least: int, most: int | None) -> str:
    if most is None:
        return f"{least:,} or more"
    if most < least:
        return NO_TOTAL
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


def _outside_score(zone: Zone, rule: Linear) -> str:
    (sign,), way = rule.weights[0], 1 if zone.label else -1
    ends = [zone.low or 0.0, math.inf if zone.high is None else zone.high]
    low, high = sorted(sign * (way * end - rule.intercepts[0]) for end in ends)
    return _between(
        *(
            None if math.isinf(x) else wording.number(float(f"{round(x, 12):.12g}"))
            for x in (low, high)
        )
    )
