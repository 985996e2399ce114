"""Fitting again from a file's settings, and comparing the numbers. Words are not compared."""

import math
import warnings
from typing import Any, NamedTuple

import msgspec

from provefit._estimators.storage import unfitted
from provefit._modelfile.migrations import format_1_keys
from provefit._modelfile.model import Model
from provefit._selection.sample import Sample

# Another BLAS changes the last digits of weights. Counts of errors must still be the same.
_TOLERANCE = 1e-6
_PARTS = {
    "rule": "the rule",
    "plan": "the sharing of delta",
    "claim": "the model's share of delta",
    "certificate": "the certificate",
    "search": "the optimality claim",
    "frontier": "the frontier",
    "goal": "the goal",
    "sketch": "the sketch of the rows",
}
_WORDS = ("assumptions", "among")


class Replay(NamedTuple):
    """`again` is the new fit's model. `remedy` is set where a difference accuses nobody."""

    again: Model
    repeated: bool
    detail: str
    remedy: str = ""


def replay(model: Model, sample: Sample, verbose: bool) -> Replay:
    estimator = unfitted(model, strict=True).set_params(verbose=verbose)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the verdict gives them
        estimator._fit(sample, model.schema, replayed=model)
    again = estimator._model
    if len(again.frontier) == len(model.frontier):
        again = estimator._on_offer[model.row]
    # Format 1 has no sketch, and its goal was set after the fit.
    parts = [part for part in _PARTS if model.format > 1 or part not in ("goal", "sketch")]
    differing = [p for p in parts if not _agree(getattr(model, p), getattr(again, p), model.format)]
    if not differing:
        return Replay(again, True, "fitting again gives the same model, proof and frontier")
    elsewhere = _differences(model, again)
    if _same_class(model, again):
        claimed, (reached, proved) = _costs(model)[1], _costs(again)
        if reached < claimed:
            return Replay(again, False, "a rule of the class beats the file's lower bound")
        same_frontier = _agree(_other_rows(model), _other_rows(again), model.format)
        if elsewhere and proved >= claimed and same_frontier:
            return Replay(again, True, "searching again proves the same lower bound")
    changed = ", ".join(_PARTS[part] for part in differing)
    return Replay(again, False, f"fitting again changes {changed}", elsewhere)


def _same_class(model: Model, again: Model) -> bool:
    """Whether both come from a search of one class, on the same rows and at the same costs."""

    def searched(one: Model) -> Any:
        kind = [
            getattr(one.rule.hypothesis, name, None) for name in ("metric", "kernel", "low", "high")
        ]
        costs = one.search.weighted and one.search.weighted.costs
        rows = one.certificate.design_rows
        return one.plan, one.claim, one.rule.features, *kind, costs, rows

    by_search = model.certificate.route in ("all", "rest")
    same_size = model.rule.size == again.rule.size or model.search.among == again.search.among
    return by_search and same_size and _agree(searched(model), searched(again), model.format)


def _costs(model: Model) -> tuple[int, int]:
    """The cost of the model's errors, and the lower bound on it."""
    search, weighted = model.search, model.search.weighted
    return (
        (weighted.total, weighted.lower_bound) if weighted else (search.errors, search.lower_bound)
    )


def _other_rows(model: Model) -> tuple[Any, ...]:
    return model.frontier[: model.row] + model.frontier[model.row + 1 :]


def _agree(stored: Any, found: Any, version: int, scale: float = 0.0) -> bool:
    if stored == found:
        return True
    if isinstance(stored, msgspec.Struct) and type(stored) is type(found):
        keys = format_1_keys(stored) if version == 1 else stored.__struct_fields__
        compared = (key for key in keys if key not in _WORDS)
        return all(_agree(getattr(stored, k), getattr(found, k), version) for k in compared)
    if isinstance(stored, tuple) and isinstance(found, tuple) and len(stored) == len(found):
        scale = max((abs(x) for x in found if isinstance(x, float)), default=0.0)
        return all(_agree(a, b, version, scale) for a, b in zip(stored, found, strict=True))
    floats = isinstance(stored, float) and isinstance(found, float)
    return floats and math.isclose(
        stored, found, rel_tol=_TOLERANCE, abs_tol=1e-3 * _TOLERANCE * scale
    )


def _differences(model: Model, again: Model) -> str:
    """What to install, and where to run, so that the fit can repeat. Empty if this is there."""
    then, now = ({**run.versions, **run.platform} for run in (model.run, again.run))
    changed = {name: then[name] for name in now if then.get(name, now[name]) != now[name]}
    if changed.pop("source", None) and "provefit" not in changed:
        changed["provefit"] = f"{then.get('provefit')} (the same commit)"
    if not changed:
        return ""
    wanted = {name: f"{name} {value}" for name, value in changed.items()}
    places = [wanted.pop(name) for name in ("machine", *again.run.platform) if name in wanted]
    steps = [f"install {', '.join(wanted.values())}"] * bool(wanted)
    return " and ".join(steps + [f"run it with {', '.join(places)}"] * bool(places))
