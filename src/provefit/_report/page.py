"""The report as one HTML page that needs no network and no scripts, and a card for notebooks."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from provefit._base.plots import colour
from provefit._base.version import __version__
from provefit._certify.certificate import Certificate
from provefit._report import (
    charts,
    frontier_text,
    goal,
    guarantee_text,
    rule_text,
    score_text,
    screen,
    wording,
)
from provefit._report.families import view_of
from provefit._report.report import Report
from provefit._store.model import Model
from provefit.bounds import binomial_upper


def render_page(report: Report) -> str:
    return _render("page.html", version=__version__, **vars(report))


def render_card(model: Model) -> str:
    """A short view of a model, whose styles touch nothing else in a notebook."""
    return _render("card.html", model)


def _render(template: str, model: Model, **context: Any) -> str:
    context |= {"model": model, "certificate": model.certificate, "view": view_of(model)}
    return templates().get_template(template).render(context)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("provefit._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "charts": charts,
        "colour": colour,
        "frontier_text": frontier_text,
        "goal": goal,
        "rule_text": rule_text,
        "score_text": score_text,
        "screen": screen,
        "slack_shares": slack_shares,
        "text": guarantee_text,
        "wording": wording,
    }
    environment.filters |= {
        "bare": wording.bare,
        "named": wording.named,
        "sentence": wording.sentence,
        "at_most": wording.at_most,
        "thousands": "{:,}".format,
        "css": "{:.1%}".format,
        "across": lambda share: f"{260 * share:.1f}",
        "up": lambda share: f"{220 * (1 - share):.1f}",
    }
    return environment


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
    if certificate.horizon is not None or certificate.group_error is not None:
        rate = certificate.horizon.error if certificate.horizon else certificate.group_error or 0.0
        rate, reason = min(rate, certificate.bound), "Luck, and any choice made on these rows."
        observed = Share("observed error", "As estimated from all rows tested.", 0.0, rate)
        return [observed, Share("finite sample", reason, rate, certificate.bound)]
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
