"""Arguments and flags that several commands share."""

from typing import Any

import click

from provefit._cli.reading import (  # noqa: F401
    Decorator,
    as_flags,
    assignment,
    labelled_rows,
    model_options,
    read_options,
    reading_labelled_rows,
    reading_new_rows,
    reading_training_rows,
    tabular,
)

FRACTION = click.FloatRange(0, 1, min_open=True, max_open=True)

model_file = click.argument("model_path", metavar="MODEL")
data_file = click.argument("data", metavar="DATA")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")
force = click.option(
    "--force", is_flag=True, help="Replace the output even if it cannot be made again."
)
delta = click.option(
    "--delta", type=FRACTION, default=0.05, show_default=True, help="Chance of a false guarantee."
)
prevalence = click.option(
    "--prevalence", type=FRACTION, help="The share of positives where the model will be used."
)
independent = click.option(
    "--independent", is_flag=True, help="Declare that rows which look alike are separate draws."
)
seed = click.option(
    "--seed",
    default="0",
    metavar="N|random",
    callback=lambda _, __, text: None if text == "random" else number(text),
    help="Seeds the draw of rows; 'random' draws a fresh seed and records it.  [default: 0]",
)


def number(text: str | None) -> Any:
    """A whole number, a fraction, or the word itself; the estimator checks which it allows."""
    for kind in (int, float):
        try:
            return None if text is None else kind(text)
        except ValueError:
            continue
    return text
