"""The verifier's verdict in words, and a model's further certificates side by side."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from provefit._certify.certificate import Certificate
from provefit._report import goal, wording
from provefit._report.layout import Block, Bullets, Grid, Note
from provefit._report.performance import Rate
from provefit._report.score_text import down
from provefit._report.wording import at_least, at_most
from provefit._store.model import Model
from provefit._tables import printable

if TYPE_CHECKING:
    from provefit._verify import Verdict


class Standing(NamedTuple):
    """A class of page.css, and the outcome as a word, as a sentence and as a caveat up front."""

    style: str
    word: str
    sentence: str
    proviso: str = ""


_CONDITION = "what was learned on design rows used no other row"
_ABOVE = "Above the bound"
_OTHER_ROWS = "What is about other rows, and needs those: "


def standing_of(verdict: Verdict) -> Standing:
    if verdict.outcome == "fails":
        return Standing("fails", "Failed", "The certificate does not hold.")
    proviso = f"The verifier also had to assume that {_CONDITION}." if verdict.conditional else ""
    if verdict.contradicts:
        sentence = "The arithmetic is right, and these rows contradict the first certificate."
        return Standing("fails", "Contradicts the bound", sentence, proviso)
    if verdict.warnings:
        sentence = "The arithmetic is right, but there are signs that the guarantee is void."
        return Standing("doubt", "Warning signs", sentence, proviso)
    if verdict.outcome == "not repeated":
        sentence = (
            "The arithmetic is right, but a replay did not repeat the fit on other software or "
            "hardware, which neither confirms nor refutes it."
        )
        remedy = f"To repeat it, {printable(verdict.remedy)}."
        return Standing("doubt", "Not repeated", f"{sentence} {remedy}", f"{sentence} {proviso}")
    if verdict.conditional:
        sentence = f"The certificate holds, on the condition that {_CONDITION}."
        return Standing("holds", "Passed, with a condition", sentence, proviso)
    word = "Passed and replayed" if verdict.replayed else "Passed"
    return Standing("holds", word, "The certificate holds.")


def overall_standing(model: Model, verdict: Verdict, first: Certificate | None) -> Standing:
    """Right arithmetic is no pass if a validation broke the bound.

    `first` is the model's first certificate, if the verdict is on a validation.
    """
    standing = standing_of(verdict)
    if standing.style != "holds":
        return standing
    if first is not None and _above(first, model.certificate):
        sentence = (
            "The arithmetic is right, but an error here is above the first certificate's bound."
        )
        return standing._replace(style="doubt", word=_ABOVE, sentence=sentence)
    if first is None and contradictions(model):
        sentence = "The arithmetic is right, but a validation contradicts the certificate."
        return standing._replace(style="doubt", word="Contradicted elsewhere", sentence=sentence)
    return standing


def unchecked(model: Model, verdict: Verdict, verdicts: Mapping[str | None, Verdict]) -> list[str]:
    """What the verdict leaves open, less the certificates that have verdicts of their own."""
    checked = [v.name for v in model.validations if v.certificate.digest in verdicts]
    left = []
    for text in verdict.unchecked:
        if text.startswith(_OTHER_ROWS):
            names = f", {text.removeprefix(_OTHER_ROWS).removesuffix('.')}"
            for name in checked:
                names = names.replace(f", the validation {name!r}", "", 1)
            text = f"{_OTHER_ROWS}{names.removeprefix(', ')}." if names else ""
        left.append(text)
    return [text for text in left if text]


def validation_blocks(
    model: Model, verdicts: Mapping[str | None, Verdict] | None = None
) -> Iterator[Block]:
    """With `verdicts`, by the digests of certificates, it says which were verified."""
    if not model.validations:
        return
    listed: list[tuple[str, Certificate, Sequence[str]]] = [("this one", model.certificate, ())]
    listed += [(wording.bare(v.name), v.certificate, v.warnings) for v in model.validations]
    header = ["certificate"] if verdicts is None else ["certificate", "verifier"]
    rows, warnings = [], []
    for name, certificate, signs in listed:
        verdict = (verdicts or {}).get(certificate.digest)
        word = standing_of(verdict).word if verdict is not None else "Not checked"
        if contradiction(model.certificate, certificate) and word != "Failed":
            word = "Contradicts the bound"
        elif word.startswith("Passed") and _above(model.certificate, certificate):
            word = _ABOVE
        rows.append([*[name, word][: len(header)], *_figures(model, certificate).values()])
        if verdict is not None and certificate is not model.certificate:
            signs = verdict.warnings
        warnings += [f"Warning for {name}: {sign}" for sign in signs]
    yield Grid([*header, *_figures(model, model.certificate)], rows, left=len(header))
    unchecked = verdicts is not None and any(c.digest not in verdicts for _, c, _ in listed)
    note = (
        f"Each certificate is about the source of its own rows{wording.scope(model.certificate)}. "
        "They do not hold at once, so the best of them may be the luckiest."
    )
    if unchecked:
        note += " One that is not checked is as the file states it; --validation FILE checks it."
    yield Note(note)
    if warnings:
        yield Bullets(wording.sentences(warnings))


def setbacks(model: Model, verdicts: Mapping[str | None, Verdict]) -> Iterator[str]:
    """The validations that a reader of the first page alone must hear of."""
    for validation in model.validations:
        name, found = wording.named(validation.name), validation.certificate
        verdict = verdicts.get(found.digest)
        if verdict is not None and verdict.outcome == "fails":
            yield f"the validation {name} fails the checks against its rows"
        above = _above(model.certificate, found)
        if above and not contradiction(model.certificate, found):
            yield f"in the validation {name}, {wording.joined(above, 3)}"


def _above(first: Certificate, later: Certificate) -> list[str]:
    """The observed errors that exceed their first bounds, if only by chance."""
    if later.horizon or later.digest == first.digest:
        return []
    limits = {what: bound for what, _, bound in _errors(first)}
    return [
        f"{what} was {wording.observed(*rate)} (at most {at_most(limits[what])} here)"
        for what, rate, _ in _errors(later)
        if rate.events > limits.get(what, 1.0) * rate.rows
    ]


def contradictions(model: Model) -> list[str]:
    """A sentence for each validation that contradicts the certificate, to stand beside it."""
    found = ((v.name, contradiction(model.certificate, v.certificate)) for v in model.validations)
    return [
        f"CONTRADICTED by the validation {wording.named(name)}: {how}."
        for name, how in found
        if how is not None
    ]


def contradiction(first: Certificate, later: Certificate) -> str | None:
    """The errors that are above their first bounds by more than chance explains."""
    if later.digest == first.digest:
        return None
    if first.horizon is not None:
        return _other_risks(first, later)
    limits = {what: bound for what, _, bound in _errors(first)}
    rates = {what: rate for what, rate, _ in _errors(later) if what in limits}
    if first.prevalence is not None:  # only a class's own rate carries over between such samples
        rates = {what: rate for what, rate in rates.items() if what.startswith('the error on "')}
    level = math.log(2 * later.delta / max(len(rates), 1))  # an interval has two tails
    above = [
        f"{what} was {wording.observed(*rate)}, against at most {at_most(limits[what])}"
        for what, rate in rates.items()
        if rate.interval(min(level, 0.0))[0] > limits[what]
    ]
    return wording.joined(above, 3) or None


def _errors(certificate: Certificate) -> Iterator[tuple[str, Rate, float]]:
    """Each error that has a bound: its name, its count and the bound."""
    for each in certificate.referral.decided if certificate.referral else ():
        code, error = each.walk.label, each.error
        rows = "decided rows"
        if code is not None:
            rows = f"rows decided as {wording.named(certificate.per_class[code].label)}"
        yield f"the error on {rows}", Rate(error.events, error.rows), error.upper
    yield "the error", Rate(certificate.errors, certificate.scored), certificate.bound
    for entry in certificate.per_class:
        rate = Rate(entry.errors, entry.scored)
        yield f"the error on {wording.named(entry.label)}", rate, entry.bound


def _figures(model: Model, certificate: Certificate) -> dict[str, str]:
    figures = {
        "scored rows": f"{certificate.scored:,}",
        "confidence": wording.confidence(certificate.delta),
        "observed error": wording.observed(certificate.errors, certificate.scored),
        "error at most": at_most(certificate.bound),
    }
    if model.certificate.auc is not None:
        figures["AUC at least"] = "-" if certificate.auc is None else down(certificate.auc.lower)
    if model.certificate.referral:
        error = certificate.decided_error
        figures["decides at least"] = at_least(certificate.decided_share or 0.0)
        figures["error there at most"] = "-" if error is None else at_most(error)
    elif len(model.schema.classes) == 2:
        positive = goal.positive_label(model)
        figures["sensitivity at least"] = at_least(certificate.sensitivity(positive))
        figures["specificity at least"] = at_least(certificate.specificity(positive))
    return figures


def _other_risks(first: Certificate, later: Certificate) -> str | None:
    """Counts of errors leave censored rows out, so there the bands' ranges are compared."""
    before = {band.zones: band for band in first.risks.bands} if first.risks else {}
    apart = [
        f"a risk of {wording.span(own.lower, own.upper)} was {wording.span(band.lower, band.upper)}"
        for band in (later.risks.bands if later.risks else ())
        if (own := before.get(band.zones)) and (band.lower > own.upper or band.upper < own.lower)
    ]
    return wording.joined(apart, 3) or None
