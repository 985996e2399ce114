"""provefit monitor"""

from pathlib import Path
from typing import Any

import click

from provefit._base.errors import InputError
from provefit._base.files import check_output
from provefit._cli import options
from provefit._cli import reading as reading_flags
from provefit._cli.certify import without_flag
from provefit._cli.options import note, notices


@click.command("monitor", short_help="Watch a model's error on new batches.")
@options.model_file
@click.argument("batches", metavar="[DATA]...", nargs=-1)
@click.option("--log", metavar="FILE", help="Keeps the batches between runs, as JSON.")
@click.option("--plot", metavar="FILE", help="Draw the log in this .png, .svg or .pdf file.")
@options.force
@click.option("--against", metavar="NAME", help="Watch the bounds of this validation.")
@click.option(
    "--delta", type=options.FRACTION, help="Chance of ever a false alarm.  [default: 0.05]"
)
@without_flag
@options.independent
@options.as_json
@reading_flags.reading_labelled_rows
def command(
    model_path: str,
    batches: tuple[str, ...],
    log: str | None,
    plot: str | None,
    force: bool,
    against: str | None,
    delta: float | None,
    without: tuple[str, ...],
    independent: bool,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Add each table DATA to the log, and raise an alarm if errors exceed the certified bounds.

    Rows without labels give only hints of what has shifted. With no DATA, the log is shown.
    Exits with 0 if all is quiet, 1 if an alarm stands, and 2 if a file cannot be used.
    """
    for output in filter(None, (log, plot)):
        check_output(output, [model_path, *batches, *without])
    if log and plot and Path(log).resolve() == Path(plot).resolve():
        raise InputError("--log and --plot name the same file")
    if not batches and not (log and Path(log).exists()):
        raise InputError("give a table of new rows, or with --log a log that exists")
    from provefit._cli.options import print_json
    from provefit._report.layout import as_text
    from provefit._report.monitoring import describe_hints, log_as_data, log_blocks
    from provefit._store.document import read_model
    from provefit._workflows.certify import leave_out
    from provefit._workflows.monitor import Watch
    from provefit._workflows.reading import read_if_labelled, read_new
    from provefit._workflows.shifts import shifts, stability

    if plot is not None:
        from provefit._base.plots import check_plot, save_figure
        from provefit._report.monitoring_plot import plot_log

        check_plot(plot, force=force)
    watch = Watch(read_model(model_path), log, delta, against)
    model, hints, psi = watch.model, {}, {}
    for data in batches:
        name = "standard input" if data == "-" else Path(data).name
        if rows := read_if_labelled(model, data, reading):
            notices(rows.notices)
            sample = leave_out(model, rows, without, reading)
            if earlier := watch.add(sample, None if data == "-" else name, independent):
                notices([f"{name} is in the log already, as {earlier.name}, and counts once"])
            tables = [sample.table]
        else:
            notices([f"{name} has no labels, so it gives only hints, and is not counted"])
            tables = [part.table for part in read_new(model, data, reading)]
        hints[name], psi[name] = shifts(model, *tables), stability(model, *tables)

    if as_json:
        print_json(log_as_data(watch.log, model) | {"hints": hints, "psi": psi})
    else:
        click.echo(as_text(log_blocks(watch.log, model)))
        for name, found in hints.items():
            click.echo(f"\n{describe_hints(name, found, psi[name])}")
    if plot is not None:
        save_figure(plot_log(watch.log, model), plot)
    if log is None and watch.log.batches:
        note("Nothing was saved; --log FILE keeps these batches for the next run.")
    click.get_current_context().exit(int(watch.log.alarm))
