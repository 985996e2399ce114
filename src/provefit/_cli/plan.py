"""provefit plan"""

from typing import Any

import click

from provefit._cli import options
from provefit._cli.lab import option, run


class _Share(click.ParamType):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
        except ValueError:
            self.fail(f"{text!r} is not a share such as 0.05 or 5%", param, ctx)


@click.command("plan", short_help="Say how many rows a certificate needs.")
@click.option("--error", type=_Share(), required=True, help="The error you expect: 0.05 or 5%.")
@click.option("--target", type=_Share(), help="The bound you want; prints the rows needed.")
@click.option("--rows", type=int, help="The rows you have; prints the bound to expect.")
@option(
    "--family",
    "spheres",
    "The class to search on all rows.",
    type=click.Choice(["spheres", "pairs", "linear", "tree", "dyadic"]),
)
@click.option("--size", type=int, help="Spheres (3 by default), leaves (8) or linear degree (1).")
@option("--columns", 10, "Features in the table.")
@option("--classes", 2, "Different labels.")
@options.delta
@click.option("-o", "--output", metavar="FILE", help="Plot bound against rows: .png, .svg or .pdf.")
@options.force
@options.as_json
def command(**settings: Any) -> None:
    """Say how many rows a certificate needs, or what bound your rows can give.

    \b
      provefit plan --error 5% --target 10%
      provefit plan --error 5% --rows 2000 --family tree --size 8
    """
    if (settings["target"] is None) == (settings["rows"] is None):
        raise click.UsageError("give either --target or --rows")
    run("plan", **settings)
