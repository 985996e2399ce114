"""Claims of docs/methods/mathematics.md that no experiment shows."""

import re
from pathlib import Path

import numpy as np
from scipy.stats import hypergeom

from provefit import bounds, lab


def test_equation_3_holds_on_exact_two_sided_tails_wherever_theorem_3_says_anything():
    for m in range(2, 41):
        n, marked, k = np.ogrid[1:m, 0 : m + 1, 0:m]
        chances = hypergeom.pmf(k, m, marked, n)
        gaps = np.abs(k * m - marked * n)  # between the two means, times n * (m - n)
        tails = (chances[..., None] * (gaps[..., None] >= gaps[..., None, :])).sum(axis=2)
        claimed = np.exp(-(gaps**2) / (m * n * (m - n)))
        assert (tails <= claimed)[claimed < 0.5].all()


def test_every_function_that_the_page_names_exists():
    page = (Path(__file__).parents[2] / "docs/methods/mathematics.md").read_text(encoding="utf-8")
    named = re.findall(r"`(bounds|lab)\.(\w+)`", page)
    assert len(named) > 30
    assert all(name in {"bounds": bounds, "lab": lab}[module].__all__ for module, name in named)
