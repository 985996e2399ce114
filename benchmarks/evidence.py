"""The certified lower limits beside the usual approximate ones, and the estimates beside peers'."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import provefit
from benchmarks.harness import geometric_mean, print_header, print_row
from provefit import bounds
from provefit._certify.certificate import KINDS
from provefit._certify.price import ONE_MODEL
from provefit._certify.statements import Limits
from provefit._certify.statements.ranking import auc_of, block_aucs

DELTA, TRIALS = 0.05, 1000
Z = float(norm.isf(DELTA))
# The estimate, the truth, the certified limit and the usual one. Limits are one-sided, at DELTA.
Outcome = tuple[float, float, float, float]


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    names = ["limit", "usual method", "margin", "over the usual", "misses", "the usual's misses"]
    print_header(f"One-sided limits at {DELTA}, in {TRIALS:,} samples", names)
    for title, usual, sample in cases():
        rng = np.random.default_rng(0)
        estimates, truths, ours, theirs = np.array([sample(rng) for _ in range(TRIALS)]).T
        side = np.sign(np.mean(ours - estimates))
        own, other = (np.abs(limits - estimates).mean() for limits in (ours, theirs))
        misses = (f"{np.mean(side * (truths - limits) > 0):.1%}" for limits in (ours, theirs))
        print_row([title, usual, own, own / other, *misses])
    estimates_agree(data)
    share_of_time(data)


def cases() -> Iterator[tuple[str, str, Callable[[np.random.Generator], Outcome]]]:
    for positives, negatives, auc in ((100, 400, 0.75), (15, 100, 0.9), (1000, 4000, 0.75)):
        title = f"AUC of {auc}, {positives:,} positives and {negatives:,} negatives"
        yield title, "DeLong", partial(auc_limits, positives, negatives, auc)
    for rows in (100, 1000):
        yield f"errors saved, {rows:,} rows", "McNemar", partial(saved_limits, rows)
    for rows in (50, 500):
        yield f"risk of 20%, {rows} rows, 30% censored", "Greenwood", partial(risk_limits, rows)


def auc_limits(positives: int, negatives: int, auc: float, rng: np.random.Generator) -> Outcome:
    positive = np.arange(positives + negatives) < positives
    scores = rng.normal(size=len(positive)) + positive * math.sqrt(2) * norm.ppf(auc)
    estimate, wins = auc_of(scores, positive), scores[positive, None] > scores[~positive]
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    limits = Limits(ONE_MODEL, DELTA, len(scores))
    certified = limits.interval(estimate, block_aucs(scores, positive), 0.0, 1.0)
    return estimate, auc, certified.lower, estimate - Z * math.sqrt(variance)


def saved_limits(rows: int, rng: np.random.Generator) -> Outcome:
    """The rule alone is right on 10% of the rows, and the score in use alone on 5%."""
    saved = rng.choice([1.0, -1.0, 0.0], rows, p=[0.1, 0.05, 0.85])
    certified = Limits(ONE_MODEL, DELTA, rows).interval(saved.mean(), saved, -1.0, 1.0)
    return saved.mean(), 0.05, certified.lower, saved.mean() - Z * saved.std() / math.sqrt(rows)


def followed(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    event, lost = rng.exponential(-1 / math.log(0.8), rows), rng.uniform(0, 3, rows)
    return np.minimum(event, lost), event <= lost


def risk_limits(rows: int, rng: np.random.Generator) -> Outcome:
    times, events = followed(rows, rng)
    estimate = bounds.kaplan_meier(times, events, 1.0)
    at_risk = (times >= times[events & (times <= 1), None]).sum(axis=1)
    spread = (1 - estimate) * math.sqrt(np.sum(1 / (at_risk * (at_risk - 1))))
    certified = bounds.risk_limits(times, events, 1.0, math.log(DELTA))[1]
    return estimate, 0.2, certified, estimate + Z * spread


def estimates_agree(data: Path) -> None:
    from dcurves import dca
    from lifelines import KaplanMeierFitter

    X = pd.read_csv(data / "everyday" / "credit.csv")
    y = X.pop("label") == "bad"
    model = provefit.ScorecardClassifier().fit(X, y)
    scored = np.setdiff1d(np.arange(len(y)), model.certificate_.design_rows)
    X, y = X.iloc[scored], y.iloc[scored].to_numpy()
    gaps = {
        "scikit-learn": model.certificate_.auc.estimate
        - roc_auc_score(y, model.decision_function(X))
    }
    bands, gaps["dcurves"] = np.asarray(model.risk_band(X)), 0.0
    for point in model.certificate_.benefit.curve:
        frame = pd.DataFrame({"y": y, "card": 1.0 * np.isin(bands, point.treated)})
        found = dca(frame, "y", ["card"], thresholds=[point.threshold]).set_index("model")
        gaps["dcurves"] += abs(found.net_benefit["card"] - point.net_benefit)
    times, events = followed(500, np.random.default_rng(0))
    times = times.round(1)  # with ties
    survival = KaplanMeierFitter().fit(times, events).predict(1.0)
    gaps["lifelines"] = bounds.kaplan_meier(times, events, 1.0) - (1 - survival)
    print_header("The AUC, the decision curve and Kaplan-Meier", ["peer", "difference"])
    for peer, gap in gaps.items():
        print_row([peer, abs(gap)])
        assert abs(gap) < 1e-9


def share_of_time(data: Path) -> None:
    spent = [0.0]

    def clocked(state: Callable[..., object], *arguments: object) -> object:
        start = time.process_time()
        found = state(*arguments)
        spent[0] += time.process_time() - start
        return found

    about_scores = ("ranking", "comparison", "precisions", "benefit", "calibration")
    timed = {k: KINDS[k]._replace(state=partial(clocked, KINDS[k].state)) for k in about_scores}
    shares = []
    for path in sorted((data / "everyday").glob("*.csv")):
        X, spent[0], start = pd.read_csv(path), 0.0, time.process_time()
        with mock.patch.dict(KINDS, timed):
            provefit.AutoClassifier(n_jobs=1).fit(X.drop(columns="label"), X["label"])
        shares.append(spent[0] / (time.process_time() - start))
    print_header("The statements about scores, as a part of a default fit", ["mean", "most"])
    print_row([geometric_mean(shares), max(shares)])
