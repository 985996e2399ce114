"""provefit fit"""

import sys
import warnings
from pathlib import Path
from typing import Any

import click

from provefit._base.errors import CertificateWarning
from provefit._base.files import check_output, is_replaced
from provefit._cli import options
from provefit._cli.learning import (
    By,
    Versus,
    by_flag,
    cluster,
    learning_flags,
    settings_for,
    versus_flag,
)
from provefit._cli.options import note, notices, number
from provefit._cli.reading import reading_training_rows
from provefit._cli.show import frontier_flag, print_evidence, print_model


@click.command("fit", short_help="Find a model for a table, and certify it.")
@options.data_file
@click.option("-o", "--output", metavar="FILE", help="Save the model here, as JSON.")
@options.force
@reading_training_rows
@learning_flags
@click.option("--design-size", type=number, metavar="N|SHARE", help="Rows set aside to learn from.")
@by_flag
@versus_flag
@frontier_flag
@click.option("--row", type=int, help="Take this row of the frontier instead of the best.")
@options.score_scale
@options.as_json
def command(
    data: str,
    output: str | None,
    force: bool,
    by: By,
    versus: Versus,
    frontier: bool,
    row: int | None,
    scoring: options.Scale,
    as_json: bool,
    reading: dict[str, Any],
    scheduler: str | None,
    **flags: Any,
) -> None:
    """Find a small model for the labelled table DATA, with a bound on its true error.

    DATA is a CSV, TSV, workbook, Parquet (file or folder), SPSS, Stata, SAS, ARFF, .npy or .npz
    file, or - for standard input.
    Ctrl-C ends the search and keeps the best model so far.
    """
    from provefit._base.budget import stopping_on_interrupt
    from provefit._base.checks import whole
    from provefit._report.lending import scaled
    from provefit._store.document import write_model
    from provefit._store.outputs import over_model
    from provefit._tables import read_training
    from provefit._workflows.fit import counted_fit
    from provefit._workflows.reading import read_options, without_folders
    from provefit._workflows.split import use_locked_rows

    if output is not None:
        check_output(output, [data], over_model(), force=force)
    if any(scoring) and flags["family"] == "auto":
        flags["family"] = "scorecard"
    sample = read_training(data, read_options(versus.reading(by.reading(reading))))
    notices(sample.notices)
    sample, settings = without_folders(sample, data), settings_for(flags, by, sample, versus)
    if sys.stdout.isatty() and not as_json:  # the screen repeats them
        warnings.simplefilter("ignore", CertificateWarning)
    folder = Path(output).resolve().parent if output and is_replaced(Path(output)) else None
    with (
        cluster(scheduler),
        stopping_on_interrupt() as interrupted,
        counted_fit(settings, sample, folder) as offers,
    ):
        model = offers.chosen
        if row is not None:
            model = offers[whole("the frontier's row", row, 0, len(offers) - 1)]
        if interrupted.is_set():
            note("Interrupted: this is the best model so far, and its guarantee holds.")
        use_locked_rows(sample, offers.chosen, data, *filter(None, [output]))
    model = model if model.rule.constant else scaled(model, *scoring)
    if output is not None:
        write_model(model, output)
    print_model(model, frontier, as_json, said=sample.notices)
    if model.scale and not as_json:
        print_evidence(model, sample)
    if output is None:
        note("Nothing was saved; -o FILE saves the model.")
