"""What a certificate says, for a reader who knows no theory."""

from collections.abc import Iterator

from provefit._certify.certificate import Certificate, missed_targets
from provefit._report import goal, score_text, statement_text, wording
from provefit._report.layout import Block, Bullets, Grid, Lines, as_text
from provefit._report.wording import at_least, at_most, count
from provefit._store.model import Model
from provefit._tables import Label, printable


def describe_certificate(certificate: Certificate) -> str:
    """The guarantee by itself, with how the rows were used and what is assumed."""
    two = len(certificate.per_class) == 2
    positive = certificate.per_class[certificate.positive].label if two else None
    blocks: list[Block] = [
        Lines([f"Certified: {goal.headline_of(certificate, positive)}."]),
        *filter(None, [unlabelled_sentence(certificate)]),
        meaning(certificate),
        *class_blocks(certificate, positive),
        *statement_text.certificate_blocks(certificate),
        *score_text.score_blocks(certificate, None),
        row_use(certificate),
    ]
    if certificate.assumptions:
        blocks += ["This assumes:", Bullets(wording.sentences(certificate.assumptions))]
    return as_text(blocks)


def meaning(certificate: Certificate) -> str:
    """What "true error" and "confidence" mean."""
    if certificate.bound >= 1:
        return "These rows are too few, or the errors too many, for any guarantee."
    subject = "new rows from the same source that the model gets wrong"
    if certificate.groups is not None:
        subject = "mistakes on a random row of a new group from the same source"
    if certificate.prevalence is not None:
        subject += f", {wording.where(certificate, None)}"
    whole_groups = ""
    if certificate.group_error is not None:
        whole_groups = f" The bound rests on all their rows, {certificate.group_error:.1%} wrong."
    return (
        f"The true error is the share of {subject}. It is at most {at_most(certificate.bound)}, "
        f"unless this sample was unusual: at least {wording.confidence(certificate.delta)} of "
        f"samples give a bound that holds. The model made {count(certificate.errors, 'error')} on "
        f"{scored_rows(certificate)}.{whole_groups}"
    )


def class_blocks(certificate: Certificate, positive: Label | None) -> Iterator[Block]:
    yield class_statement(certificate)
    yield class_grid(certificate)
    yield from screening_blocks(certificate, positive)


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
        f"covers all classes at once{wording.scope(certificate)}. It holds even if the classes "
        "occur in other shares than in this sample."
    )


def screening_blocks(certificate: Certificate, positive: Label | None) -> Iterator[Block]:
    """Sensitivity and specificity, and what follows from them at a stated prevalence."""
    if len(certificate.per_class) != 2:
        return
    sensitivity, specificity = certificate.sensitivity(positive), certificate.specificity(positive)
    name, scope = _positive(certificate, positive), wording.scope(certificate)
    yield f"So, with {name} as the positive class:"
    yield Bullets(
        [
            f"sensitivity at least {at_least(sensitivity)}{scope} (positive rows that are found)",
            f"specificity at least {at_least(specificity)}{scope} (other rows that raise no alarm)",
        ]
    )
    if certificate.precisions and certificate.prevalence is None:
        own = certificate.per_class[1].label if positive is None else positive
        other = next(entry.label for entry in certificate.per_class if entry.label != own)
        alarms, clears = (at_least(certificate.precision(label)) for label in (own, other))
        yield (
            f"As a statement of its own, the precision is at least {alarms} (alarms that are "
            f"right), and the negative predictive value at least {clears}{scope}."
        )
    yield from prevalence_blocks(certificate, positive)


def prevalence_blocks(certificate: Certificate, positive: Label | None) -> Iterator[Block]:
    if (prevalence := certificate.prevalence) is None:
        return
    found, scope = certificate.at_prevalence(prevalence, positive), wording.scope(certificate)
    alarms = at_least(found.positive_predictive_value)
    all_clears = at_least(found.negative_predictive_value)
    name = _positive(certificate, positive)
    yield f"At a prevalence of {wording.given(prevalence)}, that is, if so many rows are {name}:"
    yield Bullets(
        [
            f"true error at most {at_most(found.error)}{scope}",
            f"positive predictive value at least {alarms}{scope} (alarms that are right)",
            f"negative predictive value at least {all_clears}{scope} (all-clears that are right)",
        ]
    )


def _positive(certificate: Certificate, positive: Label | None) -> str:
    return wording.named(certificate.per_class[1].label if positive is None else positive)


def row_use(certificate: Certificate) -> str:
    """What became of the rows. It also introduces the words "design" and "scored"."""
    design, anchors = certificate.n_design_rows, certificate.n_anchor_rows
    censored = certificate.horizon.censored if certificate.horizon else 0
    unused = certificate.rows - design - anchors - certificate.scored - censored
    learned = "the model" if certificate.route == "design" else "how to prepare the columns"
    uses = [
        (design, f"drawn at random to learn {learned} (design rows)"),
        (anchors, "built into the rule (anchor rows)"),
        (unused, "passed over, since one row speaks for its group"),
        (censored, "censored, and used for the risks alone"),
        (certificate.scored, "used to count errors (scored rows)"),
    ]
    total = extent(certificate)
    roles = [f"{n:,} {'was' if n == 1 else 'were'} {use}" for n, use in uses if n]
    text = f"Of {total}, {wording.joined(roles)}. "
    if certificate.scored == certificate.rows > 1:
        text = f"All {total} were scored, that is, used to count errors. "
    if certificate.route == "fresh":
        return text + "It is assumed that the model was fixed before it met them."
    if not certificate.ledger:
        return text + "The scored rows had no say in the model."
    did = "only chose among finished models" if certificate.route == "design" else "chose the model"
    return text + f"The scored rows {did}, and the bound allows for that choice."


