"""Verifying: hands a file and its data to the verifier, and adds what only the data can tell."""

import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from provefit._base.arrays import Ints
from provefit._base.files import PathLike
from provefit._certify.certificate import assumptions
from provefit._fit.settings import settings_of, supplied
from provefit._fit.signs import signs_for, warning_signs
from provefit._store.document import Document, as_document, as_model, read_document
from provefit._store.model import Model
from provefit._store.private import published
from provefit._store.validations import model_for
from provefit._tables import Table
from provefit._tables.sample import Sample
from provefit._verify import SETTLED_BY_REPLAY, Case, Check, Verdict, check


class Claimed(NamedTuple):
    """A model as anyone can read it, and the document that it came in, whose seal may be broken."""

    model: Model
    sealed: Document

    @classmethod
    def in_file(cls, path: PathLike) -> "Claimed":
        """A private file is never read, so that the author gets the verdict that others get."""
        document = read_document(path)
        return cls(published(as_model(document, path)), document)

    @classmethod
    def of(cls, model: Model) -> "Claimed":
        return cls(published(model), as_document(model))


class Verified(NamedTuple):
    """`model` has the certificate that is about these rows, and its words are worked out anew.

    `scored` are the positions of the scored rows in `sample`, or None if the checks failed.
    """

    model: Model
    sample: Sample
    verdict: Verdict
    scored: Ints | None = None


def verify_sample(
    claimed: Claimed, sample: Sample, *, replay: bool = False, verbose: bool = False
) -> Verified:
    """Check the certificate that is about the rows of `sample`, which may come in any order."""
    precomputed = claimed.model.schema.precomputed
    model = model_for(claimed.model, sample.content.digest)
    subgroups = _stated_subgroups(model, sample)
    if precomputed or subgroups is not sample.subgroups:
        sample = dataclasses.replace(sample, precomputed=precomputed, subgroups=subgroups)
    document = as_document(claimed.model)
    case = Case(document, sample.table, sample.labels, sample.groups, subgroups, claimed.sealed)
    verdict = dataclasses.replace(check(case), left_out=sample.left_out)
    if not verdict.ok:
        return Verified(model, sample, verdict)
    # The table may lack a column, such as an identifier, in which the fit saw a sign.
    signs = tuple(dict.fromkeys([*_signs(model, sample), *verdict.warnings, *model.warnings]))
    assumed = _assumptions(model, sample)
    verified = Verified(
        replace(model, warnings=signs, certificate=replace(model.certificate, assumptions=assumed)),
        sample,
        dataclasses.replace(verdict, warnings=signs, assumptions=assumed),
        case.scored.nonzero()[0],
    )
    if replay and model.certificate.route != "fresh":
        return _replayed(verified, verbose)
    return verified


def _stated_subgroups(model: Model, sample: Sample) -> Table | None:
    """The columns of the certificate's subgroups, if the sample has them all."""
    stated = dict.fromkeys(s.subgroup.column for s in model.certificate.subgroups if s.subgroup)
    given = sample.subgroups
    if not stated or given is None or not set(stated) <= set(given.columns):
        return None
    return given.select([given.columns.index(column) for column in stated])


def _signs(model: Model, sample: Sample) -> tuple[str, ...]:
    if model.schema.precomputed:
        return ()
    if model.certificate.route == "fresh":
        return tuple(warning_signs(sample, scale_matters=False))
    settings = settings_of(model)
    # Rescaling is harmless to a tree, but only a replay confirms the estimator that a file names.
    if settings.FAMILY == "tree" and model.rule.family != "tree":
        return tuple(warning_signs(sample, scale_matters=True))
    return signs_for(settings, sample)


def _assumptions(model: Model, sample: Sample) -> tuple[str, ...]:
    route = model.certificate.route
    given = () if route == "fresh" else supplied(settings_of(model))
    return assumptions(route, sample.groups is not None, given, foreign=False)


def _replayed(verified: Verified, verbose: bool) -> Verified:
    from provefit._workflows.replay import replay  # It loads the learners and the searches.

    model, sample, verdict, scored = verified
    assert scored is not None
    found = replay(model, sample, scored, verbose)
    checks = (*verdict.checks, Check("replay", found.repeated, found.detail))
    verdict = dataclasses.replace(verdict, checks=checks, remedy=found.remedy)
    if not found.repeated:
        return verified._replace(verdict=verdict)
    unchecked = tuple(text for text in verdict.unchecked if text not in SETTLED_BY_REPLAY)
    verdict = dataclasses.replace(verdict, unchecked=unchecked, conditional=False, replayed=True)
    return verified._replace(model=found.model, verdict=verdict)
