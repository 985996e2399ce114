"""Honest statements verify, and each way of overstating one is refused."""

import copy
import json
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

import provefit
from provefit._certify.statements import risks, subgroups
from provefit._cli import main
from provefit._store.document import as_document, as_model
from provefit._tables import as_table
from provefit._verify import Case, check
from tests.samples import QUICK
from tests.verify.files import change, failed, resealed
from validity.worlds import slope

X, Y, _, BY, _ = slope().at_random(700, np.random.default_rng(1))
FITS = {
    "plain": provefit.ScorecardClassifier(**QUICK),
    "screen": provefit.ScorecardClassifier(min_sensitivity=0.8, **QUICK),
    "triage": provefit.ScorecardClassifier(max_error=0.17, **QUICK),
    "tree": provefit.TreeClassifier(3, max_error=0.4, **QUICK),
    "plane": provefit.LinearClassifier(max_error=0.6, **QUICK),
}
BAND, DECIDED = "certificate/risks/bands/0/", "certificate/referral/decided/0/"


@cache
def honest(name):
    return as_document(FITS[name].fit(X, Y, subgroups=BY)._model)


def verdict(document):
    return check(Case(resealed(document), as_table(X), Y, None, as_table(BY)))


@pytest.mark.parametrize("name", FITS)
def test_honest_statements_verify(name):
    assert verdict(honest(name)).ok
    referral = honest(name)["certificate"]["referral"]
    assert referral is None or referral["decided"][0]["taken"]


def reversed_walk(walk):
    return walk | {"steps": walk["steps"][::-1]}


@pytest.mark.parametrize(
    ("name", "path", "new"),
    [
        ("plain", BAND + "upper", lambda upper: upper * 0.999),
        ("plain", "certificate/risks/bands/2/lower", lambda lower: lower * 1.001),
        ("plain", BAND + "events", lambda events: events + 1),
        ("plain", BAND + "event", "wrong"),
        ("plain", BAND + "label", 0),
        ("plain", BAND + "zones/0/low", lambda low: low + 2),
        ("plain", "certificate/risks/bands", lambda bands: bands[1:]),
        ("plain", "certificate/risks/positive", 0),
        ("plain", "certificate/subgroups/0/subgroup/level", "m"),
        ("plain", "certificate/subgroups/1/upper", lambda upper: upper * 0.999),
        ("plain", "certificate/subgroups", lambda stated: stated[:6]),
        ("plain", "certificate/floor/bound", lambda bound: bound * 1.001),
        ("plain", "certificate/floor/share", 1.0),
        ("plain", "certificate/floor/rows", 10**6),
        ("screen", "certificate/threshold/allowed", lambda allowed: allowed - 1),
        ("screen", "certificate/threshold/target", 0.9),
        ("screen", "certificate/threshold/rungs", 1),
        ("screen", "certificate/threshold/label", 0),
        ("screen", "certificate/threshold", None),
        ("triage", DECIDED + "error/upper", 0.05),
        ("triage", DECIDED + "walk/target", 0.05),
        ("triage", DECIDED + "walk/starts", []),
        ("triage", DECIDED + "walk/label", 0),
        ("triage", DECIDED + "taken", lambda taken: taken + 1),
        ("triage", "certificate/referral/referred/upper", lambda upper: upper * 0.999),
        ("triage", "goal/max_error", 0.01),
        ("tree", DECIDED + "walk/starts", [2]),
        ("tree", DECIDED + "walk", reversed_walk),
        ("plane", BAND + "upper", lambda upper: upper * 0.999),
        ("plane", BAND + "zones/0/high", 1e9),
    ],
)
def test_an_overstatement_is_refused(name, path, new):
    document = copy.deepcopy(honest(name))
    change(document, path, new)
    assert {"statements", "bounds", "ledger"} & set(failed(verdict(document)))


def refitted():
    return as_document(copy.copy(FITS["tree"]).fit(X, Y, subgroups=BY)._model)


def test_a_subgroup_may_not_be_dropped_though_the_limits_agree(monkeypatch):
    monkeypatch.setattr(subgroups, "MOST_GROUPS", 1)
    assert "is not listed" in verdict(refitted()).problems[0]


@pytest.mark.parametrize(("route", "problem"), [("all", "nothing fixes"), ("rest", "has none")])
def test_without_design_rows_the_order_of_a_walk_is_fixed(monkeypatch, route, problem):
    bands = risks._part_bands
    monkeypatch.setattr(risks, "_part_bands", lambda *given: bands(*given)[::-1])
    document = json.loads(json.dumps(refitted()).replace('"all"', f'"{route}"'))
    assert problem in verdict(document).problems[0]


def test_a_step_that_fails_its_test_is_refused_though_the_counts_agree():
    document = copy.deepcopy(honest("triage"))
    for path in ("walk/target", "error/upper"):
        change(document, DECIDED + path, 0.1)
    change(document, "goal/max_error", 0.1)
    assert "does not pass" in verdict(document).problems[0]


@pytest.mark.parametrize(
    ("name", "path", "new"),
    [
        ("plain", BAND + "zones/0/label", 7),
        ("plain", "certificate/risks/estimates/bias", [0.0]),
        ("plain", "certificate/subgroups", lambda stated: stated[1:]),
        ("tree", BAND + "zones/0/parts", [99]),
        ("tree", "certificate/risks/estimates/parts", [0]),
        ("triage", "certificate/referral/decided", []),
    ],
)
def test_statements_that_do_not_fit_the_rule_are_damage(name, path, new):
    document = copy.deepcopy(honest(name))
    change(document, path, new)
    with pytest.raises(provefit.InputError, match="damaged"):
        as_model(document, "model.json")


def test_the_command_line_states_and_verifies_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BY.assign(a=X[:, 0], b=X[:, 1], y=Y).to_csv("rows.csv", index=False)

    def run(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    flags = "--family scorecard --effort 0.02 --max-error 0.17 --ignore sex --by sex --by age=50,65"
    found = json.loads(run(f"fit rows.csv --target y {flags} --prevalence 0.1 -o m.json --json"))
    assert found["decided_error"] == 0.17 < found["decided_share"]
    assert [row["group"] for row in found["subgroup_table"]][:3] == ["f", "m", "under 50"]
    assert len(found["at_prevalence"]["risk_table"]) == len(found["risk_table"]) > 2
    assert "risk bands, referral, subgroups" in run("verify m.json rows.csv --replay")
