"""Fewest errors within a data dependent class, and structural risk minimisation over sizes."""

import math
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from provefit import bounds
from provefit._base.budget import WORK_PER_SECOND
from provefit._certify.statements.floor import floor_of
from provefit.bounds._checks import choice, log_of_probability
from provefit.bounds._logs import rounded_up
from provefit.lab import _checks
from provefit.lab._classes import DataDependentClass, resolve
from provefit.lab._hypotheses import Classifier, Examples, Hypotheses, Member

_WORK = 10 * WORK_PER_SECOND


@dataclass(frozen=True)
class Minimizer:
    """A classifier with the fewest errors at its size, and what the theory says of it.

    Attributes
    ----------
    classifier : callable
        Maps rows to True and False.
    size, errors : int
    optimal : bool
        Whether it is proved that no classifier of that size makes fewer errors.
    training_error : float
    penalty : float
        The paper's penalty for that size. It is not a confidence radius.
    deviation : float
        Theorem 3: with probability 1 - delta, no true error in the class is further than this
        from its training error.
    estimation_error : float
        Lemma 4: the true error is then at most this far above the best of that size.
    bound : float
        With probability 1 - delta, the true error is at most this. It is the binomial bound if
        the class has a description, and Theorem 3's otherwise.
    floor : float
        With probability 1 - delta, no classifier of that size in the sample's class has a lower
        true error. It is 0 unless the fit is `optimal`.
    excess_error : float
        `bound` less `floor`: what Lemma 4 bounds, at twice delta.
    """

    classifier: Classifier
    size: int
    errors: int
    optimal: bool
    training_error: float
    penalty: float
    deviation: float
    estimation_error: float
    bound: float
    floor: float = 0.0

    @property
    def excess_error(self) -> float:
        return max(self.bound - self.floor, 0.0)


def minimize(
    X: ArrayLike,
    y: ArrayLike,
    family: str | DataDependentClass,
    size: int = 1,
    *,
    delta: float = 0.05,
) -> Minimizer:
    """The classifier with the fewest errors in the class that the sample gives.

    Parameters
    ----------
    X : array of shape (rows, columns)
    y : array of 0 and 1
    family : {"spheres", "pairs", "fixed"} or DataDependentClass
    size : int, default 1
    delta : float, default 0.05

    Returns
    -------
    Minimizer
    """
    chosen = resolve(family)
    size = chosen.checked_size(size)
    return fits(chosen, _sample(X, y), range(size, size + 1), delta, _WORK)[0]


def srm(
    X: ArrayLike,
    y: ArrayLike,
    family: str | DataDependentClass,
    max_size: int,
    *,
    criterion: Literal["bound", "classical"] = "bound",
    delta: float = 0.05,
) -> Minimizer:
    """Structural risk minimisation: `minimize` at each size, with delta shared equally.

    Parameters
    ----------
    X, y, family, delta
        As for `minimize`.
    max_size : int
    criterion : {"bound", "classical"}, default "bound"
        Choose the lowest bound, or the lowest training error plus the paper's penalty.

    Returns
    -------
    Minimizer
    """
    chosen = resolve(family)
    choice("criterion", criterion, ("bound", "classical"))
    return select(fits(chosen, _sample(X, y), chosen.sizes(max_size), delta, _WORK), criterion)


def fits(
    family: Hypotheses, sample: Examples, sizes: range, delta: float, work: float
) -> list[Minimizer]:
    """One for each size; their guarantees hold together."""
    log_of_probability("delta", delta)
    family.log_shatter(len(sample.X), sizes[0])  # a class without one is refused before the search
    members = family.minimize(sample, sizes, work)
    return [
        judged(family, member, size, len(sample.X), delta / len(sizes))
        for size, member in zip(sizes, members, strict=True)
    ]


def select(candidates: list[Minimizer], criterion: str) -> Minimizer:
    if criterion == "bound":
        return min(candidates, key=lambda fit: fit.bound)
    return min(candidates, key=lambda fit: fit.training_error + fit.penalty)


def judged(family: Hypotheses, member: Member, size: int, n: int, delta: float) -> Minimizer:
    log_shatter, error = family.log_shatter(2 * n, size), member.errors / n
    deviation = bounds.uniform_deviation(n, log_shatter, delta)
    bound = min(error + deviation, 1.0)
    if description := family.description(n, size):
        # Which rows are anchors is not known, so every error counts as one on a scored row.
        scored, cost = max(n - description.anchors, 0), description.log_count - math.log(delta)
        bound = bounds.binomial_upper(
            member.errors, scored, -rounded_up(cost, description.anchors + 8)
        )
    return Minimizer(
        classifier=member.classifier,
        size=size,
        errors=member.errors,
        optimal=member.optimal,
        training_error=error,
        penalty=bounds.srm_penalty(n, log_shatter),
        deviation=deviation,
        estimation_error=bounds.estimation_error(n, log_shatter, delta),
        bound=bound,
        floor=_floor(family, member, size, n, delta, deviation),
    )


def _floor(
    family: Hypotheses, member: Member, size: int, n: int, delta: float, deviation: float
) -> float:
    if not member.optimal:
        return 0.0
    pivots = family.pivots(size)
    found = None if pivots is None else floor_of("", member.errors, n, delta, anchors=pivots)
    return found.bound if found else max(member.errors / n - deviation, 0.0) * (pivots is None)


def _sample(X: ArrayLike, y: ArrayLike) -> Examples:
    points = _checks.points("X", X)
    return Examples(points, _checks.flags("y", y, len(points)))
