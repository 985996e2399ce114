"""provefit report"""

from pathlib import Path
from typing import Any

import click

from provefit._cli import options
from provefit._cli.messages import note, warn
from provefit._cli.verify import verified
from provefit._files import check_output, replacing


@click.command("report", short_help="Write a page that a reviewer can read.")
@options.model_file
@options.data_file
@click.option("-o", "--output", metavar="FILE", default="report.html", show_default=True)
@options.prevalence
@options.reading_labelled_rows
def command(
    model_path: str, data: str, output: str, prevalence: float | None, reading: dict[str, Any]
) -> None:
    """Verify MODEL against DATA, and write one self-contained HTML page about it.

    If the certificate does not hold, the page says so and the exit status is 1.
    """
    check_output(output, [model_path, data])
    from provefit._report.page import render_page

    model, rows, verdict = verified(model_path, data, reading)
    page = render_page(
        model,
        table=rows.table,
        labels=rows.labels,
        verdict=verdict,
        model_name=Path(model_path).name,
        data_name=Path(data).name,
        prevalence=prevalence,
        flags=options.as_flags(reading),
    )
    with replacing(output) as stream:
        stream.write(page.encode(errors="backslashreplace"))
    note(f"Wrote {output}")
    if not verdict.ok:
        warn(f"the certificate does not hold: {'; '.join(verdict.problems)}")
        click.get_current_context().exit(1)
