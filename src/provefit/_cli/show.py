"""provefit show"""

from collections.abc import Collection
from typing import TYPE_CHECKING

import click

from provefit._cli import options
from provefit._cli.options import note

if TYPE_CHECKING:
    from provefit._store.model import Model
    from provefit._tables import Sample

frontier_flag = click.option("--frontier", is_flag=True, help="List the other models on offer.")


@click.command("show", short_help="Print a saved model and its guarantee.")
@options.model_file
@options.prevalence
@frontier_flag
@click.option("--exact", is_flag=True, help="Round nothing, and leave nothing out.")
@options.score_scale
@click.option("--woe", metavar="DATA", help="Add the weights of evidence in this labelled table.")
@options.as_json
def command(
    model_path: str,
    prevalence: float | None,
    frontier: bool,
    exact: bool,
    scoring: options.Scale,
    woe: str | None,
    as_json: bool,
) -> None:
    """Print the rule and the guarantee that MODEL claims; `verify` checks them."""
    from provefit._report.lending import scaled
    from provefit._store.document import read_model

    model = scaled(read_model(model_path).restated(prevalence), *scoring)
    print_model(model, frontier, as_json, whole=True, exact=exact)
    if woe is not None:
        from provefit._workflows.reading import read_labelled

        print_evidence(model, read_labelled(model, woe, {}), err=as_json)
    if not as_json:
        note("", "This is what the file states; provefit verify checks it against the data.")


def print_evidence(model: "Model", sample: "Sample", err: bool = False) -> None:
    from provefit._report.layout import as_text
    from provefit._report.lending import evidence_blocks

    click.echo(f"\n{as_text(evidence_blocks(model, sample))}", err=err)


def print_model(
    model: "Model",
    frontier: bool,
    as_json: bool,
    *,
    said: Collection[str] = (),
    whole: bool = False,
    exact: bool = False,
    contradiction: str | None = None,
) -> None:
    """One screen, unless the `whole` account is asked for."""
    from provefit._report.as_data import of_model
    from provefit._report.frontier_text import describe_frontier
    from provefit._report.rule_text import DIGITS
    from provefit._report.screen import screen, summary

    if as_json:
        content = of_model(model)
        content["contradictions"] += filter(None, [contradiction])
        options.print_json(content)
        return
    digits = None if exact else DIGITS
    click.echo(
        summary(model, digits=digits) if whole else screen(model, {*said, *options.warned()})
    )
    if frontier:
        click.echo(f"\nFrontier\n--------\n\n{describe_frontier(model)}")
