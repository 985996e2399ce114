"""A rule list as if / else-if lines."""

from collections.abc import Iterator

from provefit._report.families.view import Part, View
from provefit._report.layout import Block, Grid
from provefit._rules.decision import NO_PART
from provefit._rules.rule_list import RuleList

_MISSING = 'A missing cell meets a condition only where it says "missing".'


class RuleListView(View[RuleList]):
    noun, unit = "rule list", "rule"

    def blocks(self, digits: int | None) -> Iterator[Block]:
        clauses = self.hypothesis.clauses
        yield self.opening("Take the first rule that applies")
        rows = [
            (
                f"{i}. {'if' if i == 1 else 'else if'} {self.words.all_of(clause.conditions)}",
                f"-> {self.bare(clause.label)}",
            )
            for i, clause in enumerate(clauses, 1)
        ]
        otherwise = ("   otherwise", f"-> {self.bare(self.hypothesis.default)}")
        yield Grid(["", ""], [*rows, otherwise], "rule", left=2, card=True)
        yield from self.small_print([c for x in clauses for c in x.conditions], _MISSING, digits)

    def parts(self) -> dict[int, Part]:
        parts = {
            i: Part(f"rule {i + 1}: {self.words.all_of(clause.conditions)}", clause.label)
            for i, clause in enumerate(self.hypothesis.clauses)
        }
        return parts | {NO_PART: Part("otherwise", self.hypothesis.default)}
