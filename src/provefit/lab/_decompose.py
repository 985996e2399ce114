"""Section 6: where the error of a data dependent class comes from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from provefit import bounds
from provefit._base.budget import WORK_PER_SECOND
from provefit._base.errors import InputError
from provefit._base.plots import BLUE, GREEN, RED
from provefit.bounds._checks import count, log_of_probability
from provefit.lab import _checks, _style
from provefit.lab._classes import DataDependentClass, best_hyperplane, resolve
from provefit.lab._distributions import (
    REFERENCE_POINTS,
    Distribution,
    Reference,
    resolve_distribution,
)
from provefit.lab._hypotheses import Examples, Hypotheses, Member
from provefit.lab._minimize import judged
from provefit.lab._result import Result, Row, Sheet, column, mean_and_error, progress

_TRIAL_WORK = 0.1 * WORK_PER_SECOND
_REFERENCE_WORK = 2 * WORK_PER_SECOND


class _Trial(NamedTuple):
    """Errors above the Bayes error, in one sample's class and in the unrestricted one."""

    best_dependent: float
    fitted_dependent: float
    fitted_unrestricted: float
    proved: bool
    excess: float


class _Study:
    def __init__(
        self, family: Hypotheses, size: int, reference: Reference, spare: Examples
    ) -> None:
        self.family, self.sizes, self.reference = family, range(size, size + 1), reference
        self._spare, self._lift = spare, family.lift(size)

    def unrestricted(self, judge: Examples, work: float) -> Member:
        """Without a lift, the class of a spare sample stands in for that of all samples."""
        if self._lift is not None:
            return best_hyperplane(self._lift, judge, work)
        return self.family.best(self._spare, self.sizes, judge, work)[0]._replace(optimal=False)

    def trial(self, sample: Examples, delta: float) -> _Trial:
        (fitted,) = self.family.minimize(sample, self.sizes, _REFERENCE_WORK)
        (best,) = self.family.best(sample, self.sizes, self.reference.judge, _REFERENCE_WORK)
        free = self.unrestricted(sample, _TRIAL_WORK)
        free = fitted._replace(optimal=False) if fitted.errors < free.errors else free
        excess = [self.reference.excess(member.classifier) for member in (best, fitted, free)]
        proved = best.optimal and fitted.optimal and free.optimal
        fit = judged(self.family, fitted, self.sizes[0], len(sample.X), delta / 2)
        return _Trial(min(excess[:2]), excess[1], excess[2], proved, fit.excess_error)


def decompose(
    families: Iterable[str | DataDependentClass] = ("spheres", "pairs"),
    distribution: str | Distribution = "bowl",
    *,
    size: int = 1,
    rows: Iterable[int] = (16, 32, 64, 128),
    trials: int = 16,
    delta: float = 0.05,
    seed: int = 0,
) -> Result:
    """Split the error above the Bayes error into approximation and estimation.

    The unrestricted class has the approximation error A and the estimation error E. The data
    dependent class has A_D and E_D, and A_D = A + E_DD.

    Parameters
    ----------
    families : iterable of str or DataDependentClass
    distribution : {"ball", "plane", "bowl", "islands"} or Distribution, default "bowl"
    size : int, default 1
    rows : iterable of int
        Sample sizes.
    trials : int, default 16
        Samples of each size.
    delta : float, default 0.05
        For Lemma 4 and the floor.
    seed : int, default 0

    Returns
    -------
    Result
        With the tables "terms" and "totals". A column that ends in `_se` is a standard error.
    """
    listed = (
        families if isinstance(families, Iterable) and not isinstance(families, str) else [families]
    )
    chosen = [resolve(family) for family in listed]
    if not chosen or len({family.name for family in chosen}) < len(chosen):
        raise InputError("families must hold at least one class, and no two of the same name")
    source, rng = resolve_distribution(distribution), _checks.generator(seed)
    rows, trials = _checks.counts("rows", rows, 2, 2_000), count("trials", trials, 2, 10_000)
    log_of_probability("delta", delta)
    reference, spare = Reference(source, rng), source.sample(rng, 2 * rows[-1])
    samples = {n: [source.sample(rng, n) for _ in range(trials)] for n in rows}
    studies = [_Study(family, family.checked_size(size), reference, spare) for family in chosen]
    terms, totals, notes = zip(*(_tables(study, samples, delta) for study in studies), strict=True)
    sheets = {
        "terms": Sheet(
            f"Errors on the distribution {source.name}, whose Bayes error is "
            f"{reference.bayes_error:.3f}: means of {trials} samples ± standard errors",
            [row for table in terms for row in table],
        ),
        "totals": Sheet(
            "Above the Bayes error in all: A + E, A_D + E_D, and their difference",
            [row for table in totals for row in table],
        ),
    }
    general = (
        "A and E are the approximation and estimation errors of the unrestricted class, and A_D "
        "and E_D those of the data dependent one. A_D = A + E_DD.",
        f"True errors and infima are taken on {REFERENCE_POINTS:,} reference points. The error "
        "bar of A is that of the reference; the others are across samples.",
        "proved counts the samples in which both minimisers and the infimum behind A_D were proved "
        "optimal. Elsewhere the best classifier found stands in.",
        "lemma4 bounds E_D with probability 1 - delta. So does the certified bound less the floor "
        "of the class, whose mean is by_floor.",
    )
    settings = {
        "distribution": source.name,
        "bayes_error": reference.bayes_error,
        "size": int(size),
        "trials": trials,
        "delta": float(delta),
        "seed": int(seed),
    }
    return Result("decompose", settings, sheets, general + notes, _draw)


