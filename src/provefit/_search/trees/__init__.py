"""Decision trees with the fewest errors, split at rows' values or at the midpoints of a box."""

from provefit._search.trees.dyadic import search_dyadic
from provefit._search.trees.nodes import Node, Split
from provefit._search.trees.search import search_trees

__all__ = ["Node", "Split", "search_dyadic", "search_trees"]
