"""The other models that were on offer, and how close this one is to the best of its class."""

from collections.abc import Iterator
from typing import NamedTuple

from provefit._report import goal, wording
from provefit._report.families import FAMILIES
from provefit._report.layout import Block, Grid, Note, as_text
from provefit._report.wording import at_least, at_most, count
from provefit._rules.rule import CARD_TERMS
from provefit._store.model import FrontierRow, Model
from provefit._tables import printable


class Limit(NamedTuple):
    share: float
    upper: bool = True

    def __str__(self) -> str:
        return (at_most if self.upper else at_least)(self.share)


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
    figures = list(figures_of(model, model.frontier[model.row]))
    rows = []
    for i in shown:
        row = model.frontier[i]
        number, card = f"{i} *" if i == model.row else str(i), "yes" if row.card else ""
        limits = map(str, figures_of(model, row).values())
        rows.append((number, _kind(row), card, f"{length(row):,}", *limits))
    yield Grid(["row", "model", "card", measure(model), *figures], rows, left=3).without_blanks()
    note = (
        f"A star marks this model. The limits of all rows hold at once"
        f"{wording.assurance(model.certificate)}, so any row may be taken (--row)."
    )
    if not goal.screens(model):
        note += " Each column of limits is a statement of its own."
    if measure(model) == "terms":
        note += " A term is one mention of a column."
    if hidden := len(model.frontier) - len(shown):
        note += f" Not listed: {wording.count(hidden, 'model')} no better than a row as short."
    yield Note(note)


def alternative(model: Model) -> Iterator[str]:
    """The best longer model beside a card, or the best card beside a longer model."""
    own = model.frontier[model.row]
    others = [i for i, row in enumerate(model.frontier) if row.terms and row.card != own.card]
    others = [i for i in others if not own.card or length(model.frontier[i]) > length(own)]
    if not others:
        return
    best = min(others, key=lambda i: (goal.loss(model, model.frontier[i]), i))
    row = model.frontier[best]
    figures = [f"{name} {figure}" for name, figure in figures_of(model, row).items()]
    reached = f"has true {figures[0]}"
    if goal.screens(model):
        reached = f"has {wording.joined(figures)}"
    elif model.goal.errors:
        reached = f"{figures[0]} of rows"
    better = tuple(goal.loss(model, row)) < tuple(goal.loss(model, own))
    # Other settings on the same rows would be a second try, which another row is not.
    terms = CARD_TERMS if row.card else "any"
    aim = f" (on new data, --terms {terms})" if row.card or better else ""
    yield (
        f"The best {'card' if row.card else 'longer model'}, {titled(row)}, {reached}"
        f"{wording.scope(model.certificate)}: add --row {best}{aim}."
    )


def titled(row: FrontierRow) -> str:
    return FAMILIES[row.family].with_terms(row.kind, row.size, length(row))


def _kind(row: FrontierRow) -> str:
    if row.terms == 0:
        return "one label for every row"
    return FAMILIES[row.family].name(row.kind)


def figures_of(model: Model, row: FrontierRow) -> dict[str, Limit]:
    """The limits that bear on the goal, by heading. The first is the one to compare."""
    if goal.screens(model):
        missed, alarms = (
            row.class_bounds[c] for c in (model.goal.positive, 1 - model.goal.positive)
        )
        return {
            "sensitivity at least": Limit(1 - missed, upper=False),
            "specificity at least": Limit(1 - alarms, upper=False),
        }
    if model.goal.errors:
        decided = Limit(row.decided_share or 0.0, upper=False)
        return {"decides at least": decided, "error on all rows at most": Limit(row.bound)}
    return {"error at most": Limit(row.bound), "worst class at most": Limit(max(row.class_bounds))}


def proved(model: Model) -> bool:
    """Whether the search has anything to say. No rule makes fewer than 0 errors."""
    search = model.search
    total, least = search.errors, search.lower_bound
    if search.weighted is not None:
        total, least = search.weighted.total, search.weighted.lower_bound
    return model.certificate.route != "fresh" and (least > 0 or total == 0)


def search_claim(model: Model) -> str:
    search = model.search
    rows = f"the {count(search.rows, 'design row')}"
    if search.on == "all":
        rows = f"all {count(search.rows, 'row')}"
    elif search.on == "rest":
        rows = f"the {count(search.rows, 'row')} outside the design"
    return f"The model is {_verdict(model)} among {printable(search.among)}, on {rows}."


def search_blocks(model: Model) -> Iterator[str]:
    if not proved(model):
        return
    search, weighted = model.search, model.search.weighted
    made = f"It makes {count(search.errors, 'error')} there"
    if weighted is None:
        closed, least = search.optimal, search.lower_bound
        text = f"{made}, and no such model makes fewer"
    else:
        closed, least = weighted.total == weighted.lower_bound, weighted.lower_bound
        pairs = zip(weighted.costs, model.schema.classes, strict=False)
        costs = wording.joined([f"{cost:,} on {wording.named(label)}" for cost, label in pairs])
        text = (
            f"An error costs {costs}. {made}, at a cost of {weighted.total:,}, and no such model "
            "costs less"
        )
    if not closed:
        reason = "More effort or time may close this gap."
        if model.certificate.route == "design":
            reason = "It was fitted to predict well, not to make the fewest errors on those rows."
        text += f" than {least:,}. {reason} The guarantee does not depend on the gap"
    yield f"{search_claim(model)} {text}."


def _verdict(model: Model) -> str:
    search = model.search
    if search.weighted is None:
        return "optimal" if search.optimal else f"within {count(search.gap, 'error')} of optimal"
    gap = search.weighted.total - search.weighted.lower_bound
    return f"within a cost of {gap:,} of optimal" if gap else "optimal under the class weights"
