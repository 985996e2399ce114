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
@click.option(
    "--expect",
    multiple=True,
    metavar="CONDITION",
    help="Exit with 1 unless this is certified too: precision>=0.8, auc>=0.7, error<=0.1, ...",
)
@options.as_json
@reading_labelled_rows
def command(
    model_path: str,
    data: str,
    replay: bool,
    expect: tuple[str, ...],
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Check the certificate in MODEL against DATA, the table it is about, in any order of rows.

    Exits with 0 if it holds, 1 if it does not, 2 if a file cannot be read, and 3 if a replay
    with another release or platform did not repeat the fit.
    """
    from provefit._workflows.expect import Expectation
    from provefit._workflows.verify import meeting, verify_file

    expectations = [Expectation.of(text) for text in expect]
    verified = verify_file(model_path, data, reading, replay)
    notices(verified.sample.notices)
    verdict, met, conclusion = verified.verdict, *meeting(verified, expectations)
    if as_json:
        checks = [found._asdict() for found in verdict.checks]
        content = {"ok": verdict.ok, "outcome": verdict.outcome, **vars(verdict), "checks": checks}
        options.print_json(content | {"expected": met})
    else:
        click.echo(str(verdict))
        if conclusion:
            click.echo("\n".join(["", *conclusion]))
    if not all(met.values()):
        click.get_current_context().exit(1)
    exit_by(verdict)


def exit_by(verdict: "Verdict") -> NoReturn:
    click.get_current_context().exit(_EXIT_CODES[verdict.outcome])
