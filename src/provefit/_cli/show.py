"""provefit show"""

from typing import TYPE_CHECKING

import click

from provefit._cli import options

if TYPE_CHECKING:
    from provefit._modelfile.model import Model

frontier_flag = click.option("--frontier", is_flag=True, help="List the other models on offer.")


@click.command("show", short_help="Print a saved model and its guarantee.")
@options.model_file
@options.prevalence
@frontier_flag
@click.option("--exact", is_flag=True, help="Round nothing, and leave nothing out.")
@options.as_json
def command(
    model_path: str, prevalence: float | None, frontier: bool, exact: bool, as_json: bool
) -> None:
    """Print the rule and the guarantee that MODEL claims; `verify` checks them."""
    from provefit._modelfile.document import read_model

    print_model(read_model(model_path), prevalence, frontier, as_json, None if exact else 6)


def print_model(
    model: "Model", prevalence: float | None, frontier: bool, as_json: bool, digits: int | None = 6
) -> None:
    from provefit._cli import results
    from provefit._report.guarantee_text import describe_frontier, summary

    if as_json:
        results.print_json(results.of_model(model, prevalence))
        return
    click.echo(summary(model, prevalence=prevalence, digits=digits))
    if frontier:
        click.echo(f"\nFrontier\n--------\n\n{describe_frontier(model)}")
