"""Searches over hyperplanes: those normal to the difference of two rows, and all of them."""

from provefit._search.hyperplanes.frame import Halfspaces
from provefit._search.hyperplanes.linear import search_linear
from provefit._search.hyperplanes.pairs import Plane, PlaneList, search_pairs

__all__ = ["Halfspaces", "Plane", "PlaneList", "search_linear", "search_pairs"]
