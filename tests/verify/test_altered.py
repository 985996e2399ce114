"""An altered file fails its seal, and once sealed again it fails the check that is meant for it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tests.verify.files import (
    at,
    change,
    document_of,
    failed,
    resealed,
    sample_of,
    verdict_on,
)

RULE, INPUTS, STEPS = "rule/hypothesis/", "rule/features/inputs", "rule/features/steps"
SEARCHED = "plan/0/searched/"
# Each family with design rows, and without.
DESIGNED = ["union search own", "pairs", "linear mixed", "tree holes", "dyadic", "linear design"]
PLAIN = ["spheres all", "pairs all", "linear three", "tree", "dyadic box"]


def nudged(value):
    return math.nextafter(value, math.inf)


def more(count):
    return count + 1


def refusal(name, path, new):
    """The first check that fails after the change, and its reason."""
    document = document_of(name)
    change(document, path, new)
    assert failed(verdict_on(document, sample_of(name)))[0] == "seal"
    return first_problem(document, sample_of(name))


def first_problem(document, sample):
    verdict = verdict_on(resealed(document), sample)
    assert not verdict.ok
    return verdict.problems[0]


@pytest.mark.parametrize("name", DESIGNED + PLAIN)
@pytest.mark.parametrize(
    ("path", "new", "expected"),
    [
        ("certificate/bound", lambda bound: bound * (1 - 1e-9), "bounds: the bound, "),
        ("certificate/per_class/1/bound", lambda bound: bound * (1 - 1e-9), "bounds: the bound of"),
        ("certificate/bound", -0.1, "bounds"),
        ("certificate/delta", 0.0, "bounds: delta"),
        ("certificate/theorem3", 0.01, "bounds"),
        ("certificate/errors", lambda count: count - 1, "errors"),
        ("certificate/scored", more, "errors"),
        ("certificate/per_class/0/errors", more, "errors"),
        ("certificate/per_class", lambda entries: entries[::-1], "errors"),
        ("certificate/n_design_rows", more, ("draw", "decoding", "errors")),
        ("certificate/n_design_rows", 10**30, "draw"),
        ("certificate/n_anchor_rows", more, "decoding"),
        ("certificate/route", "fresh", "draw"),
        ("certificate/rows", more, "data"),
        ("certificate/groups", 120, "data"),
        ("certificate/digest", None, "data"),
        ("claim/total_weight", more, "ledger"),
        ("search/errors", lambda count: count - 1, "search"),
        ("search/lower_bound", 121, "search"),
        ("search/rows", more, "search"),
        ("frontier/0/gap", more, "frontier"),
        ("frontier/0/bound", 0.01, "frontier"),
    ],
)
def test_figures(name, path, new, expected):
    path = path.replace("frontier/0", f"frontier/{document_of(name)['row']}")
    assert refusal(name, path, new).startswith(expected)


@pytest.mark.parametrize("name", [name for name in DESIGNED + PLAIN if name != "linear mixed"])
def test_a_bound_is_neither_raised_nor_given_more_confidence(name):
    assert "is higher than" in refusal(name, "certificate/bound", lambda bound: bound * (1 + 1e-7))
    assert "is lower than" in refusal(name, "certificate/delta", 0.01)


@pytest.mark.parametrize("name", [*PLAIN, "union rows shared", "pairs three", "auto"])
def test_each_ledger_entry(name):
    entries = document_of(name)["certificate"]["ledger"]
    for i, entry in enumerate(entries):
        path, others = f"certificate/ledger/{i}/", entries[:i] + entries[i + 1 :]
        assert entry["name"] in refusal(name, path + "log_cost", lambda cost: cost - 1e-6)
        assert entry["name"] in refusal(name, "certificate/ledger", others)
    assert "repeats" in refusal(name, "certificate/ledger", entries * 2)
    assert "does not belong" in refusal(name, "certificate/ledger/0/name", "gift")


def test_an_anchor_must_be_the_drawn_row_of_its_group():
    sample = sample_of("tree groups")
    drawn = sample.draw(0).other_rows(0)
    unused = int(np.setdiff1d(np.arange(len(sample.labels)), drawn)[0])
    rank = int(np.flatnonzero(sample.content.order == unused)[0])
    assert "a group's unused row" in refusal("tree groups", RULE + "nodes/0/row", rank)


@pytest.mark.parametrize("name", [*DESIGNED, "spheres groups"])
def test_the_seed(name):
    assert refusal(name, "certificate/seed", more).startswith(("draw", "decoding", "errors"))


@pytest.mark.parametrize(
    ("name", "path", "new", "expected"),
    [
        ("union search own", RULE + "spheres/0/radius", nudged, "decoding: radius 1"),
        ("union search own", RULE + "spheres/0/centre/2", nudged, "centre 1 differs"),
        ("union search own", RULE + "spheres/0/row", None, "names no row"),
        ("union search own", RULE + "spheres/0/border", -1, "not in the data"),
        ("union search own", RULE + "spheres/0/label", lambda y: 1 - y, "not the default"),
        ("union search own", RULE + "spheres", lambda s: s[:1] * 2, "share a centre"),
        ("union search own", RULE + "metric/type", "manhattan", "decoding: radius 1"),
        ("union search own", RULE + "metric/type", "precomputed", "go together"),
        ("union search own", STEPS + "/0/scales/0", 1e-300, "beyond 1e+150"),
        ("union search own", SEARCHED + "max_size", 0, "at most 0"),
        ("union search own", SEARCHED + "max_size", 10**400, "absurd"),
        ("union search own", SEARCHED + "centres", "design", "not a design row"),
        ("union search own", SEARCHED + "radii", "shared", "its own border row"),
        ("union search own", SEARCHED + "radii", "given", "not the one given"),
        ("union search shared", RULE + "spheres/1/radius", nudged, "decoding: radius 2"),
        ("union search shared", RULE + "spheres", lambda s: s[::-1], "decoding: radius 1"),
        ("union search given", RULE + "spheres/0/radius", nudged, "not the one given"),
        ("union search given", SEARCHED + "given_radii", [1.5, 2.0], "only one given radius"),
        ("union design own", RULE + "spheres/0/centre/0", nudged, "centre 1 differs"),
        ("union given own", RULE + "spheres/0/centre/0", nudged, "not one of those given"),
        ("union given given", RULE + "spheres", lambda s: s[:1] * 2, "repeats a centre"),
        ("union given given", SEARCHED + "given_centres", lambda c: c * 2, "more centres"),
        ("union rows given", RULE + "spheres/1/row", None, "not charged"),
        ("spheres radius per centre", RULE + "spheres/0/radius", 1.3, "not one of those given"),
        ("spheres inside", SEARCHED + "inside", 1, "not the class declared"),
        ("spheres none", RULE + "default", 1, "not the class declared"),
        ("spheres distances", RULE + "spheres/0/centre/121", 1e9, "centre 1 differs"),
        ("spheres distances", RULE + "metric/type", "euclidean", "go together"),
        ("spheres gram", STEPS, [{"type": "unit_length"}], "read as it is"),
        ("spheres all", STEPS, [{"type": "unit_length"}], "learned steps"),
        ("list search own", RULE + "default", lambda y: (y + 1) % 3, "errors"),
        ("pairs", RULE + "planes/0/threshold", nudged, "decoding: threshold 1"),
        ("pairs", RULE + "planes/0/head/0", nudged, "head of plane 1"),
        ("pairs", RULE + "planes/0/tail/1", nudged, "tail of plane 1"),
        ("pairs", RULE + "planes/0/label", 0, "must hold class 1"),
        ("pairs", RULE + "planes/0/rows", lambda r: [r[0], r[0], r[2]], "both ends"),
        ("pairs", RULE + "planes", lambda planes: planes * 2, "fewer planes"),
        ("pairs rbf", RULE + "kernel/gamma", lambda g: g * 1.001, "decoding: threshold 1"),
        ("pairs polynomial", RULE + "kernel/gamma", 1e300, "overflows"),
        ("linear", RULE + "weights/0/0", lambda w: -w, "errors"),
        ("linear", RULE + "intercepts/0", 1e308, "errors"),
        ("linear", "certificate/tail", "binomial", "the tail"),
        ("linear", SEARCHED + "degrees", [1, 2], "'degree'"),
        ("linear", SEARCHED + "degrees", [], "degree 1"),
        ("linear", STEPS, [{"type": "unit_length"}], "besides its polynomial"),
        ("linear three", RULE + "weights", lambda w: w[::-1], "errors"),
        ("linear design", RULE + "weights/0/0", lambda w: -w, "errors"),
        ("linear quadratic", STEPS + "/0/terms/2", [0, 0, 0], "not all those"),
        ("linear quadratic", SEARCHED + "degrees", [10**30], "degree 2"),
        ("tree", RULE + "nodes/0/threshold", nudged, "decoding: the threshold"),
        ("tree", RULE + "nodes/0/feature", lambda j: (j + 1) % 3, "decoding: the threshold"),
        ("tree", RULE + "nodes/0/row", None, "names no row"),
        (
            "tree",
            RULE + "nodes",
            lambda n: [x | {"label": 0} if "label" in x else x for x in n],
            "alike",
        ),
        ("tree", SEARCHED + "max_leaves", 2, "at most 2"),
        ("tree", SEARCHED + "max_depth", 1, "2 deep"),
        ("tree", INPUTS + "/0/fill", 0.5, "learned inputs"),
        ("tree", INPUTS, lambda inputs: inputs[::-1], "learned inputs"),
        ("tree", "plan/0/share", more, "'route and family'"),
        ("dyadic", RULE + "nodes/0/threshold", nudged, "the midpoint"),
        ("dyadic", RULE + "nodes/0/feature", 1, "cyclic axis"),
        ("dyadic", RULE + "nodes/0/row", 3, "names a row"),
        ("dyadic", RULE + "low", [], "does not fit"),
        ("dyadic", SEARCHED + "axes", "free", "'columns'"),
        ("dyadic box", RULE + "high/2", nudged, "not the one given"),
        ("dyadic box", SEARCHED + "box", None, "box is not given"),
    ],
)
def test_rules_and_classes(name, path, new, expected):
    assert expected in refusal(name, path, new)


@pytest.mark.parametrize("name", ["spheres all", "pairs all", "linear", "tree", "dyadic box"])
def test_a_rule_from_all_rows_cannot_pass_as_designed(name):
    document = document_of(name)
    document["plan"] = [{"route": "design", "share": 1, "searched": None}]
    document["certificate"]["route"] = "design"
    assert "has none" in first_problem(document, sample_of(name))


@pytest.mark.parametrize("name", ["union search own", "pairs", "tree holes"])
def test_anchors_cannot_pass_as_design_rows(name):
    document = document_of(name)
    document["plan"][document["claim"]["option"]] |= {"route": "design", "searched": None}
    document["certificate"] |= {"route": "design", "n_anchor_rows": 0}
    assert "not a design row" in first_problem(document, sample_of(name))


@pytest.mark.parametrize("name", DESIGNED + PLAIN)
def test_a_data_cell_or_label(name):
    sample = sample_of(name)
    values, labels = sample.table.values.copy(), sample.labels.copy()
    values[0, 1], labels[5] = nudged(values[0, 1]), labels[5] == 0
    other_cell = replace(sample, table=replace(sample.table, values=values))
    for altered in (other_cell, replace(sample, labels=labels)):
        assert "digest differs" in first_problem(document_of(name), altered)


@pytest.mark.parametrize("name", DESIGNED + PLAIN)
def test_altered_data_with_a_new_digest(name):
    document, sample = document_of(name), sample_of(name)
    values = sample.table.values.copy()
    values[:, 0] = np.roll(values[:, 0], 1)
    altered = replace(sample, table=replace(sample.table, values=values))
    change(document, "certificate/digest", altered.content.digest)
    assert first_problem(document, altered).startswith(("draw", "decoding", "errors"))


def test_groups_left_out():
    ungrouped = replace(sample_of("tree groups"), groups=None)
    assert "needs the groups" in first_problem(document_of("tree groups"), ungrouped)


def test_weighted_errors():
    assert "weighted errors" in refusal("spheres weighted", "search/weighted/total", more)


def test_a_key_left_to_its_default():
    document = document_of("tree")
    del at(document, RULE + "nodes/0")["row"]
    assert "lacks the key 'row'" in first_problem(document, sample_of("tree"))


def test_checks_that_were_not_made_are_named():
    document = document_of("tree")
    change(document, "certificate/errors", more)
    verdict = verdict_on(document, sample_of("tree"))
    assert failed(verdict) == ["seal", "errors"]
    assert "ledger, bounds, statements, search, frontier" in verdict.unchecked[0]
