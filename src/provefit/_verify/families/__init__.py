"""One module for each family of rules. A new family is a `Family` and a line here."""

from provefit._verify.families.dyadic import Dyadic
from provefit._verify.families.family import Family
from provefit._verify.families.linear import Linear
from provefit._verify.families.pairs import Pairs
from provefit._verify.families.rules import Rules
from provefit._verify.families.scorecard import Scorecard
from provefit._verify.families.spheres import Spheres
from provefit._verify.families.tree import Tree

FAMILIES: dict[str, type[Family]] = {
    "scorecard": Scorecard,
    "rules": Rules,
    "spheres": Spheres,
    "pairs": Pairs,
    "linear": Linear,
    "tree": Tree,
    "dyadic": Dyadic,
}
