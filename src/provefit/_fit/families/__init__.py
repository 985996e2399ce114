"""The table of families. Each joins a search to a hypothesis and to the class that prices it.

A family's module is imported when a fit first needs it, since it brings its search along.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from provefit._rules.decision import FamilyName

if TYPE_CHECKING:
    from provefit._fit.families.family import Entry

MODULES: dict[FamilyName, str] = {
    "scorecard": "scorecard",
    "rules": "rules",
    "linear": "linear",
    "tree": "trees",
    "spheres": "spheres",
    "pairs": "pairs",
    "dyadic": "dyadic",
}


def entry(name: FamilyName) -> "Entry":
    return import_module(f"{__name__}.{MODULES[name]}").ENTRY
