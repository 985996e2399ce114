"""A second implementation of the model format, which checks a file against its data.

It shares no prediction, counting or tail code with the rest. docs/reference/model-format.md is
all that the two have in common.
"""

from provefit._verify.case import Case
from provefit._verify.checks import SETTLED_BY_REPLAY, check
from provefit._verify.verdict import Check, Verdict

__all__ = ["SETTLED_BY_REPLAY", "Case", "Check", "Verdict", "check"]
