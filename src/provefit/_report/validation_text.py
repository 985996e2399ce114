"""A model's further certificates, side by side."""

from collections.abc import Iterator, Mapping, Sequence

from provefit._certificate.certificate import Certificate
from provefit._modelfile.model import Model
from provefit._report import goal, wording
from provefit._report.layout import Block, Bullets, Grid, Note
from provefit._report.wording import at_least, at_most


def validation_blocks(model: Model, checked: Mapping[int, str] | None = None) -> Iterator[Block]:
    """`checked` says how each certificate was verified, by its position in `certificates`."""
    if not model.validations:
        return
    binary = len(model.schema.classes) == 2
    header = ["certificate", "scored rows", "observed error", "error at most"]
    header += ["sensitivity at least", "specificity at least"] * binary
    names = ["the model's own", *(wording.named(each.name) for each in model.validations)]
    rows = [
        [name, *_figures(model, certificate), wording.confidence(certificate.delta)]
        for name, certificate in zip(names, certificates(model), strict=True)
    ]
    grid = Grid([*header, "confidence"], rows, card=True)
    if checked is not None:
        rows = [[row[0], checked.get(i, "not checked"), *row[1:]] for i, row in enumerate(rows)]
        grid = Grid([header[0], "verifier", *grid.header[1:]], rows, left=2, card=True)
    yield grid
    yield Note(
        "Each certificate is about the source of its own rows, and has its own confidence"
        f"{wording.scope(model.certificate)}. They do not hold at once: to pick the best of them "
        "is to pick the luckiest."
    )
    warnings = [f"{wording.named(v.name)}: {text}" for v in model.validations for text in v.warnings]
    if warnings and checked is None:
        yield Bullets(wording.sentences(warnings))


def certificates(model: Model) -> Sequence[Certificate]:
    return [model.certificate, *(each.certificate for each in model.validations)]


def _figures(model: Model, certificate: Certificate) -> Iterator[str]:
    yield f"{certificate.scored:,}"
    yield wording.observed(certificate.errors, certificate.scored)
    yield at_most(certificate.bound)
    if len(model.schema.classes) == 2:
        positive = goal.positive_label(model)
        yield at_least(certificate.sensitivity(positive))
        yield at_least(certificate.specificity(positive))
