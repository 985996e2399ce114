"""Whether new rows share more with a sketched table than chance repeats explain.

If both tables are independent samples of one population, then the rows that have some mark fall
into one table or the other at random, however often rows repeat. Copies break that pattern.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._store.history import Sketch, marks_of
from provefit._tables import Sample
from provefit._tables.content import row_keys
from provefit._tables.identifiers import subject_names
from provefit._tables.table import Table

# The share of fresh tables that may be taken for copies.
FALSE_REFUSALS = 1e-3
NEEDS_FRESH = "certify needs fresh rows"
FITTED_ON = "the rows the model was fitted on"
_RARE_COUNTS = (2, 3, 4)
# The tests share that chance: one for each rare count, one of common marks, one of any matches,
# and one of the rows' order.
_SHARES = np.array([0.4, 0.1, 0.1, 0.1, 0.25, 0.05])
_LEAST_EXPECTED = 3
# Cells so varied that, were the columns independent, this few rows would recur by chance.
_HARDLY_EVER = 1e-6
# Even so, real tables hold a few records twice, and marks collide.
_STRAY_DUPLICATES = 1 / 300


class Overlap(NamedTuple):
    """About `rows` of the new rows match; `chance` is the p-value of their being fresh.

    That comes from their order alone if `in_order`, and most matches may then be by chance.
    """

    rows: int
    chance: float
    in_order: bool = False


class Met(NamedTuple):
    """A table that a model has met. `what` names it in a message."""

    what: str
    sketch: Sketch | None
    digest: str | None = None


def refuse_met_rows(
    sample: Sample, digest: str | None, met: Sequence[Met], why: str, level: float = FALSE_REFUSALS
) -> None:
    """Raise if `sample` repeats any of those tables. Fresh rows are refused with chance `level`."""
    table, keys = sample.table, row_keys(sample.table)
    subjects = set() if sample.independent else subject_names(sample)
    remedy = "Given that table, --without TABLE (provefit.fresh_rows) leaves them out"
    for what, sketch, known in met:
        if known is not None and known == digest:
            raise InputError(f"these are {what}; {why}")
        if sketch is None:
            continue
        if (found := overlap(sketch, table, keys, sample.groups)).chance < level / len(met):
            how = (
                f"some of these rows are among {what}, and in the same order"
                if found.in_order
                else f"about {found.rows:,} of these {len(table):,} rows are among {what}, far "
                "more than chance explains"
            )
            raise InputError(f"{how}; {why}. {remedy}")
        if sketch.subjects and (again := sketch.subjects_met(subjects)):
            raise InputError(
                f"{again:,} of these {len(subjects):,} subjects are among {what}; {why}. {remedy}. "
                "If other subjects have the same names here, say so with --independent "
                "(independent=True)"
            )


def chance_of_recurring(keys: np.ndarray, sketch: Sketch | None) -> float:
    """About how often another sample has just these rows, by their own shares or a sketch's."""
    from scipy import special

    n, counts = len(keys), np.unique(keys, return_counts=True)[1]
    orders = math.lgamma(n + 1)
    log_chance = orders - special.gammaln(counts + 1).sum() + counts @ np.log(counts / n)
    if sketch is not None and len(marks := sketch.marks) > 1:
        known = np.unique(marks, return_counts=True)[1]
        two_alike = (known @ (known - 1) + 1) / len(marks) ** 2
        log_chance = min(log_chance, orders + n * math.log(two_alike))
    return math.exp(log_chance)


