"""Which of a fitted model's statements are false in a world."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from validity.worlds import World

# Statements that do not depend on how common each class is in the sample.
BY_CLASS = ("classes", "risks at a prevalence", "subgroups by class", "AUC", "AUC gained")
# Statements that a prevalence makes independent of it.
RESTATED = ("error", "error on decided rows", "share decided", "net benefit", "useful cuts")


def falsehoods(model: Any, world: World) -> Iterator[tuple[str, bool]]:
    """Each family of statements that the model makes, and whether any of them is false."""
    certificate, chances = model.certificate_, world.chances
    predicted = model.predict(world.points)
    wrong = chances * (predicted[:, None] != np.arange(chances.shape[1]))
    yield "error", certificate.headline_error < wrong.sum() / len(wrong)
    bounds = [entry.bound for entry in certificate.per_class]
    yield "classes", bool(np.any(bounds < wrong.sum(axis=0) / chances.sum(axis=0)))
    yield from _risks(model, world, wrong)
    if certificate.precisions:
        said = predicted[:, None] == np.arange(chances.shape[1])
        totals = (chances * said).sum(axis=0), said.sum(axis=0)
        yield "precision", any(map(_outside, certificate.precisions, repeat(1.0), *totals))
    if chances.shape[1] == 2 and certificate.horizon is None:
        yield from _scores(model, world, wrong)
    if certificate.subgroups and certificate.horizon is None:
        outside = {
            (said.label, _outside(said.lower, said.upper, *_in_subgroup(said, world, wrong)))
            for said in certificate.subgroups
        }
        yield "subgroups", any(false for _, false in outside)
        yield "subgroups by class", any(false for label, false in outside if label is not None)
    if certificate.referral is not None:
        yield from _referral(certificate, ~model.refers(world.points), predicted, wrong)
    # Each class holds a best possible rule, unless it has too few leaves for the islands.
    if certificate.floor and (chances.shape[1] == 2 or "2 leaves" not in certificate.floor.among):
        yield "floor", certificate.floor.bound > 1 - chances.max(axis=1).mean()


def _risks(model: Any, world: World, wrong: np.ndarray) -> Iterator[tuple[str, bool]]:
    risks, bands, chances = model.certificate_.risks, model.risk_band(world.points), world.chances
    two = chances.shape[1] == 2
    events = chances[:, risks.positive] if two else wrong.sum(axis=1)
    totals = (
        np.bincount(bands, events, len(risks.bands)),
        np.bincount(bands, None, len(risks.bands)),
    )
    lower, upper = zip(*((band.lower, band.upper) for band in risks.bands), strict=True)
    yield "risks", any(map(_outside, lower, upper, *totals))
    if two and model.certificate_.horizon is None:
        table = model.risk_table(prevalence=events.mean())
        yield "risks at a prevalence", any(map(_outside, table.lower, table.upper, *totals))


def _in_subgroup(said: Any, world: World, wrong: np.ndarray) -> tuple[float, float]:
    group = said.subgroup
    cells = world.subgroups[group.column.name].to_numpy()
    rows = np.ones(len(cells), dtype=bool) if group.level is None else cells == group.level
    if group.low is not None:
        rows &= cells >= group.low
    if group.high is not None:
        rows &= cells < group.high
    classes = slice(None) if said.label is None else said.label
    return wrong[rows, classes].sum(), world.chances[rows, classes].sum()


def _referral(
    certificate: Any, decided: np.ndarray, predicted: np.ndarray, wrong: np.ndarray
) -> Iterator[tuple[str, bool]]:
    false = False
    for each in certificate.referral.decided:
        rows = decided if each.walk.label is None else decided & (predicted == each.walk.label)
        false |= _outside(0.0, each.error.upper, wrong[rows].sum(), rows.sum())
    yield "error on decided rows", false
    yield "share decided", certificate.decided_share > decided.mean()


def _outside(lower: float, upper: float, events: float, rows: float) -> bool:
    return bool(rows) and not lower - 1e-12 <= events / rows <= upper + 1e-12


def _scores(model: Any, world: World, wrong: np.ndarray) -> Iterator[tuple[str, bool]]:
    certificate, risks = model.certificate_, world.chances[:, 1]
    own = _auc(_score_of(model, world.points), risks)
    yield "AUC", _outside(certificate.auc.lower, certificate.auc.upper, own, 1)
    if (found := certificate.comparison) is not None:
        other = world.score_in_use if found.rising else -world.score_in_use
        gain = own - _auc(other, risks)
        yield "AUC gained", _outside(found.auc_gain.lower, found.auc_gain.upper, gain, 1)
        if (saved := found.errors_saved) is not None:
            errors = np.where((world.score_in_use >= found.cut) == found.rising, 1 - risks, risks)
            yield (
                "errors saved",
                _outside(saved.lower, saved.upper, errors.sum() - wrong.sum(), len(risks)),
            )
    if certificate.benefit is None:
        return
    bands = model.risk_band(world.points)
    point = next(point for point in certificate.benefit.curve if point.threshold == 0.3)
    true = (np.isin(bands, point.treated) * (risks - 0.3) / 0.7).mean()
    yield "net benefit", bool(true < point.lower - 1e-12)
    false = False
    for cut in certificate.benefit.cuts:
        treated = np.isin(bands, cut.treated)
        false |= _outside(cut.high, 1.0, risks[treated].sum(), treated.sum())
        false |= _outside(0.0, cut.low, risks[~treated].sum(), (~treated).sum())
    yield "useful cuts", false


def miscalibrated(model: Any, validation: Any, world: World) -> bool:
    """`model` has at most seven bands, so that each is a group of its own."""
    bands, stated = model.risk_band(world.points), np.array(validation.calibration.stated)
    gaps = np.bincount(bands, world.chances[:, 1] - stated[bands])
    return bool(np.abs(gaps).sum() / len(bands) > validation.calibration.upper)


def _score_of(model: Any, points: Any) -> np.ndarray:
    by_chances = hasattr(model, "estimator") and model.certificate_.threshold is None
    return model.predict_proba(points)[:, 1] if by_chances else model.decision_function(points)


def _auc(scores: np.ndarray, risks: np.ndarray) -> float:
    places = np.unique(scores, return_inverse=True)[1]
    own, others = np.bincount(places, risks), np.bincount(places, 1 - risks)
    return float(own @ (others.cumsum() - others / 2) / (own.sum() * others.sum()))
