"""What a file merely asserts does not pass for checked, and an honest file is not accused."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

import provefit
from provefit._cli import main
from provefit._modelfile.document import as_document
from provefit._statements.floor import floor_of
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
    assert "passes over (40)" in run("verify m.json t.csv")
    run("report m.json t.csv -o r.html")
    assert "passes over (40)" in (tmp_path / "r.html").read_text()


ELSEWHERE = {"run/versions/provefit": "0.1.9"}
RISKS = "certificate/risks"


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("tree", {"certificate/floor": FLOOR}),
        ("tree", {f"{RISKS}/estimates/rates/0": [0.5, 0.5]}),
        ("tree", {f"{RISKS}/bands": lambda bands: bands[::-1]}),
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
