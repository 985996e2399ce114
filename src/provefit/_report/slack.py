"""Where the distance between the observed error and the bound comes from."""

import math
from typing import NamedTuple

from provefit._certify.certificate import Certificate
from provefit._report import wording
from provefit.bounds import binomial_upper

_CHOICES = {
    "route and family": "The kind of model, and the way to fit it, were chosen among several.",
    "choice among proposals": "The scored rows picked one of the models learned on design rows.",
    "size": "The size of the model was chosen.",
    "labels": "The class that each part predicts was chosen.",
    "centres": "The centres were chosen among many rows.",
    "radii": "Each radius was chosen among the distances to the rows.",
    "pairs": "The head and the tail were chosen among all pairs of rows.",
    "thresholds": "Each threshold was chosen among the rows' values.",
    "threshold": "The cut-off was set on the scored rows, to meet the target.",
    "columns": "The column of each condition was chosen.",
    "directions": "Whether each condition asks for more or for less was chosen.",
    "sides of missing cells": "The way that a missing cell goes was chosen for each condition.",
    "shape": "The shape of the tree or list was chosen.",
    "degree": "The degree of the polynomial was chosen.",
    "weights": "The weights were fitted to the scored rows.",
}


class Share(NamedTuple):
    """One reason, which takes the bound from `start` to `end`. `bits` is its ledger entry."""

    name: str
    reason: str
    start: float
    end: float
    bits: float | None = None


def slack_shares(certificate: Certificate) -> list[Share]:
    """The bound built up in the ledger's order. The last share ends at the bound."""
    errors, scored = certificate.errors, certificate.scored
    log_level = math.log(certificate.delta)
    rows = wording.count(scored, "scored row")

    def so_far() -> float:
        return min(binomial_upper(errors, scored, log_level), certificate.bound)

    rate = errors / scored if scored else 0.0
    shares = [
        Share("observed error", f"{wording.count(errors, 'error')} on {rows}.", 0.0, rate),
        Share("finite sample", f"A test on only {rows} can be lucky.", rate, so_far()),
    ]
    for entry in certificate.ledger:
        log_level -= entry.log_cost
        reason = _CHOICES.get(entry.name, "This was chosen by looking at the scored rows.")
        bits = entry.log_cost / math.log(2)
        shares.append(Share(wording.bare(entry.name), reason, shares[-1].end, so_far(), bits))
    # Fitted weights come last, and take a tail of their own.
    return [*shares[:-1], shares[-1]._replace(end=certificate.bound)]
