"""Trees with thresholds on rows."""

from dataclasses import dataclass
from functools import partial

from provefit._certificate.classes import TreeClass
from provefit._rules.rule import Rule
from provefit._rules.trees import Fork, Leaf, Node, Tree
from provefit._search import trees
from provefit._search.budget import Budget
from provefit._selection.families.family import Entry, Finding, Need, Searcher, Setting, counted
from provefit._selection.sample import Rows


@dataclass(frozen=True)
class TreeFamily:
    max_leaves: int
    max_depth: int | None = None

    @property
    def need(self) -> Need:
        return Need.NONE

    @property
    def given(self) -> tuple[str, ...]:
        return ()

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        return Searcher(TreeClass(self.max_leaves, self.max_depth), partial(self._search, setting))

    def _search(self, setting: Setting, rows: Rows, budget: Budget) -> list[Finding]:
        rows = rows.costly()
        task = (setting.features(rows.table), rows.labels, rows.costs)
        limits = (self.max_leaves, self.max_depth)
        by_size = trees.search_trees(*task, *limits, budget, every_size=setting.every_size)
        return [
            Finding(
                Rule(setting.features, Tree(flattened(found.solution, rows))),
                found.errors,
                found.lower_bound,
                tree_class("trees", leaves, self.max_depth),
            )
            for leaves, found in enumerate(by_size, start=1)
        ]


def flattened(node: trees.Node, rows: Rows, start: int = 0) -> tuple[Node, ...]:
    if not isinstance(node, trees.Split):
        return (Leaf(int(node)),)
    left = flattened(node.left, rows, start + 1)
    right = flattened(node.right, rows, start + 1 + len(left))
    if len(left) == 1 and left == right:  # the ledger counts on sibling leaves that differ
        return left
    row = rows.position(node.row)
    return (
        Fork(int(node.column), float(node.threshold), start + 1 + len(left), row),
        *left,
        *right,
    )


def tree_class(kind: str, leaves: int, depth: int | None) -> str:
    text = f"{kind} of at most {counted(leaves, 'leaf', 'leaves')}"
    return text if depth is None else f"{text} and depth {depth}"


def _among(rule: Rule, rows: Rows) -> str:
    return tree_class("trees", rule.size, None)


def _lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    if rule.features.incomplete:
        return 0
    task = (rule.features(rows.table), rows.labels, rows.costs)
    return trees.search_trees(*task, rule.size, None, budget, every_size=False)[-1].lower_bound


ENTRY = Entry(lambda limits: TreeFamily(limits.leaves), _among, _lower_bound)
