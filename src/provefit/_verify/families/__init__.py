"""The families of rules. A new family is a `Family` and a line here."""

from provefit._verify.families.branches import Dyadic, Rules, Tree
from provefit._verify.families.family import Family
from provefit._verify.families.regions import Pairs, Spheres
from provefit._verify.families.sums import Linear, Scorecard

FAMILIES: dict[str, type[Family]] = {
    "scorecard": Scorecard,
    "rules": Rules,
    "spheres": Spheres,
    "pairs": Pairs,
    "linear": Linear,
    "tree": Tree,
    "dyadic": Dyadic,
}
