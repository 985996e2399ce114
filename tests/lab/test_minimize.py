import math
from itertools import product

import numpy as np
import pytest

from provefit import InputError, bounds, lab
from provefit.lab._classes import resolve
from provefit.lab._hypotheses import Examples
from tests.lab.own import BeyondTheFirstRow, Boxes


def fewest_errors(family, sample, size, judge):
    truth = sum(1 << int(i) for i in np.flatnonzero(judge.y))
    return min((mask ^ truth).bit_count() for mask in family.labellings(sample, size, judge.X))


@pytest.mark.parametrize(("name", "size"), [("spheres", 2), ("pairs", 1), ("fixed", 2)])
@pytest.mark.parametrize("seed", range(5))
def test_searches_agree_with_enumeration(name, size, seed):
    rng, family = np.random.default_rng(seed), resolve(name)
    sample = Examples(rng.integers(0, 4, (9, 2)).astype(float), rng.random(9) < seed / 4)
    fit = lab.minimize(*sample, name, size)
    assert fit.optimal
    assert fit.errors == fewest_errors(family, sample, size, sample)
    assert fit.errors == np.count_nonzero(fit.classifier(sample.X) != sample.y)

    judge = Examples(rng.normal(1.5, size=(14, 2)), rng.random(14) < 0.5)
    (best,) = family.best(sample, range(size, size + 1), judge, math.inf)
    assert best.errors == fewest_errors(family, sample, size, judge)


def test_srm_finds_the_size_that_the_data_need():
    X, y = lab.Distribution.named("islands", noise=0.02).sample(np.random.default_rng(0), 120)
    assert lab.srm(X, y, "spheres", 3).size == 3
    assert lab.srm(X, y, "spheres", 3, criterion="classical").size == 0


def test_the_figures_are_those_of_the_formulas():
    X, y = lab.Distribution.named("ball").sample(np.random.default_rng(0), 30)
    fit = lab.srm(X, y, Boxes(), 2, delta=0.1)
    anchors = fit.size + 1
    log_shatter = math.log(2 * 60**anchors)
    assert fit.penalty == pytest.approx(bounds.srm_penalty(30, log_shatter))
    assert fit.deviation == pytest.approx(bounds.uniform_deviation(30, log_shatter, 0.05))
    assert fit.estimation_error == pytest.approx(2 * fit.deviation)
    level = math.log(0.05 / (2 * 30**anchors))
    assert fit.bound == pytest.approx(bounds.binomial_upper(fit.errors, 30 - anchors, level))


def test_a_class_without_a_description_gets_theorem_3():
    X = np.random.default_rng(0).normal(size=(2000, 1))
    fit = lab.minimize(X, X[:, 0] >= X[0, 0], BeyondTheFirstRow())
    assert (fit.errors, fit.bound) == (0, fit.deviation)


@pytest.mark.parametrize("family", ["spheres", "pairs", Boxes()])
def test_no_bound_beats_a_coin_on_coin_flips(family):
    rng = np.random.default_rng(0)
    fits = [
        lab.minimize(rng.normal(size=(n, 3)), rng.random(n) < 0.5, family, delta=0.2)
        for n, _ in product((1, 2, 6, 16), range(10))
    ]
    assert np.mean([fit.bound < 0.5 for fit in fits]) <= 0.2


class Faulty:
    def __init__(self, candidates):
        self.candidates = lambda X, y, size: candidates(X)

    def description(self, size):
        return 1, 1


class Unbounded:
    def candidates(self, X, y, size):
        return []


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (Faulty(lambda X: []), "no candidate"),
        (Faulty(lambda X: [lambda rows: rows[:, 0] + 5]), "only 0 and 1"),
        (Faulty(lambda X: [lambda rows: True]), "must have 4 entries"),
        (Faulty(lambda X: (lambda rows: rows[:, 0] >= t for t in X[:, 0])), "changed after"),  # noqa: B023
        (Unbounded(), "needs a description"),
    ],
)
def test_a_faulty_class_is_told_what_is_wrong(family, message):
    with pytest.raises(InputError, match=message):
        lab.minimize(np.arange(4.0)[:, None], [0, 1, 1, 1], family)
