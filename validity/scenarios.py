"""What is simulated: every family, route and goal, with ties, groups and sorted quotas."""

import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import provefit
from validity.truths import BY_CLASS, RESTATED, falsehoods, miscalibrated
from validity.worlds import World, coins, islands, slope

# A large delta lets a hundred trials tell a doubled failure rate from a true one.
DELTA = 0.2
FALSE_ALARM = 0.001

_QUICK = {"effort": 0.002, "n_jobs": 1}


class Scenario(NamedTuple):
    """`sampling` names a method of `World`. With `frontier`, all of its rows must hold at once."""

    make: Callable[..., Any]
    world: Callable[[], World]
    rows: int
    sampling: str = "at_random"
    trials: int = 110
    frontier: bool = False
    delta: float = DELTA
    validated: bool = False


def _own(estimator: type, *arguments: Any, **settings: Any) -> Callable[..., Any]:
    return partial(estimator, *arguments, **_QUICK | settings)


def _logistic(**settings: Any) -> Callable[..., Any]:
    return partial(provefit.CertifiedClassifier, LogisticRegression(), **settings)


_auto, _card = partial(_own, provefit.AutoClassifier), partial(_own, provefit.ScorecardClassifier)
_tied, _mixed = partial(islands, grid=0.5), partial(islands, grid=0.25, mixed=True)
_steps, _three = partial(slope, grid=1.0), partial(islands, 3)
_rare = partial(slope, rarity=4.5)
_shrub = partial(provefit.CertifiedClassifier, DecisionTreeClassifier(max_leaf_nodes=6))

SCENARIOS: dict[str, Scenario] = {
    # A black box has all of delta, so its limits are nearly exact and show the smallest leak.
    "black box": Scenario(_logistic(), slope, 600, trials=600, delta=0.05),
    "black box, sensitivity": Scenario(
        _logistic(min_sensitivity=0.8), slope, 600, trials=600, delta=0.05
    ),
    "black box, specificity, ties": Scenario(_logistic(min_specificity=0.8), _steps, 300),
    "black box, referral": Scenario(_logistic(max_error=0.1), slope, 1200, trials=600, delta=0.05),
    "black box, referral, ties": Scenario(partial(_shrub, max_error=0.15), _tied, 800),
    "black box, rule out and in": Scenario(_logistic(min_npv=0.9, min_ppv=0.85), slope, 800),
    "black box, groups": Scenario(_logistic(max_error=0.12), slope, 400, "in_groups"),
    "stump": Scenario(_own(provefit.TreeClassifier, 2), islands, 300),
    "stump, coins": Scenario(_own(provefit.TreeClassifier, 2), coins, 40),
    "tree, mixed columns": Scenario(_own(provefit.TreeClassifier, 3), _mixed, 200),
    "tree, referral": Scenario(_own(provefit.TreeClassifier, 3, max_error=0.3), _tied, 500),
    "dyadic tree": Scenario(_own(provefit.DyadicTreeClassifier, 4, axes="free"), islands, 200),
    "tree, three classes": Scenario(_own(provefit.TreeClassifier, 3), _three, 200),
    "spheres": Scenario(_own(provefit.SphereClassifier, 1), islands, 150),
    "spheres, coins": Scenario(_own(provefit.SphereClassifier, 2), coins, 30),
    "pairs, ties": Scenario(_own(provefit.PairHyperplaneClassifier), _tied, 80),
    "linear on all rows": Scenario(_own(provefit.LinearClassifier), islands, 150),
    "searched rule list": Scenario(
        _own(provefit.RuleListClassifier, 2, design_size=0), _mixed, 150
    ),
    "scorecard, mixed columns": Scenario(_card(), _mixed, 140),
    "scorecard, sensitivity, ties": Scenario(_card(min_sensitivity=0.7), _steps, 200),
    "scorecard, referral": Scenario(_card(max_error=0.15), slope, 400),
    "rule list, sensitivity": Scenario(
        _own(provefit.RuleListClassifier, min_sensitivity=0.7), slope, 200
    ),
    "default, groups": Scenario(_auto(), islands, 100, "in_groups"),
    "default, every row of the frontier": Scenario(_auto(), _three, 120, frontier=True),
    "default, sensitivity, every row": Scenario(
        _auto(min_sensitivity=0.7), slope, 200, frontier=True
    ),
    "default, referral, every row": Scenario(_auto(max_error=0.15), slope, 400, frontier=True),
    "scorecard, validated": Scenario(_card(versus_cut=60), slope, 300, validated=True),
    "rule list, ties, validated": Scenario(
        _own(provefit.RuleListClassifier, versus_cut=60), _steps, 300, validated=True
    ),
    "black box, rare class": Scenario(_logistic(), _rare, 600, trials=600, delta=0.05),
    "default, rare class, every row": Scenario(_auto(criterion="auc"), _rare, 300, frontier=True),
    "default, censored, every row": Scenario(
        _auto(horizon=1), slope, 300, "censored", frontier=True
    ),
    "scorecard, censored, ties": Scenario(_card(horizon=1), _steps, 600, "censored"),
    "sorted quota of 400, rule in at a prevalence": Scenario(
        _logistic(min_ppv=0.3, prevalence=float(_rare().chances[:, 1].mean())),
        _rare,
        400,
        "sorted_quota",
    ),
    "sorted quota of 73, default": Scenario(_auto(), slope, 73, "sorted_quota"),
    "sorted quota of 73, sensitivity": Scenario(
        _card(min_sensitivity=0.7), slope, 73, "sorted_quota"
    ),
    **{
        f"sorted quota of {size}, black box": Scenario(_logistic(), slope, size, "sorted_quota")
        for size in (20, 50, 73, 100, 250)
    },
}


def simulate(scenario: Scenario, trials: int) -> dict[str, int]:
    """For each family of statements that any fit made, the fits in which it was false.

    Every fit has the default seed, as users' fits do. A world's points recur, as copies would.
    """
    world, rng = scenario.world(), np.random.default_rng(scenario.rows)
    made: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for _ in range(trials):
        X, y, groups, subgroups, more = getattr(world, scenario.sampling)(scenario.rows, rng)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            model = scenario.make(delta=scenario.delta, independent=True)
            if isinstance(model, provefit.LinearClassifier):
                more = {}
            model.fit(X, y, groups, subgroups=subgroups, **more)
            offered = map(model.select, model.frontier_.index) if scenario.frontier else [model]
            found = [pair for each in offered for pair in falsehoods(each, world)]
            if scenario.validated:
                X, y, *_ = world.at_random(scenario.rows, rng)
                later = provefit.certify(model, X, y, delta=scenario.delta, independent=True)
                found.append(("calibration", miscalibrated(model, later, world)))
        made.update(dict.fromkeys((name for name, _ in found), 1))
        failed.update({name for name, false in found if false})
    quota = scenario.sampling == "sorted_quota"
    holding = (*BY_CLASS, *RESTATED) if model.prevalence else BY_CLASS
    names = [name for name in made if (name in holding if quota else name != "subgroups by class")]
    return {name: failed[name] for name in names}


def most_failures(trials: int, delta: float) -> int:
    """More than this many are beyond chance."""
    return int(binom.ppf(1 - FALSE_ALARM, trials, delta))


def power(trials: int, delta: float) -> float:
    """The chance of seeing that a statement fails twice as often as it may."""
    return float(binom.sf(most_failures(trials, delta), trials, 2 * delta))
