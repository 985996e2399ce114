"""The guarantee, the optimality claim and the frontier, for a reader who knows no theory."""

from collections import Counter
from collections.abc import Iterator

from provefit._certificate.certificate import Certificate
from provefit._modelfile.model import Model
from provefit._report import wording
from provefit._report.layout import Block, Bullets, Grid, Lines, as_text
from provefit._report.rule_text import model_title, rule_blocks
from provefit._report.wording import at_least, at_most, count
from provefit._tables import Label, printable

ROUTES = {
    "all": "searched on all rows",
    "rest": "prepared on design rows, searched on the rest",
    "design": "learned on design rows",
}


def summary(model: Model, *, prevalence: float | None = None, digits: int | None = 6) -> str:
    """Everything about a model: headline, rule, guarantee, optimality, notices, assumptions."""
    certificate = model.certificate
    sections: dict[str, list[Block]] = {
        "Rule": rule_blocks(model, digits),
        "Guarantee": [
            meaning(certificate),
            *class_blocks(certificate, positive_label(model), prevalence),
            row_use(certificate),
        ],
        "Optimality": [*search_blocks(model)],
        "Notices": [Bullets(notices(model))] if model.notices else [],
        "Assumptions": [Bullets(assumptions(certificate)), *schema_blocks(model)],
    }
    title = model_title(model)
    blocks: list[Block] = [Lines([f"{title[0].upper()}{title[1:]}: {headline(certificate)}."])]
    for heading, section in sections.items():
        blocks += [Lines([heading, "-" * len(heading)]), *section] if section else []
    return as_text(blocks)


def describe_certificate(
    certificate: Certificate, *, positive: Label | None = None, prevalence: float | None = None
) -> str:
    """The guarantee by itself, with how the rows were used and what is assumed."""
    blocks: list[Block] = [
        Lines([f"Certified: {headline(certificate)}."]),
        meaning(certificate),
        *class_blocks(certificate, positive, prevalence),
        row_use(certificate),
    ]
    if certificate.assumptions:
        blocks += ["This assumes:", Bullets(assumptions(certificate))]
    return as_text(blocks)


def describe_frontier(model: Model) -> str:
    """The models on offer, numbered as `--row` and `select` take them."""
    return as_text([frontier_grid(model), frontier_key(model)])


def headline(certificate: Certificate) -> str:
    level = wording.confidence(certificate.delta)
    return f"true error at most {at_most(certificate.bound)} with {level} confidence"


def positive_label(model: Model) -> Label:
    return model.schema.classes[model.goal.positive]


def meaning(certificate: Certificate) -> str:
    """What "true error" and "confidence" mean, and what was counted."""
    errors, scored = certificate.errors, certificate.scored
    subject = "new rows from the same source that the model gets wrong"
    if certificate.groups is not None:
        subject = "mistakes on a random row of a new group from the same source"
    text = (
        f"The true error is the share of {subject}. It is at most {at_most(certificate.bound)}, "
        f"unless this sample was unusual: at least {wording.confidence(certificate.delta)} of "
        "samples give a bound that holds. "
    )
    if certificate.bound >= 1:
        text = "These rows are too few, or the errors too many, for any guarantee. "
    if not scored:
        return text + "No row was left to be scored."
    rate = wording.observed(errors, scored)
    return (
        text + f"The model made {count(errors, 'error')} on {count(scored, 'scored row')} ({rate})."
    )


def class_blocks(
    certificate: Certificate, positive: Label | None, prevalence: float | None
) -> Iterator[Block]:
    yield class_statement(certificate)
    yield class_grid(certificate)
    yield from screening_blocks(certificate, positive, prevalence)


def class_grid(certificate: Certificate) -> Grid:
    rows = [
        (
            wording.bare(entry.label),
            f"{entry.scored:,}",
            f"{entry.errors:,}",
            wording.observed(entry.errors, entry.scored),
            at_most(entry.bound),
        )
        for entry in certificate.per_class
    ]
    return Grid(["class", "scored rows", "errors", "observed", "true error at most"], rows)


def class_statement(certificate: Certificate) -> str:
    return (
        f"A second statement, with its own {wording.confidence(certificate.delta)} confidence, "
        "covers all classes at once. It holds even if the classes occur in other shares than in "
        "this sample."
    )


def screening_blocks(
    certificate: Certificate, positive: Label | None, prevalence: float | None
) -> Iterator[Block]:
    """Sensitivity and specificity, and what follows from them at a stated prevalence."""
    if len(certificate.per_class) != 2 and prevalence is None:
        return
    sensitivity, specificity = certificate.sensitivity(positive), certificate.specificity(positive)
    name = wording.named(certificate.per_class[1].label if positive is None else positive)
    yield f"So, with {name} as the positive class:"
    yield Bullets(
        [
            f"sensitivity at least {at_least(sensitivity)} (positive rows that are found)",
            f"specificity at least {at_least(specificity)} (other rows that raise no alarm)",
        ]
    )
    if prevalence is None:
        return
    found = certificate.at_prevalence(prevalence, positive)
    alarms = at_least(found.positive_predictive_value)
    all_clears = at_least(found.negative_predictive_value)
    yield f"At a prevalence of {100 * prevalence:.10g}%, that is, if so many rows are {name}:"
    yield Bullets(
        [
            f"true error at most {at_most(found.error)}",
            f"positive predictive value at least {alarms} (alarms that are right)",
            f"negative predictive value at least {all_clears} (all-clears that are right)",
        ]
    )


