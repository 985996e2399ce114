"""All that the page works out from a model and the rows that its certificate is about."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._certify.certificate import Certificate
from provefit._certify.statements.estimates import probabilities
from provefit._certify.statements.ranking import ranking_scores
from provefit._certify.statements.risks import ranges
from provefit._certify.zones import positions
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
from provefit._report.as_data import curve_rows
from provefit._report.bands import risk_event
from provefit._report.charts import Chart
from provefit._report.families import view_of
from provefit._report.families.view import Picture
from provefit._report.layout import Block
from provefit._report.performance import Confusion
from provefit._store.model import Model
from provefit._tables import Table

_MOST_CURVES = 8


class CertifiedRows(NamedTuple):
    """The table that a certificate is about, with the positions of its scored rows.

    `first` is the model's first certificate, if these rows are those of a validation.
    """

    table: Table
    labels: Ints
    groups: Ints | None = None
    subgroups: Table | None = None
    scored: Ints | None = None
    first: Certificate | None = None


class Findings:
    def __init__(self, model: Model, rows: CertifiedRows) -> None:
        self.model = model
        self.table, self.labels = rows.table, rows.labels
        given = {column.name for column in rows.subgroups.columns} if rows.subgroups else set()
        named = {s.subgroup.column.name for s in model.certificate.subgroups if s.subgroup}
        self.absent_subgroups = sorted(named - given)
        scored = np.arange(len(rows.labels)) if rows.scored is None else rows.scored
        self._rows, self._truth = rows.table.take(scored), rows.labels[scored]
        self._said, self._first = model.rule.place(self._rows), rows.first
        self._predicted = self._said.labels

    @cached_property
    def cautions(self) -> list[str]:
        constant = ["the model gives every row the same label"] if self.model.rule.constant else []
        return constant + guarantee_text.cautions(self.model, advice=False)

    @cached_property
    def remarks(self) -> list[str]:
        return [*guarantee_text.origin(self.model), *guarantee_text.other_notices(self.model)]

    @cached_property
    def card(self) -> list[Block]:
        return rule_text.with_bands(self.model, rule_text.short_blocks(self.model))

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
        certificate, positive = self.model.certificate, goal.positive_label(self.model)
        return guarantee_text.prevalence_blocks(certificate, positive)

    @cached_property
    def charts(self) -> list[tuple[str, Chart, str]]:
        """Each with its title and caption."""
        if self.model.rule.constant or len(np.unique(self._truth)) < 2:
            return []
        return [*self._roc(), *self._calibration(), *self._decision_curve()]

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
                self._bands,
            )
            for code in codes[:_MOST_CURVES]
        ]
        caption = "A ring marks the model as it is. Any other threshold has no guarantee."
        if len(classes) > 2:
            which = "Each class" if len(curves) == len(classes) else f"{len(curves)} classes, each"
            caption = f"{which} against the rest. {caption}"
        yield "ROC curve", charts.roc(curves), caption

    def _calibration(self) -> Iterator[tuple[str, Chart, str]]:
        certificate, first = self.model.certificate, self._first
        if (chances := self._chances) is None or certificate.risks is None:
            return
        if first is not None and first.risks is not None:
            printed = np.array([risk.rate for risk in ranges(first)])
            risks = printed[positions(first.risks.zones, self._said)]
            source = "The risks are those of the first certificate, which these rows had no say in."
        else:
            wrong = 1 - chances[np.arange(len(chances)), self._predicted]
            risks = chances[:, certificate.positive] if chances.shape[1] == 2 else wrong
            source = "The risks were fitted to these rows, so new rows may agree less."
        members = (risks[self._bands == band] for band in range(len(certificate.risks.bands)))
        stated = [float(own.mean()) if len(own) else np.nan for own in members]
        event = f"risk of {risk_event(certificate, self.model)}"
        chart = charts.calibration(event, certificate.positive, stated, ranges(certificate))
        yield "Calibration", chart, f"Each risk band with its certified range. {source}"

    def _decision_curve(self) -> Iterator[tuple[str, Chart, str]]:
        if points := curve_rows(self.model.certificate):
            caption = "Each whisker reaches down to a certified limit. Acting on none is 0."
            yield "Decision curve", charts.decision_curve(points), caption

    @cached_property
    def _bands(self) -> Ints:
        risks = self.model.certificate.risks
        return positions(risks.zones, self._said) if risks else self._predicted

    def _ranking(self) -> Floats:
        """A leaf or a clause ranks rows by its risk; its margin says nothing of that."""
        rule, n_classes = self.model.rule, len(self.model.schema.classes)
        if (ranking := self.model.certificate.ranking) is not None:
            scores = ranking_scores(self._said, 1, ranking.order)
            return np.column_stack([-scores, scores])
        if rule.part_labels is None:
            return rule.scores(self._rows, n_classes)
        return np.eye(n_classes)[self._predicted] if self._chances is None else self._chances

    @cached_property
    def _chances(self) -> Floats | None:
        rule, certificate = self.model.rule, self.model.certificate
        return probabilities(rule, certificate, self._rows) if certificate.risks else None
