"""The report as one HTML page that needs no network and no scripts, and a card for notebooks."""

import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from provefit._base.version import __version__
from provefit._report import charts, frontier_text, goal, guarantee_text, rule_text, screen, wording
from provefit._report.families import view_of
from provefit._report.findings import CertifiedRows, Findings
from provefit._report.palette import colour
from provefit._report.slack import slack_shares
from provefit._report.validation_text import setbacks, validation_blocks
from provefit._report.verdict import Verdict, standing_of
from provefit._store.model import Model


def render_page(
    model: Model,
    rows: CertifiedRows,
    verdict: Verdict,
    *,
    model_name: str,
    data_name: str,
    prevalence: float | None = None,
    flags: Sequence[str] = (),
    others: Mapping[str | None, Verdict] | None = None,
) -> str:
    """The report on a model and the rows of its certificate, which were read with `flags`.

    `others` are the verdicts on its validations, by their certificates' digests.
    """
    words = ["provefit", "verify", _argument(model_name), _argument(data_name), *flags]
    verdicts = {**(others or {}), model.certificate.digest: verdict}
    return _render(
        "page.html",
        model,
        verdict=verdict,
        standing=standing_of(verdict),
        found=None if verdict.outcome == "fails" else Findings(model, rows, prevalence),
        validations=list(validation_blocks(model, verdicts)),
        setbacks=list(setbacks(model, verdicts)),
        model_name=model_name,
        data_name=data_name,
        command=shlex.join(words + ["--replay"] * verdict.replayed),
        version=__version__,
    )


def render_card(model: Model) -> str:
    """A short view of a model, whose styles touch nothing else in a notebook."""
    return _render("card.html", model)


def _argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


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
