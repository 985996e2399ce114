"""Remarks for standard error, which leave standard output to the results."""

from collections.abc import Iterable

import click


def warn(message: str) -> None:
    _say(f"Warning: {message}")


def note(*messages: str) -> None:
    for message in messages:
        _say(message)


def notices(messages: Iterable[str]) -> None:
    note(*(f"Note: {message}" for message in messages))


def _say(message: str) -> None:
    from provefit._tables import printable

    click.echo(printable(message), err=True)
