"""The report as one HTML page that needs no network and no scripts, and a card for notebooks."""

import shlex
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined

from provefit._arrays import Ints
from provefit._modelfile.model import Model
from provefit._report import goal, guarantee_text, rule_text, wording
from provefit._report.families import view_of
from provefit._report.frontier_text import frontier_blocks
from provefit._report.palette import colour
from provefit._report.schema_text import schema_blocks
from provefit._report.search_text import search_blocks
from provefit._report.slack import slack_shares
from provefit._tables import Table
from provefit._version import __version__

_DIGITS = 6


class Verdict(Protocol):
    """What the verifier found. Each check is its name, whether it passed, and a detail."""

    @property
    def ok(self) -> bool: ...
    @property
    def conditional(self) -> bool: ...
    @property
    def checks(self) -> Sequence[tuple[str, bool, str]]: ...
    @property
    def unchecked(self) -> Sequence[str]: ...


def render_page(
    model: Model,
    *,
    table: Table,
    labels: Ints,
    verdict: Verdict,
    model_name: str,
    data_name: str,
    prevalence: float | None = None,
    flags: Sequence[str] = (),
) -> str:
    """The report on a model and its training data, which were read with `flags`."""
    from provefit._report.frontier_svg import frontier_svg  # The card needs no Matplotlib.

    positive = guarantee_text.positive_label(model)
    screening = list(guarantee_text.screening_blocks(model.certificate, positive, prevalence))
    command = shlex.join(
        ["provefit", "verify", _argument(model_name), _argument(data_name), *flags]
    )
    return _render(
        "page.html",
        model,
        verdict=verdict,
        model_name=model_name,
        data_name=data_name,
        command=command,
        screening=screening,
        rule=rule_text.rule_blocks(model, _DIGITS),
        shares=slack_shares(model.certificate),
        frontier_svg=frontier_svg(model),
        version=__version__,
        picture=view_of(model).picture(table, labels),
    )


def render_card(model: Model) -> str:
    """A short view of a model, whose styles touch nothing else in a notebook."""
    return _render("card.html", model, rule=rule_text.describe_rule(model, _DIGITS))


def _argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _render(template: str, model: Model, **context: Any) -> str:
    context |= {"model": model, "certificate": model.certificate}
    return _templates().get_template(template).render(context, title=rule_text.model_title(model))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("provefit._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "text": guarantee_text,
        "wording": wording,
        "colour": colour,
        "goal": goal,
        "search_blocks": search_blocks,
        "schema_blocks": schema_blocks,
        "frontier_blocks": frontier_blocks,
    }
    environment.filters |= {
        "bare": wording.bare,
        "sentence": wording.sentence,
        "at_most": wording.at_most,
        "thousands": "{:,}".format,
        "css": "{:.1%}".format,
    }
    return environment
