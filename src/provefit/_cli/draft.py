"""provefit draft"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from provefit._cli import options
from provefit._cli import reading as reading_flags
from provefit._cli.learning import cluster, learning_flags
from provefit._cli.messages import note, notices, warn
from provefit._cli.statements import By, by_flag
from provefit._errors import InputError
from provefit._files import check_output

if TYPE_CHECKING:
    from provefit._modelfile.model import Schema
    from provefit._selection.sample import Sample
    from provefit._study.locking import Split
    from provefit._tables import Dataset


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
@click.option("--rule", metavar="FILE", help="Try this TOML rule instead of learning one.")
@click.option(
    "--locked",
    type=click.IntRange(1, 10**12),
    metavar="N",
    help="The rows, or groups, to certify on.  [default: as split, or as many as here]",
)
@reading_flags.reading_training_rows
@learning_flags
@by_flag
@options.as_json
def command(
    data: str,
    outputs: tuple[str, ...],
    rule: str | None,
    locked: int | None,
    by: By,
    as_json: bool,
    reading: dict[str, Any],
    family: str,
    size: int | str | None,
    seed: int | None,
    scheduler: str | None,
    quiet: bool,
    **flags: Any,
) -> None:
    """Learn a rule from all of DATA, with a cross-validated estimate and no guarantee.

    Draft as often as you like, with any flags of fit. Then certify one draft, once, on rows that
    split locked away. On split's design.csv, the reading flags of the split apply.
    """
    for output in outputs:
        check_output(output, [data, *filter(None, [rule])])
    from provefit._cli.estimator import estimator_for
    from provefit._cli.results import print_json
    from provefit._study import locking
    from provefit._study.draft_text import describe_draft, draft_as_data
    from provefit._study.drafting import learn_draft
    from provefit._study.written.binding import draft_of, read_for
    from provefit._study.written.reading import is_rule_file, read_written
    from provefit._tables import read_training

    reading = by.reading(reading)
    if locking.split_beside(data, locking.LOCKED):
        warn(f"{data} holds the locked rows; once drafted from, they can certify nothing")
    if split := locking.split_beside(data, locking.DESIGN):
        reading, locked = split.flags_with(reading), locked or split.locked
    if rule is None:
        sample, schema = _rows(read_training(data, reading_flags.read_options(reading)), split)
        estimator = estimator_for(family, size, flags, len(sample.classes))
        cuts = by.cuts_by_name(schema.reading.by if schema.reading else ())
        estimator.set_params(random_state=seed, verbose=not quiet, subgroup_cuts=cuts)
        with cluster(scheduler):
            draft = learn_draft(estimator, sample, schema, locked, any(map(is_rule_file, outputs)))
    else:
        _refuse_flags("family", "size", "scheduler", *flags.keys() - {"delta"})
        if by.cuts:
            raise InputError("with --rule, give the cuts of --by to certify")
        written = read_written(rule)
        sample, schema = _rows(read_for(written, data, reading, alone=False), split)
        draft = draft_of(written, schema, sample, met=True, locked=locked, delta=flags["delta"])

    if as_json:
        print_json(draft_as_data(draft))
    else:
        click.echo(describe_draft(draft, whole=False))
    if locked is None:
        note("That assumes as many locked rows as there are here; --locked N gives their number.")
    # A rule that TOML cannot hold is refused, and that must not cost the other files.
    for output in sorted(outputs, key=is_rule_file):
        draft.save(output, made_from=data if Path(data).is_file() else None)
    if not outputs:
        note("Nothing was saved; -o draft.json saves the draft, and -o rule.toml one to edit.")


def _rows(dataset: "Dataset", split: "Split | None") -> "tuple[Sample, Schema]":
    """With all the classes of the split table, since a rare one may be wholly locked away."""
    import numpy as np

    from provefit._study.drafts import described
    from provefit._tables import Labels

    notices(dataset.notices)
    labels = dataset.labels
    same_target = split is not None and split.reading.target == dataset.options.target
    if split and same_target and set(labels.classes) < set(split.classes):
        codes = np.array([split.classes.index(label) for label in labels.classes])[labels.codes]
        dataset = replace(dataset, labels=Labels(split.classes, codes, np.array(split.classes)))
    return described(dataset)


def _refuse_flags(*names: str) -> None:
    context = click.get_current_context()
    for flag in context.command.params:
        given = context.get_parameter_source(flag.name or "") is ParameterSource.COMMANDLINE
        if given and flag.name in names:
            raise InputError(f"{flag.opts[0]} does not apply to --rule: the file says it all")
