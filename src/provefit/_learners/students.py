"""Every model that may be proposed: experts that are small enough, and the committee's students."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from provefit._learners.committee import Committee
from provefit._learners.linear import LinearModel, Terms
from provefit._learners.models import Candidate, Model, SoftRows, ladder
from provefit._learners.prototypes import prototype_models
from provefit._learners.settings import LearnerSettings
from provefit._learners.sparse import quadratic_terms, sparse_models
from provefit._learners.spheres import SphereGrower
from provefit._learners.trees import TreeGrower, TreeModel
from provefit._search.budget import Budget

_FEWEST_PRODUCTS = 4
# Beside prototypes, which do all that many spheres can, spheres are there to be few.
_FEW_SPHERES = 16
_ROWS_PER_PART = 3
# Design rows times synthetic rows, for each sphere or prototype. It binds on tiny tables only.
_EVIDENCE_PER_PART = 15_000


@dataclass(frozen=True)
class Distiller:
    committee: Committee
    training: SoftRows
    settings: LearnerSettings
    rng: np.random.Generator

    def candidates(self, budget: Budget) -> list[Candidate]:
        """Each learner gets an equal part of what is left, and yields at least its first model."""
        families, prototypes = self.settings.families, self.settings.prototypes
        offered: list[tuple[bool, Callable[[Budget], Iterable[Model]]]] = [
            ("linear" in families, self._sparse),
            ("tree" in families, self._trees),
            ("spheres" in families, self._spheres),
            ("linear" in families, self._prototypes if prototypes else self._sparse_quadratics),
        ]
        learners = [learner for wanted, learner in offered if wanted]
        candidates = list(self._small_experts())
        for learner, part in budget.shared_among(learners):
            candidates += map(Candidate, learner(part))
        return candidates

    def _small_experts(self) -> Iterator[Candidate]:
        settings = self.settings
        for model, held_out, _ in (expert for kind in self.committee.kinds for expert in kind):
            if isinstance(model, TreeModel) and "tree" in settings.families:
                yield Candidate(model, held_out)
            if isinstance(model, LinearModel) and "linear" in settings.families:
                plain = settings.one_weight_per_column and len(model.terms) == len(model.view)
                if plain or len(model.terms) <= settings.max_size:
                    yield Candidate(model, held_out)

    def _sparse(self, budget: Budget) -> Iterable[Model]:
        terms = tuple((j,) for j in range(len(self.committee.view)))
        return self._few_of(terms, 1, budget)

    def _sparse_quadratics(self, budget: Budget) -> Iterable[Model]:
        return self._few_of(quadratic_terms(self.committee.relevance), _FEWEST_PRODUCTS, budget)

    def _few_of(self, terms: Terms, fewest: int, budget: Budget) -> Iterable[Model]:
        sizes = ladder(min(len(terms), self.settings.max_size), min(fewest, self.settings.max_size))
        return sparse_models(self.committee.view, terms, sizes, self.training, budget)

    def _trees(self, budget: Budget) -> Iterable[Model]:
        committee, (X, targets) = self.committee, self.training
        limits = self.settings.max_size, self.settings.max_depth
        grower = TreeGrower(committee.sample, committee.ranked_columns, *limits)
        return grower.grow(X, targets, np.ones(len(X)), self.rng, budget) if grower.sizes else []

    def _spheres(self, budget: Budget) -> Iterator[Model]:
        sample, size, steps = self.committee.sample, self._size, self._steps
        if "linear" in self.settings.families and self.settings.prototypes:
            size, steps = min(size, _FEW_SPHERES), math.ceil(steps / 4)
        defaults = np.argsort(-sample.shares, kind="stable")[: 2 if sample.n_classes == 2 else 1]
        if self.settings.inside is not None:
            defaults = np.array([1 - self.settings.inside])
        grower = SphereGrower(self.committee.space, sample, self.training, steps, self.rng)
        for default, part in budget.shared_among(defaults.tolist()):
            yield from grower.grow(default, size, part)

    def _prototypes(self, budget: Budget) -> Iterable[Model]:
        space = self.committee.space
        return prototype_models(space, self._size, self._steps, self.training, self.rng, budget)

    @property
    def _size(self) -> int:
        sample = self.committee.sample
        evidence = len(sample) * len(self.training.X)
        supported = min(len(sample) // _ROWS_PER_PART, evidence // _EVIDENCE_PER_PART)
        return min(self.settings.max_size, max(supported, sample.n_classes))

    @property
    def _steps(self) -> int:
        """Of gradient descent for each size: few on tiny tables, which must fit at once."""
        rows = len(self.training.X)
        return min(rows // 50 + 8, rows // 100 + 400)
