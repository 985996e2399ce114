"""Under a brief budget each search gives honest results, and runs only its first stage."""

import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._rules.geometry.arithmetic import winners
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._search import driver
from provefit._search.hyperplanes import heuristic, search_linear, search_pairs
from provefit._search.spheres import chains, search_list, search_union
from provefit._search.trees import greedy, search_dyadic, search_trees

SEARCHES = {
    "linear": lambda X, y, c, b: [search_linear(X, y, c, b)],
    "pairs": lambda X, y, c, b: search_pairs(LinearKernel(), X, y, c, b),
    "trees": lambda X, y, c, b: search_trees(X, y, c, 4, None, b, every_size=True),
    "dyadic": lambda X, y, c, b: search_dyadic(X, y, c, X.min(0), X.max(0), 4, None, "free", b),
    "lists": lambda X, y, c, b: search_list(Euclidean(), X, y, c, "own", 2, b),
    "unions": lambda X, y, c, b: search_union(
        Euclidean(), X[y == 1], X, y == 1, (1, 1), "own", 2, b, every_size=True
    ),
}


def table(classes):
    random = np.random.default_rng(classes)
    y = random.integers(classes, size=60)
    return (random.normal(size=(60, 2)) + 1.5 * y[:, None]).round(1), y, np.ones(classes, int)


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES.keys())
def test_brief_results_enclose_the_full_ones(search, classes, sampled, monkeypatch):
    full = search(*table(classes), Budget(1e9))
    if sampled:
        monkeypatch.setattr(greedy, "_BRIEF_CELLS", 0)
        monkeypatch.setattr(greedy, "_BRIEF_ROWS", 25)
        monkeypatch.setattr(chains, "_BRIEF_BYTES", 4000)
    monkeypatch.delattr(driver, "resume")
    monkeypatch.delattr(heuristic, "polish")
    brief = search(*table(classes), Budget(1e9).brief())
    for quick, thorough in zip(brief, full, strict=True):
        assert quick.lower_bound <= thorough.errors
        assert thorough.lower_bound <= quick.errors
    assert brief[-1].errors <= full[-1].errors + 8


def test_a_brief_linear_search_counts_its_own_errors():
    X, y, costs = table(2)
    found = search_linear(X, y, costs, Budget(1e9).brief())
    assert found.errors == np.count_nonzero(winners(*found.solution, X) != y)
