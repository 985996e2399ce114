"""What follows from a file and its data, worked out as the checks ask for it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._tables import Table
from provefit._tables.content import (
    Content,
    content_of,
    joined_keys,
    matrix_keys,
    row_keys,
    tie_keys,
)
from provefit._verify import old
from provefit._verify.claims import Json, by_type, demand
from provefit._verify.draw import Ranking, Roles, located, redraw
from provefit._verify.families import FAMILIES
from provefit._verify.families.family import Family, Ledger
from provefit._verify.features import Space
from provefit._verify.validations import document_for


@dataclass
class Case:
    """A well-formed model file, and data in its schema's columns and class codes.

    `subgroups` are all the columns of the certificate's subgroups, if they are at hand. `sealed` is
    the file as it was read, if `document` is its upgrade to the current format. `document` becomes
    the part of it that is about these rows.

    Any property may raise `Refuted`.
    """

    document: Json
    table: Table
    labels: Ints
    groups: Ints | None
    subgroups: Table | None = None
    sealed: Json = field(default_factory=dict)
    versus: Table | None = None
    time: Table | None = None

    def __post_init__(self) -> None:
        self.whole, self.sealed = self.document, self.sealed or self.document
        if self.document.get("validations"):
            self.document = document_for(self.document, self.content)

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
        return tie_keys(self.subgroups, self.versus)

    @cached_property
    def content(self) -> Content:
        return content_of(self._keys, self.groups, self.ties)

    @cached_property
    def _keys(self) -> np.ndarray:
        square = self.document["schema"]["precomputed"] and not self.fresh
        keys = (matrix_keys if square else row_keys)(self.table, self.labels)
        return keys if self.time is None else joined_keys(keys, row_keys(self.time))

    @property
    def horizon(self) -> float | None:
        return self.document["goal"]["horizon"]

    @cached_property
    def truth(self) -> Ints:
        """The labels, or under a horizon whether the event had come by then."""
        if not self.horizon:
            return self.labels
        demand(self.time is not None and len(self.classes) == 2, "a horizon needs each row's time")
        demand(self.designed or self.fresh, "a searched rule has no risks by a horizon")
        assert self.time is not None
        positive = self.document["goal"]["positive"]
        happened = (self.labels == positive) & (self.time.values[:, 0] <= self.horizon)
        return np.where(happened, positive, 1 - positive)

    @cached_property
    def known(self) -> Bools:
        happened = self.truth == self.document["goal"]["positive"]
        if not self.horizon or self.time is None:
            return np.ones(len(happened), dtype=bool)
        return happened | (self.time.values[:, 0] >= self.horizon)

    @cached_property
    def ranking(self) -> Ranking:
        if old.goes_by_position(self.document):
            return old.by_position(self.labels, self.groups)
        return Ranking(self.content.order, self.content.groups, self.content.digest.encode())

    @cached_property
    def roles(self) -> Roles:
        return redraw(self.certificate["seed"], self.ranking, self.certificate["n_design_rows"])

    @cached_property
    def n(self) -> int:
        """The number of units that are not design units."""
        return int(self.roles.drawn.sum())

    @cached_property
    def rule(self) -> Family:
        features, hypothesis = (self.document["rule"][key] for key in ("features", "hypothesis"))
        family = by_type(FAMILIES, hypothesis)
        if not self.fresh:
            hypothesis = located(hypothesis, self.ranking)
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
        scored = self.roles.drawn & self.known
        scored[self.anchors] = False
        return scored

    @cached_property
    def wrong(self) -> Bools:
        """The drawn rows, anchors included, that the rule gets wrong."""
        return self.mistakes(self.roles.drawn & self.known)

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
            wrong[rows] = self.rule.predict(space.features(rows)) != self.truth[rows]
        return wrong

    def by_class(self, rows: Bools) -> list[int]:
        return np.bincount(self.truth[rows], minlength=len(self.classes)).tolist()
