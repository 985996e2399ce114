"""Errors within the subgroups that a user asks for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.errors import InputError
from provefit._base.limits import FEWEST_ROWS
from provefit._base.record import require
from provefit._certify.statements import Evidence, Statement, Subgroup
from provefit._certify.zones import cuts_at
from provefit._rules.rule import Rule
from provefit._rules.steps import Vector
from provefit._tables.table import Table

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

MOST_GROUPS = 20
# A numeric column with so few values holds codes, such as 0 and 1.
_FEW_VALUES = 6
# Each of these grids refines the one before.
_WIDTHS = [f * 10.0**e for e in range(15, -10, -1) for f in (5, 1)]
_SECOND_SHARE = 0.15
_TELLING_WIDTH = 0.5


@dataclass(frozen=True)
class Subgroups:
    """The columns to divide all rows by, and cuts for numeric ones by their name."""

    table: Table
    cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kinds = {column.name: column.kind for column in self.table.columns}
        for name in self.cuts:
            if kinds.get(name) in ("category", "boolean"):
                raise InputError(f"the subgroup column {name!r} is no number, so it takes no cuts")

    def cut_on(self, design_rows: Ints, earlier: Mapping[str, Vector] | None = None) -> "Subgroups":
        """A numeric column without cuts gets the `earlier` ones, or thirds of the design rows."""
        numeric = {c.name for c in self.table.columns if c.kind in ("number", "date")}
        cuts = {name: at for name, at in (earlier or {}).items() if name in numeric}
        cuts.update(self.cuts)
        for j, column in enumerate(self.table.columns):
            cells = self.table.values[:, j]
            if column.name in cuts or j in self.table.levels or _holds_codes(cells):
                continue
            if found := cuts_at(cells[design_rows], np.array([1, 2]) / 3, 0.07):
                cuts[column.name] = tuple(found)
        return replace(self, cuts=cuts)

    def statements(self, evidence: Evidence) -> tuple[Statement, ...]:
        """Groups are listed if they have enough scored rows.

        That reads only who belongs to which group, and the statements hold given that. So each
        column's share of delta must not depend on the groups of another.
        """
        found, table = [], self.table.take(evidence.positions[evidence.drawn])
        seen = evidence.seen.take(evidence.drawn)
        labels = (None, 0, 1) if evidence.n_classes == 2 else (None,)
        for j in range(len(table.columns)):
            groups = {g: np.flatnonzero(members(g, table, j)) for g in self._groups(table, j)}
            groups = _large_enough(groups, len(table))
            for group, within in groups.items():
                each = evidence.limits.shared(2 * len(table.columns) * len(groups) * len(labels))
                for label in labels:
                    rows = within if label is None else within[seen.truth[within] == label]
                    found.append(each.state("wrong", seen.wrong[rows], label=label, subgroup=group))
        return tuple(found)

    def _groups(self, seen: Table, j: int) -> Iterator[Subgroup]:
        column, cells = seen.columns[j], seen.values[:, j]
        present = cells[~np.isnan(cells)]
        if column.name in self.cuts:
            ends = [None, *self.cuts[column.name], None]
            yield from (Subgroup(column, None, *pair) for pair in pairwise(ends))
        elif j in seen.levels:
            names = [seen.levels[j][code] for code in present.astype(int).tolist()]
            yield from (Subgroup(column, level) for level in _commonest(names))
        elif _holds_codes(cells):
            yield from (Subgroup(column, level) for level in _commonest((present + 0.0).tolist()))
        else:
            edges, places = _round_grid(present)
            ends = [None, *edges, None]
            yield from (
                Subgroup(column, None, ends[i], ends[i + 1]) for i in _commonest(places.tolist())
            )
        if len(present) < len(cells):
            yield Subgroup(column)


def by_group(statements: Iterable[Statement]) -> dict[Subgroup, dict[int | None, Statement]]:
    """Each subgroup's statements by their class; None stands for all its rows."""
    found: dict[Subgroup, dict[int | None, Statement]] = {}
    for statement in statements:
        if statement.subgroup is not None:
            found.setdefault(statement.subgroup, {})[statement.label] = statement
    return found


