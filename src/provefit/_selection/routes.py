"""Which routes each family may take, their shares of delta, and how many design rows they get."""

import math
from collections.abc import Sequence

from provefit._certificate.plan import Route
from provefit._errors import InputError
from provefit._selection.families.family import Family, Need
from provefit._selection.task import Task
from provefit._tables import Column

# Whether any cell is missing is read off all rows, so the two routes that hang on it share delta.
_SHARES_BY_MISSING_CELLS: dict[Route, int] = {"all": 9, "rest": 1}
_FAMILY_SHARE = 10
# A search on scored rows pays tens of nats for its description and hardly notices four more,
# while a model from design rows pays almost nothing else.
_DESIGN_TO_SEARCH = 49


def need(family: Family, task: Task, columns: Sequence[Column]) -> Need:
    """How many design rows a family needs even if no cell is missing."""
    categories = any(column.kind == "category" for column in columns)
    if categories or task.strategy.transformer is not None or task.design_size:
        return Need.MANY
    return family.need


def search_shares(family: Family, task: Task, columns: Sequence[Column]) -> dict[Route, int]:
    if need(family, task, columns) is Need.NONE:
        return {"all": _FAMILY_SHARE} if task.design_size == 0 else _SHARES_BY_MISSING_CELLS
    if task.design_size == 0:
        raise InputError(
            "design_size=0 leaves no rows from which to learn scaling, a box, centres, category "
            "levels or preprocess; allow some design rows, or give or switch off what needs them"
        )
    return {"rest": _FAMILY_SHARE}


def design_share(n_families: int) -> int:
    return _DESIGN_TO_SEARCH * _FAMILY_SHARE * max(n_families, 1)


def design_units(wanted: Need, n_units: int) -> int:
    """A size from n alone. Means and ranges settle on few rows; anything richer wants more."""
    few = min(0.2 * n_units, 3 * math.sqrt(n_units))
    many = min(0.3 * n_units, 30 * math.sqrt(n_units))
    return math.ceil(few if wanted is Need.FEW else many)
