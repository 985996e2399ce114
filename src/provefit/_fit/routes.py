"""Which routes each family may take, their shares of delta, and how many design rows they get."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from provefit._base.errors import InputError
from provefit._certify.plan import Route
from provefit._fit.families.cells import CellFamily
from provefit._fit.families.family import Family, Need
from provefit._fit.task import Task
from provefit._tables import Column

_FAMILY_SHARE = 10
# Whether any cell is missing is read off all rows, so the two ways that hang on it share delta.
_COMPLETE_SHARE = 9
# A search on scored rows pays tens of nats for its description and hardly notices four more,
# while a model from design rows pays almost nothing else.
_DESIGN_TO_SEARCH = 49


class Way(NamedTuple):
    """A route with its share of delta. With `cells`, the family reads cells and not features."""

    route: Route
    share: int
    cells: bool = False


def need(family: Family, task: Task, columns: Sequence[Column]) -> Need:
    """How many design rows a family needs even if no cell is missing."""
    if task.strategy.transformer is not None or task.design_size:
        return Need.MANY
    encoded = _has_categories(columns) and not isinstance(family, CellFamily)
    return Need.MANY if encoded else family.need


def ways(family: Family, task: Task, columns: Sequence[Column], screened: bool) -> list[Way]:
    """The first way is taken if no cell is missing, and otherwise the last.

    `screened` says that design rows choose the columns.
    """
    if screened:
        return [Way("rest", _FAMILY_SHARE)]
    route: Route = "all" if need(family, task, columns) is Need.NONE else "rest"
    if route == "rest" and task.design_size == 0:
        raise InputError(
            "design_size=0 leaves no rows from which to learn scaling, a box, centres, category "
            "levels or preprocess; allow some design rows, or give or switch off what needs them"
        )
    complete, left = Way(route, _COMPLETE_SHARE), _FAMILY_SHARE - _COMPLETE_SHARE
    if isinstance(family, CellFamily) and task.strategy.transformer is None:
        always = _has_categories(columns)
        return [Way(route, _FAMILY_SHARE, True)] if always else [complete, Way(route, left, True)]
    if route == "rest" or task.design_size == 0:
        return [Way(route, _FAMILY_SHARE)]
    return [complete, Way("rest", left)]


def design_share(n_families: int) -> int:
    return _DESIGN_TO_SEARCH * _FAMILY_SHARE * max(n_families, 1)


def design_units(wanted: Need, n_units: int) -> int:
    """A size from n alone. Means and ranges settle on few rows; anything richer wants more."""
    few = min(0.2 * n_units, 3 * math.sqrt(n_units))
    many = min(0.3 * n_units, 30 * math.sqrt(n_units))
    return math.ceil(few if wanted is Need.FEW else many)


def _has_categories(columns: Sequence[Column]) -> bool:
    return any(column.kind == "category" for column in columns)
