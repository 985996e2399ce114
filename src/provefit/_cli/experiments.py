"""What `provefit lab` and `provefit plan` share: options, and the running of an experiment."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from provefit import lab
from provefit._cli.messages import note


def option(name: str, default: Any, text: str, **more: Any) -> Any:
    return click.option(name, default=default, help=text, show_default=True, **more)


def run(name: str, output: str | None, as_json: bool, **settings: Any) -> None:
    """Print the result of the function of that name in `provefit.lab`, and write its plot."""
    from provefit._base.plots import plot_format

    if output is not None:
        plot_format(output)
    with _showing_progress():
        result = getattr(lab, name)(**settings)
    click.echo(result.to_json() if as_json else str(result))
    if output is not None:
        result.save_plot(output)
        note(f"Wrote the plot to {output}")


@contextmanager
def _showing_progress() -> Iterator[None]:
    logger, handler = logging.getLogger(lab.__name__), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)
