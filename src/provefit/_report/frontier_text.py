"""The other models that were on offer, by their length."""

from collections.abc import Iterator

from provefit._modelfile.model import FrontierRow, Model
from provefit._report import goal, wording
from provefit._report.families import FAMILIES
from provefit._report.layout import Block, Grid, Note, as_text
from provefit._report.wording import at_least, at_most
from provefit._rules.rule import CARD_TERMS


def describe_frontier(model: Model) -> str:
    """Rows are numbered as `--row` and `select` take them."""
    return as_text(frontier_blocks(model))


def unbeaten(model: Model) -> list[int]:
    """The rows that serve the goal better than every shorter one, and the model's own."""
    losses = [tuple(goal.loss(model, row)) for row in model.frontier]
    order = sorted(range(len(losses)), key=lambda i: (length(model.frontier[i]), losses[i]))
    kept: list[int] = []
    for i in order:
        if i == model.row or all(losses[i] < losses[j] for j in kept):
            kept.append(i)
    return kept


def length(row: FrontierRow) -> int:
    return row.size if row.terms is None else row.terms


def measure(model: Model) -> str:
    """What `length` counts. Format 1 recorded no terms."""
    return "size" if model.frontier[model.row].terms is None else "terms"


def frontier_blocks(model: Model) -> Iterator[Block]:
    shown = unbeaten(model)
    figures = ["error at most", "worst class at most"]
    if goal.screens(model):
        figures = ["sensitivity at least", "specificity at least"]
    rows = []
    for i, row in ((i, model.frontier[i]) for i in shown):
        star, card = " *" * (i == model.row), "yes" * row.card
        rows.append((f"{i}{star}", _kind(row), card, f"{length(row):,}", *_figures(model, row)))
    yield Grid(["row", "model", "card", measure(model), *figures], rows, left=3).without_blanks()
    hidden = len(model.frontier) - len(shown)
    yield Note(
        f"A star marks this model. The limits of all rows hold at once"
        f"{wording.assurance(model.certificate)}, so any row may be taken (--row)."
        + " The worst class is a second such statement." * (not goal.screens(model))
        + " A term is one mention of a column." * (measure(model) == "terms")
        + f" Not listed: {wording.count(hidden, 'model')} no better than a row as short."
        * bool(hidden)
    )


def alternative(model: Model) -> Iterator[str]:
    """The best longer model beside a card, or the best card beside a longer model."""
    own = model.frontier[model.row]
    others = [i for i, row in enumerate(model.frontier) if row.terms and row.card != own.card]
    others = [i for i in others if not own.card or length(model.frontier[i]) > length(own)]
    if not others:
        return
    best = min(others, key=lambda i: (goal.loss(model, model.frontier[i]), i))
    row, figures = model.frontier[best], _figures(model, model.frontier[best])
    reached = f"true error at most {figures[0]}"
    if goal.screens(model):
        reached = f"sensitivity at least {figures[0]} and specificity at least {figures[1]}"
    better = tuple(goal.loss(model, row)) < tuple(goal.loss(model, own))
    aim = f", or --terms {CARD_TERMS}" if row.card else ", or --terms any" * better
    yield (
        f"The best {'card' if row.card else 'longer model'}, {titled(row)}, has {reached}"
        f"{wording.scope(model.certificate)}: --row {best}{aim}."
    )


def titled(row: FrontierRow) -> str:
    return FAMILIES[row.family].with_terms(row.kind, row.size, length(row))


def _kind(row: FrontierRow) -> str:
    if row.terms == 0:
        return "one label for every row"
    return FAMILIES[row.family].name(row.kind)


def _figures(model: Model, row: FrontierRow) -> list[str]:
    if goal.screens(model):
        return [at_least(1 - bound) for bound in goal.rate_bounds(model, row)]
    return [at_most(row.bound), at_most(max(row.class_bounds))]
