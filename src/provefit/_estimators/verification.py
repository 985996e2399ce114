"""Hands a file and its data to the independent verifier, and replays the fit on request."""

import os
import warnings
from dataclasses import replace
from typing import Any

from provefit._estimators.data import same_data
from provefit._estimators.storage import model_of, unfitted
from provefit._modelfile.document import as_document, as_model, read_document
from provefit._modelfile.model import Model
from provefit._selection.sample import Sample
from provefit._verify import SETTLED_BY_REPLAY, Check, Verdict, check

_REPLAYED = {
    "rule": "the rule",
    "plan": "the sharing of delta",
    "claim": "the model's share of delta",
    "certificate": "the certificate",
    "search": "the optimality claim",
    "frontier": "the frontier",
}


def verify(model: Any, X: Any, y: Any, groups: Any = None, *, replay: bool = False) -> Verdict:
    """Check a model's certificate against the rows it was fitted on.

    Parameters
    ----------
    model : path of a model file, or a fitted estimator
    X, y, groups : as given to `fit`
    replay : bool, default=False
        Also fit again with the recorded settings, seed and work. That confirms what was learned
        on design rows and the optimality claim, given the same versions and kind of machine.

    Returns
    -------
    Verdict
        `ok` says whether the certificate holds; printing it lists the checks and their limits.
    """
    if isinstance(model, str | os.PathLike):
        document = read_document(model)
        record = as_model(document, model)
    else:
        record = model_of(model)
        document = as_document(record)
    sample = same_data(X, y, groups, record.schema)
    verdict = check(document, sample.table, sample.labels, sample.groups)
    return with_replay(verdict, record, sample) if replay else verdict


def with_replay(verdict: Verdict, model: Model, sample: Sample, verbose: bool = False) -> Verdict:
    if not verdict.ok:
        return verdict
    again = _replayed(model, sample, verbose)
    unchecked = tuple(text for text in verdict.unchecked if text not in SETTLED_BY_REPLAY)
    return replace(
        verdict,
        checks=(*verdict.checks, again),
        unchecked=unchecked if again.passed else verdict.unchecked,
        conditional=verdict.conditional and not again.passed,
    )


def _replayed(model: Model, sample: Sample, verbose: bool) -> Check:
    estimator = unfitted(model, strict=True).set_params(verbose=verbose)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they were given at the first fit
        estimator._fit(sample, model.schema, replayed=model.run.trace)
    again = estimator._on_offer.get(model.row, estimator._model)
    differing = [
        text for key, text in _REPLAYED.items() if getattr(again, key) != getattr(model, key)
    ]
    if not differing:
        return Check("replay", True, "fitting again gives the same model, proof and frontier")
    then, now = model.run.versions, again.run.versions
    changed = [f"{name} {then.get(name)}" for name in now if then.get(name) != now[name]]
    hint = f"; it was fitted with {', '.join(changed)}, which differs from here" if changed else ""
    return Check("replay", False, f"fitting again changes {', '.join(differing)}{hint}")
