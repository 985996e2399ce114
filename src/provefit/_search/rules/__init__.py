"""If / else-if lists with the fewest errors, whose thresholds are the values of rows."""

from provefit._search.rules.search import Clause, Comparison, DecisionList, search_rules

__all__ = ["Clause", "Comparison", "DecisionList", "search_rules"]
