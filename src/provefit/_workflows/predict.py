"""Predicting: what a model says of new rows, and what its user should know about them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from provefit._base.arrays import Floats
from provefit._certify.statements.estimates import PartRates, probabilities
from provefit._certify.statements.ranking import ranking_scores
from provefit._export.outcomes import gap_remarks, needed_columns, outcomes, withheld
from provefit._report.reasons import reasons
from provefit._report.rule_text import part_names
from provefit._store.drift import Drift
from provefit._store.model import Model
from provefit._tables import Batch, Table


def answers(
    model: Model,
    batches: Iterable[Batch],
    *,
    risk: bool,
    explain: bool,
    decide_gaps: bool,
    note: Callable[[Iterable[str]], None],
    warn: Callable[[str], None],
) -> Iterator[dict[str, list[Any]]]:
    """The columns of the output, for each batch. What needs all the rows is said at the end."""
    drift, warned = Drift(model), False
    rows = referred = undecided = 0
    batches = iter(batches)
    ahead = list(islice(batches, 2))
    # The header is written before a later batch is read, which may be the first with a gap.
    gaps = len(ahead) > 1 or any(np.any(gap_remarks(model, batch.table)) for batch in ahead)
    gaps = gaps and not decide_gaps and bool(needed_columns(model))
    for batch in chain(ahead, batches):
        note(batch.notices)
        if not warned and (remark := model.remark_on(batch.table)):
            warn(remark)
            warned = True
        drift.add(batch.table)
        added = outcomes(model, batch.table, risk)
        added |= explanations(model, batch.table) if explain else {}
        rows, referred = rows + len(batch.table), referred + sum(added.get("referred", ()))
        if gaps:
            added = withheld(added, remarks := gap_remarks(model, batch.table))
            undecided += int(np.count_nonzero(remarks))
        copied = {
            f"{name} (input)" if name in added else name: cells
            for name, cells in batch.kept.items()
        }
        yield copied | added
    for notice in drift.notices():
        warn(notice)
    if undecided:
        warn(
            f"{undecided:,} of {rows:,} rows get no decision, for a gap that training never had; "
            "see the column remark, or add --decide-gaps to decide them without a guarantee"
        )
    if referred:
        note([f"{referred:,} of {rows:,} rows are referred; a person must decide those"])


def explanations(model: Model, table: Table) -> dict[str, list[Any]]:
    """For each row: the part of the rule that decided, the margin, and the reasons."""
    names, (_, parts, margins) = part_names(model), model.rule.decide(table)
    return {
        "decided_by": [names[part] for part in parts.tolist()],
        "margin": margins.tolist(),
        "reasons": reasons(model, table),
    }


def signed_margins(model: Model, table: Table) -> Floats:
    """A column for each class, positive for the one predicted alone."""
    labels, _, margins = model.rule.decide(table)
    risks, n_classes = model.certificate.risks, len(model.schema.classes)
    if (ranking := model.certificate.ranking) is not None:
        scores = ranking_scores(model.rule.place(table), 1, ranking.order)
        return np.column_stack([-scores, scores])
    if risks and isinstance(risks.estimates, PartRates) and n_classes == 2:
        chances = probabilities(model.rule, model.certificate, table)
        margins = chances[np.arange(len(labels)), labels]
    margins = np.maximum(margins, np.finfo(float).tiny)[:, None]
    return np.where(labels[:, None] == np.arange(n_classes), margins, -margins)
