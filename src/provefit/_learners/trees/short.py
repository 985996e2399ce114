"""Trees of a few round questions: greedy growth in a beam, the best prunings, then repairs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import CardProblem
from provefit._learners.trees.questions import Questions
from provefit._rules.branches import Fork, Leaf, Node, Tree
from provefit._rules.inputs import InputList
from provefit._rules.rule import Rule

_BEAM, _BRANCHING = 5, 3
# Growth goes on past the limit, since a split may pay only through those below it.
_EXTRA_SPLITS = 3
_MAX_TERMS = 32


class _Split(NamedTuple):
    question: int
    no: "_Tree"
    yes: "_Tree"


_Tree: TypeAlias = _Split | int
# For each number of terms, the best tree and its earnings less the prices of its questions.
_Best: TypeAlias = dict[int, tuple[float, _Tree]]


@dataclass(eq=False)
class _Region:
    """The rows that give the answers in `path`. `splits` are the ways on that have been tried."""

    path: frozenset[int]
    rows: Ints
    depth: int
    sums: Floats
    totals: Floats
    promising: list[tuple[float, int]]
    splits: dict[int, tuple["_Region", "_Region"]] = field(default_factory=dict)


def tree_cards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    """A tree for each number of terms at which one more is worth its place."""
    if not len(problem.columns):
        return
    questions = Questions(problem)
    most, depth = min(problem.max_terms, _MAX_TERMS), problem.settings.max_depth
    grower = _Grower(questions, most, most if depth is None else depth)
    grower.grow(budget)
    repairer, record = _Repairer(questions), -np.inf
    by_terms: _Best = {}
    for _, (_, tree) in sorted(grower.prunings().items()):
        tree = repairer.settled(tree)
        _offer(by_terms, repairer.terms(tree), repairer.merit(tree), tree)
        if not questions.charge(budget) and any(by_terms):
            break
    for terms, (merit, tree) in sorted(by_terms.items()):
        if merit > record and terms:
            inputs = InputList()
            nodes = _nodes(tree, questions.everyone, 0, questions, inputs, problem.sample.classes)
            yield Rule(questions.features(inputs), Tree(tuple(nodes)))
        record = max(record, merit)


class _Grower:
    """Grows several trees by Gini impurity, which share the regions that they have in common."""

    def __init__(self, questions: Questions, max_terms: int, max_depth: int) -> None:
        self._questions, self._max_terms, self._max_depth = questions, max_terms, max_depth
        self._regions: dict[frozenset[int], _Region] = {}
        self._best: dict[_Region, _Best] = {}
        self._root = self._region(frozenset(), questions.everyone)

    def grow(self, budget: Budget) -> None:
        beam: list[tuple[float, tuple[_Region, ...]]] = [(0.0, (self._root,))]
        for _ in range(self._max_terms + _EXTRA_SPLITS):
            moves = [
                (purity + gain, leaves, leaf, question)
                for purity, leaves in beam
                for leaf in leaves
                for gain, question in leaf.promising
            ]
            grown: dict[frozenset[_Region], tuple[float, tuple[_Region, ...]]] = {}
            for purity, leaves, leaf, question in sorted(moves, key=lambda move: -move[0]):
                leaves = (*(x for x in leaves if x is not leaf), *self._split(leaf, question))
                grown.setdefault(frozenset(leaves), (purity, leaves))
                if len(grown) == _BEAM:
                    break
            beam = list(grown.values())
            if not self._questions.charge(budget):
                return

    def prunings(self, region: _Region | None = None) -> _Best:
        """The best trees that can be put together from all the splits tried."""
        region, questions = region or self._root, self._questions
        if region not in self._best:
            best: _Best = {0: (region.totals.max(), int(region.totals.argmax()))}
            if region.depth < self._max_depth:
                self._offer_stump(region, best)
            for question, sides in region.splits.items():
                no, yes = (self.prunings(side).items() for side in sides)
                price, own = questions.prices[question], int(questions.terms[question])
                for i, (first, low) in no:
                    for j, (second, high) in yes:
                        if i + j + own <= self._max_terms:
                            tree = _Split(question, low, high)
                            _offer(best, i + j + own, first + second - price, tree)
            self._best[region] = _rising(best)
        return self._best[region]

    def _offer_stump(self, region: _Region, best: _Best) -> None:
        questions, (yes, no) = self._questions, region.sums
        merits = yes.max(axis=0) + no.max(axis=0) - questions.prices[: yes.shape[1]]
        q = int(np.where(questions.terms[: len(merits)] == 1, merits, -np.inf).argmax())
        _offer(best, 1, merits[q], _Split(q, int(no[:, q].argmax()), int(yes[:, q].argmax())))

    def _split(self, region: _Region, question: int) -> tuple[_Region, _Region]:
        if question not in region.splits:
            answers = self._questions.opposite(question), question
            paths = [region.path | {answer} for answer in answers]
            rows = self._questions.divide(question, region.rows)
            small = int(len(rows[1]) < len(rows[0]))
            counted = self._region(paths[small], rows[small])
            rest = self._region(paths[1 - small], rows[1 - small], region.sums - counted.sums)
            region.splits[question] = (rest, counted) if small else (counted, rest)
        return region.splits[question]

    def _region(self, path: frozenset[int], rows: Ints, sums: Floats | None = None) -> _Region:
        """`sums` has the shape (yes or no, classes, questions)."""
        if path not in self._regions:
            questions = self._questions
            if sums is None:
                flat = questions.sums(rows, questions.worth.take(rows, axis=0))
                sums = flat.reshape(2, -1, flat.shape[1]).transpose(0, 2, 1).copy()
            totals = sums[0, :, 0] + sums[1, :, 0]
            purities = ((sums * sums).sum(axis=1) / np.maximum(sums.sum(axis=1), 1)).sum(axis=0)
            gains = purities - (totals * totals).sum() / max(totals.sum(), 1)
            gains = (gains - questions.prices[: len(gains)] / 2) / questions.terms[: len(gains)]
            leaders = questions.leaders(gains, _BRANCHING * (len(path) < self._max_depth))
            promising = [(float(gains[q]), q) for q in leaders]
            self._regions[path] = _Region(path, rows, len(path), sums, totals, promising)
        return self._regions[path]


class _Repairer:
    """Asks the best question at each fork given the branches below, or drops the fork."""

    def __init__(self, questions: Questions) -> None:
        self._questions = questions
        self._earned: dict[_Tree, Floats] = {}
        self._repaired: dict[tuple[frozenset[int], _Tree], _Tree] = {}

    def settled(self, tree: _Tree) -> _Tree:
        """Every change raises the merit, so this ends."""
        while (better := self._repair(tree, frozenset(), self._questions.everyone)) != tree:
            tree = better
        return tree

    def terms(self, tree: _Tree) -> int:
        return int(self._total(tree, self._questions.terms))

    def merit(self, tree: _Tree) -> float:
        return float(self._earnings(tree).sum()) - self._total(tree, self._questions.prices)

    def _repair(self, tree: _Tree, path: frozenset[int], rows: Ints) -> _Tree:
        questions = self._questions
        if (path, tree) not in self._repaired:
            better = self._best_fork(tree, rows) if isinstance(tree, _Split) else tree
            if isinstance(better, _Split):
                q, (no, yes) = better.question, questions.divide(better.question, rows)
                low = self._repair(better.no, path | {questions.opposite(q)}, no)
                better = _Split(q, low, self._repair(better.yes, path | {q}, yes))
            else:
                totals = questions.worth.take(rows, axis=0).sum(axis=0)
                better = int(totals.argmax()) if totals.max() > totals[better] else better
            self._repaired[path, tree] = better
        return self._repaired[path, tree]

    def _best_fork(self, tree: _Split, rows: Ints) -> _Tree:
        questions = self._questions
        gains = self._earnings(tree.yes).take(rows) - self._earnings(tree.no).take(rows)
        swayed = np.flatnonzero(gains)
        merits = questions.sums(rows[swayed], gains[swayed]) - questions.prices
        merits[questions.terms > questions.terms[tree.question]] = -np.inf
        best = int(merits.argmax()) if merits.max() > merits[tree.question] else tree.question
        choices = [
            (self._total(tree.yes, questions.prices), tree.no),
            (self._total(tree.no, questions.prices) + gains.sum(), tree.yes),
            (merits[best], tree._replace(question=best)),
        ]
        return max(choices, key=lambda choice: choice[0])[1]

    def _earnings(self, tree: _Tree) -> Floats:
        """What the tree would earn on each row."""
        if not isinstance(tree, _Split):
            return self._questions.worth[:, tree]
        if tree not in self._earned:
            no, yes = self._earnings(tree.no), self._earnings(tree.yes)
            self._earned[tree] = no + self._questions.holds(tree.question) * (yes - no)
        return self._earned[tree]

    def _total(self, tree: _Tree, amounts: Floats | Ints) -> float:
        if not isinstance(tree, _Split):
            return 0.0
        return float(amounts[tree.question]) + sum(self._total(x, amounts) for x in tree[1:])


def _offer(best: _Best, terms: int, merit: float, tree: _Tree) -> None:
    if terms not in best or merit > best[terms][0]:
        best[terms] = merit, tree


def _rising(best: _Best) -> _Best:
    """Without the trees that a shorter one matches."""
    kept, record = {}, -np.inf
    for terms, (merit, tree) in sorted(best.items()):
        if merit > record:
            kept[terms], record = (merit, tree), merit
    return kept


def _nodes(
    tree: _Tree, rows: Ints, start: int, questions: Questions, inputs: InputList, classes: Ints
) -> list[Node]:
    """A fork asks for its smaller side, so a cell of an unforeseen kind goes with most rows."""
    if not isinstance(tree, _Split):
        return [Leaf(int(classes[tree]))]
    question, (no, yes) = tree.question, questions.divide(tree.question, rows)
    branches = [(tree.no, no), (tree.yes, yes)]
    if questions.weights[yes].sum() > questions.weights[no].sum():
        question, branches = questions.opposite(question), branches[::-1]
    test = questions.condition(question, rows, inputs)
    if test.relation == "<=":
        test, branches = test.negated(), branches[::-1]
    left = _nodes(*branches[0], start + 1, questions, inputs, classes)
    right = _nodes(*branches[1], start + 1 + len(left), questions, inputs, classes)
    return [
        Fork(test.feature, test.value, start + 1 + len(left), None, test.missing),
        *left,
        *right,
    ]
