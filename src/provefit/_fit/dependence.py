"""Whether rows are copies of each other, lie in clumps, or were interpolated.

Each test asks for a sign that is both large and beyond chance, and gives the same answer in any
order of the rows. Equal rows alone prove nothing: where columns allow few rows, most repeat.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._tables import Sample, Table

_UNLIKELY = 1e-6
# Fewer different rows, values or clumps than this show nothing that chance could not.
_ENOUGH = 12
# Shares of a class that real tables stay well below: of its rows that are pasted copies, of its
# different rows that repeat, of its rows that lie between two others, and of those in clumps.
_SURPLUS_ROWS, _LARGE_SHARE, _INTERPOLATED, _CLUMPED_ROWS = 0.2, 0.3, 0.15, 0.75
# Rows "share their label" if they disagree less than this share of as often as other rows do.
_COPIES_DISAGREE, _CLUMPS_DISAGREE = 0.25, 0.5
# Clumps that lie this many times their width apart are a sign whatever their labels.
_TIGHT = 2
# What is looked at of a large table.
_MOST_COLUMNS, _MOST_NEAR_ROWS, _PROBES, _NEIGHBOURS = 48, 8_000, 600, 64

COPIES = "many rows are copies of each other, far beyond chance, as after oversampling or pasting"
TIES = "many rows repeat the same values in some columns and share a label, as one subject's do"
CLUMPS = "the rows lie in small clumps, far beyond chance, as the visits of one subject do"
LINES = "many rows of one class lie on straight lines between others, as after SMOTE"


class _Repeats(NamedTuple):
    """The `share` of a class's different rows that repeat.

    `twins` is how many of those a new row would equal if the columns were unrelated. It is
    infinite unless many rows repeat, and keep their label.
    """

    share: float
    twins: float

    @property
    def unexplained(self) -> bool:
        return self.twins < self.share / 4


def dependence_in(sample: Sample) -> str | None:
    """What shows that the rows are no separate draws. Of each group, one row is looked at."""
    if sample.precomputed or len(sample.labels) < 2 * _ENOUGH:
        return None
    cells, is_number = _cells(sample.table)
    hashes = _hashes(cells)
    rows = np.lexsort((sample.labels, hashes))
    if sample.groups is not None:
        rows = rows[np.sort(np.unique(sample.groups[rows], return_index=True)[1])]
    kinds = np.cumsum(np.r_[0, np.diff(hashes[rows]) != 0])
    labels = sample.labels[rows]
    pasted = _pasted(kinds, labels) and not _by_design(
        cells[rows[:: len(rows) // _MOST_NEAR_ROWS + 1]], kinds
    )
    if pasted or _resampled(cells, rows, kinds, labels):
        return COPIES
    rows = _middle(cells, rows)
    cells, labels = cells[rows], sample.labels[rows]
    variety = np.array([len(np.unique(column)) for column in cells.T])
    if any(_tied(cells, list(columns), labels) for columns in _tied_together(cells, variety)):
        return TIES
    measured = cells[:, is_number & (variety >= _ENOUGH)]
    if _interpolated(measured, labels):
        return LINES
    return CLUMPS if _clumped(measured, labels) else None


def _cells(table: Table) -> tuple[Floats, Bools]:
    """Some columns, and which of them hold numbers. Independent rows are so in any columns."""
    if table.sparse is not None:
        filled = np.bincount(table.sparse.indices, minlength=len(table.columns))
        chosen = np.argsort(-filled, kind="stable")[:_MOST_COLUMNS]
        return table.sparse[:, chosen].toarray(), np.ones(len(chosen), dtype=bool)
    width = len(table.columns)
    spread = np.linspace(0, width - 1, min(width, _MOST_COLUMNS)).round().astype(int)
    table = table.select(spread.tolist())
    cells = table.values.copy() if table.levels else table.values
    for j, levels in table.levels.items():  # their codes follow the order of the rows
        ranks = np.r_[np.argsort(np.argsort(np.array(levels, dtype=object))), np.nan]
        cells[:, j] = ranks[np.nan_to_num(cells[:, j], nan=-1).astype(int)]
    return cells, np.array([column.kind == "number" for column in table.columns])


def _hashes(cells: Floats) -> np.ndarray:
    """A number for each row, which equal rows share."""
    factors = np.random.default_rng(0).integers(2**64, size=cells.shape[1], dtype=np.uint64) | 1
    found = []
    for block in np.array_split(cells, len(cells) // 4096 + 1):
        bits = np.where(np.isnan(block), np.inf, block + 0.0).view(np.uint64)
        found.append((bits ^ (bits >> 32)) @ factors)
    return np.concatenate(found)


def _classes(labels: Ints) -> Iterator[Ints]:
    """The rows of each class that has enough of them."""
    by_label = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    return (rows for rows in by_label if len(rows) >= 2 * _ENOUGH)


def _counts(kinds: Ints) -> Ints:
    return np.unique(kinds, return_counts=True)[1]


def _pasted(kinds: Ints, labels: Ints) -> bool:
    """Too many kinds of row occur exactly k times, beside those that occur k - 1 or k + 1 times.

    In a random sample of any population these numbers follow a mixture of Poisson laws, which
    limits the share of the middle one. So this also sees copies in a table of few categories.
    """
    from scipy import special

    labelled = kinds * (labels.max() + 1) + labels
    for part in (labelled, *(kinds[rows] for rows in _classes(labels))):
        having = np.r_[np.bincount(_counts(part)), 0]
        k = np.flatnonzero(having[2:]) + 2
        most = 1 / (1 + 2 * np.sqrt(k / (k + 1)))
        chance = special.betainc(having[k], having[k - 1] + having[k + 1] + 1, most)
        if ((k - 1) * having[k])[chance < _UNLIKELY].sum() > _SURPLUS_ROWS * len(part):
            return True
    return False


def _by_design(cells: Floats, kinds: Ints) -> bool:
    """Few kinds of row, each about as often, as where an experiment repeats every setting."""
    counts = _counts(kinds)
    even = np.mean(np.abs(counts - np.median(counts)) <= 1) > _CLUMPED_ROWS
    return bool(even and len(kinds) * _chance_of_equality(cells) > 1)


def _repeats(cells: Floats, rows: Ints, kinds: Ints, labels: Ints) -> list[_Repeats]:
    """What repeats in each class. `kinds` and `labels` are those of the `rows` of `cells`."""
    sizes = np.bincount(kinds)
    pairs, alike = np.unique(kinds * (labels.max() + 1) + labels, return_counts=True)
    agreeing = np.bincount(pairs // (labels.max() + 1), alike * (alike - 1))
    disagreeing = 1 - agreeing / np.maximum(sizes * (sizes - 1), 1)
    found = []
    for own in _classes(labels):
        seen, counts = np.unique(kinds[own], return_counts=True)
        repeated, share = seen[counts > 1], float(np.mean(counts > 1))
        twins = math.inf
        if len(repeated) >= _ENOUGH and share > _LARGE_SHARE:
            one_label = disagreeing[repeated].mean() < _COPIES_DISAGREE * _disagreement(labels)
            some = rows[own[:: len(own) // _MOST_NEAR_ROWS + 1]]
            twins = len(seen) * _chance_of_equality(cells[some]) if one_label else math.inf
        found.append(_Repeats(share, twins))
    return found


def _disagreement(labels: Ints) -> float:
    """How often two rows taken at random differ in their labels."""
    return 1 - _collision(labels)


def _collision(values: np.ndarray) -> float:
    return float(np.sum((_counts(values) / len(values)) ** 2))


def _chance_of_equality(cells: Floats) -> float:
    """That of two rows, if the columns were unrelated.

    Dummies that exclude each other count as one column, as does a column with a rescaling of it.
    """
    columns: list[Ints] = []
    dummies: list[Ints] = []
    for column in cells.T:
        codes = np.unique(column, return_inverse=True)[1]
        if codes.max() == 1:
            if (joined := next((d for d in dummies if not (d * codes).any()), None)) is None:
                dummies.append(codes)
            else:
                joined += codes * (joined.max() + 1)
        elif not any(np.ptp(codes - other) * np.ptp(codes + other) == 0 for other in columns):
            columns.append(codes)
    return math.prod(map(_collision, [*columns, *dummies]))


def _resampled(cells: Floats, rows: Ints, kinds: Ints, labels: Ints) -> bool:
    """Most rows of a class repeat, though no other class's do, or though its columns are fine."""
    found = _repeats(cells, rows, kinds, labels)
    least = min((each.share for each in found), default=0.0)
    return any(
        each.unexplained and (each.share > 3 * least or each.twins < _UNLIKELY) for each in found
    )


