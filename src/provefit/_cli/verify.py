"""provefit verify"""

from typing import TYPE_CHECKING, Any, NoReturn

import click

from provefit._cli import options
from provefit._cli.options import notices
from provefit._cli.reading import reading_labelled_rows

if TYPE_CHECKING:
    from provefit._verify import Verdict


_EXIT_CODES = {"holds": 0, "fails": 1, "not repeated": 3}

replay_flag = click.option(
    "--replay", is_flag=True, help="Also fit again, to confirm the learning and search."
)


@click.command("verify", short_help="Check a model's certificate against its data.")
@options.model_file
@options.data_file
@replay_flag
@options.as_json
@reading_labelled_rows
def command(
    model_path: str, data: str, replay: bool, as_json: bool, reading: dict[str, Any]
) -> None:
    """Check the certificate in MODEL against DATA, the table it is about, in any order of rows.

    Exits with 0 if it holds, 1 if it does not, 2 if a file cannot be read, and 3 if a replay
    with another release or platform did not repeat the fit.
    """
    from provefit._cli.options import print_json
    from provefit._workflows.verify import verify_file

    _, rows, verdict, *_ = verify_file(model_path, data, reading, replay)
    notices(rows.notices)
    if as_json:
        checks = [found._asdict() for found in verdict.checks]
        print_json(
            {"ok": verdict.ok, "outcome": verdict.outcome, **vars(verdict), "checks": checks}
        )
    else:
        click.echo(str(verdict))
    exit_by(verdict)


def exit_by(verdict: "Verdict") -> NoReturn:
    click.get_current_context().exit(_EXIT_CODES[verdict.outcome])
