"""Every model that may be proposed: experts that are small enough, and the committee's students."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._learners.design import LearnerSettings
from provefit._learners.geometric.prototypes import prototype_models, sits_on_a_row
from provefit._learners.geometric.spheres import SphereGrower, sphere_cards
from provefit._learners.geometric.sums import (
    first_chosen,
    linear_cards,
    quadratic_terms,
    sparse_models,
)
from provefit._learners.models import (
    MAX_DESIGN_ROWS,
    CardLearner,
    CardProblem,
    CellRows,
    Contender,
    SoftRows,
    Student,
    ladder,
)
from provefit._learners.scorecards.learner import scorecards
from provefit._learners.teachers.committee import Committee
from provefit._learners.teachers.linear import LinearModel, Terms
from provefit._learners.teachers.synthetic import RowMaker, SyntheticRows, sharpened
from provefit._learners.trees.long import TreeGrower, TreeModel
from provefit._learners.trees.rule_lists import rule_list_cards
from provefit._learners.trees.short import tree_cards
from provefit._rules.inputs import MAX_LEVELS
from provefit._rules.rule import CARD_TERMS, Rule

_Learner: TypeAlias = Callable[[Budget], Iterable[Student]]

CARD_LEARNERS: dict[str, CardLearner] = {
    "scorecard": scorecards,
    "rules": rule_list_cards,
    "tree": tree_cards,
    "linear": linear_cards,
    "spheres": sphere_cards,
}
_QUICK_ROWS, _ROWS_FOR_DESCENT = 4000, 40_000
# What the design rows weigh beside synthetic ones, and their labels beside the teacher's opinion.
_DESIGN_SHARE, _LABEL_SHARE = 0.2, 0.5
# A card cannot follow the teacher everywhere, so it keeps closer to the border than other students.
_CARD_POWER, _CHART_POWER = 4, 2
_LEADING_COLUMNS = 12
# Of scorecards and rule lists: when nothing limits them, and whatever the limit.
_LONG_CARD, _LONGEST_CARD = 24, 200
# A line lists at most half of the levels, at five to a term.
_LEVELS_PER_TERM = 10
_FEWEST_PRODUCTS = 4
_ROWS_PER_PART = 3
# Design rows times synthetic rows, for each sphere or prototype. It binds on tiny tables only.
_EVIDENCE_PER_PART = 15_000


@dataclass(frozen=True)
class Distiller:
    """Synthetic rows are made when a student first needs them, out of the budget `making`."""

    committee: Committee
    maker: RowMaker
    settings: LearnerSettings
    rng: np.random.Generator
    making: Budget

    def contenders(self, budget: Budget) -> list[Contender]:
        """Each learner gets an equal part of what is left, and yields at least its first rule."""
        sample, settings = self.committee.sample, self.settings
        families = settings.families if settings.monotonic is None else ("scorecard",)
        cards = [learner for family, learner in CARD_LEARNERS.items() if family in families]
        if "linear" in families and sphere_cards in cards and not self.committee.curved:
            cards.remove(sphere_cards)
        uncapped = settings.long_models and not isinstance(settings.max_terms, int)
        if "scorecard" in families and uncapped and self._terms_for_levels:
            cards.append(self._long_scorecards)
        models = self._model_learners() if settings.monotonic is None else []
        contenders = list(self._small_experts()) if models else []
        for learner, part in budget.part(len(cards) / (len(cards) + len(models))).shared_among(
            cards
        ):
            rules = learner(
                self.chart_problem if learner is scorecards else self.card_problem, part
            )
            contenders += (Contender(rule) for rule in rules if rule.size <= settings.max_size)
        for teach, part in budget.shared_among(models):
            contenders += (Contender(model.rule(sample)) for model in teach(part))
        return contenders

    @cached_property
    def chart_problem(self) -> CardProblem:
        """A chart of two classes is read for its risks too, so it follows the teacher further."""
        return self._problem(_CHART_POWER) if self.settings.n_classes == 2 else self.card_problem

    @cached_property
    def card_problem(self) -> CardProblem:
        return self._problem(_CARD_POWER)

    def _problem(self, power: int) -> CardProblem:
        sample, made, settings = self.committee.sample, self._quick_rows, self.settings
        own = slice(MAX_DESIGN_ROWS)
        taught = sharpened(self.maker.taught(self.committee.held_out[own]), power)
        labels = _LABEL_SHARE * sample.targets[own] + (1 - _LABEL_SHARE) * taught
        weights = sample.weights[own] * (_DESIGN_SHARE / sample.weights[own].sum())
        rows = CellRows(
            replace(made.cells, values=np.vstack([sample.cells.values[own], made.cells.values])),
            np.vstack([labels, sharpened(made.probabilities, power)]),
            len(sample)
            * np.append(weights, np.full(len(made.X), (1 - _DESIGN_SHARE) / len(made.X))),
        )
        if isinstance(settings.max_terms, int):
            most = min(settings.max_terms, _LONGEST_CARD)
        else:
            most = CARD_TERMS if settings.long_models else _LONG_CARD + self._terms_for_levels
        return CardProblem(sample, settings, most, rows, self._ranked_cells)

    @cached_property
    def _quick_rows(self) -> SyntheticRows:
        return self.maker.rows(_QUICK_ROWS, self.making)

    @cached_property
    def _many_rows(self) -> SoftRows:
        return self.maker.rows(_ROWS_FOR_DESCENT, self.making).lessons

    @cached_property
    def _ranked_cells(self) -> Ints:
        """First the few columns that together follow the teacher best, and then by relevance."""
        committee, (X, targets) = self.committee, self._quick_rows.lessons
        chosen = committee.view.columns[first_chosen(committee.view(X), targets, _LEADING_COLUMNS)]
        ranked = [*committee.sample.sources[chosen].tolist(), *committee.ranked_cells.tolist()]
        return np.array(list(dict.fromkeys(ranked)))

    @cached_property
    def _terms_for_levels(self) -> int:
        """The further terms that a scorecard needs for a category with very many levels."""
        sample = self.committee.sample
        levels = int(np.bincount(sample.sources).max())
        return levels // _LEVELS_PER_TERM if levels > MAX_LEVELS + 1 else 0

    def _long_scorecards(self, problem: CardProblem, budget: Budget) -> Iterable[Rule]:
        return scorecards(replace(problem, max_terms=CARD_TERMS + self._terms_for_levels), budget)

    def _model_learners(self) -> list[_Learner]:
        families, long = self.settings.families, self.settings.long_models
        bumps = self._prototypes if self.settings.prototypes else self._sparse_quadratics
        # Beside linear models, curved ones repay their long training only on curved problems.
        curved = "linear" not in families or self.committee.curved
        offered: list[tuple[bool, _Learner]] = [
            ("linear" in families, self._sparse),
            ("tree" in families and long, self._trees),
            # Prototypes do all that many spheres can.
            ("spheres" in families and long and "linear" not in families, self._spheres),
            ("linear" in families and long and curved, bumps),
        ]
        return [learner for wanted, learner in offered if wanted]

    def _small_experts(self) -> Iterator[Contender]:
        settings, sample = self.settings, self.committee.sample
        for model, held_out, _ in (expert for kind in self.committee.kinds for expert in kind):
            if isinstance(model, TreeModel) and "tree" in settings.families:
                yield Contender(model.rule(sample), held_out)
            if isinstance(model, LinearModel) and "linear" in settings.families:
                plain = settings.one_weight_per_column and len(model.terms) == len(model.view)
                if plain or len(model.terms) <= settings.max_size:
                    yield Contender(model.rule(sample), held_out)

    def _sparse(self, budget: Budget) -> Iterable[Student]:
        terms = tuple((j,) for j in range(len(self.committee.view)))
        return self._few_of(terms, 1, budget)

    def _sparse_quadratics(self, budget: Budget) -> Iterable[Student]:
        return self._few_of(quadratic_terms(self.committee.relevance), _FEWEST_PRODUCTS, budget)

    def _few_of(self, terms: Terms, fewest: int, budget: Budget) -> Iterable[Student]:
        most = min(len(terms), self.settings.max_size)
        if isinstance(self.settings.max_terms, int):
            most = min(most, self.settings.max_terms)
        sizes = ladder(most, min(fewest, most))
        return sparse_models(self.committee.view, terms, sizes, self._quick_rows.lessons, budget)

    def _trees(self, budget: Budget) -> Iterable[Student]:
        committee, (X, targets) = self.committee, self._quick_rows.lessons
        if committee.curved:
            X, targets = self._many_rows
        grower = TreeGrower(committee.sample, committee.ranked_columns, self.settings)
        return grower.grow(X, targets, np.ones(len(X)), self.rng, budget) if grower.sizes else []

    def _spheres(self, budget: Budget) -> Iterator[Student]:
        sample, rows = self.committee.sample, self._many_rows
        size, steps = self._size(rows), _steps(rows)
        defaults = np.argsort(-sample.class_shares, kind="stable")[
            : 2 if sample.n_classes == 2 else 1
        ]
        if self.settings.inside is not None:
            defaults = np.array([1 - self.settings.inside])
        grower = SphereGrower(self.committee.space, sample, rows, steps, self.rng)
        for default, part in budget.shared_among(defaults.tolist()):
            yield from grower.grow(default, size, part)

    def _prototypes(self, budget: Budget) -> Iterable[Student]:
        space, rows = self.committee.space, self._many_rows
        found = prototype_models(space, self._size(rows), _steps(rows), rows, self.rng, budget)
        design = space(self.committee.sample.X)
        return (model for model in found if not sits_on_a_row(model.points, design))

    def _size(self, rows: SoftRows) -> int:
        sample = self.committee.sample
        evidence = len(sample) * len(rows.X)
        supported = min(len(sample) // _ROWS_PER_PART, evidence // _EVIDENCE_PER_PART)
        return min(self.settings.max_size, max(supported, sample.n_classes))


def _steps(rows: SoftRows) -> int:
    """Of gradient descent for each size: few on tiny tables, which must fit at once."""
    return min(len(rows.X) // 60 + 8, len(rows.X) // 200 + 250)
