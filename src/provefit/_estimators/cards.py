"""Scorecards and rule lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._estimators.base import READABLE_SIZE, ProvenClassifier, auto_size, auto_work
from provefit._fit.families import entry
from provefit._fit.task import Learning, MaxTerms, Strategy
from provefit._rules.rule import CARD_TERMS
from provefit._tables.sample import Sample


@dataclass(repr=False, eq=False)
class ScorecardClassifier(ProvenClassifier):
    """Small whole points that are added up, learned on design rows.

    A line is a round threshold, a set of category levels, "is missing", "for each N units", or two
    conditions together. With more than two classes, each class has a column of points.

    Parameters
    ----------
    max_terms : int, default=10
        The most mentions of a column, up to 64.
    monotonic_cst : dict or array of shape (n_features,), optional
        1 for a column whose higher values may only favour `pos_label`, -1 if they may only count
        against it, and 0 for a free one. A dict names the columns. Two classes only.

    The other parameters and the attributes are those of `AutoClassifier`.
    """

    max_terms: MaxTerms = CARD_TERMS
    monotonic_cst: Any = None

    def _strategy(self, sample: Sample) -> Strategy:
        checks.whole("max_terms", self.max_terms, 1, READABLE_SIZE)
        if not self._may_learn():
            raise InputError("a scorecard needs design rows, and criterion='bound'")
        learning = Learning(("scorecard",), READABLE_SIZE, monotonic=self._directions(sample))
        return Strategy((), auto_work(sample, True), False, learning, transformer=self.preprocess)

    def _directions(self, sample: Sample) -> tuple[int, ...] | None:
        given, columns = self.monotonic_cst, sample.table.columns
        if given is None:
            return None
        if len(sample.classes) != 2 or self.preprocess is not None:
            raise InputError("monotonic_cst needs two classes, and no preprocess")
        names = [column.name for column in columns]
        if not isinstance(given, Mapping):
            if np.shape(given) != (len(names),):
                raise InputError(
                    f"monotonic_cst must be a dict of column names, or hold a number for each of "
                    f"the {len(names)} columns that are used"
                )
            given = dict(zip(names, given, strict=True))
        directions = [0] * len(names)
        for name, direction in given.items():
            j = names.index(checks.one_of("a column with a direction", name, names))
            directions[j] = checks.whole(f"the direction of {name!r}", direction, -1, 1)
            if directions[j] and columns[j].kind == "category":
                raise InputError(f"{name!r} is a category, whose levels have no direction")
        return tuple(directions)


@dataclass(repr=False, eq=False)
class RuleListClassifier(ProvenClassifier):
    """A short if / else-if list. Lists learned on design rows compete with searched ones.

    Parameters
    ----------
    max_terms : int, default=10
        The most mentions of a column, up to 64.

    The other parameters and the attributes are those of `AutoClassifier`. With `design_size=0`
    the list is searched on all rows, with a gap.
    """

    max_terms: MaxTerms = CARD_TERMS

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.family import Limits

        terms, learning = (
            checks.whole("max_terms", self.max_terms, 1, READABLE_SIZE),
            self._may_learn(),
        )
        limits = Limits(READABLE_SIZE, auto_size(learning), terms, self._may_use_design_rows())
        searched = entry("rules").searched(limits)
        return Strategy(
            families=(searched,) if searched else (),
            work=auto_work(sample, learning),
            fixed=False,
            learning=Learning(("rules",), READABLE_SIZE) if learning else None,
            transformer=self.preprocess,
        )
