"""The draw that gives each row its role."""

from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._verify.claims import Refuted, demand

_ROW_KEYS = ("row", "border", "rows")


class Roles(NamedTuple):
    """Two masks over the rows. `drawn` marks one row of each unit that is not a design unit."""

    design: Bools
    drawn: Bools

    def demand_design(self, row: int | None, what: str) -> int:
        return _demand_role(self.design, row, what, "a design row")

    def demand_anchor(self, row: int | None, what: str) -> int:
        role = "a row that could be scored (not a design row, nor a group's unused row)"
        return _demand_role(self.drawn, row, what, role)


class Ranking(NamedTuple):
    """What the draw starts from: the row of each rank, the rank of its group, and a salt."""

    rows: Ints
    groups: Ints | None
    salt: bytes


def redraw(seed: int, ranking: Ranking, n_design_rows: int) -> Roles:
    """The roles that follow from the seed. The design rows are those of the first units drawn."""
    n_rows, units, base = len(ranking.rows), _units(ranking), _base(seed, ranking)

    design = np.zeros(n_rows, dtype=bool)
    if n_design_rows:
        order = _shuffled(base + b"unit", int(units.max()) + 1)
        design = np.isin(units, order[np.bincount(units)[order].cumsum() <= n_design_rows])
    demand(design.sum() == n_design_rows, f"seed {seed} cannot draw {n_design_rows} design rows")

    drawn = ~design
    if ranking.groups is not None:
        backwards = ranking.rows[_shuffled(base + b"row", n_rows)[::-1]]
        first = dict(zip(units[backwards].tolist(), backwards.tolist(), strict=True))
        drawn &= np.isin(np.arange(n_rows), list(first.values()))
    demand(drawn.any(), "no row is left to score")
    return Roles(design, drawn)


def turns(seed: int, ranking: Ranking) -> Ints:
    """When the unit of each row is drawn."""
    units = _units(ranking)
    order = _shuffled(_base(seed, ranking) + b"unit", int(units.max()) + 1)
    return order.argsort()[units]


def _units(ranking: Ranking) -> Ints:
    units = np.empty(len(ranking.rows), dtype=np.int64)
    units[ranking.rows] = np.arange(len(units)) if ranking.groups is None else ranking.groups
    return units


def _base(seed: int, ranking: Ranking) -> bytes:
    return sha256(b"%d\n" % seed + ranking.salt).digest()


def _demand_role(mask: Bools, row: int | None, what: str, role: str) -> int:
    if row is None:
        raise Refuted(f"{what} names no row")
    demand(0 <= row < len(mask) and mask[row], f"{what} names row {row}, which is not {role}")
    return row


def _shuffled(prefix: bytes, count: int) -> Ints:
    keys = np.empty(count, dtype=np.uint64)
    for position in range(count):
        hashed = sha256(prefix + position.to_bytes(8, "little")).digest()
        keys[position] = int.from_bytes(hashed[:8], "big")
    return keys.argsort(kind="stable")


def located(part: Any, ranking: Ranking, is_row: bool = False) -> Any:
    """A hypothesis that names its rows by their positions in the data, in place of their ranks."""
    if isinstance(part, dict):
        return {key: located(item, ranking, key in _ROW_KEYS) for key, item in part.items()}
    if isinstance(part, list):
        return [located(item, ranking, is_row) for item in part]
    if not is_row or part is None:
        return part
    demand(0 <= part < len(ranking.rows), f"the rule names row {part}, which is not in the data")
    return int(ranking.rows[part])
