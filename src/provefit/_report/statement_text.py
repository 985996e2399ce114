"""Risks, referral, subgroups and the floor, for a reader who knows no theory."""

from collections.abc import Iterator
from itertools import groupby

from provefit._base.limits import FEWEST_ROWS
from provefit._certify.certificate import Certificate
from provefit._certify.statements import Statement, Subgroup
from provefit._certify.statements.referral import Decided
from provefit._certify.statements.subgroups import by_group, flagged_share, served_worse, too_small
from provefit._report import wording
from provefit._report.bands import band_blocks
from provefit._report.families.view import Described
from provefit._report.layout import Block, Grid, Note, Sentences
from provefit._report.wording import at_least, at_most, count
from provefit._report.zone_text import subgroup_name
from provefit._store.model import Model
from provefit._tables import printable


def subgroup_blocks(model: Model) -> Iterator[Block]:
    return _subgroup_blocks(model.certificate, model.goal.positive)


def certificate_blocks(certificate: Certificate, model: Described | None = None) -> Iterator[Block]:
    """All the statements of a certificate by itself. Without `model`, zones go by margins."""
    positive = certificate.positive
    yield from band_blocks(certificate, model)
    yield from _subgroup_blocks(certificate, positive)
    if notes := subgroup_notes(certificate, positive):
        yield Sentences(notes)


def statement_notes(model: Model) -> list[str]:
    """Sentences that deserve a warning."""
    return subgroup_notes(model.certificate, model.goal.positive)


def referral_headline(certificate: Certificate) -> str | None:
    if (referral := certificate.referral) is None:
        return None
    met = [_promise(certificate, each) for each in referral.decided if each.taken]
    if not met:
        return "every row is left to a person, as these rows cannot support the target"
    restated = referral.prevalence or certificate.prevalence
    where = f", {wording.where(certificate, referral.prevalence)}," if restated else ""
    return (
        f"{wording.joined(met)}{where}{wording.assurance(certificate)}; "
        f"it decides at least {at_least(certificate.decided_share or 0.0)} of "
        f"{'rows' if certificate.groups is None else 'such rows'}"
    )


def _promise(certificate: Certificate, decided: Decided) -> str:
    label, upper = decided.walk.label, decided.error.upper
    if label is None:
        return f"error at most {at_most(upper)} on the rows it decides"
    positive = certificate.positive
    verb = "in" if label == positive else "out"
    right = at_least(round(1 - upper, 15))
    return f"at least {right} of the rows it rules {verb} are {_named(certificate, label)}"


def subgroup_grid(certificate: Certificate, positive: int) -> Grid | None:
    if not certificate.subgroups:
        return None
    two, rows = len(certificate.per_class) == 2, []
    for group, stated in by_group(certificate.subgroups).items():
        cells = [_figure(stated[None], flipped=False)]
        cells += [_figure(stated[label], flipped=True) for label in (positive, 1 - positive) if two]
        cells += [f"{flagged_share(stated, positive):.0%}"] if two else []
        rows.append((_full_name(group), f"{stated[None].rows:,}", *cells))
    header = [
        "subgroup",
        "rows",
        "error",
        *(["sensitivity", "specificity", "flagged"] if two else []),
    ]
    return Grid(header, rows, "subgroup")


def _subgroup_blocks(certificate: Certificate, positive: int) -> Iterator[Block]:
    if (grid := subgroup_grid(certificate, positive)) is None:
        return
    yield grid
    groups = by_group(certificate.subgroups)
    notes = [
        "Each figure is as observed on scored rows. The ranges all hold at once"
        f"{wording.assurance(certificate)}; those of the error, where the classes are as common as "
        "in these rows."
    ]
    if small := [_full_name(group) for group, stated in groups.items() if too_small(stated)]:
        notes.append(f"Too few rows to tell: {'; '.join(small)}.")
    for column, listed in groupby(groups, key=lambda group: group.column):
        if others := certificate.scored - sum(groups[group][None].rows for group in listed):
            rest = f"{count(others, 'row')} of {printable(column.name)}"
            notes.append(f"Not listed: {rest}, so as to tell of no group of under {FEWEST_ROWS}.")
    yield Note(" ".join(notes))


def subgroup_notes(certificate: Certificate, positive: int) -> list[str]:
    notes = []
    for worse, better in served_worse(certificate.subgroups):
        assert worse.subgroup is not None
        assert better.subgroup is not None
        flipped = worse.label is not None
        name = ("sensitivity" if worse.label == positive else "specificity") if flipped else "error"
        notes.append(
            f"The model serves the subgroup {_full_name(worse.subgroup)} clearly worse: its {name} "
            f"is {_figure(worse, flipped)}, against {_figure(better, flipped)} for "
            f"{_full_name(better.subgroup)}{wording.scope(certificate)}."
        )
    return notes


def floor_blocks(model: Model, whole: bool = False) -> Iterator[Block]:
    """With `whole`, also how it was proved."""
    certificate = model.certificate
    if (floor := certificate.floor) is None:
        return
    yield Sentences(floor_sentences(model))
    if whole:
        yield (
            f"A search proved that each of them makes at least {count(floor.errors, 'error')} "
            f"on {count(floor.rows, 'row')}. The floor follows from that, with its own "
            f"{wording.confidence(floor.delta)} confidence."
        )


def floor_sentences(model: Model) -> list[str]:
    certificate = model.certificate
    if (floor := certificate.floor) is None:
        return []
    text = (
        f"Among {printable(floor.among)}, none has a true error below {at_least(floor.bound)}"
        f"{wording.scope(certificate)}"
    )
    # One error rate is not what a rule for a sensitivity or a weighted cost is after.
    if certificate.threshold or model.search.weighted or certificate.bound >= 1:
        return [f"{text}."]
    # The comparison needs the floor and the bound at once.
    text += f". So, with {wording.confidence(min(floor.delta + certificate.delta, 1.0))} confidence"
    if certificate.bound < floor.bound:
        return [f"{text}, this model beats them all."]
    points = at_most(certificate.bound - floor.bound).removesuffix("%")
    return [f"{text}, none beats this model by more than {points} points."]


def _named(certificate: Certificate, code: int) -> str:
    return wording.named(certificate.per_class[code].label)


def _full_name(group: Subgroup) -> str:
    return f"{printable(group.column.name)}: {subgroup_name(group)}"


def _figure(statement: Statement, flipped: bool) -> str:
    if not statement.rows:
        return "-"
    if flipped:
        return (
            f"{1 - statement.rate:.0%} ({wording.span(1 - statement.upper, 1 - statement.lower)})"
        )
    return f"{statement.rate:.0%} ({wording.span(statement.lower, statement.upper)})"
