"""Scorecards. They are learned on design rows; no search covers their class."""

from provefit._fit.families.family import Entry, counted
from provefit._rules.rule import Rule
from provefit._tables.sample import Rows


def _among(rule: Rule, rows: Rows) -> str:
    return f"scorecards of at most {counted(rule.terms, 'term')}"


ENTRY = Entry(lambda limits: None, _among)
