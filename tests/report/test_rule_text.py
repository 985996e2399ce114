import numpy as np
import pytest

from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._report.rule_text import describe_rule, model_title, part_names
from provefit._rules import steps
from provefit._rules.branches import Fork, Leaf, Tree
from provefit._rules.decision import NO_PART
from provefit._rules.geometry import kernels, metrics
from provefit._rules.linear import Linear
from provefit._rules.regions import Spheres
from provefit._rules.rule import Rule
from tests.report import by_hand, models

TABLE = models.mixed_table()
NEW_ROWS = models.mixed_table(n=60, seed=1)  # has a category that the rules never met
PLAIN, SCALED = models.plain(TABLE), models.scaled(TABLE)
ROOTED = models.scaled(TABLE, SCALED.then(steps.Select((4, 0, 9)), steps.Root((1, 2, 0))))
THREE = ("a", "b", "c")


def assert_agrees(model, reader, digits):
    text, decision = describe_rule(model, digits), model.rule.decide(NEW_ROWS)
    clear = np.flatnonzero(decision.margins > (1e-3 if digits else 1e-7))
    assert len(clear) > 50
    assert len(set(decision.labels)) > 1
    for row in clear:
        by_text = reader(text, by_hand.cells_of(NEW_ROWS, row))
        assert by_text == model.schema.classes[decision.labels[row]]


@pytest.mark.parametrize("table", [TABLE, NEW_ROWS], ids=["on thresholds", "new"])
def test_a_printed_tree_gives_every_row_its_label_and_leaf(table):
    model = models.model_of(TABLE, models.tree(TABLE, PLAIN, 7, 3), THREE)
    text, decision = describe_rule(model, digits=1), model.rule.decide(table)
    for row in range(len(table)):
        expected = THREE[decision.labels[row]], decision.parts[row] + 1
        assert by_hand.tree(text, by_hand.cells_of(table, row)) == expected


@pytest.mark.parametrize("digits", [6, None])
@pytest.mark.parametrize(
    ("features", "metric"),
    [
        (SCALED, metrics.Euclidean()),
        (SCALED, metrics.Cosine()),
        (ROOTED, metrics.Manhattan()),
        (ROOTED, metrics.Chebyshev()),
    ],
)
def test_printed_spheres_agree_with_predict(features, metric, digits):
    rule = models.spheres(TABLE, features, (1, 2, 0, 1, 2, 1), metric)
    assert_agrees(models.model_of(TABLE, rule, THREE), by_hand.spheres, digits)


def test_printed_spheres_without_scaling_are_exact_on_their_borders():
    model = models.model_of(TABLE, models.spheres(TABLE, PLAIN))
    text = describe_rule(model, digits=1)
    found = [by_hand.spheres(text, by_hand.cells_of(TABLE, row)) for row in range(len(TABLE))]
    assert found == [model.schema.classes[code] for code in model.rule.decide(TABLE).labels]
    assert "rounded" not in text


@pytest.mark.parametrize("digits", [6, None])
@pytest.mark.parametrize("features", [SCALED, ROOTED])
def test_printed_weights_and_planes_agree_with_predict(features, digits):
    assert_agrees(models.model_of(TABLE, models.plane(TABLE, features)), by_hand.plane, digits)
    assert_agrees(models.model_of(TABLE, models.linear(TABLE, features)), by_hand.linear, digits)
    several = models.model_of(TABLE, models.linear(TABLE, features, 3), THREE)
    assert_agrees(several, by_hand.linear, digits)


@pytest.mark.parametrize("features", [PLAIN.then(steps.Select((0, 2, 4))), ROOTED])
def test_printed_prototypes_agree_with_predict(features):
    X = features(TABLE)
    bumps = steps.Prototypes(
        steps.as_matrix(X[:3]), steps.as_vector(X.std(axis=0)), (0.2, 0.3, 0.5)
    )
    rule = Rule(features.then(bumps), Linear(((1 / 3, -1.0, 1.5),), (-0.1,)))
    assert_agrees(models.model_of(TABLE, rule), by_hand.prototypes, 6)


def test_weights_keep_the_digits_that_a_large_intercept_cancels():
    features = PLAIN.then(steps.Select((2,)))
    model = models.model_of(TABLE, Rule(features, Linear(((1 / 7,),), (-(1e9 + 20.5) / 7,))))
    assert_agrees(model, by_hand.linear, 6)
    assert "rounded to 13 digits" in describe_rule(model)


def test_rounding_is_stated():
    model = models.model_of(TABLE, models.spheres(TABLE, SCALED))
    assert "rounded to 3 digits" in describe_rule(model, 3)
    assert "rounded" not in describe_rule(model, None)


