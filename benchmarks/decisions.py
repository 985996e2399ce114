"""Sensitivity targets, referral and floors on everyday tables, with MAPIE's risk control beside.

MAPIE gets a logistic regression fitted on provefit's design rows, and is calibrated on provefit's
scored rows at the same confidence. It runs with its default, Holm's method, and with the fixed
sequence that suits the target.
"""

import warnings
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import provefit
from benchmarks.harness import print_header, print_row
from provefit.bounds import binomial_upper

ERROR_TARGETS = {
    "australian": 0.08,
    "credit": 0.10,
    "flchain": 0.10,
    "german": 0.15,
    "hmda": 0.05,
    "telco": 0.10,
    "titanic": 0.15,
}
SENSITIVITY, DELTA, SEEDS = 0.9, 0.05, range(5)
_LARGE = 2000
# As provefit shares delta between the sensitivity and the specificity.
_TARGET_SHARE = 0.8


def run(folder: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = ["table", "provefit", "cards", "MAPIE, Holm", "MAPIE, sequence"]
        print_header("Certified specificity at 90% sensitivity", names)
        _print_means(folder, _specificities)
        names.insert(2, "certified")
        print_header("Share of the scored rows decided at the error target", names)
        _print_means(folder, _shares_decided)
        _floors(folder)


def _print_means(folder: Path, measure: Any) -> None:
    rows = []
    for name, target in ERROR_TARGETS.items():
        X, y = _load(folder / "everyday" / f"{name}.csv")
        rows.append(np.mean([measure(X, y, target, seed) for seed in SEEDS], axis=0))
        print_row([name, *rows[-1].tolist()])
    print_row(["mean", *np.mean(rows, axis=0).tolist()])


def _load(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """The rarer class is positive."""
    frame = pd.read_csv(path)
    labels = frame.pop("label")
    return frame, (labels == labels.value_counts().idxmin()).to_numpy(int)


def _specificities(X: pd.DataFrame, y: np.ndarray, _: float, seed: int) -> list[float]:
    """An uncertified target counts as 0. `cards` is the share of the fits that gave a card."""
    model = provefit.AutoClassifier(min_sensitivity=SENSITIVITY, random_state=seed).fit(X, y)
    certificate = model.certificate_
    found = [
        certificate.specificity() * (certificate.sensitivity() >= SENSITIVITY),
        _is_card(model),
    ]
    risks, scored = _logistic_risks(X, y, model)
    others = risks[scored & (y == 0), 1]
    for method in ("bonferroni_holm", "fixed_sequence"):
        control = _controller("recall", SENSITIVITY, DELTA * _TARGET_SHARE, method, lambda p: p)
        cut = control.calibrate(risks[scored], y[scored]).best_predict_param
        alarms = len(others) if cut is None else int((others >= cut).sum())
        found.append(1 - binomial_upper(alarms, len(others), np.log(DELTA * (1 - _TARGET_SHARE))))
    return found


def _shares_decided(X: pd.DataFrame, y: np.ndarray, target: float, seed: int) -> list[float]:
    from mapie.risk_control import BinaryRisk

    model = provefit.AutoClassifier(max_error=target, random_state=seed).fit(X, y)
    risks, scored = _logistic_risks(X, y, model)
    found = [1 - model.refers(X[scored]).mean(), model.certificate_.decided_share, _is_card(model)]

    def decide(chances: np.ndarray, surety: float) -> np.ndarray:
        return np.where(chances.max(axis=1) >= surety, chances.argmax(axis=1), np.nan)

    error = BinaryRisk(lambda y, said: said != y, lambda _, said: ~np.isnan(said), False)
    sureties = np.quantile(risks[~scored].max(axis=1), np.linspace(0, 0.98, 50))[:, None]
    for method in ("bonferroni_holm", "split_fixed_sequence"):
        control = _controller(
            error,
            target,
            DELTA,
            method,
            decide,
            list_predict_params=sureties,
            best_predict_param_choice="predicted_positive_fraction",
        )
        if method == "split_fixed_sequence":
            control.learn_fixed_sequence_order(risks[~scored], y[~scored], binary=True)
        valid = control.calibrate(risks[scored], y[scored]).valid_predict_params
        found.append(np.mean(risks[scored].max(axis=1) >= np.min(valid, initial=2.0)))
    return found


def _is_card(model: Any) -> float:
    return float(model.frontier_.card[model.frontier_.chosen].item())


def _logistic_risks(X: pd.DataFrame, y: np.ndarray, model: Any) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities for all rows from the model's design rows, and which rows it scored."""
    scored = ~np.isin(np.arange(len(y)), model.certificate_.design_rows)
    numbers = pd.get_dummies(X).astype(float)
    steps = SimpleImputer(strategy="median", add_indicator=True), StandardScaler()
    fitted = make_pipeline(*steps, LogisticRegression(C=0.1)).fit(numbers[~scored], y[~scored])
    return fitted.predict_proba(numbers), scored


def _controller(risk: Any, level: float, delta: float, method: str, say: Any, **more: Any) -> Any:
    from mapie.risk_control import BinaryClassificationController

    return BinaryClassificationController(say, risk, level, 1 - delta, fwer_method=method, **more)


def _floors(folder: Path) -> None:
    print_header("The default bound and its floor", ["table", "bound", "floor", "leaves", "excess"])
    excesses = []
    for path in sorted((folder / "everyday").glob("*.csv")):
        X, y = _load(path)
        if len(y) >= _LARGE:
            found = provefit.AutoClassifier().fit(X, y).certificate_
            leaves = next(word for word in found.floor.among.split() if word.isdigit())
            excesses.append(found.excess_error)
            print_row([path.stem, found.bound, found.floor.bound, leaves, excesses[-1]])
    print_row(["mean", "", "", "", mean(excesses)])