def _middle(cells: Floats, rows: Ints) -> Ints:
    """The rows in a box in the middle of a large table. A random part would thin out clumps."""
    while len(rows) > _MOST_NEAR_ROWS:
        before = len(rows)
        for j in range(cells.shape[1]):
            if len(rows) > _MOST_NEAR_ROWS:
                column = np.nan_to_num(cells[rows, j])
                low, high = np.quantile(column[:_MOST_NEAR_ROWS], [0.25, 0.75], method="lower")
                rows = rows[(low <= column) & (column <= high)]
        if len(rows) > 0.9 * before:
            break
    return rows[:_MOST_NEAR_ROWS]


def _tied_together(cells: Floats, variety: Ints) -> set[tuple[int, ...]]:
    """Sets of columns in which rows tend to be equal at once, as in age, height and postcode."""
    found = {tuple(range(cells.shape[1]))}
    shuffled = cells[np.random.default_rng(0).permutation(len(cells))]
    usual = (shuffled[1:] == shuffled[:-1]).mean(axis=0)
    for j in np.flatnonzero((variety >= _ENOUGH) & (variety < 0.7 * len(cells))):
        ordered = shuffled[np.argsort(shuffled[:, j], kind="stable")]
        equal = ordered[1:] == ordered[:-1]
        if equal[:, j].sum() >= _ENOUGH:
            beyond = equal[equal[:, j]].mean(axis=0) - usual
            found.add(tuple(np.flatnonzero(beyond > _LARGE_SHARE * (1 - usual)).tolist()))
    return {columns for columns in found if len(columns) > 1}


