"""Short runs of the long simulations, and proof that they see a statement that is too bold."""

from dataclasses import replace

import pytest

from provefit._certify import trial
from provefit._certify.statements import Limits, floor, referral
from validity.scenarios import DELTA, SCENARIOS, most_failures, power, simulate

TRIALS = 30


def false_too_often(name, trials=TRIALS):
    counts = simulate(SCENARIOS[name]._replace(delta=DELTA), trials)
    return {kind for kind, failures in counts.items() if failures > most_failures(trials, DELTA)}


@pytest.mark.parametrize(
    "name",
    [
        "black box, specificity, ties",
        "black box, groups",
        "tree, referral",
        "sorted quota of 73, black box",
    ],
)
def test_statements_hold(name):
    assert not false_too_often(name)


def test_the_long_runs_would_see_a_doubled_failure_rate():
    assert all(power(each.trials, each.delta) > 0.9 for each in SCENARIOS.values())


def test_ranges_that_do_not_share_delta_are_caught(monkeypatch):
    monkeypatch.setattr(Limits, "shared", lambda self, among: self)
    assert {"risks", "subgroups"} <= false_too_often("black box")


def test_a_threshold_at_the_observed_sensitivity_is_caught(monkeypatch):
    honest = trial.strictest

    def strictest(misses_at, *about):
        return honest(lambda rung: misses_at(rung) * 0.7, *about)

    monkeypatch.setattr(trial, "strictest", strictest)
    assert "classes" in false_too_often("black box, sensitivity")


def test_taking_the_last_step_that_looks_good_is_caught(monkeypatch):
    def last_passed(walk, error_limit, limits):
        careless, steps = replace(limits, delta=0.7), range(1, len(walk.steps) + 1)
        return max((i for i in steps if error_limit(i, careless) <= walk.target), default=0)

    monkeypatch.setattr(referral, "_last_passed", last_passed)
    assert "error on decided rows" in false_too_often("black box, referral", 60)


def test_a_floor_at_the_training_error_is_caught(monkeypatch):
    class Bold(Limits):
        def lower(self, events, rows):
            return events / rows

    monkeypatch.setattr(floor, "Limits", Bold)
    assert "floor" in false_too_often("stump", 80)
