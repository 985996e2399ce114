"""What follows from a file and its data, worked out as the checks ask for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._tables import Table
from provefit._tables.content import Content, content_of, matrix_keys, row_keys
from provefit._verify.claims import Json, by_type, demand
from provefit._verify.draw import Roles, by_content, by_position, redraw
from provefit._verify.families import FAMILIES
from provefit._verify.families.family import Family, Ledger
from provefit._verify.features import Space
from provefit._verify.validations import document_for


@dataclass
class Case:
    """`document` becomes the part of the `sealed` file about these rows.

    Any property may raise `Refuted`.
    """

    document: Json
    table: Table
    labels: Ints
    groups: Ints | None
    subgroups: Table | None = None

    def __post_init__(self) -> None:
        self.sealed = self.document
        if self.document.get("validations"):
            self.document = document_for(self.document, self.content)

    @property
    def format(self) -> int:
        return self.document["format"]

    @property
    def certificate(self) -> Json:
        return self.document["certificate"]

    @property
    def classes(self) -> list[object]:
        return self.document["schema"]["classes"]

    @property
    def option(self) -> Json:
        return self.document["plan"][self.document["claim"]["option"]]

    @property
    def designed(self) -> bool:
        """Whether the whole rule is said to come from design rows."""
        return self.option["route"] == "design"

    @property
    def fresh(self) -> bool:
        """Whether the rule is said to be older than all these rows."""
        return self.option["route"] == "fresh"

    @cached_property
    def ties(self) -> np.ndarray | None:
        return None if self.subgroups is None else row_keys(self.subgroups)

    @cached_property
    def content(self) -> Content:
        return content_of(self._keys, self.groups, self.ties)

    @cached_property
    def _keys(self) -> np.ndarray:
        square = self.document["schema"]["precomputed"] and not self.fresh
        return (matrix_keys if square else row_keys)(self.table, self.labels)

    @cached_property
    def roles(self) -> Roles:
        seed, listed = self.certificate["seed"], self.certificate["design_rows"]
        if self.format == 1:
            return redraw(seed, by_position(self.labels, self.groups), listed)
        keys = [self._keys] if self.ties is None else [self._keys, self.ties]
        return redraw(
            seed, by_content(self.document["order"], self.content, keys, self.groups), listed
        )

    @cached_property
    def n(self) -> int:
        """The number of units that are not design units."""
        return int(self.roles.drawn.sum())

    @cached_property
    def rule(self) -> Family:
        features, hypothesis = (self.document["rule"][key] for key in ("features", "hypothesis"))
        family = by_type(FAMILIES, hypothesis)
        return family(hypothesis, Space(features, self.table), self.roles, len(self.classes))

    @cached_property
    def anchors(self) -> list[int]:
        if self.fresh:
            return []
        if self.designed:
            self.rule.check_designed()
            return []
        return sorted(self.rule.decode(self.option["searched"]))

    @cached_property
    def scored(self) -> Bools:
        scored = self.roles.drawn.copy()
        scored[self.anchors] = False
        return scored

    @cached_property
    def wrong(self) -> Bools:
        """The drawn rows, anchors included, that the rule gets wrong."""
        return self.mistakes(self.roles.drawn)

    @cached_property
    def ledger(self) -> Ledger:
        searched = self.option["searched"]
        own = Ledger(shatter=1) if searched is None else self.rule.price(searched, self.n)
        if threshold := self.certificate.get("threshold"):
            demand(threshold["rungs"] > 0, "the threshold's ladder has no rung")
            own = replace(own, choices=own.choices | {"threshold": threshold["rungs"]})
        return own.under(self.document["plan"], self.document["claim"])

    def mistakes(self, among: Bools) -> Bools:
        wrong, space = np.zeros_like(among), self.rule.space
        for rows in space.batches(np.flatnonzero(among)):
            wrong[rows] = self.rule.predict(space.features(rows)) != self.labels[rows]
        return wrong

    def by_class(self, rows: Bools) -> list[int]:
        return np.bincount(self.labels[rows], minlength=len(self.classes)).tolist()