def _tied(cells: Floats, columns: list[int], labels: Ints) -> bool:
    """Rows that are equal in these columns share a label, which the nearest other rows do not."""
    _, firsts, kinds = np.unique(_hashes(cells[:, columns]), return_index=True, return_inverse=True)
    found = _repeats(cells[:, columns], np.arange(len(cells)), kinds, labels)
    if not any(each.unexplained and each.share > 2 * _LARGE_SHARE for each in found):
        return False
    for part in (cells[firsts][:, columns], cells[firsts]):
        probes, near, _ = _nearest(_standardised(part), 1)
        differs = labels[firsts][probes] != labels[firsts][near[:, 0]]
        if differs.mean() < _CLUMPS_DISAGREE * _disagreement(labels[firsts]):
            return False
    return True


def _standardised(cells: Floats) -> Floats:
    """With missing cells at the mean."""
    filled = np.ma.masked_invalid(cells)
    filled = filled / np.maximum(np.abs(filled).max(axis=0), 1e-300)  # or squares may overflow
    scores: Floats = ((filled - filled.mean(axis=0)) / filled.std(axis=0)).filled(0.0)
    return scores


def _nearest(points: Floats, count: int) -> tuple[Ints, Ints, Floats]:
    """Some of the points, the `count` nearest others of each, and how far those are."""
    probes = np.linspace(0, len(points) - 1, min(_PROBES, len(points))).astype(int)
    squares = (points**2).sum(axis=1) - 2 * points[probes] @ points.T
    squares[np.arange(len(probes)), probes] = np.inf
    near = np.argpartition(squares, count - 1, axis=1)[:, :count]
    distances = np.linalg.norm(points[near] - points[probes, None], axis=2)
    order = np.argsort(distances, axis=1)
    return probes, np.take_along_axis(near, order, 1), np.take_along_axis(distances, order, 1)


def _interpolated(cells: Floats, labels: Ints) -> bool:
    """In one class many rows lie between two of their neighbours, and in another class few do."""
    largest = sorted(_classes(labels), key=len)[-_ENOUGH:]
    shares = [_share_between(cells[own]) for own in largest]
    return len(shares) > 1 and max(shares) > _INTERPOLATED + 3 * min(shares)


def _share_between(cells: Floats) -> float:
    cells = cells[np.unique(_hashes(cells), return_index=True)[1]]
    cells = cells[:, ~np.isnan(cells).any(axis=0)]
    points = _standardised(cells)
    # On a grid of rounded values, rows line up by chance.
    steps = [np.diff(np.unique(column)) for column in points.T]
    points = points[:, [2 * len(found) > len(points) and found.min() < 2e-3 for found in steps]]
    if points.shape[1] < 2 or len(points) < 2 * _ENOUGH:
        return 0.0
    if (dimension := np.linalg.matrix_rank(points, 0.02 * math.sqrt(len(points)))) < 2:
        return 0.0
    # An oversampler finds neighbours in the columns' own units.
    scaled = cells / np.abs(cells).max()
    probes, near, _ = _nearest(scaled - scaled.mean(axis=0), _ENOUGH)
    ways = points[near] - points[probes, None]
    # Without this, a column with a long tail would make all ways look parallel.
    ways /= np.maximum(np.median(np.abs(ways), axis=1, keepdims=True), 1e-9)
    ways /= np.maximum(np.linalg.norm(ways, axis=2, keepdims=True), 1e-9)
    ways[np.count_nonzero(ways, axis=2) < 2] = 0  # equal values line rows up along an axis
    cosines = (ways @ ways.transpose(0, 2, 1)).min(axis=(1, 2))
    # By chance, about one row in a hundred comes this near to a straight angle.
    between = cosines < -math.cos(4e-4 if dimension == 2 else 0.01)
    return float(between.mean()) if between.sum() >= _ENOUGH else 0.0


