"""Other ways to a certified classifier: learn on one part of the rows, and test on the rest."""

import inspect
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

DELTA = 0.05
TERMS = 10
MAX_BOOSTED_COLUMNS = 100
QUANTILES = np.linspace(0, 1, 11)[1:-1]

Predict = Callable[[np.ndarray], np.ndarray]
Learner = Callable[[np.ndarray, np.ndarray, int], Predict]


class Tested(NamedTuple):
    error: float
    bound: float
    seconds: float


def split(n_rows: int, fraction: float, seed: int) -> list[np.ndarray]:
    return np.split(np.random.default_rng(seed).permutation(n_rows), [int(fraction * n_rows)])


def tested(learn: Learner, X: np.ndarray, y: np.ndarray, fraction: float, seed: int) -> Tested:
    """The Clopper-Pearson bound on the rows left, and the CPU time of learning."""
    train, test = split(len(y), fraction, seed)
    start = time.process_time()
    predict = learn(X[train], y[train], seed)
    seconds = time.process_time() - start
    errors = np.count_nonzero(predict(X[test]) != y[test])
    bound = float(beta.ppf(1 - DELTA, errors + 1, len(test) - errors))
    return Tested(errors / len(test), bound, seconds)


def as_numbers(frame: pd.DataFrame) -> np.ndarray:
    """A flag for each level, and the median with a flag where a number is missing."""
    numbers = frame.select_dtypes("number")
    gaps = numbers.loc[:, numbers.isna().any()].isna()
    levels = [pd.get_dummies(frame[name]) for name in frame.columns.difference(numbers.columns)]
    return pd.concat([numbers.fillna(numbers.median()), gaps, *levels], axis=1).to_numpy(float)


def black_box(X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    """The best of three by 3-fold cross-validation."""
    boxes = [
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        make_pipeline(StandardScaler(), SVC()),
    ]
    if X.shape[1] < MAX_BOOSTED_COLUMNS:
        boxes.append(HistGradientBoostingClassifier(max_iter=60, random_state=seed))
    return max(boxes, key=lambda box: cross_val_score(box, X, y, cv=3).mean()).fit(X, y).predict


def figs(X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    from imodels import FIGSClassifier

    return FIGSClassifier(max_rules=TERMS, random_state=seed).fit(X, y).predict


def faster_risk(X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    """Labels are 0 and 1."""
    log_odds = faster_risk_odds(X, y)
    return lambda rows: (log_odds(rows) > 0).astype(int)


def faster_risk_odds(X: np.ndarray, y: np.ndarray) -> Predict:
    """The log odds of a card on thresholds at the deciles."""
    deciles = np.quantile(X, QUANTILES, axis=0, method="lower")
    cuts = [
        (j, cut)
        for j, column in enumerate(X.T)
        for cut in np.unique([column.min(), *deciles[:, j]])
        if cut < column.max()
    ]
    columns, limits = map(np.array, zip(*cuts, strict=True))
    optimizer = _risk_score_optimizer()((X[:, columns] > limits).astype(float), 2.0 * y - 1, TERMS)
    optimizer.optimize()
    multiplier, intercept, points = optimizer.get_models(0)
    return lambda rows: ((rows[:, columns] > limits) @ points + intercept) / multiplier


@cache
def _risk_score_optimizer() -> Any:
    from fasterrisk import rounding

    # FasterRisk 0.1.10 calls a method that NumPy 2.3 removed.
    exec(inspect.getsource(rounding).replace(".tostring()", ".tobytes()"), vars(rounding))
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    return RiskScoreOptimizer
