"""How well each contender is likely to rank rows, and what that counts for beside its error."""

from collections.abc import Sequence

import numpy as np

from provefit._base.arrays import Floats
from provefit._certify.statements.ranking import order_of, ranking_scores
from provefit._certify.zones import Observed
from provefit._learners.rounding import coarse
from provefit._learners.teachers.committee import Committee
from provefit._learners.teachers.synthetic import SyntheticRows
from provefit._rules.rule import Rule

# An error bound may be this much higher for each unit of AUC that is gained, and at most so much.
_BOUND_PER_AUC, _MOST_GIVEN_UP = 3.0, 0.12
# What a further term must add to the AUC, and what multiplying must add beside looking up.
_AUC_PER_TERM, _AUC_FOR_MULTIPLYING = 0.0003, 0.01


def forecast_aucs(rules: Sequence[Rule], committee: Committee, made: SyntheticRows) -> Floats:
    """On design rows and on made-up ones, with the teacher's risks in place of labels.

    The labels themselves would flatter the rules that were fitted to them.
    """
    sample = committee.sample
    if sample.n_declared_classes != 2:
        return np.full(len(rules), 0.5)
    found = []
    for rule in rules:
        seen = rule.place(sample.table)
        order = order_of(rule, Observed(seen, sample.y))
        own = _expected_auc(ranking_scores(seen, 1, order), committee.held_out[:, 1])
        others = _expected_auc(
            ranking_scores(made.said(rule, sample), 1, order), made.probabilities[:, 1]
        )
        multiplies = rule.family == "linear" and rule.is_card and not rule.constant
        found.append(
            (own + others) / 2
            - _AUC_PER_TERM * min(rule.terms, 10)
            - _AUC_FOR_MULTIPLYING * multiplies
        )
    return coarse(np.array(found), 1.0)


def _expected_auc(scores: Floats, risks: Floats) -> float:
    places = np.unique(scores, return_inverse=True)[1]
    own, others = np.bincount(places, risks), np.bincount(places, 1 - risks)
    return float(own @ (others.cumsum() - others / 2) / (own.sum() * others.sum() + 1e-12))


def ranking_handicaps(aucs: Floats, rules: Sequence[Rule]) -> Floats:
    """A factor on each rule's error for ranking worse than the best card does."""
    best = max((auc for auc, rule in zip(aucs, rules, strict=True) if rule.is_card), default=0.0)
    return 1 + np.clip(_BOUND_PER_AUC * (best - aucs), 0, _MOST_GIVEN_UP)
