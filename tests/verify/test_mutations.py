"""Random changes to sealed files: each ends in a verdict, and what passes is still true."""

import math
import random
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from provefit import InputError, bounds
from provefit._certify.plan import claim_costs
from provefit._store.document import as_model
from provefit._verify import Case, check
from tests.verify.files import RECIPES, at, change, document_of, resealed, sample_of

WELL_FORMED = 10
SECTIONS = ("rule", "rule", "plan", "claim", "certificate", "search", "schema")
INTEGERS = (0, -1, 1, 2, 119, 120, 2**31, 2**63, -(2**64), 10**400)
FLOATS = (0.0, -0.0, 1.0, -1.0, 5e-324, 1e-200, 1e149, 1.7e308, -1.7e308, 3, 2**53 + 1)
WORDS = (
    *("all", "rest", "design", "fresh", "search", "given", "own", "shared", "free", "cyclic"),
    *("tree", "dyadic", "linear", "rbf", "cosine", "precomputed", "missing", "category", "\ud800"),
)


def paths(value, path):
    """Every path below this one, but only the two ends of a long list."""
    keys = list(value) if isinstance(value, dict) else []
    if isinstance(value, list):
        keys = range(len(value)) if len(value) < 6 else (0, len(value) - 1)
    return [path, *chain.from_iterable(paths(value[key], f"{path}/{key}") for key in keys)]


def variants(value):
    match value:
        case bool():
            return [not value]
        case int():
            return [value + 1, value - 1, None, *INTEGERS]
        case float():
            return [value * 0.999, value / 2, -value, None, *FLOATS]
        case str():
            return WORDS
        case list():
            return [[], value[1:], value[:-1], value[::-1], value + value[-1:], None]
        case dict():
            return [{key: value[key] for key in value if key != gone} for gone in value] or [None]
    return INTEGERS


def mutated(name, rng):
    document = document_of(name)
    for _ in range(rng.choice([1, 1, 2, 3])):
        section = rng.choice(SECTIONS)
        path = rng.choice(paths(document[section], section))
        change(document, path, rng.choice(variants(at(document, path))))
    return resealed(document)


def assert_true(model, honest, sample):
    """By the fitting code's own predictions and tails."""
    certificate = model.certificate
    assert (certificate.errors, certificate.scored) == (honest["errors"], honest["scored"])
    if sample.groups is None:
        draw = replace(sample, precomputed=model.schema.precomputed).draw(certificate.seed)
        rows = draw.other_rows(certificate.n_design_rows)
        if certificate.n_anchor_rows:
            rows = np.setdiff1d(rows, draw.order[list(model.rule.rows)])
        with np.errstate(all="ignore"):
            predicted = model.rule.decide(sample.table.take(rows)).labels
        assert np.count_nonzero(predicted != sample.labels[rows]) == certificate.errors
    level = math.log(certificate.delta) - sum(claim_costs(model.plan, model.claim).values())
    errors = certificate.errors if certificate.group_error is None else 0
    least = bounds.binomial_upper(errors, certificate.scored, level)
    assert certificate.bound >= max(least * (1 - 1e-9), honest["bound"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", RECIPES)
def test_mutations(name):
    rng, sample, honest = random.Random(name), sample_of(name), document_of(name)["certificate"]
    judged = refuted = 0
    while judged < WELL_FORMED or (not refuted and judged < 10 * WELL_FORMED):
        document = mutated(name, rng)
        try:
            model = as_model(document, "the file")
        except InputError:
            continue
        verdict = check(Case(document, sample.table, sample.labels, sample.groups))
        assert str(verdict).encode()
        if verdict.ok:
            assert_true(model, honest, sample)
        judged += 1
        refuted += not verdict.ok
    assert refuted
