"""The draw that gives each row its role."""

from base64 import b64decode
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._tables.content import Content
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


class Ranking(NamedTuple):
    """What the draw starts from: the row of each rank, the rank of its group, and a salt."""

    rows: Ints
    groups: Ints | None
    salt: bytes


def by_position(labels: Ints, groups: Ints | None) -> Ranking:
    """Format 1."""
    pattern = _by_first_appearance(labels).astype("<u4").tobytes()
    units = None if groups is None else _by_first_appearance(groups)
    return Ranking(np.arange(len(labels)), units, pattern)


def by_content(
    order: str, content: Content, keys: list[np.ndarray], groups: Ints | None
) -> Ranking:
    """The file's order may differ from that of the content only among rows that are alike."""
    rows = np.frombuffer(b64decode(order), "<u4").astype(np.int64)
    whole = np.array_equal(np.sort(rows), np.arange(len(content.order)))
    demand(whole, "the order does not list each row once")
    alike = all(np.array_equal(key[rows], key[content.order]) for key in keys)
    together = groups is None or (_by_first_appearance(groups[rows]) == content.groups).all()
    demand(alike and together, "the order is not that of the rows' content")
    return Ranking(rows, content.groups, content.digest.encode())


def redraw(seed: int, ranking: Ranking, listed: list[int]) -> Roles:
    """The roles that follow from the seed. The listed design rows must be the ones drawn."""
    n_rows = len(ranking.rows)
    demand(all(0 <= row < n_rows for row in listed), "a design row is not in the data")
    units = np.empty(n_rows, dtype=np.int64)
    units[ranking.rows] = np.arange(n_rows) if ranking.groups is None else ranking.groups
    base = sha256(b"%d\n" % seed + ranking.salt).digest()

    design = np.zeros(n_rows, dtype=bool)
    if listed:
        order = _shuffled(base + b"unit", int(units.max()) + 1)
        design = np.isin(units, order[: len(np.unique(units[listed]))])
    demand(
        np.flatnonzero(design).tolist() == listed,
        f"the design rows are not the ones that seed {seed} draws",
    )

    drawn = ~design
    if ranking.groups is not None:
        backwards = ranking.rows[_shuffled(base + b"row", n_rows)[::-1]]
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
