"""What a learner is given, and the weighted rules that it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from provefit._base.arrays import Floats, Ints
from provefit._certify.goal import Goal
from provefit._rules.features import Features
from provefit._rules.rule import CARD_TERMS, Rule
from provefit._tables.table import Table


class Design(NamedTuple):
    """Design rows in the order drawn, so that a smaller design is a prefix of a larger one.

    `positions` are their places in the whole table, and `groups` is None without groups.
    `weights` make up for rows that are left out because their outcome is not known.
    """

    table: Table
    labels: Ints
    positions: Ints
    groups: Ints | None
    weights: Floats | None = None


class DesignSource:
    """Hands out design rows. Whatever was once handed out is never scored.

    A unit is a row, or a group of rows where there are groups.
    """

    def __init__(self, n_units: int, first: Callable[[int], Design]) -> None:
        self.n_units = n_units
        self.taken = 0
        self._first = first

    def take(self, n_units: int) -> Design:
        """The first `n_units` units of the draw; at least one is given and one is left."""
        n_units = max(min(n_units, self.n_units - 1), 1)
        self.taken = max(self.taken, n_units)
        return self._first(n_units)


class Proposal(NamedTuple):
    """A rule learned on design rows. Its share of delta is its part of all the weights.

    `auc` is what the design rows forecast for it.
    """

    rule: Rule
    weight: int
    auc: float = 0.5


@dataclass(frozen=True)
class LearnerSettings:
    """The user's settings and the schema. Nothing here depends on a scored row.

    Attributes
    ----------
    families : any of "scorecard", "rules", "tree", "linear" and "spheres".
    max_size : the most spheres, leaves, prototypes or polynomial terms.
    one_weight_per_column : whether a plain linear model may exceed `max_size`.
    features : learns, from design rows, the features that every proposal starts from.
    design_size : the number of units to take, or None to let the learner choose.
    class_weights : the weight of an error in each class, given the design labels; or None.
    inside : the class that two-class spheres must contain, if the user said so.
    prototypes : whether linear models may use features other than polynomial terms.
    min_sensitivity : the share of class `positive` that the user wants certified as found.
    max_terms : a cap on `rule.terms` that asks for cards; "auto" for a card unless a longer model
        is clearly better; None for the lowest bound at any length.
    monotonic : for each column of the table, 1 if a higher value may only favour class
        `positive`, -1 if it may only count against it, and 0 if it is free.
    goal : the targets, by which rules are judged in place of their error if there are any.
    criterion : "auc" to judge them by how well they rank.
    include : the columns of the table that a scorecard must have.
    """

    families: tuple[str, ...]
    n_classes: int
    max_size: int
    one_weight_per_column: bool
    features: Callable[[Design], Features]
    delta: float
    seed: int
    design_size: int | None = None
    class_weights: Callable[[Ints], tuple[float, ...]] | None = None
    inside: int | None = None
    max_depth: int | None = None
    prototypes: bool = True
    min_sensitivity: float | None = None
    positive: int = 1
    max_terms: int | Literal["auto"] | None = None
    monotonic: tuple[int, ...] | None = None
    goal: Goal | None = None
    include: tuple[int, ...] = ()

    @property
    def ranks(self) -> bool:
        """Whether models are judged by their AUC. Censored rows give no tight error bound."""
        goal = self.goal
        return goal is not None and bool(goal.ranks or goal.horizon) and not goal.has_targets

    @property
    def long_models(self) -> bool:
        """Whether anything but cards may be proposed."""
        capped = isinstance(self.max_terms, int) and self.max_terms <= CARD_TERMS
        only_cards = self.monotonic is not None or set(self.families) <= {"scorecard", "rules"}
        return not (capped or only_cards)
