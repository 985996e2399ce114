"""Fitting again from a file's settings, and comparing the numbers. Words are not compared."""

import dataclasses
import math
import warnings
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Ints
from provefit._certify.layout import design_bands
from provefit._certify.statements.estimates import fit_estimates
from provefit._certify.zones import Observed
from provefit._fit.families.family import equal_costs
from provefit._fit.settings import settings_of
from provefit._store.model import Model
from provefit._store.private import published
from provefit._tables.sample import Sample
from provefit._workflows.fit import fit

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
}
_WORDS = ("assumptions", "among", "group_column", "unlabelled", "column")


class Replay(NamedTuple):
    """`model` is the file's, with the names that the new fit gave its classes.

    `remedy` is set where a difference accuses nobody.
    """

    model: Model
    repeated: bool
    detail: str
    remedy: str = ""


def replay(model: Model, sample: Sample, scored: Ints, verbose: bool) -> Replay:
    """`model` is as published, and `scored` are the positions of its scored rows."""
    settings = dataclasses.replace(settings_of(model, strict=True), verbose=verbose)
    said = model.certificate
    if model.goal.named and settings.pos_label is None:  # earlier releases did not ask for it
        settings.pos_label = model.schema.classes[model.goal.positive]
    sample = dataclasses.replace(sample, independent=said.independent)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the verdict gives them
        offers = fit(settings, sample, replayed=model)
    again = published(offers[model.row] if len(offers) == len(model.frontier) else offers.chosen)
    stated = model
    if sample.subgroups is None:
        stated = replace(model, certificate=replace(model.certificate, subgroups=()))
    if sample.versus is None:
        stated = replace(stated, certificate=replace(stated.certificate, comparison=None))
    differing = [p for p in _PARTS if not _agree(getattr(stated, p), getattr(again, p))]
    if not differing:
        return _confirmed(model, again, "fitting again gives the same model, proof and frontier")
    elsewhere = _differences(model, again) or _other_form(model, sample)
    if _same_class(model, again):
        if _costs(again)[0] < _costs(model)[1]:
            return Replay(model, False, "a rule of the class beats the file's lower bound")
        proved = elsewhere and _proves_as_much(model, again)
        if proved and _confirms_the_rest(stated, again, sample, scored):
            return _confirmed(model, again, "searching again proves the same lower bound")
    changed = ", ".join(_PARTS[part] for part in differing)
    return Replay(model, False, f"fitting again changes {changed}", elsewhere)


def _confirmed(model: Model, again: Model, detail: str) -> Replay:
    floor, found = model.certificate.floor, again.certificate.floor
    floor = replace(floor, among=found.among) if floor and found else None
    named = replace(
        model,
        search=replace(model.search, among=again.search.among),
        certificate=replace(model.certificate, floor=floor),
    )
    return Replay(named, True, detail + _other_names(model, again))


def _same_class(model: Model, again: Model) -> bool:
    """Whether both come from a search of one class, on the same rows and at the same costs."""

    def searched(one: Model) -> Any:
        kind = [
            getattr(one.rule.hypothesis, name, None) for name in ("metric", "kernel", "low", "high")
        ]
        costs = one.search.weighted and one.search.weighted.costs
        rows = one.certificate.digest, one.certificate.seed, one.certificate.n_design_rows
        return one.plan, one.claim, one.rule.features, *kind, costs, rows

    by_search = model.certificate.route in ("all", "rest")
    # The class of a rule list counts its terms, and not its clauses.
    lengths = {(one.rule.size, one.rule.terms) for one in (model, again)}
    same_size = len(lengths) == 1 or model.search.among == again.search.among
    return by_search and same_size and _agree(searched(model), searched(again))


def _costs(model: Model) -> tuple[int, int]:
    """The cost of the model's errors, and the lower bound on it."""
    search, weighted = model.search, model.search.weighted
    return (
        (weighted.total, weighted.lower_bound) if weighted else (search.errors, search.lower_bound)
    )


