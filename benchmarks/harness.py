"""What every benchmark shares: data sets, timing and tables."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    if name == "sms":
        with np.load(folder / "sms-embeddings.npz") as arrays:
            return arrays["X"].astype(float), arrays["y"]
    frame = pd.read_csv(folder / f"{name}.csv", engine="pyarrow")
    return frame.drop(columns="label").to_numpy(float), frame["label"].to_numpy()


def timed(
    work: Callable[[], T],
    repeats: int = 3,
    patience: float = 2.0,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, T]:
    """The fastest of a few runs, in seconds, and the result. Slow work runs once."""
    seconds: list[float] = []
    while True:
        start = clock()
        result = work()
        seconds.append(clock() - start)
        if len(seconds) == repeats or sum(seconds) > patience:
            return min(seconds), result


def processor_time(work: Callable[[], T]) -> tuple[float, T]:
    """For work on one thread. Other load on the machine changes it far less than the clock."""
    return timed(work, patience=0.5, clock=time.process_time)


def geometric_mean(ratios: Iterable[float]) -> float:
    return statistics.geometric_mean(ratios)


def load_coded(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    X, y = load(folder, name)
    return np.ascontiguousarray(X), np.unique(y, return_inverse=True)[1]


def print_row(cells: Sequence[Any]) -> None:
    print("|", " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells), "|")


def print_header(title: str, names: Sequence[str]) -> None:
    """Start a Markdown table."""
    print(f"\n{title}\n")
    print_row(names)
    print_row(["---"] * len(names))
