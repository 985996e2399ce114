"""Each exact search and each pruning rule alone, with no heuristic to hide a lost optimum."""

from collections import deque

import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._base.workers import Pace, Threads
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.driver import Found, resume
from provefit._search.spheres import groups, marginal
from provefit._search.spheres.chains import gather
from provefit._search.spheres.cover import candidates
from provefit._search.spheres.groups import GroupSearch
from provefit._search.spheres.marginal import MarginalSearch
from provefit._search.spheres.scene import Scene, signed_weights
from provefit._search.spheres.shared import SharedUnions
from tests.search.spheres import brute

SEEDS = range(60)
MAX_SIZE = 4


class Case:
    """Some cases repeat every row, which spreads the bit sets over several words or vectors."""

    def __init__(self, seed, radii="own"):
        rows, labels, self.costs = brute.small_case(seed, 22)
        labels[0] = 1
        centres = rows[: 3 + seed % 7]
        if radii == "own" and seed % 5 == 0:
            radii = Euclidean().distances(centres, rows[-1:])[:, 0] / 2
        distances, copies = Euclidean().distances(centres, rows), [9, 1, 1, 70, 1, 1][seed % 6]
        optima = brute.union_optima(distances, labels == 1, self.costs, radii, MAX_SIZE)
        self.optima = [copies * errors for errors in optima]
        self.inside = np.tile(labels == 1, copies)
        self.weights = signed_weights(self.inside, self.costs)
        scene = Scene.of(Euclidean(), centres, np.tile(rows, (copies, 1)), radii)
        self.chains = gather(scene, self.weights, np.arange(len(centres)))
        self.cover = candidates(self.chains, self.weights, self.optima[0], Budget())

    def held(self, picks):
        rows = np.arange(len(self.inside))
        held = [np.isin(rows, self.chains.members(pick)) for pick in picks]
        return np.array(held, bool).reshape(len(picks), len(rows))

    def errors(self, picks):
        return brute.union_errors(self.held(picks).any(axis=0), self.inside, self.costs)


@pytest.fixture(scope="module")
def cases():
    return [case for case in map(Case, SEEDS) if len(case.cover)]


def test_candidates_keep_an_optimum_and_none_is_dominated(cases):
    for case in cases:
        held = case.held(case.cover.picks(range(len(case.cover))))
        good = held == case.inside
        assert (good[:, None] >= good).all(axis=2).sum() == len(held)
        if len(case.inside) < 64:
            assert brute.best_unions(held, case.inside, case.costs, MAX_SIZE) == case.optima
            kept = held[case.cover.outside_costs <= case.optima[-1]]
            assert brute.best_unions(kept, case.inside, case.costs, MAX_SIZE)[-1] == case.optima[-1]


@pytest.mark.parametrize("trials", [1, 4])
def test_a_group_holds_any_inside_row_of_its_balls_and_only_shared_outside_rows(trials):
    balls = np.random.default_rng(0).integers(0, 2**63, (70, 3)).astype(np.uint64)
    balls[60:] = balls[59]
    tree, bits, order = groups._build_groups(balls, 2, np.array([0, 1, 3, 70]), trials, Budget())
    assert sorted(order[1:3]) == [1, 2]
    assert sorted(order) == list(range(70))
    for group, (first, end, right, _) in enumerate(tree):
        members = balls[order[first:end]]
        expected = [*np.bitwise_or.reduce(members[:, :2]), np.bitwise_and.reduce(members[:, 2])]
        assert bits[group].tolist() == expected
        if end - first > 1:
            assert first == tree[group + 1, 0] < tree[group + 1, 1] == tree[right, 0] < end


def _groups(case, size):
    return GroupSearch.start(case.cover, size, Budget())


def _marginal(case, size, smaller_floor=0):
    problem = MarginalSearch(case.cover, size, smaller_floor)
    return problem, [problem.root()]


def _marginal_knowing_smaller(case, size):
    return _marginal(case, size, case.optima[size - 1])


@pytest.mark.parametrize("start", [_groups, _marginal, _marginal_knowing_smaller])
@pytest.mark.parametrize("slice_work", [1, 10**7])
def test_each_search_finds_the_optimum_and_never_claims_more(cases, start, slice_work, monkeypatch):
    monkeypatch.setattr(marginal, "_SLICE_DEPTH", 2)
    workers = Threads(1, Pace(window=2, slice_work=slice_work))
    for case in cases[:: 3 if slice_work == 1 else 1]:
        for size in range(1, MAX_SIZE + 1):
            optimum = case.optima[size]
            for ceiling in {case.optima[0], min(optimum + 1, case.optima[0])}:
                problem, branches = start(case, size)
                waiting, found = deque(branches), Found((), ceiling)
                while found.lower_bound < found.errors:
                    found = resume(problem, waiting, found, Budget(100_000, workers=workers))
                    assert found.lower_bound <= optimum
                assert len(found.solution) <= size
                assert case.errors(case.cover.picks(found.solution)) == found.errors == optimum


def test_spans_of_shared_radii_keep_the_optimum():
    for seed in SEEDS:
        case, size = Case(seed, "shared"), 1 + seed % MAX_SIZE
        unions = SharedUnions(case.chains, case.weights, size)
        for target in (case.optima[size], case.optima[0]):
            assert not unions.proof(size, target).turn(np.inf, Budget())
            assert unions.ladder[size].lower_bound == case.optima[size]
        assert case.errors(unions.ladder[size].solution) == case.optima[size]


def test_equal_rows_with_different_labels_bound_every_rule():
    for seed in SEEDS:
        rows, labels, costs = brute.small_case(seed, 30, 3)
        tallies = [
            np.bincount(labels[(rows == row).all(axis=1)], minlength=3) * costs
            for row in np.unique(rows, axis=0)
        ]
        unavoidable = sum(tally.sum() - tally.max() for tally in tallies)
        assert Scene(Euclidean(), rows, rows).conflicts(labels, costs[labels]) == unavoidable
