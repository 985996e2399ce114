"""Calibrated probabilities. They guarantee nothing, so they may be fitted to scored rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.record import Record, require
from provefit._certify.statements import Statement
from provefit._certify.zones import Observed
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule
from provefit._rules.steps import Matrix, Vector, as_matrix, as_vector
from provefit._tables.table import Table

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

_MOST_ROWS, _MOST_SCORES = 20_000, 1_000_000
# A part's rates lean on those of all parts with its label, as if by this many rows.
_PRIOR_ROWS = 3
_RIDGE = 0.02
_LARGEST_GAP = 1e4
_DIGITS = 4
_LEAD = 1e-6


class PartRates(Record, frozen=True, tag="parts"):
    """Each class's estimated chance in each part, in the order of `parts`."""

    parts: tuple[int, ...]
    rates: Matrix


class Curve(Record, frozen=True, tag="curve"):
    """A class that trails the predicted one by `gap` has the logit

    bias - step - slope * gap / scale - bend * asinh(gap / scale); the predicted one has its bias.
    """

    bias: Vector
    step: float
    slope: float
    bend: float
    scale: float


def fit_estimates(
    rule: Rule, table: Table, seen: Observed, n_classes: int, bands: Sequence[Statement] = ()
) -> PartRates | Curve:
    """The parts of each of `bands` share their rates, so that none is that of a few rows."""
    if (labels := rule.part_labels) is not None:
        return _part_rates(labels, seen, n_classes, bands)
    some = spread_over(len(table), n_classes)
    return fit_curve(rule.scores(table.take(some), n_classes), seen.take(some))


