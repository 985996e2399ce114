"""How each family of rules is put into words and pictures."""

from typing import Any

from provefit._report.families.branches import DyadicTreeView, RuleListView, TreeView
from provefit._report.families.linear import LinearView
from provefit._report.families.regions import PairsView, SpheresView
from provefit._report.families.scorecard import ScorecardView
from provefit._report.families.view import ConstantView, Described, View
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
