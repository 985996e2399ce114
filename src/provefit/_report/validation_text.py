"""A model's further certificates, side by side."""

from collections.abc import Iterator, Mapping, Sequence

from provefit._certificate.certificate import Certificate, ClassBound
from provefit._modelfile.model import Model
from provefit._report import goal, wording
from provefit._report.layout import Block, Bullets, Grid, Note
from provefit._report.verdict import Verdict, standing_of
from provefit._report.wording import at_least, at_most


def validation_blocks(
    model: Model, verdicts: Mapping[str | None, Verdict] | None = None
) -> Iterator[Block]:
    """With `verdicts`, by the digests of certificates, it says which were verified."""
    if not model.validations:
        return
    listed: list[tuple[str, Certificate, Sequence[str]]] = [("this one", model.certificate, ())]
    listed += [(wording.bare(v.name), v.certificate, v.warnings) for v in model.validations]
    header = ["certificate", *["verifier"] * (verdicts is not None)]
    rows, warnings = [], []
    for name, certificate, signs in listed:
        verdict = (verdicts or {}).get(certificate.digest)
        word = standing_of(verdict).word if verdict is not None else "Not checked"
        rows.append([*[name, word][: len(header)], *_figures(model, certificate)])
        if verdict is not None and certificate is not model.certificate:
            signs = verdict.warnings
        warnings += [f"Warning for {name}: {sign}" for sign in signs]
    figures = ["scored rows", "confidence", "observed error", "error at most"]
    figures += ["sensitivity at least", "specificity at least"] * (len(model.schema.classes) == 2)
    yield Grid([*header, *figures], rows, left=len(header))
    unchecked = verdicts is not None and any(c.digest not in verdicts for _, c, _ in listed)
    yield Note(
        "Each certificate is about the source of its own rows"
        f"{wording.scope(model.certificate)}. They do not hold at once, so the best of them may "
        "be the luckiest."
        + " One that is not checked is as the model file states it; --validation FILE checks it."
        * unchecked
    )
    if warnings:
        yield Bullets(wording.sentences(warnings))


def setbacks(model: Model, verdicts: Mapping[str | None, Verdict]) -> Iterator[str]:
    """The validations that a reader of the first page alone must hear of."""
    for validation in model.validations:
        name, found = wording.named(validation.name), validation.certificate
        verdict = verdicts.get(found.digest)
        if verdict is not None and verdict.outcome == "fails":
            yield f"the validation {name} fails the checks against its rows"
        pairs: list[tuple[str, Certificate | ClassBound, Certificate | ClassBound]] = [
            ("the error", model.certificate, found)
        ]
        pairs += [
            (f"the error on {wording.named(own.label)}", own, other)
            for own, other in zip(model.certificate.per_class, found.per_class, strict=False)
        ]
        above = [
            f"{what} was {wording.observed(other.errors, other.scored)} "
            f"(at most {at_most(own.bound)} here)"
            for what, own, other in pairs
            if other.errors > own.bound * other.scored
        ]
        if above:
            yield f"in the validation {name}, {wording.joined(above, 3)}"


def _figures(model: Model, certificate: Certificate) -> Iterator[str]:
    yield f"{certificate.scored:,}"
    yield wording.confidence(certificate.delta)
    yield wording.observed(certificate.errors, certificate.scored)
    yield at_most(certificate.bound)
    if len(model.schema.classes) == 2:
        positive = goal.positive_label(model)
        yield at_least(certificate.sensitivity(positive))
        yield at_least(certificate.specificity(positive))