def spread_over(n_rows: int, n_classes: int) -> slice:
    """Enough rows for a curve. The first ones would not do, as equal rows come together."""
    return slice(None, None, 1 + n_rows // min(_MOST_ROWS, _MOST_SCORES // n_classes))


def fit_curve(scores: Floats, seen: Observed) -> Curve:
    """Logistic regression on rising functions of the scores, with Platt's softened labels."""
    from scipy.optimize import minimize

    (n_rows, n_classes), labels = scores.shape, seen.said.labels
    gaps = _gaps(scores, labels)
    scale = _short(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
    terms = _terms(gaps, labels, scale)
    doubt = 1 / (np.bincount(seen.truth, minlength=n_classes)[seen.truth, None] + 2)
    own = seen.truth[:, None] == np.arange(n_classes)
    targets = np.where(own, 1 - doubt, doubt / max(n_classes - 1, 1))

    def loss(point: Floats) -> tuple[float, Floats]:
        logs = _log_softmax(point[3:] - np.einsum("t,tik->ik", point[:3], terms))
        excess = np.exp(logs) - targets
        slopes = np.r_[-np.einsum("tik,ik->t", terms, excess), excess.sum(axis=0)]
        value = _RIDGE * (point * point).sum() - (targets * logs).sum()
        return value / (n_rows + 1), (slopes + 2 * _RIDGE * point) / (n_rows + 1)

    limits = [(0, None)] * 3 + [(None, None)] * n_classes
    start = np.r_[0.0, 0.5, 0.5, np.zeros(n_classes)]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits).x.round(_DIGITS) + 0.0
    step, slope, bend = found[:3].tolist()
    return Curve(as_vector(found[3:]), step, slope, bend, scale)


def chances(
    estimates: PartRates | Curve, said: Decision, scores: Floats, agree: bool = False
) -> Floats:
    """Each row's chance of each class."""
    if isinstance(estimates, PartRates):
        order = np.argsort(estimates.parts)
        places = order[np.searchsorted(estimates.parts, said.parts, sorter=order)]
        logits = np.log(np.maximum(estimates.rates, 1e-300))[places]
    else:
        terms = _terms(_gaps(scores, said.labels), said.labels, estimates.scale)
        weights = (estimates.step, estimates.slope, estimates.bend)
        logits = np.array(estimates.bias) - np.einsum("t,tik->ik", weights, terms)
    if agree:
        own = said.labels[:, None] == np.arange(logits.shape[1])
        rival = np.where(own, -np.inf, logits).max(axis=1, keepdims=True)
        logits = np.where(own, np.maximum(logits, rival + _LEAD), logits)
    return np.exp(_log_softmax(logits))


def probabilities(rule: Rule, certificate: "Certificate", table: Table) -> Floats:
    """As `predict_proba`, at the certificate's prevalence if it has one."""
    said, n_classes = rule.decide(table), len(certificate.per_class)
    curved = certificate.risks is not None and isinstance(certificate.risks.estimates, Curve)
    scores = rule.scores(table, n_classes) if curved else said.scores(n_classes)
    return probabilities_of(said, scores, certificate)


def probabilities_of(said: Decision, scores: Floats, certificate: "Certificate") -> Floats:
    risks, n_classes = certificate.risks, len(certificate.per_class)
    prevalence, positive = certificate.prevalence, certificate.positive
    if risks is None:
        found = _by_prediction(certificate)[said.labels]
    else:
        found = chances(risks.estimates, said, scores, risks.agree and prevalence is None)
    if prevalence is None:
        return found
    share = (certificate.per_class[positive].scored + 0.5) / (certificate.scored + 1)
    factors = np.full(n_classes, (1 - prevalence) / (1 - share))
    factors[positive] = prevalence / share
    return found * factors / (found * factors).sum(axis=1, keepdims=True)


def _by_prediction(certificate: "Certificate") -> Floats:
    """For a file of format 1, which holds only each class's errors: those are spread evenly."""
    errors, scored = np.array([(each.errors, each.scored) for each in certificate.per_class]).T
    counts = np.where(np.eye(len(errors)), scored - errors, errors / (len(errors) - 1)) + 0.5
    return counts / counts.sum(axis=1, keepdims=True)


def _part_rates(
    labels: dict[int, int], seen: Observed, n_classes: int, bands: Sequence[Statement]
) -> PartRates:
    def counts(parts: Sequence[int]) -> Ints:
        return np.bincount(seen.truth[np.isin(seen.said.parts, parts)], minlength=n_classes)

    pools = {part: [part] for part in labels}
    for band in bands:
        parts = [part for zone in band.zones or () for part in zone.parts or ()]
        pools |= dict.fromkeys(parts, [] if band.withheld else parts)
    priors = {}
    for label in set(labels.values()):
        pooled = counts([part for own, y in labels.items() if y == label for part in pools[own]])
        leaning = pooled + (np.arange(n_classes) == label) + 1 / n_classes
        priors[label] = _PRIOR_ROWS * leaning / leaning.sum()
    rates = np.array([counts(pools[part]) + priors[y] for part, y in labels.items()])
    rates = np.vectorize(_short)(rates / rates.sum(axis=1, keepdims=True))
    return PartRates(tuple(labels), as_matrix(rates))


def _gaps(scores: Floats, labels: Ints) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip(np.take_along_axis(scores, labels[:, None], axis=1) - scores, 0, 1e300)


def _terms(gaps: Floats, labels: Ints, scale: float) -> Floats:
    with np.errstate(over="ignore"):
        scaled = np.minimum(gaps / scale, _LARGEST_GAP)
    return np.array([labels[:, None] != np.arange(gaps.shape[1]), scaled, np.arcsinh(scaled)])


def _log_softmax(logits: Floats) -> Floats:
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def _short(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


def check_estimates(estimates: PartRates | Curve, rule: Rule, n_classes: int) -> None:
    if isinstance(estimates, PartRates):
        parts = sorted(rule.part_labels or ())
        same_parts = sorted(estimates.parts) == parts and len(estimates.rates) == len(parts) > 0
        fits = same_parts and all(len(row) == n_classes for row in estimates.rates)
    else:
        fits = len(estimates.bias) == n_classes and estimates.scale > 0
    require(fits, "the estimates do not fit the rule")