def beside_headline(model: Model) -> list[str]:
    """What was observed, the error where the headline is about something else, and the baseline."""
    certificate, found = model.certificate, []
    if goal.screens(model):
        positive, other = (
            certificate.per_class[c] for c in (model.goal.positive, 1 - model.goal.positive)
        )
        found.append(
            f"On the {scored_rows(certificate)} it found {positive.scored - positive.errors:,} of "
            f"{positive.scored:,} {wording.named(positive.label)}, and raised a false alarm on "
            f"{other.errors:,} of {other.scored:,} {wording.named(other.label)}."
        )
    if goal.ranks(model) and not certificate.horizon and not certificate.beats_constant:
        found.append(
            "Its labels are not shown to beat always giving the commonest one. Use its risks, and "
            "act from the band whose risk is worth it."
        )
    elif certificate.referral or goal.screens(model) or goal.ranks(model):
        rows = "Made to decide every row" if certificate.referral else "Over both classes"
        found.append(f"{rows}, it has {goal.error_headline(certificate)}.")
    if not (certificate.horizon or goal.ranks(model)):
        found.append(baseline(certificate))
    return [*filter(None, [unlabelled_sentence(certificate)]), *found]


def unlabelled_sentence(certificate: Certificate) -> str | None:
    if not goal.many_unlabelled(certificate):
        return None
    total, worst = certificate.rows + certificate.unlabelled, certificate.error_with_unlabelled
    return (
        f"{certificate.unlabelled:,} of {total:,} rows have no label, and may differ from the rest "
        "in risk too. If it errs on all such rows, its error on all rows is at most "
        f"{at_most(worst)}."
    )


def holding_together(certificate: Certificate) -> str:
    return (
        f"Each sentence and each table has its own {wording.confidence(certificate.delta)} "
        "confidence: the figures within one hold together, and those of different ones need not."
    )


def baseline(certificate: Certificate) -> str:
    """The error of always giving the commonest label, beside the model's on the same rows."""
    commonest, scored = max(certificate.per_class, key=lambda e: e.scored), certificate.scored
    if not scored:
        return "No row was left to be scored."
    return (
        f"Always saying {wording.named(commonest.label)} errs on "
        f"{wording.observed(scored - commonest.scored, scored)} of the {scored_rows(certificate)}, "
        f"and this model on {wording.observed(certificate.errors, scored)}."
    )


def scored_rows(certificate: Certificate) -> str:
    each = "" if certificate.groups is None else " (a random row of each group)"
    return count(certificate.scored, "scored row") + each


def extent(certificate: Certificate) -> str:
    rows = count(certificate.rows, "fresh row" if certificate.route == "fresh" else "row")
    if certificate.groups is None:
        return rows
    by = f" by {printable(certificate.group_column)}" if certificate.group_column else ""
    return f"{rows} in {count(certificate.groups, 'group')}{by}"


def origin(model: Model) -> Iterator[str]:
    """How a model that fresh rows certified came to be."""
    if model.origin is not None and model.origin.made == "outside":
        yield "The scores are those of an outside model, of which nothing else is known here."
    elif model.origin is not None:
        how = {
            "fitted": "fitted to",
            "drafted": "drafted from",
            "written": "written or edited by hand, after a look at",
        }
        made, seen = model.origin.made, model.origin.rows
        rows = count(seen, "other row") if seen else "other rows"
        by_hand = made == "written" and not seen
        yield "The rule was written by hand." if by_hand else f"The rule was {how[made]} {rows}."


def cautions(model: Model, advice: bool) -> list[str]:
    """Targets that were missed, and whom the model serves badly. `advice` adds what to try."""
    # Format 1 shared delta otherwise, and tells of a missed target in its notices.
    missed = missed_targets(model.certificate, model.goal) if model.run.format > 1 else ()
    return [*missed, *_mostly_missed(model, advice), *statement_text.statement_notes(model)]


def other_notices(model: Model) -> list[str]:
    said = cautions(model, advice=False)
    return [notice for notice in model.notices if notice not in said]


def _mostly_missed(model: Model, advice: bool) -> Iterator[str]:
    """A low error in the headline can hide a class that is seldom found."""
    missed = [entry for entry in model.certificate.per_class if 2 * entry.errors > entry.scored]
    if (
        not missed
        or model.rule.constant
        or goal.screens(model)
        or goal.ranks(model)
        or model.certificate.referral
    ):
        return
    counts = [f"{wording.named(e.label)} ({e.errors:,} of {e.scored:,} scored)" for e in missed]
    two = len(model.schema.classes) == 2
    remedies = "--class-weight balanced or --min-sensitivity" if two else "--class-weight balanced"
    steerable = model.search.weighted is None and model.certificate.route != "fresh"
    remedy = f"; if that matters, fit with {remedies}" if advice and steerable else ""
    yield f"the model misses most rows of {wording.joined(counts, 4)}{remedy}."