@pytest.mark.parametrize("digits", [0, -1, 2.5, True, "6"])
def test_bad_digits_are_refused(digits):
    with pytest.raises(InputError, match="digits"):
        describe_rule(models.model_of(TABLE, models.tree(TABLE, PLAIN)), digits)


def test_dates_flags_and_rows_read_as_the_user_knows_them():
    nodes = (Fork(4, 19000.25, 2), Leaf(0), Fork(9, 0.0, 4), Leaf(0), Fork(1, 0.5, 6), Leaf(0))
    model = models.model_of(TABLE, Rule(PLAIN, Tree((*nodes, Leaf(1)))))
    expected = "leaf 4: seen after 2022-01-08 06:00:00 (or missing) and colour is red"
    assert part_names(model)[3] == f"{expected} and length is missing"
    names = part_names(models.model_of(TABLE, models.spheres(TABLE, SCALED)))
    assert (names[1], names[NO_PART]) == ("sphere 2 (row 2)", "outside every sphere")


def test_a_leaf_is_named_without_implied_conditions():
    nodes = (Fork(0, 2.0, 4), Fork(0, 1.0, 3), Leaf(0), Leaf(1), Leaf(0))
    names = part_names(models.model_of(TABLE, Rule(PLAIN, Tree(nodes))))
    assert names[0] == "leaf 1: length at most 1, or missing"
    assert names[1] == "leaf 2: length at most 2 and length above 1"


@pytest.mark.parametrize("build", [models.spheres, models.plane, models.linear, models.tree])
def test_every_part_has_a_name(build):
    model = models.model_of(TABLE, build(TABLE, SCALED))
    assert {NO_PART, *model.rule.decide(TABLE).parts} <= part_names(model).keys()


@pytest.mark.parametrize(
    "hypothesis",
    [Tree((Leaf(1),)), Spheres(metrics.Euclidean(), (), 1), Linear(((0.0,) * 12,), (0.5,))],
)
def test_a_constant_rule_says_so(hypothesis):
    model = models.model_of(TABLE, Rule(PLAIN, hypothesis))
    assert describe_rule(model).startswith('Predict "yes" for every row')
    assert model_title(model) == "a constant rule"
    assert part_names(model)[model.rule.decide(TABLE).parts[0]] == "constant rule"


def test_many_spheres_fit_the_page_in_full():
    table = models.numeric_table([f"measurement {j}" for j in range(30)])
    text = describe_rule(
        models.model_of(table, models.spheres(table, models.scaled(table), [1] * 64))
    )
    assert max(map(len, text.splitlines())) <= 100
    assert [len(entry) for entry in by_hand.grid(text, "column").values()] == [66] * 30


def test_a_wide_rule_says_what_it_leaves_out():
    table = models.numeric_table([f"e{j}" for j in range(384)])
    model = models.model_of(table, models.spheres(table, models.scaled(table)))
    short = describe_rule(model)
    assert "The other 372 columns are not shown" in short
    assert "digits=None" in short
    assert len(by_hand.grid(describe_rule(model, None), "column")) == 384


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (steps.Polynomial(((0, 1), (1, 1))), "z(length) * z(seen)"),
        (steps.Project(((0.25, 0.5),)), "  z(seen)            0.5"),
        (steps.Prototypes(((0.0, 1.0), (2.0, 3.0)), (1.0, 2.0), (0.5, 0.25)), "exp(-gamma"),
        (steps.UnitLength(), "unit(f) is f divided by"),
        (steps.Mapped(Opaque(np.sin, "feature map"), 2), "Your function sin"),
    ],
)
def test_derived_features_are_defined_from_the_columns_that_they_read(step, expected):
    features = models.scaled(TABLE, SCALED.then(steps.Select((0, 4)), step))
    for build in (models.linear, models.spheres, models.tree):
        text = describe_rule(models.model_of(TABLE, build(TABLE, features)))
        assert expected in text
        assert list(by_hand.grid(text, "column")) == ["length", "seen"]


def test_kernels_are_given_with_their_parameters():
    cubic = kernels.PolynomialKernel(3, 0.125, 1.0)
    curved = models.spheres(TABLE, SCALED, metric=metrics.KernelDistance(cubic))
    rbf = models.plane(TABLE, SCALED, kernels.RbfKernel(0.1))
    texts = [" ".join(describe_rule(models.model_of(TABLE, r)).split()) for r in (curved, rbf)]
    assert "(0.125 * sum(a * b) + 1)^3" in texts[0]
    assert "exp(-0.1 * sum((a - b)^2))" in texts[1]
