"""Every expert that can be cross-validated, and the blend of them that teaches the other models."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.design import LearnerSettings
from provefit._learners.geometric.sums import significant_columns
from provefit._learners.models import Expert, softmax
from provefit._learners.rounding import best_first
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.ensembles import Boosted, Forest, boosted_experts, forest_expert
from provefit._learners.teachers.linear import View, linear_expert, polynomial_experts
from provefit._learners.teachers.smooth import (
    KernelRidge,
    additive_experts,
    finer_kernel_experts,
    kernel_expert,
    network_experts,
)
from provefit._learners.trees.long import TreeGrower, TreeModel, tree_experts

_TEACHER_TERMS = 66
_MAX_SIGNIFICANT = 64
_ROWS_FOR_SIGNIFICANCE, _CELLS_FOR_SIGNIFICANCE = 4000, 8_000_000
# Where most columns are useless, the median shows how relevant a useless one looks.
_ABOVE_THE_MEDIAN, _PART_OF_THE_BEST = 2.5, 0.2
# Columns chosen on all design rows flatter a held-out loss, so their gain must be this clear.
_STANDARD_ERRORS = 2.0
# Pulls the blend toward equal parts, with the strength of this much squared loss.
_SHRINKAGE = 3.0
_LEAST_PART = 0.03
_NETWORK_BUDGET = 0.5
# A problem is curved if the loss is below this part of that of a weight for each column.
_CURVED = 0.93
# An expert with more than this multiple of the least loss is not worth refining.
_BEHIND = 1.35
_FEW_ROUNDS, _MANY_ROUNDS = 3, 12


@dataclass(frozen=True)
class Committee:
    """`view` has every usable column, and `relevance` rates them.

    `space` leaves out the columns that proved useless. `kinds` holds the experts, and the best
    of each kind may join the blend.
    """

    sample: DesignSample
    view: View
    space: View
    relevance: Floats
    kinds: list[list[Expert]]

    @property
    def members(self) -> list[Expert]:
        """A single tree is so unsteady that it joins only when it is the best of all."""
        leader, members = _best(self.kinds), (_best([kind]) for kind in self.kinds)
        return [e for e in members if e is leader or not isinstance(e.scorer, TreeModel)]

    @cached_property
    def blend(self) -> list[tuple[float, Expert]]:
        """The convex mixture with the least held-out loss."""
        sample, count = self.sample, len(self.members)
        roots = np.sqrt(sample.weights)[:, None]
        gaps = np.array([((e.held_out - sample.targets) * roots).ravel() for e in self.members])
        factor = np.linalg.cholesky(gaps @ gaps.T + _SHRINKAGE * np.eye(count))
        # Minimising w'Gw - 2 sum(w) over w >= 0 gives the convex optimum, up to a factor.
        parts = nnls(factor.T, np.linalg.solve(factor, np.ones(count)), maxiter=100 * count)[0]
        parts[parts < _LEAST_PART * parts.sum()] = 0
        return [
            (part, e) for part, e in zip(parts / parts.sum(), self.members, strict=True) if part
        ]

    @cached_property
    def held_out(self) -> Floats:
        return np.sum([part * expert.held_out for part, expert in self.blend], axis=0)

    @property
    def loss(self) -> float:
        return float(self.sample.losses(self.held_out).mean())

    @property
    def error(self) -> float:
        """The held-out error, steadied by the loss, which is usually about 3/4 of it."""
        return (self.sample.error(self.held_out) + self.loss / 0.75) / 2

    def probabilities(self, X: Floats) -> Floats:
        return np.sum([part * softmax(e.scorer.scores(X)) for part, e in self.blend], axis=0)

    @property
    def ranked_columns(self) -> Ints:
        return _ranked(self.view, self.relevance)

    @property
    def ranked_cells(self) -> Ints:
        """The columns of `sample.cells` that vary, the most relevant first."""
        sources = self.sample.sources[self.view.columns]
        columns = np.unique(sources)
        return columns[best_first(np.bincount(sources, self.relevance)[columns].astype(float))]

    @property
    def curved(self) -> bool:
        """Whether the blend is well ahead of a weight for each column."""
        return self.loss < _CURVED * self.kinds[0][0].loss


def fit_committee(
    sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> Committee | None:
    """The experts that show how much more rows would help; none if no label or no column varies."""
    columns = np.flatnonzero(sample.X.max(axis=0) > sample.X.min(axis=0))
    if sample.n_classes < 2 or not len(columns):
        return None
    view = View.learn(sample.X, columns, tame=True)
    budget.spend(1e6 + 150 * sample.X.size)
    linear = linear_expert(view, 1, sample, budget)
    relevance = np.abs(
        (sample.targets - sample.class_shares).T * sample.weights @ view(sample.X)
    ).sum(0)
    kinds, space = [[linear]], view
    if view.roots.any() and budget.spend():
        kinds.append([linear_expert(View.learn(sample.X, columns, tame=False), 1, sample, budget)])
    if budget.spend():
        kinds.append(additive_experts(view, best_first(relevance), sample, budget))
    kinds += _curved_experts(view, linear, sample, rng, budget)
    unfocused = _best(kinds)
    if budget.spend():
        forest, relevance = forest_expert(view, _FEW_ROUNDS, sample, rng, budget)
        kinds.append([forest])
    if budget.spend() and (focus := _focus(view, relevance, sample, budget)):
        linear = linear_expert(focus, 1, sample, budget)
        focused = [[linear], *_curved_experts(focus, linear, sample, rng, budget)]
        if _clearly_better(_best(focused), unfocused, sample):
            kinds, space = kinds + focused, focus
    return Committee(sample, view, space, relevance, [kind for kind in kinds if kind])


def with_slow_experts(
    committee: Committee, settings: LearnerSettings, rng: np.random.Generator, budget: Budget
) -> Committee:
    """Add the experts that are fitted on the final design alone, where they show promise."""
    sample, view, ranked = committee.sample, committee.view, committee.ranked_columns
    kinds = [*committee.kinds, boosted_experts(ranked, sample, rng, budget)]
    bar = min(_CURVED * kinds[0][0].loss, _BEHIND * _best(kinds).loss)
    for place, (quick, *_) in enumerate(committee.kinds):
        scorer = quick.scorer
        # The noise of so few trees adds about this part to their loss.
        if (
            isinstance(scorer, Forest)
            and quick.loss < (1 + 1 / _FEW_ROUNDS) * bar
            and budget.spend()
        ):
            kinds[place] = [forest_expert(view, _MANY_ROUNDS, sample, rng, budget)[0]]
        if isinstance(scorer, KernelRidge) and quick.loss < bar and budget.spend():
            kinds[place] = [quick, *finer_kernel_experts(scorer, sample, rng, budget)]
    committee = replace(committee, kinds=[kind for kind in kinds if kind])
    if not settings.long_models:
        return committee
    sharp = isinstance(_best(kinds).scorer, Boosted)
    if committee.curved and not sharp and budget.spend():
        kinds.append(network_experts(view, sample, rng, budget.part(_NETWORK_BUDGET)))
    if "tree" in settings.families and "linear" not in settings.families and budget.spend():
        kinds.append(tree_experts(TreeGrower(sample, ranked, settings), sample, rng, budget))
    return replace(committee, kinds=[kind for kind in kinds if kind])


def _curved_experts(
    view: View, linear: Expert, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> list[list[Expert]]:
    polynomials = list(polynomial_experts(view, _TEACHER_TERMS, linear.loss, sample, budget))
    return [polynomials, [kernel_expert(view, sample, rng, budget)] if budget.spend() else []]


def _best(kinds: list[list[Expert]]) -> Expert:
    return min((expert for kind in kinds for expert in kind), key=lambda expert: expert.loss)


def _clearly_better(challenger: Expert, holder: Expert, sample: DesignSample) -> bool:
    by_row = sample.losses(holder.held_out) - sample.losses(challenger.held_out)
    gains = np.bincount(sample.units, by_row)
    return bool(gains.sum() > _STANDARD_ERRORS * gains.std() * len(gains) ** 0.5)


def _ranked(view: View, relevance: Floats) -> Ints:
    return view.columns[best_first(relevance)]


def _focus(view: View, relevance: Floats, sample: DesignSample, budget: Budget) -> View | None:
    """The columns that stand out from the noise, if they are at most half of all."""
    some = slice(min(_ROWS_FOR_SIGNIFICANCE, _CELLS_FOR_SIGNIFICANCE // len(view)))
    Z = view(sample.X[some])
    significant = significant_columns(
        Z, sample.targets[some], sample.weights[some], _MAX_SIGNIFICANT
    )
    budget.spend(3e5 + Z.size * (30 + len(significant) + min(len(view), 1000) / 20))
    bar = max(_ABOVE_THE_MEDIAN * float(np.median(relevance)), _PART_OF_THE_BEST * relevance.max())
    # A forest that never used most columns says little about any of them.
    outstanding = np.flatnonzero((relevance > bar) & (np.median(relevance) > 0))
    kept = np.union1d(significant, outstanding)
    return view.only(kept) if 0 < len(kept) <= len(view) / 2 else None
