"""Each estimator against brute force and known answers, through the public interface."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.preprocessing import PolynomialFeatures

import provefit
from provefit import LinearClassifier, PairHyperplaneClassifier, SphereClassifier, TreeClassifier
from tests.samples import FIXED, MAKERS, QUICK, blobs, each


def grid_sample(seed, n=11):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 4, (n, 2)).astype(float), rng.permutation(np.arange(n) % 2)


def fewest_errors(distances, positive, radii, sizes):
    """Every union of balls around the centres whose distances are given."""
    best = math.inf
    for size in sizes:
        for centres in itertools.combinations(distances, size):
            if radii == "own":
                choices = itertools.product(*(set(centre) for centre in centres))
            else:
                shared = set(distances.ravel()) if radii == "shared" else [radii]
                choices = ([radius] * size for radius in shared)
            for chosen in choices:
                covered = np.zeros(len(positive), dtype=bool)
                for centre, radius in zip(centres, chosen, strict=True):
                    covered |= centre <= radius
                best = min(best, np.sum(covered != positive))
    return best


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("radii", ["own", "shared", 1.5])
@pytest.mark.parametrize("searched", [True, False])
def test_six_sphere_variants_equal_brute_force(seed, radii, searched):
    X, y = grid_sample(seed)
    points = np.array([[0.5, 1.0], [2.5, 3.0]])
    model = SphereClassifier(2, radii=radii, centers="search" if searched else points, scale=None)
    sizes = (0, 1, 2) if searched else {"own": (0, 1, 2), "shared": (0, 2), 1.5: (2,)}[radii]
    expected = min(
        fewest_errors(cdist(X[y == inside] if searched else points, X), y == inside, radii, sizes)
        for inside in (0, 1)
    )
    search = model.fit(X, y).search_
    assert search.errors == search.lower_bound == expected == np.sum(model.predict(X) != y)
    assert provefit.verify(model, X, y).ok


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
def test_named_callable_and_precomputed_distances_agree(metric):
    (X, y), (new, _) = blobs(30, d=3, apart=1), blobs(20, d=3, seed=1)
    name = metric.replace("manhattan", "cityblock")
    named = SphereClassifier(2, metric=metric, scale=None).fit(X, y)
    called = SphereClassifier(2, metric=lambda a, b: cdist([a], [b], name)[0, 0], scale=None)
    matrix = SphereClassifier(2, metric="precomputed").fit(cdist(X, X, name), y)
    assert named.search_.errors == called.fit(X, y).search_.errors == matrix.search_.errors
    assert (named.predict(new) == called.predict(new)).all()
    assert np.sum(matrix.predict(cdist(X, X, name)) != y) == matrix.search_.errors


@pytest.mark.parametrize("kind", [SphereClassifier, PairHyperplaneClassifier])
@pytest.mark.parametrize(("name", "function"), [("rbf", rbf_kernel), ("poly", polynomial_kernel)])
def test_named_callable_and_precomputed_kernels_agree(kind, name, function):
    X, y = blobs(30, apart=1)
    fixed = {"n_spheres": 2, "scale": None} if kind is SphereClassifier else {"scale": None}
    models = [
        kind(kernel=name, **fixed).fit(X, y),
        kind(kernel=function, **fixed).fit(X, y),
        kind(kernel=lambda a, b: function([a], [b])[0, 0], **fixed).fit(X[:30], y),
        matrix := kind(kernel="precomputed", **fixed).fit(function(X), y),
    ]
    assert len({model.search_.errors for model in models}) == 1
    assert np.sum(matrix.predict(function(X)) != y) == matrix.search_.errors


def test_precomputed_kernel_spheres_ask_for_the_diagonal_of_new_rows():
    (X, y), (new, _) = blobs(30), blobs(9, seed=1)
    model = SphereClassifier(1, kernel="precomputed").fit(X @ X.T, y)
    with pytest.raises(provefit.InputError, match="add it as a last column"):
        model.predict(new @ X.T)
    expected = SphereClassifier(1, scale=None).fit(X, y).predict(new)
    assert (model.predict(np.column_stack([new @ X.T, (new**2).sum(axis=1)])) == expected).all()


def test_a_given_radius_is_measured_in_the_kernel_space():
    model = SphereClassifier(centers=[[0.0]], radii=1.0, kernel="rbf", gamma=1.0, inside=1)
    reach = math.sqrt(math.log(2))  # where 2 - 2 exp(-d^2) is 1
    model.fit([[0.1], [5]], [1, 0])
    assert model.predict([[reach - 1e-6], [reach + 1e-6]]).tolist() == [1, 0]


def test_radii_tied_to_rows_are_charged_as_own_radii():
    X, y = blobs(40)
    radii = np.random.default_rng(0).uniform(0.5, 3, 40)
    model = SphereClassifier(2, radii=radii).fit(X, y)
    ledger = {entry.name: entry.log_cost for entry in model.certificate_.ledger}
    assert ledger["radii"] == pytest.approx(model.size_ * math.log(40))
    assert provefit.verify(model, X, y).ok


def test_one_sphere_has_the_bound_of_its_description():
    X, y = blobs(100)
    certificate = SphereClassifier(1, scale=None, inside=1, design_size=0).fit(X, y).certificate_
    level = math.log(0.05 / (2 * 100 * 100))  # two sizes, a centre and a border
    assert certificate.scored == 98
    assert certificate.bound == pytest.approx(
        provefit.bounds.binomial_upper(certificate.errors, 98, level)
    )
    assert certificate.bound < certificate.theorem3


@each({name: make for name, make in FIXED.items() if name != "dyadic"})
def test_a_fixed_size_uses_no_design_rows_on_complete_numbers(make):
    X, y = blobs(apart=1)
    model = make().fit(X, y)
    assert (model.certificate_.route, model.certificate_.design_rows) == ("all", ())
    assert model.search_.errors == np.sum(model.predict(X) != y)
    X[3, 0] = np.nan
    on_cells = isinstance(make(), provefit.TreeClassifier)
    assert make().fit(X, y).certificate_.route == ("all" if on_cells else "rest")


@each(MAKERS)
@pytest.mark.parametrize("classes", [2, 4])
def test_margins_and_explanations_agree_with_predict(make, classes):
    X, y = blobs(120, classes=classes, apart=6)
    model = make().fit(X, y)
    scores, predicted = model.decision_function(X), model.predict(X)
    assert ((scores > 0 if classes == 2 else scores.argmax(axis=1)) == predicted).all()
    assert model.score(X, y) > 0.65
    explained = model.explain(pd.DataFrame(X, index=range(5, 125)))
    assert (explained.prediction == predicted).all()
    assert list(explained.index) == list(range(5, 125))
    assert (explained.margin >= 0).all()
    assert (model.predict_proba(X).argmax(axis=1) == predicted).all()


@each(MAKERS)
def test_threads_change_nothing(make):
    X, y = blobs(150, d=4, apart=1)
    assert make(n_jobs=1).fit(X, y)._model == make(n_jobs=3).fit(X, y)._model


def ring(n=200):
    X = np.random.default_rng(0).uniform(-1, 1, (n, 2))
    return X, (X**2).sum(axis=1) < 0.6


@pytest.mark.parametrize(
    "settings",
    [
        {"degree": 2},
        {"degree": "auto", "design_size": 0},
        {"feature_map": np.square},
        {"feature_map": PolynomialFeatures(2)},
    ],
    ids=str,
)
def test_generalised_linear_rules_separate_a_disc(settings):
    model = LinearClassifier(**settings).fit(*ring(1000))
    assert (model.search_.errors, model.certificate_.tail) == (0, "hypergeometric")


def test_a_linear_rule_can_be_certified_through_design_rows():
    model = LinearClassifier(2, design_size=0.5).fit(*ring())
    assert (model.certificate_.route, model.certificate_.ledger) == ("design", ())
    assert (model.search_.rows, model.search_.optimal) == (100, True)


def test_a_feature_map_that_learns_from_its_batch_is_refused():
    with pytest.raises(provefit.InputError, match="learns from scored rows"):
        LinearClassifier(feature_map=lambda X: X - X.mean(axis=0)).fit(*blobs())


@pytest.mark.parametrize(
    ("model", "penalty"),
    [
        (TreeClassifier(), lambda n, size: provefit.bounds.tree_penalty(n, 1, size)),
        (provefit.DyadicTreeClassifier(box=(0, 1)), provefit.bounds.dyadic_penalty),
        (
            SphereClassifier(scale=None),
            lambda n, size: provefit.bounds.srm_penalty(n, 2 * size * math.log(2 * n)),
        ),
    ],
    ids=["tree", "dyadic", "spheres"],
)
def test_classical_criterion_minimises_the_published_penalty(model, penalty):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 1))
    y = (np.abs(X[:, 0] - 0.5) < 0.25) ^ (rng.random(1500) < 0.02)
    model.set_params(criterion="classical", **QUICK).fit(X, y)
    risks = {
        row: model.select(row).search_.errors / 1500 + penalty(1500, size)
        for row, size in model.frontier_["size"].items()
    }
    assert model.frontier_.chosen[min(risks, key=risks.get)]
    assert model.certificate_.route == "all"


def test_a_depth_alone_asks_for_the_optimal_tree_of_that_depth():
    X = np.array(list(itertools.product([0, 1], repeat=3)) * 2)
    y = X.sum(axis=1) % 2
    assert [TreeClassifier(max_depth=k).fit(X, y).search_.errors for k in (2, 3)] == [8, 0]


def test_rows_outside_the_box_follow_the_same_comparisons():
    X = np.linspace(0, 1, 20)[:, None]
    model = provefit.DyadicTreeClassifier(2, box=(0, 1)).fit(X, X[:, 0] > 0.5)
    assert model.predict([[-7], [0.5], [9]]).tolist() == [False, False, True]


def test_reference_optima_on_wdbc(shared):
    frame = pd.read_csv(shared / "data" / "wdbc.csv", engine="pyarrow")
    known = json.loads((shared / "reference" / "optima.json").read_text())
    expected = {
        SphereClassifier(2, inside="malignant", scale=None): known["spheres"][1]["errors"][1],
        PairHyperplaneClassifier(scale=None): known["pair_hyperplanes"]["wdbc"],
        TreeClassifier(max_depth=2): known["trees_at_depth_2_and_3"]["wdbc"][0],
    }
    for model, errors in expected.items():
        search = model.fit(frame.drop(columns="label"), frame.label).search_
        assert (search.errors, search.optimal) == (errors, True)


def test_sphere_bounds_on_real_data(shared):
    frame = pd.read_csv(shared / "data" / "wdbc.csv")
    assert SphereClassifier().fit(frame.iloc[:, :-1], frame.label).certificate_.bound <= 0.13
    with np.load(shared / "data" / "sms-embeddings.npz") as sms:
        assert SphereClassifier().fit(sms["X"], sms["y"]).certificate_.bound <= 0.08


def test_given_centres_that_are_rounded_rows_are_warned_of():
    X, y = blobs(200)
    with pytest.warns(provefit.CertificateWarning, match="almost exactly a row"):
        SphereClassifier(centers=X[y == 1].astype(np.float32), radii=1e-3).fit(X, y)
    for honest in (X[:3], [[0, 0], [3, 0]]):
        assert not SphereClassifier(centers=honest, radii=1).fit(X, y)._model.warnings
    for seed in range(20):
        skewed = np.random.default_rng(seed).lognormal(0, 2, (205, 3))
        assert (
            not SphereClassifier(centers=skewed[200:], radii=1).fit(skewed[:200], y)._model.warnings
        )


def test_no_spheres_at_all_is_the_commonest_class():
    X, y = blobs(31, classes=3)
    model = SphereClassifier(0, centers="design").fit(X, y)
    assert model.size_ == 0
    assert provefit.verify(model, X, y).ok


def test_a_negligible_class_weight_counts_as_zero():
    X, y = blobs(90, classes=3, apart=9)
    search = TreeClassifier(2, class_weight={0: 1e-7}).fit(X, y).search_
    assert (search.errors, search.weighted.costs, search.weighted.total) == (30, (0, 1, 1), 0)
    assert "rows whose errors count" in search.among
