"""How each family of rules is put into words and pictures."""

from typing import Any

from provefit._report.families.constant import ConstantView
from provefit._report.families.linear import LinearView
from provefit._report.families.pairs import PairsView
from provefit._report.families.rules import RuleListView
from provefit._report.families.scorecard import ScorecardView
from provefit._report.families.spheres import SpheresView
from provefit._report.families.tree import DyadicTreeView, TreeView
from provefit._report.families.view import Described, View
from provefit._rules.decision import FamilyName

FAMILIES: dict[FamilyName, type[View[Any]]] = {
    "scorecard": ScorecardView,
    "rules": RuleListView,
    "linear": LinearView,
    "tree": TreeView,
    "spheres": SpheresView,
    "pairs": PairsView,
    "dyadic": DyadicTreeView,
}


def view_of(model: Described) -> View[Any]:
    return (ConstantView if model.rule.constant else FAMILIES[model.rule.family])(model)