def _tables(
    study: _Study, samples: dict[int, list[Examples]], delta: float
) -> tuple[list[Row], list[Row], str]:
    family, reference, size = study.family, study.reference, study.sizes[0]
    lemma4 = {
        n: bounds.estimation_error(n, family.log_shatter(2 * n, size), delta) for n in samples
    }
    outcomes = {}
    for n, drawn in samples.items():
        progress.info("%s on %d rows", family.name, n)
        outcomes[n] = np.array([study.trial(sample, delta) for sample in drawn])
    widest = study.unrestricted(reference.judge, _REFERENCE_WORK)
    # Every classifier met on the way is in the unrestricted class too.
    met = min(float(outcome[:, :3].min()) for outcome in outcomes.values())
    a = min(reference.excess(widest.classifier), met)
    terms, totals = [], []
    for n, outcome in outcomes.items():
        best, fitted, free, proved, excess = outcome.T
        row: Row = {"family": family.name, "n": n, "A": a, "A_se": reference.standard_error(a)}
        for name, values in (
            ("E", free - a),
            ("A_D", best),
            ("E_D", fitted - best),
            ("E_DD", best - a),
        ):
            row |= mean_and_error(name, values)
        terms.append(row)
        totals.append(
            {"family": family.name, "n": n}
            | mean_and_error("unrestricted", free)
            | mean_and_error("dependent", fitted)
            | mean_and_error("difference", fitted - free)
            | {"lemma4": lemma4[n], "by_floor": float(excess.mean()), "proved": int(proved.sum())}
        )
    return terms, totals, _infimum_note(family, size, exact=widest.optimal or a == 0)


def _infimum_note(family: Hypotheses, size: int, exact: bool) -> str:
    if family.lift(size) is None:
        among = "is approximated by the class of a spare sample, twice the largest"
    elif family.name == "pairs":
        among = "holds all half-spaces"
    else:
        among = "holds all balls, their outsides and all half-spaces"
    infimum = "exact" if exact else "approximated: A may be too high, and E and E_DD too low"
    return f"For {family.name}, the unrestricted class {among}. Its infimum is {infimum}."


def _draw(result: Result) -> Figure:
    rows = result["terms"]
    names = list(dict.fromkeys(row["family"] for row in rows))
    title = f"Error above the Bayes error, on the distribution {result.settings['distribution']}"
    figure, panels = _style.panels(title, len(names), sharey=True)
    for axes, name in zip(panels, names, strict=True):
        n = column(rows, "n", family=name)
        for term, style, colour, text in (
            ("A", "--", BLUE, "$A$: approximation, unrestricted"),
            ("A_D", "o-", BLUE, "$A_D$: approximation, data dependent"),
            ("E", "s--", RED, "$E$: estimation, unrestricted"),
            ("E_D", "o-", RED, "$E_D$: estimation, data dependent"),
            ("E_DD", "^-", GREEN, "$E_{DD} = A_D - A$"),
        ):
            means, errors = (column(rows, key, family=name) for key in (term, f"{term}_se"))
            axes.errorbar(
                n, means, errors, fmt=style, c=colour, label=text, markersize=4, capsize=2
            )
        _style.log_x(axes, n.tolist())
        _style.label(axes, name, "rows", "mean ± standard error" if axes is panels[0] else "")
    _style.percent_y(panels[0], bottom=-0.02 * panels[0].get_ylim()[1])
    _style.legend_below(figure, panels[0], 3)
    return figure
