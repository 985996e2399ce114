"""Searches for the rule with the fewest errors. Arrays in, arrays out; no bounds."""
