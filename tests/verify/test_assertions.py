"""What a file merely asserts does not pass for checked, and an honest file is not accused."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.sparse import csr_array
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import StandardScaler

import provefit
from provefit._base import sparse as _sparse
from provefit._certify.statements.floor import floor_of
from provefit._cli import main
from provefit._fit import design_stage
from provefit._store.document import as_document
from tests.samples import QUICK
from tests.verify.files import (
    MIXED,
    RECIPES,
    TWO,
    X,
    change,
    document_of,
    failed,
    fitted,
    plain,
    resealed,
    sample_of,
    verdict_on,
)

FLOOR = plain(floor_of("trees of at most 3 leaves", 60, 120, 0.05, 0.9))


@pytest.fixture
def verify(tmp_path):
    def after(document, changes, *data, replay=False):
        for path, new in changes.items():
            change(document, path, new)
        (tmp_path / "m.json").write_text(json.dumps(resealed(document)))
        return provefit.verify(tmp_path / "m.json", *(data or (X, TWO)), replay=replay)

    return after


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


def test_the_route_rest_needs_design_rows():
    """Otherwise scored rows could choose its risk bands, under a verdict without a condition."""
    document = document_of("tree")
    for path in ("plan/0/route", "certificate/route", "search/on", "frontier/2/route"):
        change(document, path, "rest")
    assert failed(verdict_on(resealed(document), sample_of("tree"))) == ["draw"]


@pytest.fixture
def fresh():
    return as_document(provefit.certified(fitted("tree"), X + 0.01, TWO)._model)


def test_a_verdict_on_fresh_rows_says_what_it_rests_on(verify, fresh):
    found = verify(fresh, {}, X + 0.01, TWO, replay=True)
    assert "holds, if the rule was made without these rows" in found.headline
    assert not found.replayed


@pytest.mark.parametrize(
    "changes",
    [
        {"certificate/floor": FLOOR},
        {"search/lower_bound": 1, "frontier/0/gap": lambda gap: gap - 1},
        {"frontier": lambda rows: [*rows, rows[0] | {"bound": 0.01}]},
    ],
)
def test_fresh_rows_prove_nothing_of_other_rules(verify, fresh, changes):
    assert verify(fresh, changes, X + 0.01, TWO, replay=True).outcome == "fails"


def test_columns_that_match_by_position_have_no_names_of_their_own(verify):
    changes = {"schema/named": False, "schema/columns/0/name": "age"}
    assert failed(verify(document_of("rules cells"), changes, MIXED, TWO)) == ["data"]


def test_rows_that_the_file_skips_are_told_of(run, tmp_path):
    pd.DataFrame(X).add_prefix("c").assign(y=TWO).to_csv("t.csv", index=False)
    run("fit t.csv --target y --family tree --size 2 --skip-rows 10-49 -o m.json")
    assert "on the file's word: 40 rows" in run("verify m.json t.csv")
    run("report m.json t.csv -o r.html")
    assert "s word: 40 rows" in (tmp_path / "r.html").read_text()


ELSEWHERE = {"run/versions/provefit": "0.1.9"}
RISKS = "certificate/risks"


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("tree", {"certificate/floor": FLOOR}),
        ("tree", {f"{RISKS}/estimates/rates/0": [0.5, 0.5]}),
        ("spheres manhattan", {f"{RISKS}/planned": lambda zones: zones[::-1]}),
        ("tree", {"frontier/2/terms": 1}),
        ("tree", {"goal/min_sensitivity": 0.1}),
        ("spheres manhattan", {f"{RISKS}/estimates/slope": 9.0}),
    ],
)
def test_an_optimum_proved_again_excuses_nothing_else(verify, name, changes):
    assert verify(document_of(name), changes).outcome == "holds"
    assert verify(document_of(name), changes | ELSEWHERE, replay=True).outcome == "not repeated"


@pytest.mark.parametrize("name", ["tree", "spheres groups", "linear quadratic", "pairs"])
def test_an_honest_file_with_a_weaker_proof_is_confirmed(verify, name):
    document, recipe = document_of(name), RECIPES[name]
    weaker = {
        "search/lower_bound": lambda least: least - 1,
        f"frontier/{document['row']}/gap": lambda gap: gap + 1,
    }
    if floor := document["certificate"]["floor"]:
        counts = floor["errors"] - 1, floor["rows"], 0.05, floor["share"], floor["anchors"]
        weaker["certificate/floor"] = plain(floor_of(floor["among"], *counts))
    found = verify(document, weaker | ELSEWHERE, recipe.X, recipe.y, recipe.groups, replay=True)
    assert found.checks[-1] == ("replay", True, "searching again proves the same lower bound")


def test_a_list_of_more_terms_refutes_no_optimum(verify):
    y = (X[:, 0] > -0.5) & (X[:, 1] > -0.5)
    model = provefit.RuleListClassifier(max_terms=2, design_size=0, **QUICK).fit(X, y)
    row = int(model.frontier_.terms.eq(1).idxmax())
    fewer_offers = {"frontier": lambda rows: [rows[row]], "row": 0}
    document = as_document(model.select(row)._model)
    assert verify(document, fewer_offers | ELSEWHERE, X, y, replay=True).outcome == "not repeated"


def test_a_replay_names_the_class_that_it_confirmed(verify):
    found = verify(document_of("tree"), {"certificate/floor/among": "all rules"}, replay=True)
    assert "the floor is about trees of at most 3 leaves" in str(found)


def test_naming_another_estimator_hides_no_warning(verify):
    scaled = StandardScaler().fit_transform(X)
    with pytest.warns(provefit.CertificateWarning):
        document = as_document(provefit.LinearClassifier(**QUICK).fit(scaled, TWO)._model)
    changes = {"warnings": [], "run/estimator": "TreeClassifier", "run/settings": {}}
    assert "standardised" in verify(document, changes, scaled, TWO).warnings[0]


def test_a_setting_that_the_file_only_names_stops_no_verdict(verify):
    assert verify(document_of("auto all"), {"run/settings/families": {"object": "set"}}).ok


def test_the_report_on_a_validation_with_groups(run):
    for name, shift in (("a.csv", 0), ("b.csv", 0.01)):
        table = (
            pd.DataFrame(X + shift)
            .add_prefix("c")
            .assign(y=TWO, g=np.arange(len(X)) % 70 + int(7000 * shift))
        )
        table.to_csv(name, index=False)
    run("fit a.csv --target y --group g --family tree --size 2 -o m.json")
    run("certify m.json b.csv --name b -o m.json")
    run("report m.json b.csv -o r.html")


def spheres_on_bits(bits, y, **more):
    distances = pairwise_distances(bits, metric="manhattan")
    model = provefit.SphereClassifier(n_spheres=1, metric="precomputed", **QUICK)
    return model.fit(distances, y, **more), distances


@pytest.mark.parametrize("seed", range(6))
def test_a_matrix_of_few_values_verifies(seed):
    bits = np.random.default_rng(seed).integers(2, size=(40, 5))
    model, distances = spheres_on_bits(bits, y := bits[:, 0] | bits[:, 1])
    assert provefit.verify(model, distances, y).ok


def test_a_table_that_is_held_otherwise_accuses_nobody(monkeypatch):
    monkeypatch.setattr(_sparse, "DENSE_TABLE", 200)
    monkeypatch.setattr(design_stage, "MOST_COLUMNS", 2)
    for fitted_on, given, form in ((csr_array(X), X, "sparse"), (X, csr_array(X), "dense")):
        model = provefit.TreeClassifier(2, **QUICK).fit(fitted_on, TWO)
        found = provefit.verify(model, given, TWO, replay=True)
        assert (found.outcome, found.remedy) == ("not repeated", f"give it a {form} table")


def test_scored_rows_do_not_order_the_plain_zones(verify):
    """A walk follows the bands, so their order would be a choice that nothing pays for."""
    found = verify(document_of("tree"), {f"{RISKS}/planned": lambda zones: zones[::-1]})
    assert failed(found) == ["statements"]
