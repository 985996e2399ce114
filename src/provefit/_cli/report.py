"""provefit report"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from provefit._base.errors import InputError
from provefit._base.files import check_output, replacing
from provefit._cli import options
from provefit._cli.options import note, notices, warn
from provefit._cli.reading import as_flags, reading_labelled_rows
from provefit._cli.verify import exit_by, replay_flag

if TYPE_CHECKING:
    from provefit._verify import Verdict


@click.command("report", short_help="Write a page that a reviewer can read.")
@options.model_file
@options.data_file
@click.option("-o", "--output", metavar="FILE", default="report.html", show_default=True)
@options.force
@click.option(
    "--validation",
    "validations",
    multiple=True,
    metavar="FILE",
    help="The rows of one of the model's validations, to verify that too.",
)
@replay_flag
@options.prevalence
@reading_labelled_rows
def command(
    model_path: str,
    data: str,
    output: str,
    force: bool,
    validations: tuple[str, ...],
    replay: bool,
    prevalence: float | None,
    reading: dict[str, Any],
) -> None:
    """Verify MODEL against DATA, and write one self-contained HTML page about it.

    DATA is the table that the model was fitted, certified or validated on, in any order of rows.
    The page is written whatever the verdict, and the exit status is that of `verify`.
    """
    from provefit._certify.follow_up import FollowUp
    from provefit._report.findings import CertifiedRows
    from provefit._report.page import render_page
    from provefit._store.outputs import over_report
    from provefit._workflows.verify import verify_file

    check_output(output, [model_path, data, *validations], over_report, force=force)
    model, rows, verdict, scored, first = verify_file(model_path, data, reading, replay)
    notices(rows.notices)
    follow_up = FollowUp.of(rows, model.goal)
    labels = rows.labels if follow_up is None else follow_up.labels(model.goal.positive)
    others = dict(_validated(model_path, path, reading) for path in validations)
    page = render_page(
        model.restated(prevalence),
        CertifiedRows(rows.table, labels, rows.groups, rows.subgroups, scored, first),
        verdict,
        model_name=Path(model_path).name,
        data_name=Path(data).name,
        flags=as_flags(reading),
        others=others,
    )
    with replacing(output) as stream:
        stream.write(page.encode(errors="backslashreplace"))
    note(f"Wrote {output}")
    verdicts = [verdict, *others.values()]
    for found in verdicts:
        _say(found)
    exit_by(next((found for found in verdicts if found.outcome == "fails"), verdict))


def _validated(model_path: str, data: str, reading: dict[str, Any]) -> "tuple[str | None, Verdict]":
    from provefit._workflows.verify import verify_file

    model, rows, verdict, *_ = verify_file(model_path, data, reading)
    if model.certificate.digest != rows.content.digest:
        raise InputError(
            f"--validation: no certificate in {model_path} is about the rows of {data}"
        )
    return rows.content.digest, verdict


def _say(verdict: "Verdict") -> None:
    for sign in verdict.warnings:
        warn(sign)
    if verdict.outcome == "fails":
        warn(f"the certificate does not hold: {'; '.join(verdict.problems)}")
    elif verdict.outcome == "not repeated":
        note(verdict.headline)