def row_use(certificate: Certificate) -> str:
    """What became of the rows. It also introduces the words "design" and "scored"."""
    design, anchors = len(certificate.design_rows), len(certificate.anchor_rows)
    unused = certificate.rows - design - anchors - certificate.scored
    learned = "the model" if certificate.route == "design" else "how to prepare the columns"
    uses = [
        (design, f"drawn at random to learn {learned} (design rows)"),
        (anchors, "built into the rule (anchor rows)"),
        (unused, "passed over, since one row speaks for its group"),
        (certificate.scored, "used to count errors (scored rows)"),
    ]
    total = count(certificate.rows, "row")
    if certificate.groups is not None:
        total += f" in {count(certificate.groups, 'group')}"
    roles = [f"{n:,} {'was' if n == 1 else 'were'} {use}" for n, use in uses if n]
    text = f"Of {total}, {wording.joined(roles)}. "
    if certificate.scored == certificate.rows > 1:
        text = f"All {total} were scored, that is, used to count errors. "
    if certificate.route == "fresh":
        return text + "The model was fixed before it met them."
    if not certificate.ledger:
        return text + "The scored rows had no say in the model."
    did = "only chose among finished models" if certificate.route == "design" else "chose the model"
    return text + f"The scored rows {did}, and the bound allows for that choice."


def search_verdict(model: Model) -> str:
    search = model.search
    if search.weighted is None:
        return "optimal" if search.optimal else f"within {count(search.gap, 'error')} of optimal"
    gap = search.weighted.total - search.weighted.lower_bound
    return f"within a cost of {gap:,} of optimal" if gap else "optimal under the class weights"


def search_claim(model: Model) -> str:
    search = model.search
    rows = {
        "all": f"all {count(search.rows, 'row')}",
        "rest": f"the {count(search.rows, 'row')} outside the design",
        "design": f"the {count(search.rows, 'design row')}",
    }[search.on]
    return f"The model is {search_verdict(model)} among {printable(search.among)}, on {rows}."


def search_blocks(model: Model) -> Iterator[Block]:
    search, weighted = model.search, model.search.weighted
    yield search_claim(model)
    made = f"It makes {count(search.errors, 'error')} there"
    if weighted is None:
        closed = search.optimal
        text = f"{made}, and {_floor('makes fewer', search.lower_bound, closed)}"
    else:
        closed = weighted.total == weighted.lower_bound
        pairs = zip(weighted.costs, model.schema.classes, strict=True)
        costs = wording.joined([f"{cost:,} on {wording.named(label)}" for cost, label in pairs])
        floor = _floor("costs less", weighted.lower_bound, closed)
        text = f"An error costs {costs}. {made}, at a cost of {weighted.total:,}, and {floor}"
    if not closed and model.certificate.route == "design":
        text += (
            " It was fitted to predict well, not to make the fewest errors on those rows, so this "
            "gap may be wide. The guarantee does not depend on it."
        )
    elif not closed:
        text += " More effort or time may close this gap. The guarantee does not depend on it."
    yield text


def _floor(beats: str, lower_bound: int, closed: bool) -> str:
    if not closed and not lower_bound:
        return "nothing was proved about the fewest possible."
    return f"no such model {beats}{'' if closed else f' than {lower_bound:,}'}."


def frontier_grid(model: Model) -> Grid:
    header = ["row", "family", "route", "size", "errors", "scored", "gap", "bound", "worst class"]
    rows = [
        (
            f"{i}{' *' if i == model.row else ''}",
            row.family,
            row.route,
            *(f"{number:,}" for number in (row.size, row.errors, row.scored, row.gap)),
            at_most(row.bound),
            at_most(max(row.class_bounds)),
        )
        for i, row in enumerate(model.frontier)
    ]
    return Grid(header, rows, left=3)


def frontier_key(model: Model) -> Bullets:
    present = {row.route for row in model.frontier}
    routes = "; ".join(f'"{name}" is {text}' for name, text in ROUTES.items() if name in present)
    return Bullets(
        [
            "A star marks this model. All the bounds on true error hold at once, with "
            f"{wording.confidence(model.certificate.delta)} confidence, so any row may be taken. "
            "So do, as a second statement, those for the worst class.",
            f"Route: {routes}.",
            "Errors are counted on the scored rows. The gap is the most errors by which a model "
            "may fall short of the best of its class, on the rows that it was fitted to.",
        ]
    )


def notices(model: Model) -> list[str]:
    return [wording.sentence(notice) for notice in model.notices]


def assumptions(certificate: Certificate) -> list[str]:
    return [wording.sentence(assumption) for assumption in certificate.assumptions]


def schema_blocks(model: Model, most: int = 12) -> Iterator[Block]:
    """The declared form of the data, with about `most` names in each list."""
    schema = model.schema
    classes = wording.joined([wording.named(label) for label in schema.classes], most)
    if schema.precomputed:
        yield f"The data are a matrix against the training rows, and the classes are {classes}."
        return
    kinds = Counter(column.kind for column in schema.columns)
    yield f"The data have the classes {classes}, and {count(len(schema.columns), 'column')}:"
    items = []
    for kind, number in kinds.items():
        names = [printable(column.name) for column in schema.columns if column.kind == kind]
        noun = count(number, kind, "categories" if kind == "category" else None)
        items.append(f"{noun}: {wording.joined(names, most)}")
    left_out = [printable(f"{name} ({reason})") for name, reason in schema.left_out.items()]
    yield Bullets(items + [f"left out: {wording.joined(left_out, most)}"] * bool(left_out))
