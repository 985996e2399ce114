"""provefit report"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from provefit._base.errors import InputError
from provefit._base.files import check_output, is_replaced, replacing
from provefit._base.plots import PLOT_FORMATS
from provefit._cli import options
from provefit._cli.options import note, notices, warn
from provefit._cli.reading import as_flags, reading_labelled_rows
from provefit._cli.verify import exit_by, replay_flag

if TYPE_CHECKING:
    from provefit._base.arrays import Ints
    from provefit._report.cohorts import Cohort
    from provefit._report.findings import Findings
    from provefit._store.model import Model
    from provefit._tables import Sample
    from provefit._verify import Verdict
    from provefit._workflows.verify import Verified

_ENDINGS = (".html", ".htm", ".docx")


@click.command("report", short_help="Write a page or a Word file for a reviewer.")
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
@click.option("--figures", metavar="FOLDER", help="Also save each figure as a file here.")
@click.option("--figure-format", type=click.Choice(PLOT_FORMATS), default="png", show_default=True)
@replay_flag
@options.prevalence
@reading_labelled_rows
def command(
    model_path: str,
    data: str,
    output: str,
    force: bool,
    validations: tuple[str, ...],
    figures: str | None,
    figure_format: str,
    replay: bool,
    prevalence: float | None,
    reading: dict[str, Any],
) -> None:
    """Verify MODEL against DATA, and write a report: one HTML page, or Word for -o NAME.docx.

    DATA is the table that the model was fitted, certified or validated on, in any order of rows.
    The report is written whatever the verdict, and the exit status is that of `verify`.
    """
    from provefit._report.findings import CertifiedRows
    from provefit._report.page import render_page
    from provefit._report.report import Report
    from provefit._store.outputs import over_report
    from provefit._workflows.verify import verify_file

    check_output(output, [model_path, data, *validations], over_report, force=force)
    ending = Path(output).suffix.lower()
    if ending not in _ENDINGS and is_replaced(Path(output)):
        raise InputError(f"cannot write the report {output}: end its name in .html or .docx")
    if figures is not None and Path(figures).is_file():
        raise InputError(f"{figures} is a file; name a folder for the figures")
    model, rows, verdict, scored, first = verify_file(model_path, data, reading, replay)
    notices(rows.notices)
    labels = _outcomes(model, rows)
    certified = CertifiedRows(rows.table, labels, rows.groups, rows.subgroups, scored, first)
    others = {path: _validated(model_path, path, reading) for path in validations}
    report = Report(
        model.restated(prevalence),
        certified,
        verdict,
        model_name=Path(model_path).name,
        data_name=Path(data).name,
        flags=as_flags(reading),
        others={found.sample.content.digest: found.verdict for found in others.values()},
    )
    if ending == ".docx":
        from provefit._report.word import render_word

        content = render_word(report, _cohorts(model, rows, data, others))
    else:
        content = render_page(report).encode(errors="backslashreplace")
    with replacing(output) as stream:
        stream.write(content)
    note(f"Wrote {output}")
    if figures is not None and report.found is not None:
        _save_figures(report.found, Path(figures), figure_format, force)
    verdicts = [verdict, *(found.verdict for found in others.values())]
    for found in verdicts:
        _say(found)
    exit_by(next((found for found in verdicts if found.outcome == "fails"), verdict))


def _validated(model_path: str, data: str, reading: dict[str, Any]) -> "Verified":
    from provefit._workflows.verify import verify_file

    found = verify_file(model_path, data, reading)
    if found.model.certificate.digest != found.sample.content.digest:
        raise InputError(
            f"--validation: no certificate in {model_path} is about the rows of {data}"
        )
    return found


def _outcomes(model: "Model", rows: "Sample") -> "Ints":
    """The labels, by the horizon if the model has one."""
    from provefit._certify.follow_up import FollowUp

    follow_up = FollowUp.of(rows, model.goal)
    return rows.labels if follow_up is None else follow_up.labels(model.goal.positive)


def _cohorts(
    model: "Model", rows: "Sample", data: str, others: "dict[str, Verified]"
) -> "list[Cohort]":
    """A split's design rows come first, if they are those that the model was made from."""
    from provefit._report.cohorts import Cohort
    from provefit._workflows.reading import read_labelled
    from provefit._workflows.split import DESIGN, LOCKED, split_beside

    tables = {f"The rows of {Path(data).name}": rows}
    with suppress(InputError):  # the report does not depend on them
        if model.origin is not None and split_beside(data, LOCKED):
            design = read_labelled(model, Path(data).with_name(DESIGN), {})
            if design.content.digest == model.origin.digest:
                tables = {"The development cohort": design, "The test cohort": rows}
    for path, found in others.items():
        name = found.model.origin.certified_on if found.model.origin else Path(path).name
        tables[f"The cohort {name}"] = found.sample
    return [Cohort(name, sample.table, _outcomes(model, sample)) for name, sample in tables.items()]


def _save_figures(found: "Findings", folder: Path, kind: str, force: bool) -> None:
    from provefit._base.plots import check_plot, save_figure
    from provefit._report.figures import DPI, figure_of

    folder.mkdir(parents=True, exist_ok=True)
    for title, chart, _ in found.charts:
        path = folder / f"{title.lower().replace(' ', '-')}.{kind}"
        check_plot(path, force=force)
        save_figure(figure_of(chart), path, DPI)
        note(f"Wrote {path}")


def _say(verdict: "Verdict") -> None:
    for sign in verdict.warnings:
        warn(sign)
    if verdict.outcome == "fails":
        warn(f"the certificate does not hold: {'; '.join(verdict.problems)}")
    elif verdict.outcome == "not repeated":
        note(verdict.headline)
