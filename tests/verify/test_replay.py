"""A replay compares numbers, and accuses a file only where the fit should have repeated."""

import json
import math

import numpy as np
import pytest

import provefit
from tests.samples import QUICK, blobs
from tests.verify.files import RECIPES, at, change, document_of, resealed

ELSEWHERE = {"run/platform/BLAS": "openblas Other"}


@pytest.fixture
def verdict(tmp_path):
    def after(name, changes, replay=True):
        document, recipe = document_of(name), RECIPES[name]
        for path, new in changes.items():
            change(document, path, new)
        (tmp_path / "m.json").write_text(json.dumps(resealed(document)))
        return provefit.verify(
            tmp_path / "m.json", recipe.X, recipe.y, recipe.groups, replay=replay
        )

    return after


def test_words_and_last_digits_do_not_count(verdict):
    changes = {
        "certificate/assumptions": ["None at all."],
        "search/among": "all classifiers",
        "notices": ["Reworded."],
        "rule/hypothesis/weights/0/0": lambda weight: math.nextafter(weight, math.inf),
    }
    found = verdict("linear design", changes)
    assert (found.outcome, found.replayed, found.conditional) == ("holds", True, False)
    assert "None at all" not in str(found)
    assert any("drawn independently" in sentence for sentence in found.assumptions)


FORGERIES = [
    ("linear design", {"rule/hypothesis/weights/0/0": lambda weight: weight * 1.0001}),
    ("tree", {"frontier/0/bound": 0.01}),
    ("scorecard", {"run/settings/max_terms": 1}),
]


@pytest.mark.parametrize(("name", "changes"), FORGERIES)
def test_what_does_not_repeat_fails_here_and_is_no_pass_from_elsewhere(verdict, name, changes):
    assert verdict(name, changes, replay=False).outcome == "holds"
    assert verdict(name, changes).outcome == "fails"
    found = verdict(name, changes | ELSEWHERE | {"run/versions/numpy": "1.0"})
    assert (found.outcome, found.ok, bool(found)) == ("not repeated", False, False)
    assert "install numpy 1.0 and run it with BLAS openblas Other" in found.headline
    assert "NOT" not in str(found)


def test_a_fit_from_elsewhere_that_repeats_holds(verdict):
    assert verdict("auto", ELSEWHERE).outcome == "holds"


def test_a_false_optimum_fails_wherever_it_is_from(tmp_path):
    X, y = blobs(200, d=4, apart=1)
    provefit.save(provefit.TreeClassifier(4, effort=1e-9).fit(X, y), path := tmp_path / "m.json")
    document = json.loads(path.read_text())
    assert at(document, "search/errors") > provefit.TreeClassifier(4).fit(X, y).search_.errors
    change(document, "search/lower_bound", at(document, "search/errors"))
    change(document, f"frontier/{document['row']}/gap", 0)
    change(document, "run/settings/effort", 1.0)
    change(document, "run/versions/provefit", "0.1.9")
    path.write_text(json.dumps(resealed(document)))
    found = provefit.verify(path, X, y, replay=True)
    assert found.outcome == "fails"
    assert "beats the file's lower bound" in found.problems[0]


def test_warnings_come_from_the_data_and_not_from_the_file(tmp_path):
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(40, 3)), 8, axis=0), np.repeat(rng.integers(2, size=40), 8)
    model = provefit.TreeClassifier(independent=True, **QUICK).fit(X, y)
    provefit.save(model, path := tmp_path / "m.json")
    assert "declared" in provefit.verify(path, X, y).remarks[0]
    path.write_text(path.read_text().replace('"independent": true', '"independent": false'))
    path.write_text(json.dumps(resealed(json.loads(path.read_text()))))
    found = provefit.verify(path, X, y)
    assert "copies" in found.warnings[0]
    assert "ONLY IF the warnings" in found.headline
    assert found.warnings[0] in str(found)


def test_the_headline_keeps_the_groups(verdict):
    assert "a random row of a new group" in verdict("tree groups", {}, replay=False).headline
