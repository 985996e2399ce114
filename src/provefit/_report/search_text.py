"""How close a model is to the best of its class on the rows searched, where that was proved."""

from collections.abc import Iterator

from provefit._report import wording
from provefit._report.wording import count
from provefit._store.model import Model
from provefit._tables import printable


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
