"""Rule lists as if / else-if lines, and trees as outlines of conditions."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from provefit._report import wording
from provefit._report.families.view import Part, View
from provefit._report.layout import Block, Grid, Outline, Twig
from provefit._rules.branches import Fork, RuleList, Tree
from provefit._rules.conditions import Condition
from provefit._rules.decision import NO_PART
from provefit._rules.inputs import Input, Missing, Transformed
from provefit._rules.rule import Kind

_MEETS = 'A missing cell meets a condition only where it says "missing".'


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
        yield from self.small_print([c for x in clauses for c in x.conditions], _MEETS, digits)

    def parts(self) -> dict[int, Part]:
        parts = {
            i: Part(f"{self.part_tag(i)}: {self.words.all_of(clause.conditions)}", clause.label)
            for i, clause in enumerate(self.hypothesis.clauses)
        }
        return parts | {NO_PART: Part(self.part_tag(NO_PART), self.hypothesis.default)}

    def part_tag(self, position: int) -> str:
        return "otherwise" if position == NO_PART else f"rule {position + 1}"


_MARKED = 'A missing cell takes the branch that says "missing".'
_UNMARKED = "A missing cell takes the {} of the two branches."


class Turn(NamedTuple):
    """A condition on the way down. It is `open` if a missing cell can get as far as it."""

    condition: Condition
    open: bool


class Branch(NamedTuple):
    """The way to one node. `label` is None at a fork."""

    path: tuple[Turn, ...]
    label: int | None


class TreeView(View[Tree]):
    noun, unit = "decision tree", "leaf"

    @classmethod
    def title_of(cls, kind: Kind, size: int) -> str:
        return f"a {cls.noun} with {wording.count(size, 'leaf', 'leaves')}"

    def blocks(self, digits: int | None) -> Iterator[Block]:
        yield self.opening("Follow the conditions that a row meets, down to a leaf")
        # Where missing cells always go one way, one sentence says what every fork would.
        turns = [branch.path[-1] for branch in self._branches[1:] if branch.path[-1].open]
        sides = {c.relation for c, _ in turns if self.words.takes_missing(c)}
        asks_if_missing = any(isinstance(self._source(c), Missing) for c, _ in turns)
        marked = len(sides) != 1 or asks_if_missing
        twigs, leaves = [], 0
        for path, label in self._branches[1:]:
            condition, open_ = path[-1]
            words = (self.words.test if marked and open_ else self.words.comparison)(condition)
            if label is None:
                twigs.append(Twig(len(path) - 1, words))
            else:
                leaves += 1
                twigs.append(Twig(len(path) - 1, words, self.bare(label), f"leaf {leaves}"))
        yield Outline(twigs)
        missing = _MARKED if marked else _UNMARKED.format("second" if ">" in sides else "first")
        yield from self.small_print([c for c, _ in turns], missing, digits)

    def parts(self) -> dict[int, Part]:
        leaves = [(path, label) for path, label in self._branches if label is not None]
        return {
            i: Part(f"{self.part_tag(i)}: {self._summary(path)}", label)
            for i, (path, label) in enumerate(leaves)
        }

    def part_tag(self, position: int) -> str:
        return f"leaf {position + 1}"

    @cached_property
    def _branches(self) -> list[Branch]:
        """A branch for each node, in preorder; the root's path is empty."""
        found: list[Branch] = []
        waiting: list[tuple[Turn, ...]] = [()]
        for node in self.hypothesis.nodes:
            path = waiting.pop()
            found.append(Branch(path, None if isinstance(node, Fork) else node.label))
            if isinstance(node, Fork):
                right = node.goes_right
                open_ = not any(self._stops_missing(turn.condition, right) for turn in path)
                waiting += [(*path, Turn(side, open_)) for side in (right, right.negated())]
        return found

    def _stops_missing(self, earlier: Condition, later: Condition) -> bool:
        """Whether no row that meets `earlier` is missing the cell that `later` reads."""
        first, second = self._source(earlier), self._source(later)
        if first is None or second is None or isinstance(first, Transformed):
            return False
        if isinstance(second, Transformed) or first.column != second.column:
            return False
        if isinstance(first, Missing):
            return earlier.relation == "<="
        return not self.words.takes_missing(earlier)

    def _source(self, condition: Condition) -> Input | None:
        axis = self.words.axis(condition.feature)
        return axis.source if axis else None

    def _summary(self, path: tuple[Turn, ...]) -> str:
        """The path without the conditions that a later one implies."""
        last = {(turn.condition.feature, turn.condition.relation): turn for turn in path}
        # A missing cell is in the leaf only if every condition on its column lets it through.
        turns = [
            (c, not any(self._stops_missing(other.condition, c) for other in path))
            for c, _ in last.values()
        ]
        alone = len(turns) == 1 and turns[0][1]
        return self.words.test(turns[0][0]) if alone else self.words.joined(turns)


class DyadicTreeView(TreeView):
    noun = "dyadic tree"
