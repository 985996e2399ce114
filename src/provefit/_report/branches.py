"""A tree's branches, with their conditions in words."""

from typing import NamedTuple

from provefit._report import wording
from provefit._report.feature_text import FeatureText
from provefit._rules.trees import Fork, Tree


class Condition(NamedTuple):
    feature: int
    above: bool
    subject: str
    predicate: str

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}"


class Branch(NamedTuple):
    """The way to one node. `leaf` counts the leaves from 0; it and `label` are None at a fork."""

    path: tuple[Condition, ...]
    leaf: int | None
    label: int | None

    @property
    def summary(self) -> str:
        """The path without the conditions that a later one implies."""
        last = {(step.feature, step.above): step for step in self.path}
        return " and ".join(map(str, last.values()))


def branches(tree: Tree, features: FeatureText) -> list[Branch]:
    """A branch for each node, in preorder; the root's path is empty."""
    found: list[Branch] = []
    waiting: list[tuple[Condition, ...]] = [()]
    n_leaves = 0
    for node in tree.nodes:
        path = waiting.pop()
        if isinstance(node, Fork):
            found.append(Branch(path, None, None))
            waiting += [(*path, _condition(node, above, features)) for above in (True, False)]
        else:
            found.append(Branch(path, n_leaves, node.label))
            n_leaves += 1
    return found


def _condition(fork: Fork, above: bool, features: FeatureText) -> Condition:
    subject, value = features.names[fork.feature], wording.exact(fork.threshold)
    axis = None if features.steps else features.axes[fork.feature]
    if axis and not axis.scalings:
        if axis.two_valued and 0 <= fork.threshold < 1:
            flag = f"{'' if above else 'not '}{axis.state}"
            state = flag if axis.kind == "flag" else axis.show(above)
            return Condition(fork.feature, above, axis.column, f"is {state}")
        if axis.kind == "date":
            value = axis.show(fork.threshold)
    return Condition(fork.feature, above, subject, f"{'>' if above else '<='} {value}")
