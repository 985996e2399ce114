"""Searches for unions and ordered lists of balls: see docs/methods/search-spheres.md."""

from provefit._search.spheres.lists import search_list
from provefit._search.spheres.scene import Ball, BallList
from provefit._search.spheres.union import search_radii, search_union

__all__ = ["Ball", "BallList", "search_list", "search_radii", "search_union"]
