import doctest
import math
import subprocess
import sys

import numpy as np
import pytest

from provefit import bounds
from provefit._base.errors import InputError


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("errors", lambda: bounds.binomial_upper(-1, 10, -3)),
        ("errors", lambda: bounds.binomial_upper(0.5, 10, -3)),
        ("errors", lambda: bounds.binomial_upper(True, 10, -3)),
        ("n", lambda: bounds.binomial_upper(1, "10", -3)),
        ("n", lambda: bounds.binomial_upper(1, math.inf, -3)),
        ("log_delta", lambda: bounds.binomial_upper(1, 10, 0.05)),
        ("log_delta", lambda: bounds.binomial_upper(1, 10, math.nan)),
        ("log_delta", lambda: bounds.dyadic_upper(1, 10, 3, 0.05)),
        ("ghost", lambda: bounds.hypergeometric_upper(1, 10, 2.0, -3, ghost=0)),
        ("log_growth", lambda: bounds.hypergeometric_upper(1, 10, -2.0, -3)),
        ("marked", lambda: bounds.log_hypergeometric_tail(1, 10, 21, 20)),
        ("anchors", lambda: bounds.compression_upper(0, 3, 4, -3)),
        ("delta", lambda: bounds.uniform_deviation(10, 2.0, 0)),
        ("m", lambda: bounds.uniform_deviation(10, 2.0, 0.05, m=10)),
        ("n", lambda: bounds.srm_penalty(0, 2.0)),
        ("leaves", lambda: bounds.tree_penalty(10, 2, 0)),
        ("points", lambda: bounds.log_growth_halfspaces(0, 2)),
        ("radii", lambda: bounds.log_shatter_spheres(10, 2, radii="mine")),
        ("centers", lambda: bounds.log_shatter_spheres(10, 2, centers=np.zeros((2, 2)))),
    ],
)
def test_bad_arguments_are_refused_by_name(name, call):
    with pytest.raises(InputError, match=f"^{name} "):
        call()


def test_numpy_integers_do_not_overflow():
    assert bounds.log_shatter_pairs(np.int32(10**7)) == bounds.log_shatter_pairs(1e7)


def test_uniform_deviation_inverts_the_probability():
    epsilon = bounds.uniform_deviation(1000, 15.0, 0.05)
    assert bounds.deviation_probability(1000, 15.0, epsilon) == pytest.approx(0.05, rel=1e-11)
    assert bounds.estimation_error(1000, 15.0, 0.05) == 2 * epsilon
    assert bounds.deviation_probability(10, 5000.0, 0.1) == math.inf


def test_srm_penalty_on_one_row():
    assert (bounds.srm_penalty(1, 0.0), bounds.srm_penalty(1, 1.0)) == (0, math.inf)


@pytest.mark.parametrize("name", bounds.__all__)
def test_docstrings_hold(name):
    function, runner = getattr(bounds, name), doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(function):
        runner.run(example)
    assert "Parameters" in function.__doc__
    assert runner.failures == 0


def test_import_is_light():
    code = "import sys, provefit.bounds; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
