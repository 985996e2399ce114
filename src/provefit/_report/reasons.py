"""Why each row got its label: the lines, conditions or columns that drove it, strongest first."""

import math
from collections.abc import Iterator, Sequence
from typing import assert_never

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._report import wording
from provefit._report.conditions import Words
from provefit._report.families import view_of
from provefit._rules.conditions import Condition
from provefit._rules.inputs import Cell, Level, Levels, Number
from provefit._rules.linear import Linear
from provefit._rules.pairs import Planes
from provefit._rules.rule_list import RuleList
from provefit._rules.scorecard import Scorecard
from provefit._rules.spheres import Spheres
from provefit._rules.trees import Fork, Tree
from provefit._store.model import Model
from provefit._tables import Table

_CELLS_PER_BATCH = 1 << 23
# Of columns: how many are tried for each row, and how many are named for and against its label.
_MOST_TRIED, _MOST_FOR, _MOST_AGAINST = 64, 5, 2
_MOST_UNMET = 3


def reasons(model: Model, table: Table) -> list[str]:
    """One text for each row, with its reasons between semicolons."""
    if model.rule.constant or model.schema.precomputed:
        parts = view_of(model).parts()
        return [parts[part].name for part in model.rule.decide(table).parts.tolist()]
    step = max(_CELLS_PER_BATCH // len(table.columns), 1)
    batches = (table.take(slice(start, start + step)) for start in range(0, len(table), step))
    return [text for batch in batches for text in _reasons(model, batch)]


def _reasons(model: Model, table: Table) -> Iterator[str]:
    match hypothesis := model.rule.hypothesis:
        case Scorecard():
            return _lines(model, hypothesis, table)
        case RuleList():
            return _conditions(model, table, _decisive(hypothesis, model.rule.features(table)))
        case Tree():
            paths = _paths(hypothesis)
            leaves = model.rule.decide(table).parts.tolist()
            return _conditions(model, table, (paths[leaf] for leaf in leaves))
        case Linear() | Spheres() | Planes():
            return _Pulls(model, table).texts()
        case _:
            assert_never(hypothesis)


def _lines(model: Model, card: Scorecard, table: Table) -> Iterator[str]:
    """The lines that gave points, by how far they put the predicted class ahead of the next."""
    words, X = Words(model.rule, model.schema.columns), model.rule.features(table)
    names = [words.all_of(line.tests) for line in card.lines]
    points = np.array([line.points for line in card.lines])
    counts = np.column_stack([line.values(X) for line in card.lines])
    patterns, first, which = np.unique(counts, axis=0, return_index=True, return_inverse=True)
    scores = card.scores(X[first], model.rule.features, len(model.schema.classes))
    texts = []
    for times, (label, rival, *_) in zip(patterns, np.argsort(-scores, kind="stable"), strict=True):
        if points.shape[1] == 1:
            shown, sign, versus = points[:, 0], 1 if label == card.toward else -1, ""
        else:
            shown, sign = points[:, label] - points[:, rival], 1
            versus = f" against {wording.named(model.schema.classes[rival])}"
        earned = [f"{name} ({n:+,}{versus})" for name, n in zip(names, times * shown, strict=True)]
        unmet = [i for i in np.argsort(sign * shown, kind="stable") if sign * shown[i] < 0]
        spared = [f"{names[i]} ({shown[i]:+,}{versus})" for i in unmet if not times[i]]
        in_favour, against = _sides(earned, sign * times * shown)
        groups = {"": in_favour, "not met: ": spared[:_MOST_UNMET], "despite: ": against}
        texts.append(_joined(groups) or "no line gives points")
    return (texts[i] for i in which.ravel().tolist())


def _sides(texts: Sequence[str], pulls: Floats | Ints) -> tuple[list[str], list[str]]:
    """The texts for the label and those against it, strongest first."""
    order = np.argsort(-np.abs(pulls), kind="stable").tolist()
    return [texts[i] for i in order if pulls[i] > 0], [texts[i] for i in order if pulls[i] < 0]


def _joined(groups: dict[str, list[str]]) -> str:
    return "; ".join(opening + "; ".join(texts) for opening, texts in groups.items() if texts)


def _pull(value: float) -> str:
    return f"{float(f'{value:.3g}'):+g}"


def _decisive(rules: RuleList, X: Floats) -> Iterator[Sequence[Condition]]:
    """The conditions of the rule that applies; without one, how the row escapes each rule."""
    tested = [np.array([c.values(X) for c in clause.conditions]) for clause in rules.clauses]
    applies = np.array([met.all(axis=0) for met in tested]).T.tolist()
    failing = np.array([met.argmin(axis=0) for met in tested]).T.tolist()
    for applying, failed in zip(applies, failing, strict=True):
        if any(applying):
            yield rules.clauses[applying.index(True)].conditions
        else:
            pairs = zip(rules.clauses, failed, strict=True)
            yield [clause.conditions[i].negated() for clause, i in pairs]


def _paths(tree: Tree) -> list[Sequence[Condition]]:
    waiting: list[tuple[Condition, ...]] = [()]
    paths: list[Sequence[Condition]] = []
    for node in tree.nodes:
        path = waiting.pop()
        if isinstance(node, Fork):
            waiting += [(*path, node.goes_right), (*path, node.goes_right.negated())]
        else:
            paths.append(path)
    return paths


def _conditions(model: Model, table: Table, met: Iterator[Sequence[Condition]]) -> Iterator[str]:
    """Each condition that a row meets, with the row's own value."""
    words = Words(model.rule, model.schema.columns)
    said: dict[Condition, str] = {}
    for row, conditions in zip(np.asarray(table.values), met, strict=True):
        texts = []
        for condition in _tightest(conditions):
            text = said.get(condition) or said.setdefault(condition, words.comparison(condition))
            axis = words.axis(condition.feature)
            if axis and isinstance(source := axis.source, Number | Cell | Level | Levels):
                if math.isnan(cell := float(row[source.column])):
                    text = f"{axis.column} is missing"
                elif not axis.two_valued:
                    text += f" (it is {axis.written(cell)})"
            texts.append(text)
        yield "; ".join(dict.fromkeys(texts))


def _tightest(conditions: Sequence[Condition]) -> list[Condition]:
    """Without those that another implies."""
    kept: dict[tuple[int, bool], Condition] = {}
    for condition in conditions:
        above = ">" in condition.relation
        rival = kept.setdefault((condition.feature, above), condition)
        if (condition.value > rival.value) == above:
            kept[condition.feature, above] = condition
    return list(kept.values())


class _Pulls:
    """A column's pull is what the predicted class's lead would lose if its cell were the usual one.

    In a weighted sum that is the weight times the cell's distance from the usual value.
    """

    def __init__(self, model: Model, table: Table) -> None:
        self._rule, self._columns = model.rule, model.schema.columns
        self._n_classes = len(model.schema.classes)
        self._values = np.asarray(table.values)
        self._levels = dict(table.levels)
        self._table = table
        self._used = np.array(self._rule.used_columns(len(self._columns)))
        fills = {x.column: x.fill for x in self._rule.features.inputs if isinstance(x, Number)}
        self._usual = np.zeros(len(self._columns))
        self._usual[self._used] = [self._usual_cell(j, fills) for j in self._used.tolist()]

    def texts(self) -> Iterator[str]:
        values, tried = self._values, self._tried()
        rows, labels = np.arange(len(values)), self._rule.decide(self._table).labels
        scores = self._scores(values)
        rivals = np.where(np.arange(self._n_classes) == labels[:, None], -np.inf, scores).argmax(1)
        pulls, changed = np.empty(tried.shape), values.copy()
        for k, columns in enumerate(tried.T):
            changed[rows, columns] = self._usual[columns]
            lost = scores - self._scores(changed)
            changed[rows, columns] = values[rows, columns]
            pulls[:, k] = lost[rows, labels] - lost[rows, rivals]
        # What is left of two equal sums is rounding.
        pulls[np.abs(pulls) <= 1e-12 * np.abs(scores).max(axis=1, keepdims=True)] = 0.0
        for row, columns, found in zip(values, tried, pulls, strict=True):
            order = np.argsort(-found, kind="stable")
            shown = np.union1d(order[:_MOST_FOR], order[-_MOST_AGAINST:])
            texts = [f"{self._cell(columns[k], row)} ({_pull(found[k])})" for k in shown.tolist()]
            in_favour, against = _sides(texts, found[shown])
            in_favour = in_favour[:_MOST_FOR] or ["no single value favours this label"]
            yield _joined({"": in_favour, "despite: ": against[:_MOST_AGAINST]})

    def _usual_cell(self, j: int, fills: dict[int, float]) -> float:
        """The commonest level or the middle value in training, as far as the model records it."""
        profile = self._columns[j].profile
        if profile and profile.levels and profile.shares:
            level = profile.levels[int(np.argmax(profile.shares))]
            self._levels[j] = tuple(dict.fromkeys([*self._levels[j], level]))
            return self._levels[j].index(level)
        if profile and profile.cuts and profile.shares and not fills.get(j):
            reaching = (
                cut for cut, share in zip(profile.cuts, profile.shares, strict=True) if share >= 0.5
            )
            return next(reaching, 1.0 if self._columns[j].kind == "boolean" else profile.cuts[-1])
        return fills.get(j, np.nan if self._columns[j].kind == "category" else 0.0)

    def _tried(self) -> Ints:
        """The columns to try for each row: of many, those that a straight line rates highest."""
        used, values = self._used, self._values
        if len(used) <= _MOST_TRIED:
            return np.tile(used, (len(values), 1))
        base, slopes = self._scores(self._usual[None]), []
        for block in np.array_split(used, len(used) // _MOST_TRIED):
            moved = np.tile(self._usual, (len(block), 1))
            nudged = [np.nan if j in self._levels else self._usual[j] + 1 for j in block]
            moved[np.arange(len(block)), block] = nudged
            slopes.append(np.ptp(self._scores(moved) - base, axis=1))
        gaps = np.abs(values[:, used] - self._usual[used])
        gaps = np.where(np.isin(used, list(self._levels)), gaps != 0, np.nan_to_num(gaps))
        return used[np.argsort(-gaps * np.concatenate(slopes), kind="stable")[:, :_MOST_TRIED]]

    def _scores(self, values: Floats) -> Floats:
        table = Table(self._table.columns, values, self._levels, self._table.named)
        return self._rule.scores(table, self._n_classes)

    def _cell(self, j: int, row: Floats) -> str:
        column, cell, usual = self._columns[j], float(row[j]), float(self._usual[j])
        name = wording.bare(column.name)
        if math.isnan(cell):
            return f"{name} is missing"
        if column.kind == "category":
            return f"{name} is {wording.bare(self._levels[j][int(cell)])}"
        if column.kind == "boolean":
            return f"{name} is {'true' if cell else 'false'}"
        if column.kind == "date":
            side = "after" if cell > usual else "before"
            return f"{name} is {wording.date(cell)}, {side} the usual {wording.date(usual)}"
        shown = (wording.number(float(f"{x:.6g}") if x % 1 else x) for x in (cell, usual))
        side = "above" if cell > usual else "below"
        return f"{name} is {next(shown)}, {side} the usual {next(shown)}"
