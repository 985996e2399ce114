"""The numerical parts, against slow and obvious versions of themselves."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from provefit._base.budget import Budget
from provefit._learners.allocation.delta import ErrorForecast, best_shares
from provefit._learners.allocation.sizing import BoundForecast
from provefit._learners.geometric import prototypes, spheres
from provefit._learners.geometric.sums import quadratic_terms, sparse_models
from provefit._learners.models import softmax
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.committee import fit_committee
from provefit._learners.teachers.linear import LinearModel
from provefit._learners.teachers.regression import Logistic, with_ones
from provefit._learners.teachers.synthetic import RowMaker
from provefit._learners.trees.long import TreeGrower, short_decimal
from provefit.bounds import binomial_upper
from tests.learners.bench import as_table, blobs, settings_for, source_for
from tests.samples import plain_draw


def sample_of(X, y, size, groups=None):
    design = source_for(as_table(X), y, plain_draw(y, groups)).take(size)
    return DesignSample.of(design, settings_for(y))


def solved(F, targets, weights):
    solver = Logistic(F, targets, weights)
    solver.solve(5.0, Budget())
    return solver


@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_agrees_with_scikit_learn(n_classes):
    X, y = blobs(100, n_classes)
    ours = solved(with_ones(X), np.eye(n_classes)[y], np.ones(100)).coefficients
    theirs = LogisticRegression(C=1 / 5.0).fit(X, y).predict_proba(X)
    assert softmax(with_ones(X) @ ours) == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_left_out_scores_are_close_to_refits_without_the_group(n_classes):
    rng = np.random.default_rng(0)
    F, targets = with_ones(rng.normal(size=(60, 8))), np.eye(n_classes)[np.arange(60) % n_classes]
    units, weights = np.sort(rng.integers(25, size=60)), rng.uniform(0.5, 1.5, size=60)
    refits = np.empty_like(targets)
    for unit in np.unique(units):
        out = units == unit
        refits[out] = F[out] @ solved(F[~out], targets[~out], weights[~out]).coefficients
    solver = solved(F, targets, weights)
    gap = np.abs(solver.left_out(units) - refits).mean()
    assert gap < np.abs(F @ solver.coefficients - refits).mean() / 10


def test_groups_stay_whole_and_count_the_same():
    X, y = blobs(200, 2)
    groups = np.sqrt(np.arange(200)).astype(np.int64)
    sample = sample_of(X, y, 10, groups)
    assert len({*zip(groups[sample.positions], sample.folds, strict=True)}) == 10
    assert np.ptp(np.bincount(sample.units, sample.weights)) < 1e-9


@pytest.mark.parametrize(("n_classes", "offset"), [(2, 0), (3, 1e9)])
def test_rules_predict_what_their_models_do(n_classes, offset):
    X, y = blobs(200, n_classes)
    X = np.column_stack([X[:, 0] + offset, np.ones(200), np.exp(X[:, 1])])
    sample, rng = sample_of(X, y, 60), np.random.default_rng(0)
    committee = fit_committee(sample, rng, Budget())
    rows = RowMaker(committee, 1.0, rng, Budget()).rows(1000, Budget()).lessons
    view, terms = committee.view, quadratic_terms(committee.relevance)
    grower = TreeGrower(sample, committee.ranked_columns, settings_for(sample.y, max_size=8))
    for model in (
        *(kind[0].scorer for kind in committee.kinds if isinstance(kind[0].scorer, LinearModel)),
        *sparse_models(view, terms, [1, 2, 4], rows, Budget()),
        *prototypes.prototype_models(view, 4, 20, rows, rng, Budget()),
        *spheres.SphereGrower(view, sample, rows, 20, rng).grow(0, 4, Budget()),
        *grower.grow(*rows, np.ones(len(rows.X)), rng, Budget()),
    ):
        expected = model.scores(X).argmax(axis=1)
        assert (model.rule(sample).decide(as_table(X)).labels == expected).all()


def numerical_gradient(loss, parts):
    slopes = []
    for part in parts:
        for index in np.ndindex(part.shape):
            before = loss()
            part[index] += 1e-7
            slopes.append((loss() - before) / 1e-7)
    return slopes


def test_the_gradient_of_prototypes():
    rng = np.random.default_rng(0)
    Z, targets = rng.normal(size=(20, 2)), softmax(rng.normal(size=(20, 3))).T
    parts = [rng.normal(size=shape) / 3 for shape in [(4, 2), 4, (3, 4), 3, 2]]
    points, log_gammas, weights, intercepts, log_stretches = parts

    def loss():
        squares = (((Z[:, None] - points) * np.exp(log_stretches)) ** 2).sum(axis=2)
        scores = np.exp(-np.exp(log_gammas) * squares) @ weights.T + intercepts
        return -(targets.T * np.log(softmax(scores))).sum() / len(Z)

    slopes = np.concatenate([g.ravel() for g in prototypes._gradient(parts, Z, targets)])
    assert slopes == pytest.approx(numerical_gradient(loss, parts), abs=1e-4)


def test_the_gradient_of_spheres():
    rng = np.random.default_rng(0)
    Z, targets = rng.normal(size=(20, 2)), softmax(rng.normal(size=(20, 3))).T
    centres, outcomes = rng.normal(size=(3, 2)), np.array([2, 0, 2, 1])
    excess, log_stretches, log_sharpness = parts = [rng.normal(size=k) / 3 for k in (3, 2, 1)]

    def loss():
        stretches, chance = np.exp(log_stretches), targets[outcomes[-1]]
        radii = excess + spheres._typical(centres, stretches**2)
        for j in (2, 1, 0):
            depths = radii[j] - np.linalg.norm((Z - centres[j]) * stretches, axis=1)
            inside = 1 / (1 + np.exp(-np.exp(log_sharpness) * depths))
            chance = inside * targets[outcomes[j]] + (1 - inside) * chance
        return -np.log(chance + spheres._FORGIVENESS).sum()

    slopes = np.concatenate(spheres._gradient(centres, outcomes, parts, Z, targets))
    assert slopes == pytest.approx(numerical_gradient(loss, parts), abs=1e-4)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0, 1, 0.5), (-1, 2, 0), (0.123, 0.279, 0.2), (1e8, 1e8 + 1, 1e8 + 0.5), (1, 1 + 2**-52, 1)],
)
def test_short_decimals(low, high, expected):
    assert short_decimal(low, high) == expected


@pytest.mark.parametrize(("errors", "n"), [(0, 100), (10, 400), (30, 100), (500, 5000)])
def test_the_forecast_bound_is_near_the_true_one(errors, n):
    forecast = BoundForecast(0.05, 1.0).bound(np.array(errors / n), n, 0.1)
    assert forecast == pytest.approx(binomial_upper(errors, n, np.log(0.005)), rel=0.07)


def test_shares_go_to_the_best_and_are_split_only_in_doubt():
    def shares(errors, covariance):
        forecast, rng = ErrorForecast(np.array(errors), covariance), np.random.default_rng(0)
        return best_shares(forecast, BoundForecast(0.05, 1.0), 50, 2000, rng)

    assert shares([0.3, 0.1], 0.09 * np.eye(2))[1] > 0.95
    assert shares([0.1, 0.1], 0.09 * np.eye(2)).min() > 0.3
    assert shares([0.1, 0.1], np.full((2, 2), 0.09)).max() > 0.95
