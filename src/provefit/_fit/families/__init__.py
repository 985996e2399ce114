"""One module for each family. It joins a search to a rule, and to the class that prices the rule.

A module is imported when a fit first needs it. Those of a default fit import their search later
still, when it runs, since that loads Numba. A module has:

`enter(task, settings, sample)`
    The task of a fit of this family alone.
`searched(task)`
    Its search of the scored rows in a fit of several families, or None.

A family that is also learned on design rows has two more:

`among(rule, rows)`
    The name of the class with which a learned rule is compared.
`lower_bound(rule, rows, budget)`
    How few errors that class can make on those rows.
"""

from importlib import import_module
from types import ModuleType

LEARNED = ("scorecard", "rules", "linear", "tree", "spheres")


def family_module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
