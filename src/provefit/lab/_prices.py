"""The certificate that a model of some size would get, by the ledger of a real fit."""

from dataclasses import dataclass

from provefit._certify.classes import (
    DyadicClass,
    LinearClass,
    PairClass,
    Shape,
    SphereClass,
    TreeClass,
)
from provefit._certify.price import Price
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.linear import Linear
from provefit._rules.pairs import Plane, Planes
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import Polynomial
from provefit._rules.trees import DyadicTree, Fork, Leaf, Node, Tree

FAMILIES = ("spheres", "pairs", "linear", "tree", "dyadic")


@dataclass(frozen=True)
class Model:
    """`size` counts spheres or leaves, or is the degree of a linear model. Pairs have none."""

    family: str
    size: int
    columns: int
    classes: int = 2

    @property
    def anchors(self) -> int:
        """The most rows that the model is made of."""
        by_family = {
            "spheres": 2 * self.size,
            "pairs": 3 * (self.classes - 1),
            "tree": self.size - 1,
        }
        return by_family.get(self.family, 0)

    @property
    def features(self) -> int:
        degree = self.size if self.family == "linear" else 1
        return Polynomial.count(self.columns, degree)

    def bound(self, errors: int, rows: int, delta: float) -> float:
        """After a search on all `rows`, with `errors` on those that are not anchors."""
        if rows <= self.anchors:
            return 1.0
        price = self._price(Shape(rows, self.features, self.classes))
        return price.bound(errors, rows - self.anchors, delta)

    def _price(self, shape: Shape) -> Price:
        # A price depends on a rule's size alone, so any rule of that size will do.
        match self.family:
            case "spheres":
                spheres = Spheres(Euclidean(), (Sphere((), 0.0, 1),) * self.size, 0)
                return SphereClass(self.size).price(spheres, shape)
            case "pairs":
                planes = (Plane((), (), 0.0, 1, (0, 1, 2)),) * (self.classes - 1)
                return PairClass().price(Planes(LinearKernel(), planes, 0), shape)
            case "linear":
                return LinearClass((self.size,)).price(Linear((), ()), shape)
            case "tree":
                return TreeClass(self.size).price(Tree(_comb(self.size)), shape)
        return DyadicClass(self.size).price(DyadicTree(_comb(self.size), (), ()), shape)


def _comb(leaves: int) -> tuple[Node, ...]:
    teeth = (node for i in range(1, leaves) for node in (Fork(0, 0.0, 2 * i), Leaf(0)))
    return (*teeth, Leaf(1))
