"""Rule lists."""

from provefit._rules.rule import Rule
from provefit._selection.families.family import Entry, counted
from provefit._selection.sample import Rows


def _among(rule: Rule, rows: Rows) -> str:
    return f"rule lists of at most {counted(rule.terms, 'term')}"


ENTRY = Entry(lambda limits: None, _among)
