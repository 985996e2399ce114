from scipy.stats import binom

from benchmarks.study import bound_fails


def test_the_best_of_200_drafts_keeps_its_guarantee(tmp_path):
    assert sum(bound_fails(seed, tmp_path) for seed in range(100)) <= binom.isf(0.01, 100, 0.1)


def test_the_same_analyst_breaks_it_by_looking_at_the_locked_rows(tmp_path):
    assert sum(bound_fails(seed, tmp_path, peeking=True) for seed in range(20)) >= 8
