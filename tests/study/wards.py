"""Made-up patients, and a score that suits them."""

from pathlib import Path

import numpy as np
import pandas as pd

SCORE = """\
target = "state"

[scorecard]
lines = [
  { if = "age >= 60", points = 2 },
  { if = "marker > 1.5 or missing", points = 3 },
  { if = "ward is b or c", points = 1 },
]
predict = "ill"
at = 3
"""


def by_score(rows):
    points = 2 * (rows.age >= 60) + 3 * ~(rows.marker <= 1.5) + rows.ward.isin(["b", "c"])
    return np.where(points >= 3, "ill", "well")


def patients(n, seed, noise=0.1):
    """The score errs with chance `noise` on each."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": rng.integers(20, 90, n),
            "marker": np.where(rng.random(n) < 0.05, np.nan, rng.gamma(2, 0.5, n).round(4)),
            "ward": rng.choice(list("abcd"), n),
            "weight": rng.normal(75, 12, n).round(2),
            "pulse": rng.integers(50, 120, n),
        }
    )
    ill = (by_score(rows) == "ill") ^ (rng.random(n) < noise)
    return rows.assign(state=np.where(ill, "ill", "well"))


def xy(rows):
    return rows.drop(columns="state"), rows.state


def saved(rows, name):
    rows.to_csv(name, index=False)
    return name


def written(text=SCORE, name="rule.toml"):
    Path(name).write_text(text, encoding="utf-8")
    return name
