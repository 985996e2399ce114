"""What a model was fitted for, which decides the figures that lead and how models compare."""

from collections.abc import Sequence

from provefit._certify.certificate import Certificate
from provefit._report import score_text, statement_text, wording
from provefit._report.wording import at_least, at_most
from provefit._store.model import FrontierRow, Model
from provefit._tables import Label

# Up to this share of a table, the rows without a label get only a note.
_FEW_UNLABELLED = 0.03


def positive_label(model: Model) -> Label:
    return model.schema.classes[model.goal.positive]


def screens(model: Model) -> bool:
    """Whether it is judged by sensitivity and specificity, and not by one error rate."""
    unequal = model.goal.recall is not None or model.search.weighted is not None
    return unequal and len(model.schema.classes) == 2


def ranks(model: Model) -> bool:
    """Whether it is judged by its AUC: as asked, or since its labels beat no constant rule."""
    certificate, goal = model.certificate, model.goal
    if certificate.auc is None or model.rule.constant or goal.has_targets or screens(model):
        return False
    return bool(goal.ranks or goal.horizon) or (
        certificate.auc.lower > 0.5 and not certificate.beats_constant
    )


def headline(model: Model) -> str:
    """The guarantee that answers the goal."""
    if ranks(model):
        among = "among rows that have a label, " if many_unlabelled(model.certificate) else ""
        return among + score_text.auc_headline(model.certificate)
    return headline_of(model.certificate, positive_label(model), screens(model))


def headline_of(certificate: Certificate, positive: Label | None, by_class: bool = False) -> str:
    among = "among rows that have a label, " if many_unlabelled(certificate) else ""
    if referral := statement_text.referral_headline(certificate):
        return among + referral
    if by_class or certificate.threshold:
        return among + rates_headline(certificate, positive)
    return among + error_headline(certificate)


def many_unlabelled(certificate: Certificate) -> bool:
    return certificate.unlabelled > _FEW_UNLABELLED * (certificate.rows + certificate.unlabelled)


def rates_headline(certificate: Certificate, positive: Label | None) -> str:
    label = certificate.per_class[1].label if positive is None else positive
    return (
        f"sensitivity at least {at_least(certificate.sensitivity(label))} for "
        f"{wording.named(label)} and specificity at least "
        f"{at_least(certificate.specificity(label))}{wording.assurance(certificate)}"
    )


def error_headline(certificate: Certificate) -> str:
    where = ""
    if certificate.prevalence is not None:
        where = f" {wording.where(certificate, certificate.prevalence)},"
    error = at_most(certificate.headline_error)
    return f"true error at most {error}{where}{wording.assurance(certificate)}"


def aim(model: Model) -> str:
    """The goal in a few words."""
    classes, goal = model.schema.classes, model.goal
    if goal.recall is not None:
        code, share = goal.recall
        return f"find at least {wording.given(share)} of {wording.named(classes[code])}"
    if ranks(model):
        return "rank rows by their risk"
    targets = []
    for said, error in goal.errors.items():
        verb = "decides" if said is None else f"says {wording.named(classes[said])}"
        targets.append(f"at most {wording.given(error)} wrong where it {verb}")
    weights = ", weighted by class" if model.search.weighted else ""
    return wording.joined(targets) or f"few errors{weights}"


def loss(model: Model, row: FrontierRow) -> Sequence[float]:
    """Lower for a row of the frontier that serves the model's goal better."""
    if (recall := model.goal.recall) is not None and screens(model):
        missed, others = row.class_bounds[recall[0]], row.class_bounds[1 - recall[0]]
        return missed + others >= 1, max(recall[1] - (1 - missed), 0.0), others
    if model.goal.errors:
        return -(row.decided_share or 0.0), row.bound
    if (weighted := model.search.weighted) is not None:
        shares = zip(weighted.costs, model.certificate.per_class, row.class_bounds, strict=False)
        return (sum(cost * entry.scored * bound for cost, entry, bound in shares),)
    return (row.bound,)
