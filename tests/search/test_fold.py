"""NumPy and the kernel must agree to the last bit, since either may decide a row."""

import numpy as np
import pytest

from provefit._rules.geometry import arithmetic
from provefit._rules.geometry.arithmetic import Fold, fold


@pytest.mark.parametrize("how", Fold)
@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 0, 2), (2, 3, 0), (1, 1, 9), (70, 1000, 13)])
def test_both_ways_give_the_same_bits(how, shape, monkeypatch):
    rng = np.random.default_rng(0)
    points, rows = (rng.normal(size=(count, shape[2])) for count in shape[:2])
    rows[1:6] *= np.array([0, 1e-310, 1e200, np.inf, np.nan])[: len(rows[1:6]), None]
    results = []
    for numpy in (True, False):
        monkeypatch.setattr(arithmetic, "_numpy_is_sooner", lambda *_, numpy=numpy: numpy)
        results.append(fold(how, points, rows))
    np.testing.assert_array_equal(*results)
