"""Why each row got its label: the lines, conditions or columns that drove it, strongest first."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._report import wording
from provefit._report.conditions import Words
from provefit._report.families import view_of
from provefit._report.families.scorecard import ScorecardView
from provefit._report.lending import boxes_of
from provefit._rules.conditions import Condition
from provefit._rules.inputs import Cell, Level, Levels, Number
from provefit._rules.scorecard import Scorecard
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


def _reasons(model: Model, table: Table) -> Iterable[str]:
    hypothesis = model.rule.hypothesis
    if model.rule.part_labels is not None:
        return _conditions(model, table)
    if model.rule.one_total and model.rule.on_own_columns:
        return _boxes(model, table)
    if isinstance(hypothesis, Scorecard):
        return _lines(model, hypothesis, table)
    return _Pulls(model, table).texts()


def _boxes(model: Model, table: Table) -> list[str]:
    """The boxes of a chart that gave a row most points, or spared it most if it has too few."""
    view, X = ScorecardView(model), model.rule.features(table)
    blocks, found = view.chart.blocks, []
    earned = np.column_stack([block.earned(X) for block in blocks])
    for block, points in zip(blocks, earned.T, strict=True):
        entry = view.entry(block)
        places, span = boxes_of(model, block, table) + 1, int(points.max() - points.min()) + 1
        keys, which = np.unique(places * span + points - points.min(), return_inverse=True)
        names, title = ["not on the chart", *entry.boxes], " ".join(entry.title)
        texts = [
            f"{title}: {names[key // span]} ({key % span + points.min()} of {block.most} points)"
            for key in keys.tolist()
        ]
        found.append(np.array(texts, object)[which])
    enough = earned.sum(axis=1, keepdims=True) >= view.chart.cut
    pulls = np.where(enough, earned, [block.most for block in blocks] - earned)
    order = np.argsort(-pulls, axis=1, kind="stable")[:, :_MOST_FOR]
    rows = np.take_along_axis(np.column_stack(found), order, axis=1).tolist()
    counts = (pulls > 0).sum(axis=1).clip(1).tolist()
    return ["; ".join(row[:count]) for row, count in zip(rows, counts, strict=True)]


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


def _conditions(model: Model, table: Table) -> list[str]:
    """Each condition that placed a row, with the row's own value."""
    words, values = Words(model.rule, model.schema.columns), np.asarray(table.values)
    grounds, which = model.rule.hypothesis.grounds(model.rule.features(table))
    found = np.empty(len(table), object)
    order = np.argsort(which, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(which[order])) + 1):
        conditions = _tightest(grounds[which[rows[0]]])
        texts = [_with_values(words, condition, values, rows) for condition in conditions]
        found[rows] = ["; ".join(dict.fromkeys(row)) for row in zip(*texts, strict=True)]
    return list(found)


def _with_values(words: Words, condition: Condition, values: Floats, rows: Ints) -> list[str]:
    text, axis = words.comparison(condition), words.axis(condition.feature)
    if not axis or not isinstance(axis.source, Number | Cell | Level | Levels):
        return [text] * len(rows)

    def said(cell: float) -> str:
        if math.isnan(cell):
            return f"{axis.column} is missing"
        return text if axis.two_valued else f"{text} (it is {axis.written(cell)})"

    return _each(said, values[rows, axis.source.column])


def _each(say: Callable[[float], str], values: Floats) -> list[str]:
    """The text of each value, made once for equal ones."""
    distinct, which = np.unique(values, return_inverse=True)
    return list(np.array([say(value) for value in distinct.tolist()], object)[which])


def _rounded(values: Floats, digits: int) -> Floats:
    """To so many significant digits, where that is a short decimal."""
    with np.errstate(divide="ignore", invalid="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(values)))
    scales = 10.0 ** np.clip(np.nan_to_num(places), 0, 22)
    return np.where(np.abs(places) < 20, np.rint(values * scales) / scales, values)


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

    def texts(self) -> list[str]:
        tried = self._tried()
        pulls = self._pulls(tried)
        order = np.argsort(-pulls, axis=1, kind="stable")
        rows = np.arange(len(pulls))[:, None]
        sides = []
        for places, sign in ((order[:, :_MOST_FOR], 1), (order[:, ::-1][:, :_MOST_AGAINST], -1)):
            sides.append(self._side(tried[rows, places], pulls[rows, places], sign))
        return [
            (in_favour or "no single value favours this label")
            + (against and f"; despite: {against}")
            for in_favour, against in zip(*sides, strict=True)
        ]

    def _pulls(self, tried: Ints) -> Floats:
        values, rows = self._values, np.arange(len(tried))
        labels, scores = self._rule.decide(self._table).labels, self._scores(values)
        rivals = np.where(np.arange(self._n_classes) == labels[:, None], -np.inf, scores).argmax(1)
        pulls, changed = np.empty(tried.shape), values.copy()
        for k, columns in enumerate(tried.T):
            changed[rows, columns] = self._usual[columns]
            lost = scores - self._scores(changed)
            changed[rows, columns] = values[rows, columns]
            pulls[:, k] = lost[rows, labels] - lost[rows, rivals]
        # What is left of two equal sums is rounding.
        pulls[np.abs(pulls) <= 1e-12 * np.abs(scores).max(axis=1, keepdims=True)] = 0.0
        return pulls

    def _side(self, columns: Ints, pulls: Floats, sign: int) -> list[str]:
        """For each row, those of its `columns` whose pull has this sign."""
        shown = sign * pulls > 0
        rows, columns = np.nonzero(shown)[0], columns[shown]
        cells = np.empty(len(rows), object)
        for j in np.unique(columns).tolist():
            cells[columns == j] = self._cells(j, self._values[rows[columns == j], j])
        sizes = _each(lambda pull: f" ({float(f'{pull:.3g}'):+g})", _rounded(pulls[shown], 3))
        texts = (cells + np.array(sizes, object)).tolist()
        ends = [0, *np.cumsum(shown.sum(axis=1)).tolist()]
        return ["; ".join(texts[start:end]) for start, end in pairwise(ends)]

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

    def _cells(self, j: int, cells: Floats) -> list[str]:
        column, usual = self._columns[j], float(self._usual[j])
        name, kind = wording.bare(column.name), column.kind
        write, sides = (
            (wording.date, ("before", "after"))
            if kind == "date"
            else (wording.number, ("below", "above"))
        )
        if kind == "number":
            cells, usual = _rounded(cells, 6), float(_rounded(np.array(usual), 6))
        compared = f"the usual {write(usual)}"

        def said(cell: float) -> str:
            if math.isnan(cell):
                return f"{name} is missing"
            if kind == "category":
                return f"{name} is {wording.bare(self._levels[j][int(cell)])}"
            if kind == "boolean":
                return f"{name} is {'true' if cell else 'false'}"
            return f"{name} is {write(cell)}, {sides[cell > usual]} {compared}"

        return _each(said, cells)
