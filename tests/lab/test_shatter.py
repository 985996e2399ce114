import math

import pytest

from provefit import lab
from tests.lab.own import BeyondTheFirstRow, Boxes


def holding(rows):
    return [row["holds"] for row in rows]


@pytest.mark.parametrize(("family", "size"), [("spheres", 2), ("pairs", 1), (Boxes(), 1)])
def test_counts_stay_under_the_shatter_and_sauer_bounds(family, size):
    result = lab.shatter(family, size, rows=(1, 2, 4))
    for row in result["counts"]:
        assert row["exact"]
        assert row["dichotomies"] <= min(row["bound"], row["sauer"])
    assert holding(result["structure"]) == [True, True, True]


@pytest.mark.parametrize("family", ["fixed", BeyondTheFirstRow()])
def test_a_class_that_reads_positions_is_caught(family):
    assert holding(lab.shatter(family, rows=[2])["structure"])[:2] == [False, False]


def test_the_published_count_for_fixed_centres_fails_and_the_corrected_one_holds():
    result = lab.shatter(rows=(2, 5))
    for row in result["fixed_centers"]:
        assert row["at_positions"] > row["published"]
        assert row["in_advance"] == row["corrected"]
    (example,) = result["counterexample"]
    assert example["promised_bound"] < example["true_error"]


def test_a_large_count_is_marked_as_an_estimate():
    (row,) = lab.shatter("pairs", rows=[36])["counts"]
    assert not row["exact"]
    assert 0 < row["dichotomies"] <= row["bound"] == 8 * 36**3 - 2 * 36


class Growing:
    candidates = None

    def __init__(self, log_shatter):
        self.log_shatter = log_shatter


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("spheres", [True, True]),
        ("pairs", [True, True]),
        (Boxes(), [True, True]),
        (Growing(lambda m, q: q * m / math.log(m)), [True, True]),
        (Growing(lambda m, q: q * (1e-6 * m + 50 * math.log(m))), [False, True]),
        (Growing(lambda m, q: math.log(q * q * m)), [True, False]),
        (Growing(lambda m, q: 0.0), [True, False]),
    ],
)
def test_growth_conditions(family, expected):
    assert holding(lab.growth(family)["conditions"]) == expected
