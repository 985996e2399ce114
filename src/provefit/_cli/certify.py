"""provefit certify"""

from typing import Any

import click

from provefit._cli import options


@click.command("certify", short_help="Bound a saved model's error on fresh rows.")
@options.model_file
@options.data_file
@options.delta
@options.prevalence
@options.seed
@options.as_json
@options.reading_labelled_rows
def command(
    model_path: str,
    data: str,
    delta: float,
    prevalence: float | None,
    seed: int | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Bound the true error of MODEL from DATA: labelled rows that played no part in making it."""
    from provefit._cli import results
    from provefit._estimators.fresh import certify_model
    from provefit._modelfile.document import read_model
    from provefit._report.guarantee_text import describe_certificate, positive_label
    from provefit._selection.sample import Sample

    model = read_model(model_path)
    rows = Sample.of(options.labelled_rows(model, data, reading))
    certificate = certify_model(model, rows, delta, seed)
    positive = positive_label(model)
    if as_json:
        results.print_json(results.of_certificate(certificate, positive, prevalence))
    else:
        click.echo(describe_certificate(certificate, positive=positive, prevalence=prevalence))
