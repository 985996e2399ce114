"""provefit verify"""

from typing import TYPE_CHECKING, Any

import click

from provefit._cli import options

if TYPE_CHECKING:
    from provefit._modelfile.model import Model
    from provefit._tables import Dataset
    from provefit._verify import Verdict


@click.command("verify", short_help="Check a model's certificate against its data.")
@options.model_file
@options.data_file
@click.option("--replay", is_flag=True, help="Also fit again, to confirm the learning and search.")
@options.as_json
@options.reading_labelled_rows
def command(
    model_path: str, data: str, replay: bool, as_json: bool, reading: dict[str, Any]
) -> None:
    """Check the certificate in MODEL against DATA, the table it was fitted on.

    Exits with 0 if it holds, 1 if it does not, and 2 if a file cannot be read.
    """
    from provefit._cli.results import print_json

    model, rows, verdict = verified(model_path, data, reading)
    if replay:
        from provefit._estimators.verification import with_replay
        from provefit._selection.sample import Sample

        verdict = with_replay(verdict, model, Sample.of(rows), verbose=True)
    if as_json:
        checks = [found._asdict() for found in verdict.checks]
        print_json({"ok": verdict.ok, **vars(verdict), "checks": checks})
    else:
        click.echo(str(verdict))
    click.get_current_context().exit(0 if verdict.ok else 1)


def verified(
    model_path: str, data: str, reading: dict[str, Any]
) -> "tuple[Model, Dataset, Verdict]":
    """A file's model, even with a broken seal, its rows, and the verifier's verdict on them."""
    from provefit._modelfile.document import as_model, read_document
    from provefit._verify import check

    document = read_document(model_path)
    model = as_model(document, model_path)
    rows = options.labelled_rows(model, data, reading)
    return model, rows, check(document, rows.table, rows.labels.codes, rows.groups)