def overlap(sketch: Sketch, table: Table, keys: np.ndarray, groups: Ints | None = None) -> Overlap:
    """`keys` are the `row_keys` of the table's cells."""
    old, new = sketch.marks, marks_of(keys, sketch.rows)
    if not len(old) or not len(new):
        return Overlap(0, 1.0)
    marks, places = np.unique(np.concatenate([old, new]), return_inverse=True)
    before, now = (np.bincount(part, minlength=len(marks)) for part in np.split(places, [len(old)]))
    share = len(new) / len(places)
    matched = np.minimum(before, now).sum() * len(keys) / len(new)
    strays = math.ceil(_STRAY_DUPLICATES * len(keys))
    varied = matched and repeats_among(keys, groups) <= strays and _too_varied(table, sketch.rows)
    # Two subjects who are alike by chance match in many rows at once, which is one coincidence.
    together = 1.0 if groups is None else float(np.bincount(groups)[groups].mean())
    chances = [
        *_rare_marks_on_both_sides(before, now, share, together),
        _common_marks_in_proportion(before, now, share, together),
        _any_matches(before, now) if varied else 1.0,
        _same_stretch(sketch, keys) if together == 1 else 1.0,
    ]
    *by_counts, by_order = (chances / _SHARES).tolist()
    in_order = by_order < FALSE_REFUSALS < min(by_counts)
    return Overlap(round(matched), min(*by_counts, by_order, 1.0), in_order)


def _rare_marks_on_both_sides(
    before: Ints, now: Ints, share: float, together: float
) -> Iterator[float]:
    """A mark that only two rows have is seldom split between the tables, unless one is a copy."""
    for count in _RARE_COUNTS:
        rare = before + now == count
        split = np.count_nonzero(rare & (before > 0) & (now > 0))
        chance = 1 - share**count - (1 - share) ** count
        yield _at_least(split / together, rare.sum() / together, chance)


def _common_marks_in_proportion(before: Ints, now: Ints, share: float, together: float) -> float:
    """Where all rows repeat, copies make the two tables' counts agree too well."""
    from scipy import special

    total = before + now
    common = total * min(share, 1 - share) >= _LEAST_EXPECTED
    if common.sum() < 2:
        return 1.0
    expected = share * total[common]
    # Half a row more, since whole counts do agree exactly now and then.
    deviations = (np.abs(now[common] - expected) + 0.5) ** 2 / (expected * (1 - share))
    return float(special.chdtr((common.sum() - 1) / together, deviations.sum() / together))


def _any_matches(before: Ints, now: Ints) -> float:
    """Small tables have too few repeats for the other tests, so ask how often any row matches."""
    repeated = before[before > 1].sum() / before.sum()
    chance = min(repeated + _STRAY_DUPLICATES, 1.0)
    return _at_least(int(now[before > 0].sum()), int(now.sum()), chance)


def _same_stretch(sketch: Sketch, keys: np.ndarray) -> float:
    """Fresh rows come closest to repeating a stretch if both tables are sorted by their cells.

    Even then each kind of row inside it must occur just as often again, and a Poisson count has
    no value above 0 with a chance of more than 1 / e. A table has two ends.
    """
    found = (2 * math.exp(2 - end.kinds) for end in sketch.ends if end.occurs_in(keys))
    return min(found, default=1.0)


def repeats_among(keys: np.ndarray, groups: Ints | None) -> int:
    """The rows that equal an earlier one. Those within one group are no coincidence."""
    cells = keys.tolist()
    units = range(len(cells)) if groups is None else groups.tolist()
    return len(set(zip(cells, units, strict=True))) - len(set(cells))


def _too_varied(table: Table, n_met: int) -> bool:
    log_chance = math.log(n_met)
    for j in range(len(table.columns)):
        shares = np.unique(table.values[:, j], return_counts=True)[1] / len(table)
        log_chance += math.log(shares @ shares)
        if log_chance < math.log(_HARDLY_EVER):
            return True
    return False


def _at_least(successes: float, trials: float, chance: float) -> float:
    """The binomial tail, also between whole counts."""
    from scipy import special

    return float(special.betainc(successes, trials - successes + 1, chance)) if successes else 1.0


def require_groups(grouped: bool, groups: object) -> None:
    if grouped and groups is None:
        raise InputError(
            "the model was made from groups of rows, so these rows need theirs too: give groups "
            "(--group), with a different one for each row if no subject has several"
        )
