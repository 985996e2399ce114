"""Test AUC, net benefit and time of cards, beside a regression and other scorecard tools."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import provefit
from benchmarks.harness import print_header, print_row, processor_time
from benchmarks.rivals import TERMS, as_numbers, faster_risk_odds

Scorer = Callable[[pd.DataFrame, np.ndarray, pd.DataFrame], np.ndarray]
THRESHOLDS = np.array([0.1, 0.2, 0.3, 0.4, 0.5])


def halves(path: Path) -> Iterator[tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]]:
    """Three times: half of the rows to fit on, and the rest. The rarer class is positive."""
    table = pd.read_csv(path)
    labels = table.pop("label")
    y = (labels == labels.value_counts().idxmin()).to_numpy()
    for seed in range(3):
        first, rest = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 2])
        yield table.iloc[first], y[first], table.iloc[rest], y[rest]


def own(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, criterion: str) -> np.ndarray:
    model = provefit.AutoClassifier(max_terms=TERMS, criterion=criterion, n_jobs=1)
    return model.fit(X, y).predict_proba(new)[:, 1]


def logistic(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    known, others = np.split(as_numbers(pd.concat([X, new])), [len(X)])
    regression = LogisticRegressionCV(cv=3, scoring="neg_log_loss", max_iter=1000)
    return make_pipeline(StandardScaler(), regression).fit(known, y).predict_proba(others)[:, 1]


def faster_risk(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    known, others = np.split(as_numbers(pd.concat([X, new])), [len(X)])
    return expit(faster_risk_odds(known, y.astype(int))(others))


def optbinning(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    texts = list(X.select_dtypes(exclude="number"))
    X, new = (rows.astype(dict.fromkeys(texts, object)) for rows in (X, new))
    best = {"iv": {"strategy": "highest", "top": TERMS}}
    binning = BinningProcess(list(X), categorical_variables=texts, selection_criteria=best)
    return Scorecard(binning, LogisticRegression()).fit(X, y.astype(int)).predict_proba(new)[:, 1]


METHODS: dict[str, Scorer] = {
    "provefit, 10 terms": partial(own, criterion="bound"),
    'provefit, 10 terms, `criterion="auc"`': partial(own, criterion="auc"),
    "optbinning, 10 columns": optbinning,
    "FasterRisk, 10 conditions": faster_risk,
    "logistic regression, all columns": logistic,
}


def net_benefit(risks: np.ndarray, y: np.ndarray) -> float:
    """The mean over `THRESHOLDS`."""
    worth = np.where(y, 1, -(THRESHOLDS / (1 - THRESHOLDS))[:, None])
    return float(np.mean((risks >= THRESHOLDS[:, None]) * worth))


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    print_header("Ranking", ["method", "AUC", "net benefit", "seconds"])
    for name, method in METHODS.items():
        found = []
        for path in sorted((data / "everyday").glob("*.csv")):
            for X, y, new, truth in halves(path):
                seconds, risks = processor_time(partial(method, X, y, new))
                found.append((roc_auc_score(truth, risks), net_benefit(risks, truth), seconds))
        print_row([name, *(f"{mean:.3f}" for mean in np.mean(found, axis=0))])
