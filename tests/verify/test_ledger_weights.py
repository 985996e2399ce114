"""The union bound holds only if the weights of everything that `verify` accepts sum to at most 1.

Each test offers every description there is, legal or not, on a tiny problem.
"""

import math
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest

from provefit._certify.classes import DyadicClass, PairClass, Shape, SphereClass, TreeClass
from provefit._rules.branches import DyadicTree, Fork, Leaf, Tree
from provefit._rules.features import Features
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.inputs import fixed_inputs
from provefit._rules.regions import Plane, Planes, Sphere, Spheres
from provefit._tables import Column, Table
from provefit._verify.claims import Refuted
from provefit._verify.draw import Roles
from provefit._verify.families import FAMILIES
from provefit._verify.features import Space
from tests.verify.files import plain

N, D = 3, 2
TABLE = Table((Column("a"), Column("b")), np.arange(N * D, dtype=float).reshape(N, D))


def total_weight(searched, hypotheses, n_classes, identity=lambda hypothesis: hypothesis):
    """The exact sum over accepted descriptions; the fitting code must charge the same for each."""
    space = Space(plain(Features(fixed_inputs(TABLE.columns))), TABLE)
    roles, declared = Roles(np.zeros(N, bool), np.ones(N, bool)), plain(searched)
    weights = {}
    for hypothesis in hypotheses:
        rule = FAMILIES[hypothesis.family](plain(hypothesis), space, roles, n_classes)
        try:
            rule.check_member(declared)
        except Refuted:
            continue
        ledger = rule.price(declared, N)
        count = math.prod([*ledger.choices.values(), *ledger.description.values()])
        price = searched.price(hypothesis, Shape(N, D, n_classes))
        charged = sum(price.choices.values()) + sum(price.description.values())
        assert math.isclose(charged, math.log(count), abs_tol=1e-12)
        weights[identity(hypothesis)] = Fraction(1, count)
    return sum(weights.values())


def sphere_lists(searched, n_classes):
    """Centre (i, 0) is entry i of the pool. Design rows come after the N others."""
    pool = range(searched.max_size)
    centres = {
        "search": [(row, row) for row in range(N)],
        "design": [(i, N + i) for i in pool],
        "given": list(product(pool, [None, *range(N)])),
    }[searched.centres]
    borders = [None] if searched.radii == "given" else range(N)
    spheres = [
        Sphere((float(i), 0.0), 1.0, label, row, border)
        for (i, row), border, label in product(centres, borders, range(n_classes))
    ]
    for q in range(searched.max_size + 1):
        for chosen, default in product(product(spheres, repeat=q), range(n_classes)):
            if searched.radii != "shared" or len({sphere.border for sphere in chosen}) < 2:
                yield Spheres(Euclidean(), chosen, default)


@pytest.mark.parametrize("centres", ["search", "design", "given"])
@pytest.mark.parametrize("radii", ["own", "shared", "given"])
@pytest.mark.parametrize(("n_classes", "inside"), [(2, None), (2, 0), (3, None)])
def test_spheres(centres, radii, n_classes, inside):
    searched = SphereClass(2, centres, radii, inside, ((0.0, 0.0), (1.0, 0.0)), (1.0,))

    def identity(rule):
        # The order of a union says only which centre a shared radius is measured from.
        ordered = None if n_classes > 2 else int(radii == "shared")
        return rule.spheres[:ordered], frozenset(rule.spheres), rule.default

    weight = total_weight(searched, sphere_lists(searched, n_classes), n_classes, identity)
    # A list, whose order is paid for already, pays again for the centre of a shared radius.
    assert weight == (Fraction(5, 6) if (n_classes, radii) == (3, "shared") else 1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_pairs(n_classes):
    rows = product(range(N), repeat=3) if n_classes == 2 else _with_different_ends()
    planes = [Plane((), (), 0.0, label, r) for r, label in product(rows, range(n_classes))]
    lists = (
        Planes(LinearKernel(), chosen, default)
        for s in range(3)
        for chosen, default in product(product(planes, repeat=s), range(n_classes))
    )
    assert total_weight(PairClass(), lists, n_classes) == 1


def _with_different_ends():
    return [(*ends, border) for ends, border in product(permutations(range(N), 2), range(N))]


def preorders(leaves, n_classes, rows, start=0):
    if leaves == 1:
        yield from ((Leaf(label),) for label in range(n_classes))
    for on_left in range(1, leaves):
        right = start + 2 * on_left
        for feature, row, first, second in product(
            range(D),
            rows,
            preorders(on_left, n_classes, rows, start + 1),
            preorders(leaves - on_left, n_classes, rows, right),
        ):
            yield Fork(feature, 0.0, right, row), *first, *second


@pytest.mark.parametrize(("n_classes", "most"), [(2, 4), (3, 3)])
def test_trees(n_classes, most):
    shapes = (preorders(leaves, n_classes, range(N)) for leaves in range(1, most + 1))
    trees = (Tree(nodes) for shape in shapes for nodes in shape)
    assert total_weight(TreeClass(most), trees, n_classes) == 1


@pytest.mark.parametrize("axes", ["cyclic", "free"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_dyadic_trees(axes, n_classes):
    shapes = (preorders(leaves, n_classes, [None]) for leaves in range(1, 5))
    trees = (DyadicTree(nodes, (0.0, 0.0), (1.0, 1.0)) for shape in shapes for nodes in shape)
    # The first four terms of the sum of Catalan(s) / 2 ** (2s + 1), which tends to 1.
    expected = Fraction(1, 2) + Fraction(1, 8) + Fraction(2, 32) + Fraction(5, 128)
    assert total_weight(DyadicClass(4, axes=axes), trees, n_classes) == expected
