"""Test AUC, net benefit and time of cards, beside a regression and other scorecard tools."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import provefit

Scorer = Callable[[pd.DataFrame, np.ndarray, pd.DataFrame], np.ndarray]


def halves(path: Path) -> Iterator[tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]]:
    """Three times: half of the rows to fit on, and the rest. The rarer class is positive."""
    table = pd.read_csv(path)
    labels = table.pop("label")
    y = (labels == labels.value_counts().idxmin()).to_numpy()
    for seed in range(3):
        first, rest = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 2])
        yield table.iloc[first], y[first], table.iloc[rest], y[rest]


def own(**settings: object) -> Scorer:
    def risks(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
        return provefit.AutoClassifier(n_jobs=1, **settings).fit(X, y).predict_proba(new)[:, 1]

    return risks
