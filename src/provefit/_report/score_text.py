"""What is certified of a rule's score, in words: its AUC, a comparison, its benefit, its risks."""

import math
from collections.abc import Iterator

from provefit._certify.certificate import Certificate
from provefit._certify.statements import Interval
from provefit._certify.statements.calibration import MOST_GROUPS
from provefit._report import wording
from provefit._report.families.view import Described
from provefit._report.layout import Block, Grid, Note, Sentences
from provefit._report.wording import at_least, at_most
from provefit._report.zone_text import zone_heading, zone_name

# A loss of more than this, in AUC or as a share of rows, is too large to call "no worse".
_SLIGHT = 0.05
_SHOWN_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def down(value: float, places: int = 3) -> str:
    return f"{math.floor(value * 10**places) / 10**places:.{places}f}"


def up(value: float, places: int = 3) -> str:
    return f"{math.ceil(value * 10**places) / 10**places:.{places}f}"


def with_range(found: Interval) -> str:
    return f"{found.estimate:.3f} ({down(found.lower)} to {up(found.upper)})"


def auc_headline(certificate: Certificate) -> str:
    assert certificate.auc is not None
    known = " among rows whose outcome is known," if certificate.horizon else ""
    figures = f"{down(certificate.auc.lower)} (estimate {certificate.auc.estimate:.3f})"
    return f"AUC at least {figures}{known}{wording.assurance(certificate)}"


def auc_sentence(certificate: Certificate) -> Iterator[str]:
    if (auc := certificate.auc) is not None:
        known = ", among rows whose outcome is known" if certificate.horizon else ""
        yield (
            f"AUC {auc.estimate:.3f}, and from {down(auc.lower)} to {up(auc.upper)}"
            f"{wording.assurance(certificate)}{known}."
        )


def comparison_sentences(certificate: Certificate) -> Iterator[str]:
    if (found := certificate.comparison) is None:
        return
    name = wording.named(found.column) + ("" if found.rising else " (low is positive)")
    where = wording.scope(certificate) + (
        ", among rows whose outcome is known" if certificate.horizon else ""
    )
    verdict = _verdict(found.auc_gain, 1, 3, "")
    yield f"Against {name}, whose AUC is {found.other_auc:.3f}{where}: {verdict}."
    if found.errors_saved is not None and found.cut is not None:
        verdict = _verdict(found.errors_saved, 100, 1, " errors in 100 rows")
        shares = f", {wording.where(certificate, None)}" if certificate.prevalence else ""
        yield f"Against {name} cut at {wording.number(found.cut)}{where}{shares}: {verdict}."


def _verdict(gain: Interval, scale: float, places: int, unit: str) -> str:
    lower, upper = scale * gain.lower, scale * gain.upper
    if lower >= 10**-places:
        return f"better by at least {down(lower, places)}{unit}"
    if upper <= -(10**-places):
        return f"WORSE by at least {down(-upper, places)}{unit}"
    if gain.lower >= -_SLIGHT:
        return f"no worse than by {up(max(-lower, 0), places)}{unit}, and not shown to be better"
    return (
        f"too few rows to tell; the gain is from {down(lower, places)} to {up(upper, places)}{unit}"
    )


def benefit_sentence(certificate: Certificate) -> Iterator[str]:
    if certificate.benefit is not None and (useful := certificate.benefit.useful):
        yield (
            f"If you would act at a risk between {at_most(useful[0])} and {at_least(useful[1])}, a "
            f"cut between its bands beats acting on all and on none{wording.scope(certificate)}."
        )


def calibration_sentences(certificate: Certificate) -> Iterator[str]:
    if (found := certificate.calibration) is None:
        return
    pooled = f", in {MOST_GROUPS} groups of bands," if len(found.stated) > MOST_GROUPS else ""
    yield (
        f"The model's own risks{pooled} are off by at most "
        f"{at_most(found.upper).removesuffix('%')} points "
        f"on average{wording.scope(certificate)}. It expected {found.expected:.1%} positive, and "
        f"{found.observed:.1%} were."
    )
    figures = ("slope", found.slope, 1), ("intercept", found.intercept, 0)
    estimates = [f"{name} {x:.2f} (ideally {best})" for name, x, best in figures if x is not None]
    if estimates:
        yield f"Estimated calibration {wording.joined(estimates)}."


def horizon_sentence(certificate: Certificate) -> Iterator[str]:
    if (found := certificate.horizon) is not None:
        tested = certificate.scored + found.censored
        yield (
            f"{found.censored:,} of the {tested:,} rows tested were censored before "
            f"{wording.number(found.time)}. The risks are Kaplan-Meier's, and the error is about "
            f"{found.error:.1%}. Counts of errors are of the other rows."
        )


def score_blocks(certificate: Certificate, model: Described | None) -> Iterator[Block]:
    """All of it, for a reader with time."""
    lines = [*auc_sentence(certificate)]
    if (ranking := certificate.ranking) is not None:
        auc = ranking.auc
        gini = Interval(2 * auc.estimate - 1, 2 * auc.lower - 1, 2 * auc.upper - 1)
        lines.append(f"That is a Gini of {with_range(gini)}. KS is about {ranking.ks:.2f}.")
    lines += [*comparison_sentences(certificate), *calibration_sentences(certificate)]
    lines += [*horizon_sentence(certificate), *benefit_sentence(certificate)]
    if lines:
        yield Sentences(lines)
    if certificate.benefit is not None and certificate.benefit.cuts:
        yield from _benefit_tables(certificate, model)


def _benefit_tables(certificate: Certificate, model: Described | None) -> Iterator[Block]:
    benefit, risks = certificate.benefit, certificate.risks
    assert benefit is not None
    assert risks is not None

    def named(treated: tuple[int, ...]) -> str:
        zones = [risks.zones[i] for i in treated]
        if len(zones) in (0, len(risks.zones)):
            return "all rows" if zones else "none"
        if zones[0].parts is not None:
            return wording.joined([zone_name(model, zone) for zone in zones])
        label = "" if model else f" as {wording.named(certificate.per_class[zones[0].label].label)}"
        return f"{zone_heading(model)} {zone_name(model, zones[0])}{label}, and riskier"

    rows = [
        (named(cut.treated), f"{at_most(cut.low)} to {at_least(cut.high)}") for cut in benefit.cuts
    ]
    yield Grid(["act on", "beats all and none at risks of"], rows)
    points = [point for point in benefit.curve if point.threshold in _SHOWN_THRESHOLDS]
    curve = [
        (wording.given(p.threshold), named(p.treated), f"{p.net_benefit:.3f}", down(p.lower))
        for p in points
    ]
    yield Grid(["at a risk of", "act on", "net benefit", "at least"], curve, left=2)
    yield Note(
        f"The first table holds at once{wording.assurance(certificate)}, and each limit of the "
        "second by itself. Net benefit is the share of rows rightly acted on, less those wrongly "
        "acted on times the odds of the risk."
    )
