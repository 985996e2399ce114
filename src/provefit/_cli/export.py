"""provefit export"""

import click

from provefit._cli import options
from provefit._errors import InputError


@click.command("export", short_help="Write a model as SQL, a workbook, a calculator or code.")
@options.model_file
def command(model_path: str) -> None:
    """Write MODEL in a form that runs without provefit."""
    raise InputError("this build has no export targets")
