"""Hands a file and its data to the independent verifier, and adds what only the data can tell."""

import os
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from provefit._certify.certificate import assumptions
from provefit._certify.statements.floor import Floor
from provefit._estimators.storage import model_of
from provefit._fit.settings import settings_of, supplied
from provefit._fit.signs import signs_for, warning_signs
from provefit._store.document import Document, as_document, as_model, read_document
from provefit._store.model import Model, as_order
from provefit._store.rows import same_data, subgroup_columns
from provefit._store.validations import model_for
from provefit._tables import Table
from provefit._tables.sample import Sample
from provefit._verify import SETTLED_BY_REPLAY, Check, Verdict, check

_SORTED = (
    "the rows are sorted by label, and release 0.1 gave all such tables the same draw, which can "
    "void the guarantee unless the seed was random; fit again with this release"
)


def verify(
    model: Any, X: Any, y: Any, groups: Any = None, *, replay: bool = False, subgroups: Any = None
) -> Verdict:
    """Check a model's certificate against the rows it was fitted on.

    Parameters
    ----------
    model : path of a model file, or a fitted estimator
    X, y, groups, subgroups : as given to `fit`, with the rows in any order
        Without `subgroups`, the counts in them stay unchecked.
    replay : bool, default=False
        Also fit again with the recorded settings, seed and work. That confirms what was learned
        on design rows and the optimality claim.

    Returns
    -------
    Verdict
        `outcome` says whether the certificate holds; printing it lists the checks and their limits.
    """
    if isinstance(model, str | os.PathLike):
        document = read_document(model)
        record = as_model(document, model)
    else:
        record = model_of(model)
        document = as_document(record)
    sample = same_data(X, y, groups, record.schema)
    sample = replace(sample, subgroups=subgroup_columns(subgroups, X, len(sample.labels)))
    used = {column.name for column in record.schema.columns}
    given = getattr(X, "columns", ()) if record.schema.named else ()
    left_out = {str(name): "not read" for name in given if str(name) not in used}
    return examined(document, record, sample, left_out, replay)[2]


def examined(
    document: Document,
    model: Model,
    sample: Sample,
    left_out: dict[str, str],
    replay: bool,
    verbose: bool = False,
) -> tuple[Model, Sample, Verdict]:
    """The model with its words worked out anew, the rows in the order of the fit, and the verdict.

    `left_out` names the columns of the user's table that the model does not read.
    """
    model = model_for(model, sample.content.digest)
    given = replace(sample, precomputed=model.schema.precomputed, subgroups=_stated(model, sample))
    sample = _in_fitted_order(given, model)
    verdict = check(document, sample.table, sample.labels, sample.groups, sample.subgroups)
    verdict = replace(verdict, reordered=sample is not given, left_out=left_out)
    if not verdict.ok:
        return model, sample, verdict
    # The table may lack a column, such as an identifier, in which the fit saw a sign.
    signs = tuple(dict.fromkeys([*_signs(model, sample), *model.warnings]))
    assumed = _assumptions(model, sample)
    verdict = replace(verdict, warnings=signs, assumptions=assumed)
    certificate = msgspec.structs.replace(model.certificate, assumptions=assumed)
    order = model.order  # a validation records none, and takes its rows as they come
    if model.format > 1 and not order:
        order = as_order(sample.content.order)
    model = msgspec.structs.replace(model, warnings=signs, certificate=certificate, order=order)
    if not replay or model.certificate.route == "fresh":
        return model, sample, verdict
    model, verdict = _with_replay(model, sample, verdict, verbose)
    return model, sample, verdict


def _stated(model: Model, sample: Sample) -> Table | None:
    """The columns of the certificate's subgroups, if the sample has them all."""
    stated = dict.fromkeys(s.subgroup.column for s in model.certificate.subgroups if s.subgroup)
    given = sample.subgroups
    if not stated or given is None or not set(stated) <= set(given.columns):
        return None
    return given.select([given.columns.index(column) for column in stated])


def _in_fitted_order(sample: Sample, model: Model) -> Sample:
    """Nothing rests on this step: the verifier checks the rows as they come out of it."""
    positions, ranks = model.positions, np.arange(len(sample.labels))
    if not np.array_equal(np.sort(positions), ranks):
        return sample
    placed = sample.content.order[np.argsort(positions)]
    if sample.content.digest != model.certificate.digest or (placed == ranks).all():
        return sample
    moved = sample.take(placed)
    # Subgroups that are absent here ordered the rows that are alike, so those stay where they are.
    alike = np.array_equal(sample.keys[placed], sample.keys) and sample.ties is None
    return sample if alike and np.array_equal(moved.groups, sample.groups) else moved  # type: ignore[arg-type]


def _signs(model: Model, sample: Sample) -> tuple[str, ...]:
    if model.schema.precomputed:
        return ()
    if model.certificate.route == "fresh":
        return tuple(warning_signs(sample, scale_matters=False))
    settings = settings_of(model)
    # Rescaling is harmless to a tree, but only a replay confirms the estimator that a file names.
    misnamed = settings.FAMILY == "tree" and model.rule.family != "tree"
    signs = (
        warning_signs(sample, scale_matters=True) if misnamed else [*signs_for(settings, sample)]
    )
    is_sorted = np.count_nonzero(np.diff(sample.labels)) < len(sample.classes)
    if model.format == 1 and model.certificate.design_rows and is_sorted:
        signs.append(_SORTED)
    return tuple(signs)


def _assumptions(model: Model, sample: Sample) -> tuple[str, ...]:
    route = model.certificate.route
    given = () if route == "fresh" else supplied(settings_of(model))
    return assumptions(route, sample.groups is not None, given, foreign=False)


def _with_replay(
    model: Model, sample: Sample, verdict: Verdict, verbose: bool
) -> tuple[Model, Verdict]:
    from provefit._estimators.replay import replay

    compared = model.certificate
    if sample.subgroups is None:
        compared = msgspec.structs.replace(compared, subgroups=())
    found = replay(msgspec.structs.replace(model, certificate=compared), sample, verbose)
    checks = (*verdict.checks, Check("replay", found.repeated, found.detail))
    verdict = replace(verdict, checks=checks, remedy=found.remedy)
    if not found.repeated:
        return model, verdict
    unchecked = tuple(text for text in verdict.unchecked if text not in SETTLED_BY_REPLAY)
    search = msgspec.structs.replace(model.search, among=found.again.search.among)
    certificate = msgspec.structs.replace(model.certificate, floor=_named_floor(model, found.again))
    return (
        msgspec.structs.replace(model, search=search, certificate=certificate),
        replace(verdict, unchecked=unchecked, conditional=False, replayed=True),
    )


def _named_floor(model: Model, again: Model) -> Floor | None:
    """The file's floor, with the name that the replay gave its class."""
    floor, found = model.certificate.floor, again.certificate.floor
    return msgspec.structs.replace(floor, among=found.among) if floor and found else None
