"""A whole study: drafts beside fits, an adaptive analyst, the overlap test and the monitor."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import provefit
from benchmarks.harness import print_header, print_row
from provefit._store.history import Sketch
from provefit._store.overlap import FALSE_REFUSALS, overlap
from provefit._tables import Sample, Table, as_table
from provefit._tables.content import row_keys
from provefit._workflows.monitor import Batch, Log, Watched

DRAFTED = ("australian", "credit", "german", "hmda", "labour", "titanic")
_FLAGS, _EDITS = 12, 200
_WORLD = (np.arange(2**_FLAGS)[:, None] >> np.arange(_FLAGS)) & 1
_RISK = 0.3 + 0.4 * _WORLD[:, 0]
_CLASS_SHARES = [0.3, 0.7]


def run(folder: Path) -> None:
    tables = {path.stem: pd.read_csv(path) for path in sorted((folder / "everyday").glob("*.csv"))}
    drafts({name: tables[name] for name in DRAFTED})
    analysts()
    overlaps(tables)
    alarms()


def drafts(tables: dict[str, pd.DataFrame]) -> None:
    names = ["table", "terms", "expected bound", "certified bound", "bound of a fit"]
    print_header("Split, one default draft and certify, beside a default fit", names)
    for name, frame in tables.items():
        X, y = frame.drop(columns="label"), frame["label"]
        X_design, X_locked, y_design, y_locked = provefit.split(X, y)
        draft = provefit.draft(provefit.AutoClassifier(), X_design, y_design, locked=len(y_locked))
        assert draft.estimate is not None
        bound = provefit.certify(draft, X_locked, y_locked).bound
        fitted = provefit.AutoClassifier().fit(X, y).certificate_.bound
        print_row([name, draft.terms, draft.estimate.bound, bound, fitted])


def analysts() -> None:
    print_header(
        "The best of 200 adaptive edits, at delta 0.1", ["edits answer to", "studies", "false"]
    )
    with tempfile.TemporaryDirectory() as folder:
        for rows, studies in (("design rows", 2000), ("locked rows", 200)):
            runs = (bound_fails(s, Path(folder), rows == "locked rows") for s in range(studies))
            print_row([rows, studies, sum(runs)])


def bound_fails(seed: int, folder: Path, peeking: bool = False) -> bool:
    """One study of 120 rows, sorted by label, in a world where the true error is known exactly."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(len(_WORLD), size=120)
    y = rng.random(len(kinds)) < _RISK[kinds]
    X = pd.DataFrame(_WORLD[kinds], columns=[f"f{j}" for j in range(_FLAGS)])
    X_design, X_locked, y_design, y_locked = provefit.split(X.iloc[np.argsort(y)], np.sort(y))
    X_seen, y_seen = (X_locked, y_locked) if peeking else (X_design, y_design)
    at, *points = _best_of_many(X_seen.to_numpy(), y_seen, rng).tolist()
    lines = ", ".join(f'{{ if = "f{j} > 0", points = {p} }}' for j, p in enumerate(points))
    (folder / "rule.toml").write_text(f"[scorecard]\nlines = [{lines}]\npredict = true\nat = {at}")
    draft = provefit.draft(folder / "rule.toml", X_design, y_design)
    true_error = np.where(_WORLD @ points >= at, 1 - _RISK, _RISK).mean()
    return bool(true_error > provefit.certify(draft, X_locked, y_locked, delta=0.1).bound)


def _best_of_many(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A threshold and then points. Each draft is an edit of the best so far."""

    def errors(card: np.ndarray) -> int:
        return int(((X @ card[1:] >= card[0]) != y).sum())

    best = np.r_[1, 1, np.zeros(_FLAGS - 1, int)]
    for _ in range(_EDITS):
        edited = best + rng.integers(-1, 2, _FLAGS + 1) * (rng.random(_FLAGS + 1) < 0.2)
        best = edited if errors(edited) <= errors(best) else best
    return best


def overlaps(tables: dict[str, pd.DataFrame], splits: int = 100) -> None:
    names = ["table", "fresh", "a tenth met", "the same, re-sorted", "cumulative"]
    print_header(f"New rows refused, in {splits} splits of 4 to 1", names)
    for name, frame in tables.items():
        table, counts = as_table(frame.drop(columns="label")), np.zeros(4, int)
        for seed in range(splits):
            order = np.random.default_rng(seed).permutation(len(table))
            new, old = np.split(order, [len(order) // 5])
            sketch, tenth = (
                Sketch.of(Sample(table.take(old), np.zeros(len(old), int), (0,), None)),
                len(new) // 10,
            )
            rolling = np.r_[old[-tenth:], new[tenth:]]
            given = (new, rolling, np.sort(rolling), order)
            counts += [refused(sketch, table.take(rows)) for rows in given]
        print_row([name, *counts.tolist()])


def refused(sketch: Sketch, table: Table) -> bool:
    return overlap(sketch, table, row_keys(table)).chance < FALSE_REFUSALS


def alarms() -> None:
    rng = np.random.default_rng(0)
    names = ["batch", "false alarms", *(f"delay after {n:,} rows" for n in (0, 2000, 10_000))]
    print_header("The monitor at delta 0.05, with all bounds at 10%", names)
    for batch in (10, 50, 100):
        delays = (median_delay(before, batch, 400, rng) for before in (0, 2000, 10_000))
        print_row([batch, false_alarms(batch, 2000, rng), *delays])


def false_alarms(batch: int, streams: int, rng: np.random.Generator) -> float:
    """The share of streams of 20,000 rows, with every error at its bound, that raise an alarm."""
    rates = np.full(20_000 // batch, 0.1)
    return float(np.mean([_rows_to_alarm(rates, batch, rng) < np.inf for _ in range(streams)]))


def median_delay(before: int, batch: int, streams: int, rng: np.random.Generator) -> float:
    """The rows from a rise of the error from 8% to 20% until an alarm."""
    rates = np.repeat([0.08, 0.2], [before // batch, 1000 // batch])
    return float(np.median([_rows_to_alarm(rates, batch, rng) for _ in range(streams)])) - before


def _rows_to_alarm(rates: np.ndarray, batch: int, rng: np.random.Generator) -> float:
    rows = rng.multinomial(batch, _CLASS_SHARES, size=len(rates))
    errors = rng.binomial(rows, rates[:, None])
    counts = (np.column_stack([part.sum(axis=1), part]).tolist() for part in (errors, rows))
    batches = tuple(Batch("", "", tuple(k), tuple(n)) for k, n in zip(*counts, strict=True))
    log = Log("", 0.05, (Watched(0.1), Watched(0.1, 0), Watched(0.1, 1)), batches)
    raised = (course.raised_at for course in log.courses())
    return batch * (1 + min((at for at in raised if at is not None), default=np.inf))
