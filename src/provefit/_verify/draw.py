"""The draw that gives each row its role."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np

from provefit._arrays import Bools, Ints
from provefit._verify.claims import Refuted, demand


class Roles(NamedTuple):
    """Two masks over the rows. `drawn` marks one row of each unit that is not a design unit."""

    design: Bools
    drawn: Bools

    def demand_design(self, row: int | None, what: str) -> int:
        return _demand_role(self.design, row, what, "a design row")

    def demand_anchor(self, row: int | None, what: str) -> int:
        role = "a row that could be scored (not a design row, nor a group's unused row)"
        return _demand_role(self.drawn, row, what, role)


def redraw(seed: int, labels: Ints, groups: Ints | None, listed: list[int]) -> Roles:
    """The roles that follow from the seed. The listed design rows must be the ones drawn."""
    n_rows = len(labels)
    demand(all(0 <= row < n_rows for row in listed), "a design row is not in the data")
    units = np.arange(n_rows) if groups is None else _by_first_appearance(groups)
    base = sha256(b"%d\n" % seed + _by_first_appearance(labels).astype("<u4").tobytes()).digest()

    design = np.zeros(n_rows, dtype=bool)
    if listed:
        order = _shuffled(base + b"unit", int(units.max()) + 1)
        design = np.isin(units, order[: len(np.unique(units[listed]))])
    demand(
        np.flatnonzero(design).tolist() == listed,
        f"the design rows are not the ones that seed {seed} draws",
    )

    drawn = ~design
    if groups is not None:
        backwards = _shuffled(base + b"row", n_rows)[::-1]
        first = dict(zip(units[backwards].tolist(), backwards.tolist(), strict=True))
        drawn &= np.isin(np.arange(n_rows), list(first.values()))
    demand(drawn.any(), "no row is left to score")
    return Roles(design, drawn)


def _demand_role(mask: Bools, row: int | None, what: str, role: str) -> int:
    if row is None:
        raise Refuted(f"{what} names no row")
    demand(0 <= row < len(mask) and mask[row], f"{what} names row {row}, which is not {role}")
    return row


def _by_first_appearance(values: Ints) -> Ints:
    codes: dict[int, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values.tolist()], np.int64)


def _shuffled(prefix: bytes, count: int) -> Ints:
    keys = np.empty(count, dtype=np.uint64)
    for position in range(count):
        hashed = sha256(prefix + position.to_bytes(8, "little")).digest()
        keys[position] = int.from_bytes(hashed[:8], "big")
    return keys.argsort(kind="stable")
