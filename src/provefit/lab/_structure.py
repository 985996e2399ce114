"""Checks of section 5.1's assumptions on small samples. They can refute, and cannot prove."""

from itertools import pairwise

import numpy as np

from provefit.lab._family import Family, Sample
from provefit.lab._result import Row

_SAMPLE_ROWS = 4
_PROBES = 10
_TRIALS = 12
_LEMMA_POINTS = 6


def random_sample(rng: np.random.Generator, rows: int, dimension: int, positives: int) -> Sample:
    return Sample(rng.normal(size=(rows, dimension)), rng.permutation(rows) < positives)


def structure(family: Family, size: int, dimension: int, rng: np.random.Generator) -> list[Row]:
    """Classes are compared by what they do on the sample and on a few other points."""
    reordered = shrunk = 0
    for _ in range(_TRIALS):
        rows = max(_SAMPLE_ROWS, min(size, _SAMPLE_ROWS) + 2)
        sample = random_sample(rng, rows, dimension, positives=rows - 1)
        probes = np.vstack([sample.X, rng.normal(size=(_PROBES - rows, dimension))])
        shuffled = sample.take(rng.permutation(rows).tolist())
        fewer = sample.take(np.delete(np.arange(rows), rng.integers(rows)).tolist())
        given, after_shuffle, from_fewer = (
            set(family.labellings(each, size, probes)) for each in (sample, shuffled, fewer)
        )
        reordered += given != after_shuffle
        shrunk += not from_fewer <= given

    whole = random_sample(rng, _LEMMA_POINTS, dimension, positives=_LEMMA_POINTS - 1)
    counts = [len(set(family.by_definition(whole, n, size))) for n in range(1, _LEMMA_POINTS + 1)]
    return [
        _finding(
            "symmetric", not reordered, f"{reordered} of {_TRIALS} shuffles changed the class"
        ),
        _finding("increasing", not shrunk, f"{shrunk} of {_TRIALS} added rows removed a member"),
        _finding(
            "Lemma 14",
            all(fewer <= more for fewer, more in pairwise(counts)),
            f"dichotomies of {_LEMMA_POINTS} points as n grows: {', '.join(map(str, counts))}",
        ),
    ]


def _finding(name: str, holds: bool, evidence: str) -> Row:
    return {"property": name, "holds": holds, "evidence": evidence}
