"""The flags that ask for targets and subgroups."""

from collections.abc import Callable
from typing import Any, NamedTuple

import click

from provefit._base.errors import InputError
from provefit._cli.options import FRACTION, number

_TARGETS = {
    "--min-sensitivity": "Certify this, with the fewest false alarms.",
    "--min-specificity": "Certify this, with the fewest misses.",
    "--max-error": "Decide as many rows as this error allows; leave the rest to a person.",
    "--min-npv": "Rule out as many rows as this negative predictive value allows.",
    "--min-ppv": "Rule in as many rows as this positive predictive value allows.",
}

TARGET_FLAGS = tuple(
    click.option(flag, type=FRACTION, help=text) for flag, text in _TARGETS.items()
)


class By(NamedTuple):
    """The columns to break errors down by, and the cuts given for some of them."""

    columns: tuple[str, ...]
    cuts: dict[str, list[Any]]

    @classmethod
    def of(cls, texts: tuple[str, ...]) -> "By":
        columns: list[str] = []
        cuts: dict[str, list[Any]] = {}
        for text in texts:
            name, equals, values = text.rpartition("=")
            given = [number(value.strip()) for value in values.split(",")]
            # A name may hold "=" itself; cuts are numbers or dates.
            if not equals or not name or not any(char.isdigit() for char in values):
                name, given = text, []
            if name in columns:
                raise InputError(f"--by names {name!r} twice")
            columns.append(name)
            cuts |= {name: given} if given else {}
        return cls(tuple(columns), cuts)

    def reading(self, given: dict[str, Any]) -> dict[str, Any]:
        """The flags for reading a table, with these columns."""
        return given | {"by": self.columns} if self.columns else given

    def cuts_by_name(self, names: tuple[str, ...]) -> dict[str, list[Any]] | None:
        """`names` are the columns as the file spells them."""
        spelt = dict(zip(self.columns, names, strict=False))
        return {spelt.get(name, name): cuts for name, cuts in self.cuts.items()} or None


by_flag: Callable[[Callable[..., Any]], Callable[..., Any]] = click.option(
    "--by",
    multiple=True,
    metavar="COLUMN[=CUTS]",
    callback=lambda _, __, texts: By.of(texts),
    help="Give the errors in each subgroup of this column, as in --by sex or --by age=50,65.",
)