def served_worse(statements: Sequence[Statement]) -> Iterator[tuple[Statement, Statement]]:
    """For a group whose range of errors lies above that of another in its column, the two.

    The widest such gap speaks for the group.
    """
    groups = by_group(statements)
    for group, stated in groups.items():
        rivals = [others for other, others in groups.items() if other.column == group.column]
        pairs = [(stated[y], others[y]) for y in stated for others in rivals if y in others]
        worse, better = max(pairs, key=lambda pair: pair[0].lower - pair[1].upper)
        if worse.lower > better.upper:
            yield worse, better


def too_small(stated: Mapping[int | None, Statement]) -> bool:
    """Whether some range of a group is too wide to say anything."""
    return any(each.upper - each.lower > _TELLING_WIDTH for each in stated.values())


def flagged_share(stated: Mapping[int | None, Statement], positive: int) -> float:
    """The share of a group's scored rows that were predicted as positive."""
    own, others = stated[positive], stated[1 - positive]
    return (own.rows - own.events + others.events) / max(stated[None].rows, 1)


def members(group: Subgroup, table: Table, j: int) -> Bools:
    cells = table.values[:, j]
    if isinstance(group.level, str):
        levels = table.levels.get(j, ())
        return cells == (levels.index(group.level) if group.level in levels else -1)
    if group.level is not None:
        return cells == group.level
    if group.low is None and group.high is None:
        return np.isnan(cells)
    low = -np.inf if group.low is None else group.low
    return (cells >= low) & (cells < (np.inf if group.high is None else group.high))


def _large_enough(groups: dict[Subgroup, Ints], n_rows: int) -> dict[Subgroup, Ints]:
    """The groups that may be handed over, and so that the rows in none of them are not few."""
    kept = {group: rows for group, rows in groups.items() if len(rows) >= FEWEST_ROWS}
    rest = n_rows - sum(map(len, kept.values()))
    if not kept or not 0 < rest < FEWEST_ROWS:
        return kept
    largest, spared = max(kept, key=lambda group: len(kept[group])), FEWEST_ROWS - rest
    found = {}
    for group, rows in kept.items():
        if group != largest:
            found[group] = rows
        elif len(rows) - spared >= FEWEST_ROWS:
            found[structs.replace(group, spared=spared)] = rows[spared:]
    return found


def _holds_codes(cells: Floats) -> bool:
    return len(np.unique(cells[~np.isnan(cells)])) <= _FEW_VALUES


def _commonest(values: list) -> list:
    """The rest are left out: a pool of the groups that happen to be rare is no fair sample."""
    ranked = sorted(Counter(values).items(), key=lambda item: (-item[1], item[0]))
    return sorted(value for value, _ in ranked[:MOST_GROUPS])


def _round_grid(values: Floats) -> tuple[list[float], Ints]:
    """The coarsest grid that divides the rows: its edges, and how many each value reaches.

    The choice reads no more than that grid shows.
    """
    for width in _WIDTHS:
        # Only the edges say where a value lies, since 0.3 / 0.1 is below 3.
        near = np.unique(np.floor(np.clip(values, -1e290, 1e290) / width))[:, None] + range(-1, 3)
        edges = sorted({float(f"{edge:.15g}") + 0.0 for edge in (near * width).flat})
        places = np.searchsorted(edges, values, side="right")
        counts = np.sort(np.unique(places, return_counts=True)[1])
        if len(counts) > _FEW_VALUES or counts[:-1].sum() >= _SECOND_SHARE * len(values):
            break
    return edges, places


def state(evidence: Evidence, _: "Certificate") -> tuple[Statement, ...]:
    return () if evidence.subgroups is None else evidence.subgroups.statements(evidence)


def check(certificate: "Certificate", _: Rule) -> None:
    wanted = {None, 0, 1} if len(certificate.per_class) == 2 else {None}
    groups = by_group(certificate.subgroups).values()
    require(all(set(stated) == wanted for stated in groups), "a subgroup lacks a statement")