def _proves_as_much(model: Model, again: Model) -> bool:
    def proved(one: Model) -> tuple[float, ...]:
        floor = one.certificate.floor
        return _costs(one)[1], one.search.lower_bound, floor.bound if floor else 0.0

    return all(new >= old for new, old in zip(proved(again), proved(model), strict=True))


def _confirms_the_rest(model: Model, again: Model, sample: Sample, scored: Ints) -> bool:
    """Where another member of the class was found: all else that the verifier took on trust."""
    rule, row, risks = model.rule, model.frontier[model.row], model.certificate.risks
    return (
        risks is not None
        and (row.terms, row.card, row.kind) == (rule.terms, rule.is_card, rule.kind)
        and _agree(_apart_from_the_rule(model), _apart_from_the_rule(again))
        and _agree(
            (risks.planned or risks.zones, risks.estimates),
            _bands_and_estimates(model, sample, scored),
        )
    )


def _other_rows(model: Model) -> tuple[Any, ...]:
    return model.frontier[: model.row] + model.frontier[model.row + 1 :]


def _apart_from_the_rule(model: Model) -> tuple[Any, ...]:
    said = model.certificate
    walks = said.referral and tuple(each.walk for each in said.referral.decided)
    subgroups = tuple(statement.subgroup for statement in said.subgroups)
    stated = said.delta, said.seed, said.risks and said.risks.agree, walks, subgroups
    return *stated, model.goal, _other_rows(model)


def _bands_and_estimates(model: Model, sample: Sample, scored: Ints) -> tuple[Any, ...]:
    """As a fit would have made them for the file's own rule."""
    rule, said, n_classes = model.rule, model.certificate, len(sample.classes)
    draw = sample.draw(said.seed)
    taken, drawn = draw.design_rows(draw.n_units)[: said.n_design_rows], draw.other_rows(0)
    drawn = drawn[~np.isin(drawn, taken)]
    cut_on_design = len(taken) and said.tail == "binomial"
    design = sample.rows(taken, equal_costs(n_classes)) if cut_on_design else None
    scored = drawn[np.isin(drawn, scored)]
    table, bands = sample.table.take(scored), said.risks.bands if said.risks else ()
    return (
        design_bands(rule, design, len(drawn), n_classes, model.goal.positive),
        fit_estimates(
            rule, table, Observed(rule.place(table), sample.labels[scored]), n_classes, bands
        ),
    )


def _other_names(model: Model, again: Model) -> str:
    """A file may word a class otherwise, but its words must not pass for confirmed."""
    claims = {
        "lower bound": (model.search, again.search),
        "floor": (model.certificate.floor, again.certificate.floor),
    }
    return "".join(
        f"; the {name} is about {found.among}, whatever the file calls them"
        for name, (stored, found) in claims.items()
        if stored and found and stored.among != found.among
    )


def _agree(stored: Any, found: Any, scale: float = 0.0) -> bool:
    if stored == found:
        return True
    if isinstance(stored, msgspec.Struct) and type(stored) is type(found):
        compared = (key for key in stored.__struct_fields__ if key not in _WORDS)
        return all(_agree(getattr(stored, k), getattr(found, k)) for k in compared)
    if isinstance(stored, tuple) and isinstance(found, tuple) and len(stored) == len(found):
        scale = max((abs(x) for x in found if isinstance(x, float)), default=0.0)
        return all(_agree(a, b, scale) for a, b in zip(stored, found, strict=True))
    floats = isinstance(stored, float) and isinstance(found, float)
    return floats and math.isclose(
        stored, found, rel_tol=_TOLERANCE, abs_tol=1e-3 * _TOLERANCE * scale
    )


def _other_form(model: Model, sample: Sample) -> str:
    """A sparse table is learned from in another way."""
    was_sparse = model.schema.sparse
    same = was_sparse == (sample.table.sparse is not None)
    return "" if same else f"give it a {'sparse' if was_sparse else 'dense'} table"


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
    steps = [f"install {', '.join(wanted.values())}"] if wanted else []
    if places:
        steps.append(f"run it with {', '.join(places)}")
    return " and ".join(steps)
