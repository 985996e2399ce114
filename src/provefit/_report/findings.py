"""All that the page works out from a model and the rows that its certificate is about."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._certify.statements.estimates import probabilities
from provefit._report import (
    charts,
    data_summary,
    frontier_text,
    goal,
    guarantee_text,
    rule_text,
    statement_text,
    wording,
)
from provefit._report.charts import Chart
from provefit._report.families import view_of
from provefit._report.families.view import Picture
from provefit._report.layout import Block
from provefit._report.performance import Confusion
from provefit._store.model import Model
from provefit._tables import Table

_MOST_CURVES = 8


class CertifiedRows(NamedTuple):
    """The table that a certificate is about, with the positions of its scored rows."""

    table: Table
    labels: Ints
    groups: Ints | None = None
    subgroups: Table | None = None
    scored: Ints | None = None


class Findings:
    def __init__(self, model: Model, rows: CertifiedRows, prevalence: float | None) -> None:
        self.model, self.prevalence = model, prevalence
        self.table, self.labels = rows.table, rows.labels
        given = {column.name for column in rows.subgroups.columns} if rows.subgroups else set()
        named = {s.subgroup.column.name for s in model.certificate.subgroups if s.subgroup}
        self.absent_subgroups = sorted(named - given)
        scored = np.arange(len(rows.labels)) if rows.scored is None else rows.scored
        self._rows, self._truth = rows.table.take(scored), rows.labels[scored]
        self._predicted = model.rule.decide(self._rows).labels

    @cached_property
    def cautions(self) -> list[str]:
        constant = ["the model gives every row the same label"] if self.model.rule.constant else []
        return constant + guarantee_text.cautions(self.model, advice=False)

    @cached_property
    def remarks(self) -> list[str]:
        return [*guarantee_text.origin(self.model), *guarantee_text.other_notices(self.model)]

    @cached_property
    def card(self) -> list[Block]:
        return rule_text.with_bands(self.model, rule_text.short_blocks(self.model), self.prevalence)

    @cached_property
    def subgroups(self) -> list[Block]:
        return list(statement_text.subgroup_blocks(self.model))

    @cached_property
    def optimality(self) -> list[Block]:
        floor = statement_text.floor_blocks(self.model, whole=True)
        return [*floor, *frontier_text.search_blocks(self.model)]

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self.model, self._truth, self._predicted)

    @property
    def at_prevalence(self) -> Iterator[Block]:
        if self.prevalence is not None:
            certificate, positive = self.model.certificate, goal.positive_label(self.model)
            yield from guarantee_text.prevalence_blocks(certificate, positive, self.prevalence)

    @cached_property
    def charts(self) -> list[tuple[str, Chart, str]]:
        """Each with its title and caption."""
        if self.model.rule.constant or len(np.unique(self._truth)) < 2:
            return []
        return [*self._roc(), *self._calibration()]

    @cached_property
    def picture(self) -> Picture | None:
        return view_of(self.model).picture(self.table, self.labels)

    @property
    def data(self) -> str:
        shares = data_summary.class_shares(self.model, self.labels)
        return f"The {wording.count(len(self.labels), 'labelled row')} are {shares}."

    @property
    def columns(self) -> Iterator[Block]:
        if not self.model.schema.precomputed:
            yield data_summary.columns_read(self.model, self.table)
            yield data_summary.columns_grid(self.model, self.table)

    def _roc(self) -> Iterator[tuple[str, Chart, str]]:
        classes, scores = self.model.schema.classes, self._ranking()
        codes = [self.model.goal.positive] if len(classes) == 2 else np.unique(self._truth).tolist()
        curves = [
            charts.roc_series(
                wording.named(classes[code]),
                code,
                scores[:, code] - np.delete(scores, code, axis=1).max(axis=1),
                self._truth == code,
                self._predicted == code,
            )
            for code in codes[:_MOST_CURVES]
        ]
        caption = "A ring marks the model as it is. Any other threshold has no guarantee."
        if len(classes) > 2:
            which = "Each class" if len(curves) == len(classes) else f"{len(curves)} classes, each"
            caption = f"{which} against the rest. {caption}"
        yield "ROC curve", charts.roc(curves), caption

    def _calibration(self) -> Iterator[tuple[str, Chart, str]]:
        if (chances := self._chances) is None:
            return
        model, delta = self.model, self.model.certificate.delta
        event, asked = "the prediction is right", self._predicted
        if len(model.schema.classes) == 2:
            event = f"the label is {wording.named(goal.positive_label(model))}"
            asked = np.full_like(asked, model.goal.positive)
        risks = chances[np.arange(len(asked)), asked]
        chart = charts.calibration(event, model.goal.positive, risks, self._truth == asked, delta)
        caption = (
            f"Scored rows in groups by their estimate, with {wording.confidence(delta)} intervals. "
            "The estimates were fitted to these rows, so new rows may agree less."
        )
        yield "Calibration", chart, caption

    def _ranking(self) -> Floats:
        """A leaf or a clause ranks rows by its risk; its margin says nothing of that."""
        rule, n_classes = self.model.rule, len(self.model.schema.classes)
        if rule.part_labels is None:
            return rule.scores(self._rows, n_classes)
        return np.eye(n_classes)[self._predicted] if self._chances is None else self._chances

    @cached_property
    def _chances(self) -> Floats | None:
        rule, certificate = self.model.rule, self.model.certificate
        return probabilities(rule, certificate, self._rows) if certificate.risks else None
