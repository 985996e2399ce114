"""provefit certify"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from provefit._base.errors import InputError
from provefit._base.files import check_output, sole_writer
from provefit._base.text import printable
from provefit._cli import options
from provefit._cli import reading as reading_flags
from provefit._cli.learning import By, Versus, by_flag, versus_flag
from provefit._cli.options import note, notices

if TYPE_CHECKING:
    from provefit._store.model import Model, Schema
    from provefit._tables import Sample
    from provefit._workflows.drafts import Draft

without_flag = click.option(
    "--without",
    multiple=True,
    metavar="TABLE",
    help="Leave out the rows that are in this table, which the model has met.",
)


@click.command("certify", short_help="Certify a draft, a rule or a model on fresh rows.")
@click.argument("files", metavar="[MODEL] DATA", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="Save the certified model here.")
@options.force
@click.option("--name", help="Of these rows. A model then keeps its certificate beside this one.")
@click.option("--score", metavar="COLUMN", help="In place of MODEL: an outside model's scores.")
@click.option("--at", type=float, metavar="CUT", help="With --score: positive at this or more.")
@click.option("--bands", metavar="N,N,...", help="With --score: where its bands of risk begin.")
@click.option("--positive", metavar="LABEL", help="With --score: the class of high scores.")
@click.option("--horizon", type=float, help="With --score and --time: the event by this time.")
@without_flag
@by_flag
@versus_flag
@click.option(
    "--delta", type=options.FRACTION, help="Chance of a false guarantee.  [default: 0.05]"
)
@options.independent
@options.prevalence
@options.seed
@options.as_json
@reading_flags.reading_labelled_rows
def command(
    files: tuple[str, ...],
    output: str | None,
    force: bool,
    name: str | None,
    without: tuple[str, ...],
    by: By,
    versus: Versus,
    delta: float | None,
    independent: bool,
    prevalence: float | None,
    seed: int | None,
    as_json: bool,
    reading: dict[str, Any],
    **outside: Any,
) -> None:
    """Bound the true error of MODEL from DATA: labelled rows that played no part in making it.

    MODEL is a draft, a rule written as a .toml file, or a model file. Certify one rule on these
    rows, once. A model that was certified before gains a further validation. The exit status is 1
    if the rows contradict its certificate.
    """
    from provefit._base import checks
    from provefit._cli.show import print_model
    from provefit._report.guarantee_text import describe_certificate
    from provefit._store.document import write_model
    from provefit._store.outputs import over_model
    from provefit._store.written.reading import is_rule_file
    from provefit._workflows.certify import Certification, leave_out, save_fresh_rows
    from provefit._workflows.drafts import Draft
    from provefit._workflows.reading import without_folders
    from provefit._workflows.split import use_locked_rows

    scored = outside["score"] is not None
    if len(files) != 2 - scored or (outside["at"] is not None) != scored:
        raise click.UsageError("give MODEL and DATA, or DATA with --score COLUMN --at CUT")
    if not scored and any(value is not None for value in outside.values()):
        raise click.UsageError("--bands, --positive and --horizon go with --score")
    model_path, data, reading = files[0], files[-1], versus.reading(by.reading(reading))
    if output is not None:
        check_output(output, [data, *without, *filter(is_rule_file, [model_path])])
    with sole_writer(output):
        source: Draft | Model
        if scored:
            source, rows = _scores(data, reading, **outside)
        else:
            source, rows = _source_and_rows(model_path, data, reading, name, delta)
        if versus.column and rows.versus is None:
            raise InputError(f"the table has no column {versus.column!r} for --versus")
        source, names = _with_subgroups(source, rows, by)
        sample = leave_out(source, without_folders(rows, data), without, reading)
        whole, view, contradiction = Certification(
            delta=delta,
            seed=checks.seed(seed),
            name=name,
            label="" if data == "-" else Path(data).stem,
            cuts=by.cuts_by_name(names),
            prevalence=prevalence,
            independent=independent,
            versus_cut=versus.cut,
        ).of(source, sample)
        if output is not None:
            kept = [model_path] if whole is view else []
            check_output(output, kept, over_model(whole), force=force)
        use_locked_rows(sample, view, data, model_path, *filter(None, [output]))
        if output is not None:
            if len(sample.labels) < len(rows.labels):
                path = save_fresh_rows(sample, data, Path(output))
                note(f"Wrote the fresh rows to {path}; give that table to verify and report.")
            write_model(whole, output)
    if contradiction is not None and not as_json:
        click.echo(printable(f"These rows CONTRADICT the model's certificate: {contradiction}."))
        click.echo()
    if output is None and not as_json and not isinstance(source, Draft):
        click.echo(describe_certificate(view.certificate))
    else:
        print_model(view, False, as_json, said=view.notices, contradiction=contradiction)
    if output is None:
        note("Nothing was saved; -o FILE saves the model with this certificate.")
    elif whole is not view:
        note(f"{output} holds this as the validation {whole.validations[-1].name!r}.")
    click.get_current_context().exit(int(contradiction is not None))


def _source_and_rows(
    path: str, data: str, reading: dict[str, Any], name: str | None, delta: float | None
) -> "tuple[Draft | Model, Sample]":
    from provefit._store.written.reading import is_rule_file, read_written
    from provefit._tables import read_scored
    from provefit._workflows.certify import adds_validation, read_source
    from provefit._workflows.drafts import with_split_classes
    from provefit._workflows.reading import read_labelled, read_options, with_flags
    from provefit._workflows.split import LOCKED, split_beside
    from provefit._workflows.written import read_for, to_certify

    split, source = split_beside(data, LOCKED), None if is_rule_file(path) else read_source(path)
    if source is None:
        written, given = read_written(path), split.flags_with(reading) if split else reading

        def read_like(schema: "Schema") -> "Sample":
            how = read_options(with_flags(schema.reading, given), schema.reading)
            return read_scored(data, how, schema.columns, schema.named, schema.classes)

        def read_alone() -> "Sample":
            return with_split_classes(read_for(written, data, given, alone=True), data)

        source, rows = to_certify(written, given, read_alone, read_like, delta)
    else:
        # Rows that were locked by group are no sample of rows, however the model was made.
        if split and split.reading.group:
            reading = {"group": split.reading.group} | reading
        rows = read_labelled(source, data, with_flags(source.schema.reading, reading))
        if rows.options.group and not adds_validation(source, name):  # for its verifier
            source = _reading_with(source, rows, group=rows.options.group)
    notices(rows.notices)
    return source, rows


def _scores(
    data: str,
    reading: dict[str, Any],
    score: str,
    at: float,
    bands: str | None,
    positive: str | None,
    horizon: float | None,
) -> "tuple[Draft, Sample]":
    from provefit._base import checks
    from provefit._fit.task import goal_of
    from provefit._tables.labels import positive_needed
    from provefit._workflows.outside import scored_draft
    from provefit._workflows.reading import read_column

    rows = read_column(data, score, reading)
    notices(rows.notices)
    goal = goal_of({"pos_label": positive, "horizon": horizon}, rows.classes)
    if not goal.named and len(rows.classes) == 2:
        raise positive_needed("--score", rows.classes)
    edges = checks.numbers("--bands", [*map(options.number, bands.split(","))]) if bands else ()
    return scored_draft(rows, goal, at, [*map(float, edges)]), rows


def _with_subgroups(
    source: "Draft | Model", rows: "Sample", by: By
) -> "tuple[Draft | Model, tuple[str, ...]]":
    """The columns of --by as they are spelt, and a model whose verifier will read them too."""
    from provefit._tables.spelling import locate, quoted

    found = [column.name for column in rows.subgroups.columns] if rows.subgroups else []
    names = []
    for column, j in zip(by.columns, locate(by.columns, found), strict=True):
        if j is None:
            raise InputError(f"the table has no column {quoted(column)} for --by")
        names.append(found[j])
    if not names:
        return source, ()
    stored = (source.schema.reading or rows.options).by
    return _reading_with(source, rows, by=tuple(dict.fromkeys((*stored, *names)))), tuple(names)


def _reading_with(source: "Draft | Model", rows: "Sample", **changes: Any) -> "Draft | Model":
    from msgspec.structs import replace

    how = replace(source.schema.reading or rows.options, **changes)
    return replace(source, schema=replace(source.schema, reading=how))