def _clumped(cells: Floats, labels: Ints) -> bool:
    count = min(_NEIGHBOURS, len(cells) // 6)
    cells = cells[:, [_collision(column) < 0.2 for column in cells.T]]
    if count < 4 or cells.shape[1] < 2:
        return False
    points = _standardised(cells)
    # Ties are spread out at random, so that a grid of rounded values leaves no gaps.
    steps = [np.median(np.diff(np.unique(column))) for column in points.T]
    points += steps * np.random.default_rng(0).uniform(-0.5, 0.5, points.shape)
    probes, near, distances = _nearest(np.arcsinh(points), count)
    differs = labels[near] != labels[probes, None]
    # A few clumps for each class are a population's own islands.
    fewest_clumps, usual = 3 * len(np.unique(labels)) + _ENOUGH, _disagreement(labels)
    # In a plane, a winding border between the classes gives the next sign too.
    roomy = cells.shape[1] > 2 and len(cells) > 2 * _ENOUGH * fewest_clumps
    if roomy and _only_nearest_agree(differs, usual):
        return True

    mates, widths = _gaps(distances, cells.shape[1])
    inside = np.arange(count) < mates[:, None]
    beside = ~inside & (np.arange(count) < 2 * mates[:, None] + 2)
    # Equal values may be facts of a place or a product, and are judged by their labels alone.
    tight = (widths > _TIGHT) & ((cells[probes] == cells[near[:, 0]]).mean(axis=1) < 0.5)
    large_classes = (own for own in _classes(labels[probes]) if 3 * len(own) > len(probes))
    for part in (np.arange(len(probes)), *large_classes):
        clumped = part[mates[part] > 0]
        clumps = np.sum(1 / (mates[clumped] + 1)) * len(cells) / len(probes)
        if len(clumped) < _CLUMPED_ROWS * len(part) or clumps < fewest_clumps:
            continue
        within, across = (
            differs[clumped].mean(axis=1, where=side[clumped]).mean() for side in (inside, beside)
        )
        large = within < _CLUMPS_DISAGREE * across and across > _COPIES_DISAGREE * usual
        if large and clumps * (across - within) > _ENOUGH / 2:
            return True
        if tight[part].mean() > 0.6 and clumps > 2 * fewest_clumps:
            return True
    return False


def _only_nearest_agree(differs: Bools, usual: float) -> bool:
    """Rows share a label with their nearest neighbour, and hardly with those a little farther."""
    from scipy import special

    nearest, farther = differs[:, 0].mean(), differs[:, 16:32].mean()
    pairs = len(differs) / 2  # Two rows are often each other's nearest.
    beyond_chance = special.pdtr(pairs * nearest, pairs * 0.4 * farther) < 1e-3
    return bool(beyond_chance and nearest < _COPIES_DISAGREE * farther and 2 * farther > usual)


def _gaps(distances: Floats, n_columns: int) -> tuple[Ints, Floats]:
    """For each row, how many neighbours lie before a gap (0 for none), and the gap's ratio.

    Around a row of a smooth population in m dimensions, j·m·log(r[j + 1] / r[j]) is a standard
    exponential, where r[j] is the distance to its j-th neighbour.
    """
    ratios = distances[:, 1:] / np.maximum(distances[:, :-1], 1e-300)
    j = np.arange(1, distances.shape[1])
    gaps = j * np.log(np.maximum(ratios, 1))
    dimension = min(math.log(2) / max(np.median(gaps), 1e-9), 2 * n_columns)
    # By chance, a tenth of the rows have a gap that is above zero here.
    surprise = dimension * gaps - np.log(10 * j * (j + 1))
    widest, found = surprise.argmax(axis=1), surprise.max(axis=1) > 0
    return found * (widest + 1), found * ratios[np.arange(len(ratios)), widest]
