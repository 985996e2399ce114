"""The choice between a short card and a longer model. All bounds hold at once, so any is valid."""

from collections.abc import Sequence
from typing import Literal

from provefit._base.errors import InputError
from provefit._learners.allocation.delta import ABOUT_AS_GOOD
from provefit._rules.rule import CARD_TERMS, Rule

# Among cards, a shorter one may have a bound this much higher.
_SHORTER_CARD = 0.01


def shortest_good(
    rules: Sequence[Rule], bounds: Sequence[float], max_terms: int | Literal["auto"] | None
) -> int:
    """The place of the rule to hand over, given the bound of each.

    With "auto" that is a card unless a longer model is clearly better. Otherwise it has the lowest
    bound within `max_terms`, and a cap of a card's length asks for a card.
    """
    places = [
        i
        for i, rule in enumerate(rules)
        if not isinstance(max_terms, int) or rule.terms <= max_terms
    ]
    if not places:
        raise InputError(f"no model of these families is as short as max_terms={max_terms}")

    def lowest(among: list[int]) -> int:
        return min(among, key=lambda i: (bounds[i], rules[i].terms, rules[i].size))

    best, cards = lowest(places), [i for i in places if rules[i].is_card]
    if max_terms is None or not cards:
        return best
    card = lowest(cards)
    if max_terms != "auto":
        asked = max_terms <= CARD_TERMS and not all(rules[i].constant for i in cards)
        return card if asked else best
    bar = (1 + ABOUT_AS_GOOD) * bounds[best]
    if bounds[card] > bar:
        return best
    # A rule that says nothing is no shorter form of one that says something.
    bar = min(bar, (1 + _SHORTER_CARD) * bounds[card])
    near = [i for i in cards if i == card or (bounds[i] <= bar and not rules[i].constant)]
    return min(near, key=lambda i: (rules[i].terms, bounds[i]))
