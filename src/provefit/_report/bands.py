"""The table under a card: each band of its score, the risk there, and what to do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from provefit._base.limits import FEWEST_ROWS
from provefit._certify.certificate import Certificate
from provefit._certify.statements.risks import ranges
from provefit._certify.zones import Zone, totals_in
from provefit._report import wording
from provefit._report.families.view import Described
from provefit._report.layout import Block, Grid, Note
from provefit._report.zone_text import NO_TOTAL, chart_totals, zone_heading, zone_name

REFER = "refer"


class Band(NamedTuple):
    """A band in words. `position` is its place among the certificate's bands.

    `action` is a label or `REFER`, or is empty where a cut of action falls inside the band.
    """

    position: int
    name: str
    rows: str
    risk: str
    span: str
    action: str


def bands_of(certificate: Certificate, model: Described | None) -> list[Band]:
    """The bands that a row can fall in; those of a chart from the lowest total up."""
    if (risks := certificate.risks) is None:
        return []
    found = ranges(certificate)
    bands = [
        Band(
            position=i,
            name=zone_name(model, zone),
            rows=f"under {FEWEST_ROWS}" if risks.bands[i].withheld else f"{risks.bands[i].rows:,}",
            risk=wording.risk(found[i].rate),
            span=wording.span(found[i].lower, found[i].upper),
            action=_action(certificate, model, zone),
        )
        for i, zone in enumerate(risks.zones)
    ]
    if model is not None and _is_chart(model):
        bands.sort(key=lambda band: chart_totals(model, risks.zones[band.position])[0])
    return [band for band in bands if band.name != NO_TOTAL]


def band_blocks(certificate: Certificate, model: Described | None) -> Iterator[Block]:
    """The bands and their small print. Without `model`, they go by margins."""
    constant = model is not None and model.rule.constant
    bands = [] if constant else bands_of(certificate, model)
    on_edges = bool(bands) and all(band.action for band in bands)
    notes = []
    if bands:
        yield _turned(_band_grid(certificate, model, bands, on_edges), model)
        notes.append(_where_risks_hold(certificate))
    if certificate.referral is not None and certificate.referral.zones:
        if not on_edges:
            yield _turned(_action_grid(certificate, model), model)
        notes.append(_referral_counts(certificate))
    if notes:
        yield Note(" ".join(notes))


def risk_event(certificate: Certificate, model: Described | None) -> str:
    """What the risk of a band is a risk of."""
    if certificate.risks is None or len(certificate.per_class) != 2:
        return "a wrong prediction"
    if model is None:
        return wording.named(certificate.per_class[certificate.risks.positive].label)
    event, horizon = wording.outcome(model.schema, certificate.risks.positive), certificate.horizon
    return event if horizon is None else f"{event} by {wording.number(horizon.time)}"


def _is_chart(model: Described) -> bool:
    return model.rule.one_total is not None and not model.rule.constant


def _band_grid(
    certificate: Certificate,
    model: Described | None,
    bands: Sequence[Band],
    with_actions: bool,
) -> Grid:
    header = [
        zone_heading(model),
        f"risk of {risk_event(certificate, model)}",
        f"{wording.confidence(certificate.delta)} range",
        "rows tested",
    ]
    rows = [[band.name, band.risk, band.span, band.rows] for band in bands]
    if with_actions:
        header.append("predict" if certificate.referral is None else "decide")
        rows = [[*row, band.action] for row, band in zip(rows, bands, strict=True)]
    return Grid(header, rows, "band")


def _turned(grid: Grid, model: Described | None) -> Grid:
    """Under a chart, the totals run from left to right."""
    if model is None or not _is_chart(model):
        return grid
    header, *rows = zip(grid.header, *grid.rows, strict=True)
    return Grid(header, rows, totals=True)


def _where_risks_hold(certificate: Certificate) -> str:
    shares = wording.where(certificate, certificate.prevalence)
    return f"The ranges all hold at once{wording.scope(certificate)}, {shares}."


def _label(certificate: Certificate, zone: Zone) -> str:
    label = wording.bare(certificate.per_class[zone.label].label)
    return wording.in_quotes(label) if label == REFER else label


def _action(certificate: Certificate, model: Described | None, band: Zone) -> str:
    if certificate.referral is None:
        return _label(certificate, band)
    for zone in certificate.referral.zones:
        if zone.label != band.label:
            continue
        if zone.parts is not None:
            shared = set(band.parts or ()) & set(zone.parts)
            within, apart = shared == set(band.parts or ()), not shared
        else:
            (low, high), (start, end) = _extent(model, band), _extent(model, zone)
            within, apart = start <= low and high <= end, high <= start or end <= low
        if not apart:
            return _label(certificate, band) if within else ""
    return REFER


def _extent(model: Described | None, zone: Zone) -> tuple[float, float]:
    """Where a zone begins, and where the next would. Two margins can mean the same total."""
    low, high = zone.low or 0.0, zone.high
    if model is not None and (card := model.rule.one_total) is not None:
        least, most = totals_in(zone, card)
        low, high = -float("inf") if least is None else least, None if most is None else most + 1
    return low, float("inf") if high is None else high


def _action_grid(certificate: Certificate, model: Described | None) -> Grid:
    assert certificate.referral is not None
    zones = sorted(certificate.referral.zones, key=lambda zone: _extent(model, zone))
    rows = [(zone_name(model, zone), _label(certificate, zone)) for zone in zones]
    if certificate.referral.referred.events or any(zone.low or zone.parts for zone in zones):
        rows.append(("any other", REFER))
    return Grid([zone_heading(model), "decide"], [row for row in rows if row[0] != NO_TOTAL])


def _referral_counts(certificate: Certificate) -> str:
    referral = certificate.referral
    assert referral is not None
    errors = sum(each.error.events for each in referral.decided)
    decided = referral.referred.rows - referral.referred.events
    return (
        f"To {REFER} is to leave the row to a person. Of "
        f"{wording.count(certificate.scored, 'row')} tested it decided {decided:,} "
        f"({wording.observed(decided, certificate.scored)}), with {wording.count(errors, 'error')}."
    )
