"""How each family of rules is put into words and pictures."""

from typing import Any

from provefit._report.families.branches import DyadicTreeView, RuleListView, TreeView
from provefit._report.families.linear import LinearView, OutsideView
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
    if is_outside(model):
        return OutsideView(model)
    return (ConstantView if model.rule.constant else FAMILIES[model.rule.family])(model)


def is_outside(model: Described) -> bool:
    origin = getattr(model, "origin", None)
    return origin is not None and origin.made == "outside"
