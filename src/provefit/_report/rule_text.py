"""The rule in the user's columns, units and labels, complete enough to apply by hand."""

from collections.abc import Iterable, Iterator
from numbers import Integral

from provefit._base.errors import InputError
from provefit._report import wording
from provefit._report.bands import band_blocks
from provefit._report.families import view_of
from provefit._report.families.scorecard import ScorecardView
from provefit._report.families.view import Described
from provefit._report.layout import Block, Grid, Note, as_text
from provefit._report.lending import scale_blocks
from provefit._rules.decision import NO_PART
from provefit._store.model import Model

DIGITS = 6
# A longer table is cut to its first rows unless every digit was asked for.
_LONGEST_TABLE = 100
_ROWS_KEPT = 12
_MOST_LINES = 24


def describe_rule(model: Described, digits: int | None = DIGITS) -> str:
    """Scales and weights are rounded to `digits` digits; None prints everything, exactly.

    A card is never rounded.
    """
    return as_text(rule_blocks(model, digits))


def rule_blocks(model: Described, digits: int | None = DIGITS) -> list[Block]:
    whole = isinstance(digits, Integral) and not isinstance(digits, bool)
    if digits is not None and not (whole and digits > 0):
        raise InputError(f"digits must be a positive whole number or None, not {digits!r}")
    blocks = view_of(model).blocks(digits)
    return list(blocks if digits is None else _shortened(blocks))


def short_blocks(model: Described) -> list[Block]:
    """The rule if it is a card or leaves room on a screen for its guarantee, or else nothing."""
    blocks = rule_blocks(model)
    is_chart = model.rule.family == "scorecard"
    return (
        blocks
        if is_chart or model.rule.is_card or as_text(blocks).count("\n") < _MOST_LINES
        else []
    )


def card_blocks(model: Model) -> list[Block]:
    """What goes on the desk: the rule, and under it the risks and actions.

    It is empty if the rule is too long for that.
    """
    rule = short_blocks(model)
    return with_bands(model, rule) if rule else []


def with_bands(model: Model, rule: list[Block]) -> list[Block]:
    """The blocks of a rule, with its bands. A chart's bands take the place of its cut-off."""
    view, bands = view_of(model), list(band_blocks(model.certificate, model))
    if not (
        isinstance(view, ScorecardView) and view.rule.one_total and view.rule.by_hand and bands
    ):
        return [*rule, *bands]
    notes = [block.note for block in bands if isinstance(block, Note)]
    tables = [block for block in bands if not isinstance(block, Note)]
    return [
        view.question(),
        view.look_up(),
        *tables,
        Note(" ".join([*view.notes(), *notes])),
        *scale_blocks(model),
    ]


def model_title(model: Described) -> str:
    """What kind of model this is, such as "3 spheres"."""
    return view_of(model).title()


def part_names(model: Described) -> dict[int, str]:
    """A short text for each value of `Decision.parts`."""
    names = {position: part.name for position, part in view_of(model).parts().items()}
    return {NO_PART: "no part of the rule"} | names


def _shortened(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Grid) and len(block.rows) > _LONGEST_TABLE:
            yield block._replace(rows=block.rows[:_ROWS_KEPT])
            yield (
                f"The other {wording.count(len(block.rows) - _ROWS_KEPT, block.noun)} are not "
                "shown. The model file holds them all, and describe(digits=None) prints them."
            )
        else:
            yield block
