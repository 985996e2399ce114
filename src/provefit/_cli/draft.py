"""provefit draft"""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from provefit._base.errors import InputError
from provefit._cli import options
from provefit._cli import reading as reading_flags
from provefit._cli.learning import (
    By,
    Versus,
    by_flag,
    cluster,
    learning_flags,
    settings_for,
    versus_flag,
)
from provefit._cli.options import note, notices, warn


@click.command("draft", short_help="Learn a rule from all rows, and claim nothing yet.")
@options.data_file
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Save the draft here; in a .toml file you can edit it. May be repeated.",
)
@options.force
@click.option("--rule", metavar="FILE", help="Try this TOML rule instead of learning one.")
@click.option("--refit", is_flag=True, help="With --rule: keep its lines, and learn their points.")
@click.option(
    "--locked",
    type=click.IntRange(1, 10**12),
    metavar="N",
    help="The rows, or groups, to certify on.  [default: as split, or as many as here]",
)
@reading_flags.reading_training_rows
@learning_flags
@by_flag
@versus_flag
@options.as_json
def command(
    data: str,
    outputs: tuple[str, ...],
    force: bool,
    rule: str | None,
    refit: bool,
    locked: int | None,
    by: By,
    versus: Versus,
    as_json: bool,
    reading: dict[str, Any],
    scheduler: str | None,
    **flags: Any,
) -> None:
    """Learn a rule from all of DATA, with a cross-validated estimate and no guarantee.

    Draft as often as you like, with any flags of fit. Then certify one draft, once, on rows that
    split locked away. On split's design.csv, the reading flags of the split apply.
    """
    from provefit._cli.options import print_json
    from provefit._fit.subjects import as_separate_draws
    from provefit._report.draft_text import describe_draft, draft_as_data
    from provefit._store.written.reading import is_rule_file, read_written
    from provefit._tables import read_training
    from provefit._workflows import split as locking
    from provefit._workflows.drafting import learn_draft
    from provefit._workflows.drafts import check_draft_output, with_split_classes
    from provefit._workflows.reading import read_options
    from provefit._workflows.written import draft_of, forgotten, read_for

    for output in outputs:
        check_draft_output(output, [data, *filter(None, [rule])], force=force)
    reading = versus.reading(by.reading(reading))
    if split := locking.split_beside(data, locking.DESIGN):
        reading, locked = split.flags_with(reading), locked or split.locked
    if rule is not None and not is_rule_file(rule):
        raise InputError(f"--rule takes a .toml file, not {rule}")
    if refit and rule is None:
        raise InputError("--refit needs --rule")
    written = None if rule is None else read_written(rule)
    if written is None:
        sample = read_training(data, read_options(reading))
    else:
        sample = read_for(written, data, reading, alone=False)
    notices(sample.notices)
    sample = with_split_classes(sample, data)
    if written is None:
        settings = settings_for(flags, by, sample, versus)
        with cluster(scheduler):
            draft = learn_draft(settings, sample, locked, any(map(is_rule_file, outputs)))
    else:
        _refuse_flags("scheduler", *flags.keys() - {"delta", "seed", "quiet", "independent"})
        if by.cuts:
            raise InputError("with --rule, give the cuts of --by to certify")
        sample = as_separate_draws(sample, flags["independent"])
        draft = draft_of(
            written, sample, met=True, locked=locked, delta=flags["delta"], refit=refit
        )
        origin = written.made_from
        if outputs and origin and origin.resolve() != Path(data).resolve():
            warn(forgotten(written))
    if locking.use_locked_rows(sample, None, data):
        warn(f"{data} holds the locked rows; once drafted from, they can certify nothing")

    if as_json:
        print_json(draft_as_data(draft))
    else:
        click.echo(describe_draft(draft, whole=False))
    if locked is None:
        note("That assumes as many locked rows as there are here; --locked N gives their number.")
    # A rule that TOML cannot hold is refused, and that must not cost the other files.
    for output in sorted(outputs, key=is_rule_file):
        draft.save(output, made_from=data if Path(data).is_file() else None, force=force)
    if not outputs:
        note("Nothing was saved; -o draft.json saves the draft, and -o rule.toml one to edit.")


def _refuse_flags(*names: str) -> None:
    context = click.get_current_context()
    for flag in context.command.params:
        given = context.get_parameter_source(flag.name or "") is ParameterSource.COMMANDLINE
        if given and flag.name in names:
            raise InputError(f"{flag.opts[0]} does not apply to --rule: the file says it all")
