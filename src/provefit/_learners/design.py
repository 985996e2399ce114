"""The rows that a learner is given, and the weighted rules that it hands back."""

from collections.abc import Callable
from typing import NamedTuple

from provefit._base.arrays import Ints
from provefit._rules.rule import Rule
from provefit._tables.table import Table


class Design(NamedTuple):
    """Design rows in the order drawn, so that a smaller design is a prefix of a larger one.

    `positions` are their places in the whole table, and `groups` is None without groups.
    """

    table: Table
    labels: Ints
    positions: Ints
    groups: Ints | None


class DesignSource:
    """Hands out design rows. Whatever was once handed out is never scored.

    A unit is a row, or a group of rows where there are groups.
    """

    def __init__(self, n_units: int, first: Callable[[int], Design]) -> None:
        self.n_units = n_units
        self.taken = 0
        self._first = first

    def take(self, n_units: int) -> Design:
        """The first `n_units` units of the draw; at least one is given and one is left."""
        n_units = max(min(n_units, self.n_units - 1), 1)
        self.taken = max(self.taken, n_units)
        return self._first(n_units)


class Proposal(NamedTuple):
    """A rule learned on design rows. Its share of delta is its part of all the weights."""

    rule: Rule
    weight: int
