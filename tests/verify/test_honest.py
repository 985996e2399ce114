"""Whatever provefit writes, the verifier accepts."""

from dataclasses import replace

import numpy as np
import pytest

import provefit
from provefit._store.document import as_document
from provefit._verify import Check, features
from tests.verify.files import (
    RECIPES,
    TWO,
    X,
    document_of,
    fitted,
    sample_of,
    verdict_on,
)


@pytest.mark.parametrize("name", RECIPES)
def test_a_saved_model_verifies(name, tmp_path):
    recipe, model = RECIPES[name], fitted(name)
    provefit.save(model, tmp_path / "model.json")
    verdict = provefit.verify(tmp_path / "model.json", recipe.X, recipe.y, recipe.groups)
    assert verdict.problems == ()
    assert (verdict.bound, verdict.delta) == (model.certificate_.bound, model.certificate_.delta)
    assert verdict.conditional == (model.certificate_.route != "all")


@pytest.mark.parametrize("name", [name for name in RECIPES if "auto" in name])
def test_every_model_on_the_frontier_verifies(name):
    for model in fitted(name)._on_offer.values():
        assert verdict_on(as_document(model), sample_of(name)).problems == ()


def test_the_recipes_reach_every_family_and_route():
    models = (model for name in RECIPES for model in fitted(name)._on_offer.values())
    reached = {(model.rule.family, model.certificate.route) for model in models}
    families = ("spheres", "linear", "tree", "pairs", "dyadic")
    assert reached >= {(family, route) for family in families for route in ("all", "rest")}
    assert reached >= {(family, "design") for family in families[:3]}


@pytest.mark.parametrize("name", ["union rows own", "pairs rbf", "linear three", "dyadic"])
def test_the_size_of_a_batch_changes_nothing(name, monkeypatch):
    whole = verdict_on(document_of(name), sample_of(name))
    monkeypatch.setattr(features, "_BATCH_CELLS", 1)
    assert verdict_on(document_of(name), sample_of(name)) == whole


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_classes", [2, 3])
def test_tiny_tables_full_of_ties(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.arange(n_classes + 2 * seed) % n_classes
    cells = rng.integers(3, size=(len(y), 2)).astype(float)
    for model in (
        provefit.SphereClassifier(2, scale=None, radii=("own", "shared", 1.0)[seed % 3]),
        provefit.SphereClassifier(
            centers=[[0, 0], [1, 1], [1, 1]], radii=("own", "shared")[seed % 2]
        ),
        provefit.PairHyperplaneClassifier(),
        provefit.LinearClassifier(),
        provefit.TreeClassifier(4),
        provefit.DyadicTreeClassifier(4),
    ):
        assert (
            provefit.verify(model.set_params(effort=0.003).fit(cells, y), cells, y).problems == ()
        )


def test_a_verdict_reads_plainly():
    verdict = replace(provefit.verify(fitted("tree"), X, TWO), bound=0.1234001)
    assert verdict
    assert "holds: true error at most 12.35% with 95% confidence" in str(verdict)
    assert all(sentence in str(verdict) for sentence in verdict.unchecked)
    assert "if the design stage" in str(provefit.verify(fitted("pairs"), X, TWO))

    refuted = replace(verdict, checks=(*verdict.checks, Check("replay", False, "it differs")))
    assert not refuted
    assert refuted.problems == ("replay: it differs",)
    assert str(refuted).startswith("The certificate does NOT hold.")
