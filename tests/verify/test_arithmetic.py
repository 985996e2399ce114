"""The two implementations of the format must agree to the last bit."""

from fractions import Fraction

import numpy as np
import pytest

from provefit._rules import steps
from provefit._rules.features import Features
from provefit._rules.geometry import kernels, metrics
from provefit._rules.inputs import Level, Missing, Number, fixed_inputs
from provefit._rules.linear import Linear
from provefit._tables import Column, Table
from provefit._tables.sample import Draw
from provefit._verify.arithmetic import distance_of, kernel_of
from provefit._verify.draw import Ranking, redraw, turns
from provefit._verify.families import FAMILIES
from provefit._verify.features import Space
from tests.verify.files import plain

WIDTH = 19
RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, WIDTH)) * np.exp(RNG.normal(size=WIDTH))
X[5], X[7, :9] = 0.0, -0.0
ALL = np.arange(len(X))
CUBIC = kernels.PolynomialKernel(3, 0.3, -1.1)
SCALES = steps.as_vector(RNG.uniform(0.1, 9, WIDTH))


def table_of(values):
    return Table(tuple(Column(f"x{j}") for j in range(values.shape[1])), values)


@pytest.mark.parametrize(
    "metric",
    [
        metrics.Euclidean(),
        metrics.Manhattan(),
        metrics.Chebyshev(),
        metrics.Cosine(),
        metrics.KernelDistance(CUBIC),
    ],
)
def test_distances(metric):
    with np.errstate(invalid="ignore"):
        found = [distance_of(plain(metric))(point, X) for point in X[:9]]
    assert np.array_equal(found, metric.distances(X[:9], X))


@pytest.mark.parametrize(
    "kernel", [kernels.LinearKernel(), kernels.RbfKernel(0.01), kernels.RbfKernel(9.0), CUBIC]
)
def test_kernels(kernel):
    found = [kernel_of(plain(kernel))(point, X) for point in X[:9]]
    assert np.array_equal(found, kernel.gram(X[:9], X))


@pytest.mark.parametrize(
    "step",
    [
        steps.Select((4, 0, 4)),
        steps.Standardize(steps.as_vector(X[0]), SCALES),
        steps.Root(tuple(j % 5 for j in range(WIDTH))),
        steps.UnitLength(),
        steps.Project(steps.as_matrix(X[:4])),
        steps.Polynomial(((3, 1, 2), (0,), (5, 5, 5, 1), (9, 8, 7))),
        steps.Prototypes(steps.as_matrix(X[:3]), SCALES, (0.01, 0.7, 30.0)),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps(step):
    table = table_of(X)
    features = Features(fixed_inputs(table.columns), (step,))
    assert np.array_equal(Space(plain(features), table).features(ALL), features(table))


def test_missing_cells_and_unknown_levels():
    cells = np.array([[1.5, 0], [np.nan, 1], [0, np.nan]])
    table = Table((Column("x"), Column("colour", "category")), cells, {1: ("red", "new")})
    inputs = (Number(0, 7.0), Missing(0), Level(1, "red"), Level(1, "gone"), Missing(1))
    encoded = Space(plain(Features(inputs)), table).encoded([0, 1, 2])
    assert encoded.tolist() == [[1.5, 0, 1, 0, 0], [7, 1, 0, 0, 0], [0, 0, 0, 0, 1]]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_linear_scores_are_exact_where_floats_cancel_underflow_or_overflow(n_classes):
    rng = np.random.default_rng(n_classes)
    awkward = [0.0, 1.0, -1.0, 0.1, -0.3, 2.0**53, -(2.0**53), 1e300, -1e300, 5e-324]
    table = table_of(rng.choice(awkward, (150, 3)))
    space = Space(plain(Features(fixed_inputs(table.columns))), table)
    exact = np.vectorize(Fraction, otypes=[object])
    for _ in range(15):
        machine = rng.choice(awkward, (1 if n_classes == 2 else n_classes, 4))
        rule = Linear(steps.as_matrix(machine[:, 1:]), steps.as_vector(machine[:, 0]))
        scores = exact(table.values) @ exact(machine[:, 1:].T) + exact(machine[:, 0])
        expected = scores[:, 0] > 0 if n_classes == 2 else scores.argmax(axis=1)
        with np.errstate(all="ignore"):
            found = FAMILIES["linear"](plain(rule), space, None, n_classes).predict(table.values)
        assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("groups", [None, np.arange(60) % 17])
@pytest.mark.parametrize("units", [0, 1, 9])
def test_the_draw(groups, units):
    draw, ranking = (
        Draw(2**70, b"salt", np.arange(60), groups),
        Ranking(np.arange(60), groups, b"salt"),
    )
    roles = redraw(2**70, ranking, len(draw.design_rows(units)))
    assert np.array_equal(turns(2**70, ranking), draw.turns(np.arange(60)))
    assert np.array_equal(np.flatnonzero(roles.drawn), draw.other_rows(units))
