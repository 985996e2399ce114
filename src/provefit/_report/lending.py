"""What lenders expect of a chart: a scaled score, reason codes, and weights of evidence."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._base.limits import FEWEST_ROWS
from provefit._certify.statements.estimates import probabilities_of
from provefit._report import wording
from provefit._report.families.scorecard import ScorecardView
from provefit._report.layout import Block, Grid, Note
from provefit._rules.chart import ChartBlock, box_positions
from provefit._store.model import Model, Scale
from provefit._tables import Sample, Table

REASONS = ("reason_1", "reason_2", "reason_3")
_USUAL = Scale(pdo=20.0, score=600.0, odds=50.0)
_MOST_TOTALS = 2000


def scaled(model: Model, pdo: float | None, anchor: tuple[float, float] | None) -> Model:
    """With this scale in place of its own, if either part is given."""
    if pdo is None and anchor is None:
        return model
    if _view(model).chart.most > _MOST_TOTALS or model.certificate.risks is None:
        raise InputError(f"a score needs risks, and a chart of at most {_MOST_TOTALS:,} points")
    own = model.scale or _USUAL
    try:
        scale = Scale(own.pdo if pdo is None else pdo, *(anchor or (own.score, own.odds)))
    except ValueError as error:
        raise InputError(str(error)) from None
    return replace(model, scale=scale)


def _view(model: Model) -> ScorecardView:
    if not model.rule.one_total or model.rule.constant or not model.rule.on_own_columns:
        raise InputError("this is for a scorecard of two classes; fit one with --family scorecard")
    return ScorecardView(model)


def adverse(model: Model) -> int:
    """The class that a high score speaks against: the positive one if named, or else the rarer."""
    rows = [entry.scored for entry in model.certificate.per_class]
    return model.goal.positive if model.goal.named else int(rows[1] <= rows[0])


def counts_against(model: Model) -> bool:
    """Whether the chart's points count toward the adverse class."""
    return _view(model).hypothesis.toward == adverse(model)


def scaled_scores(model: Model) -> tuple[int, ...]:
    """The score of each total from 0, by the odds that `predict_proba` gives."""
    view, scale = _view(model), model.scale or _USUAL
    totals = np.arange(view.chart.most + 1)[:, None] + view.chart.origin[0]
    card = view.hypothesis
    chances = probabilities_of(card.decide_at(totals), card.scores_at(totals), model.certificate)
    bad = chances[:, adverse(model)].clip(1e-9, 1 - 1e-9)
    scores = scale.score + scale.pdo * np.log2((1 - bad) / bad / scale.odds)
    return tuple(np.rint(scores).astype(int).tolist())


def scale_sentence(model: Model) -> str:
    scale = model.scale or _USUAL
    return (
        f"At a score of {scale.score:g} the estimated odds against "
        f"{wording.outcome(model.schema, adverse(model))} are {scale.odds:g} to 1, and every "
        f"{scale.pdo:g} more double them"
    )


def reason_code(block: int) -> str:
    return f"R{block + 1:02}"


def lending_columns(model: Model, table: Table) -> dict[str, list[Any]]:
    """Each row's score, and the codes of the blocks in which it lost most points."""
    chart, X = _view(model).chart, model.rule.features(table)
    earned = np.column_stack([block.earned(X) for block in chart.blocks])
    lost = earned if counts_against(model) else [block.most for block in chart.blocks] - earned
    lost = np.pad(lost, ((0, 0), (0, len(REASONS))))
    order = np.argsort(-lost, axis=1, kind="stable")[:, : len(REASONS)]
    codes = np.array([reason_code(i) for i in range(lost.shape[1])], dtype=object)[order]
    codes[np.take_along_axis(lost, order, axis=1) <= 0] = None
    scores = np.array(scaled_scores(model)).take(earned.sum(axis=1), mode="clip")
    return {"score": scores.tolist(), **dict(zip(REASONS, codes.T.tolist(), strict=True))}


def scale_blocks(model: Model) -> list[Block]:
    """What goes under a chart that has a scale."""
    if model.scale is None:
        return []
    scores, entries = scaled_scores(model), _view(model).look_up().entries
    header = ["total", *map(str, range(len(scores)))]
    codes = "; ".join(f"{reason_code(i)} {' '.join(x.title)}" for i, x in enumerate(entries))
    return [
        Grid(header, [["score", *map(str, scores)]]),
        Note(f"{scale_sentence(model)}. That is no guarantee. Reason codes: {codes}."),
    ]


def evidence_rows(model: Model, sample: Sample) -> list[dict[str, Any]]:
    """For each box of the chart: its rows, its weight of evidence, and its information value."""
    view, is_bad, rows = _view(model), sample.labels == adverse(model), []
    for i, block in enumerate(view.chart.blocks):
        entry, places = view.entry(block), boxes_of(model, block, sample.table)
        for k, (name, (points,)) in enumerate(zip(entry.boxes, entry.points, strict=True)):
            bad, good = (int(np.sum(side[places == k])) for side in (is_bad, ~is_bad))
            # Half a row keeps the weight of a box of one class finite.
            spare = 0.0 if bad and good else 0.5
            shares = (good + spare) / max((~is_bad).sum(), 1), (bad + spare) / max(is_bad.sum(), 1)
            woe = math.log(shares[0] / shares[1])
            rows.append(
                {"code": reason_code(i), "column": " ".join(entry.title), "range": name}
                | {"points": points, "rows": bad + good, "events": bad}
                | {"woe": woe, "iv": float(woe * (shares[0] - shares[1]))}
            )
    return rows


def boxes_of(model: Model, block: ChartBlock, table: Table) -> Ints:
    """The box of a block in which each row lies, or -1 for none."""
    if block.column is not None and not block.demands:
        return box_positions(block, table)
    matches = block.earned(model.rule.features(table)) == [box.points[0] for box in block.boxes]
    return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)


def evidence_blocks(model: Model, sample: Sample) -> list[Block]:
    event, lines = wording.outcome(model.schema, adverse(model)), []
    rows = evidence_rows(model, sample)
    for before, row in zip([{}, *rows], rows, strict=False):
        title = "" if before.get("code") == row["code"] else f"{row['code']} {row['column']}"
        figures = [
            f"{row['rows']:,}",
            f"{row['events']:,}",
            f"{row['woe']:.3f}",
            f"{row['iv']:.3f}",
        ]
        lines.append([title, row["range"], str(row["points"]), *figures])
    header = ["weights of evidence", "range", "points", "rows", event, "WoE", "IV"]
    return [
        Grid(header, lines, left=2, whole=True),
        Note(
            f"WoE is the log of a range's share of the other rows over its share of {event}, and "
            "IV its part of the information value. These describe the table and guarantee "
            f"nothing. A range may have under {FEWEST_ROWS} rows, so keep them as private as it."
        ),
    ]
