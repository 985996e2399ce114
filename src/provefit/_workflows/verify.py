"""Verifying: hands a file and its data to the verifier, and adds what only the data can tell."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._certify.assumptions import assumptions, declarations
from provefit._certify.certificate import Certificate
from provefit._fit.settings import settings_of, supplied
from provefit._fit.signs import signs_for, warning_signs
from provefit._fit.subjects import dependence_signs, grouped_by
from provefit._report import wording
from provefit._report.guarantee_text import unlabelled_sentence
from provefit._report.validation_text import contradiction, contradictions
from provefit._store.document import Document, as_document, as_model, read_document
from provefit._store.model import Model
from provefit._store.private import published
from provefit._store.validations import model_for
from provefit._tables import Table
from provefit._tables.labels import positive_needed
from provefit._tables.sample import Sample
from provefit._tables.spelling import counted, name_key, quoted
from provefit._verify import SETTLED_BY_REPLAY, Case, Check, Verdict, check
from provefit._workflows.expect import Expectation, joint_delta
from provefit._workflows.reading import Flags, labelled_rows, model_options, skipping_by_number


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
    `first` is the model's first certificate, if these rows are those of a validation.
    """

    model: Model
    sample: Sample
    verdict: Verdict
    scored: Ints | None = None
    first: Certificate | None = None


def verify_file(
    model_path: PathLike, data: PathLike, given: Flags, replay: bool = False
) -> Verified:
    """The table is read by its own header. The model file has no say in what its columns are."""
    claimed = Claimed.in_file(model_path)
    model, options = claimed.model, model_options(claimed.model, given)
    compared = [c.comparison.column for c in _certificates(model) if c.comparison]
    options = replace(options, versus=given.get("versus") or next(iter(compared), None))
    if model.schema.named and options.header is False and "header" not in given:
        options = replace(options, header=None)
    plain = replace(options, skipped=(), skip_rows=given.get("skip_rows", ()))
    skipping = skipping_by_number(options)
    sample = None
    if skipping != plain:  # its own table has rows that are no data; a validation's may not
        with suppress(InputError) if Path(data).is_file() else nullcontext():
            found = labelled_rows(model, data, skipping)
            hides_header = model.schema.named and not found.by_name and "header" not in given
            if not Path(data).is_file() or (_certified(model, found) and not hides_header):
                sample = found
    sample = sample or labelled_rows(model, data, plain)
    if "target" in given:  # the reviewer says that this is the column
        sample = dataclasses.replace(sample, target="")
    return verify_sample(claimed, sample, replay=replay, verbose=True)


def verify_sample(
    claimed: Claimed, sample: Sample, *, replay: bool = False, verbose: bool = False
) -> Verified:
    """Check the certificate that is about the rows of `sample`, which may come in any order."""
    if claimed.model.schema.precomputed:
        sample = dataclasses.replace(sample, precomputed=True)
    sample = _certified(claimed.model, sample) or sample
    model = model_for(claimed.model, sample.content.digest)
    if model.certificate.comparison is None:
        sample = dataclasses.replace(sample, versus=None) if sample.versus else sample
    if (subgroups := _stated_subgroups(model, sample)) is not sample.subgroups:
        sample = dataclasses.replace(sample, subgroups=subgroups)
    document = as_document(claimed.model)
    case = Case(
        document,
        sample.table,
        sample.labels,
        sample.groups,
        subgroups,
        claimed.sealed,
        sample.versus,
        sample.time,
    )
    verdict = check(case)
    checks = (*verdict.checks, _names(model, sample))
    verdict = dataclasses.replace(verdict, checks=checks, left_out=sample.left_out)
    if not verdict.ok:
        return Verified(model, sample, verdict)
    # The table may lack a column, such as an identifier, in which the fit saw a sign.
    signs = tuple(dict.fromkeys([*_signs(model, sample), *verdict.warnings, *model.warnings]))
    certificate = replace(
        model.certificate, unlabelled=max(model.certificate.unlabelled, sample.unlabelled)
    )
    given = () if certificate.route == "fresh" else supplied(settings_of(model))
    certificate = replace(certificate, assumptions=assumptions(certificate, given, foreign=False))
    verdict = dataclasses.replace(
        verdict,
        warnings=signs,
        assumptions=certificate.assumptions,
        remarks=tuple(_remarks(claimed.model, certificate, sample)),
        contradicts=contradiction(claimed.model.certificate, certificate) is not None,
    )
    model = replace(model, warnings=signs, certificate=certificate)
    first = claimed.model.certificate
    later = first.digest != certificate.digest
    verified = Verified(model, sample, verdict, case.scored.nonzero()[0], first if later else None)
    if replay and certificate.route != "fresh":
        return _replayed(verified, verbose)
    return verified


def meeting(
    verified: Verified, expectations: Sequence[Expectation]
) -> tuple[dict[str, bool], list[str]]:
    """Whether each condition is certified, and lines that say so. A doubt fails them all."""
    verdict, model = verified.verdict, verified.model
    certificate, sound = model.certificate, verdict.outcome != "fails" and not verdict.warnings
    if not expectations:
        return {}, []
    if not model.goal.named and {each.name for each in expectations} - {"error", "auc", "auc_gain"}:
        raise positive_needed("--expect", model.schema.classes)
    met = {each.text: sound and each.is_met(certificate) for each in expectations}
    lines = [
        f"  {'met' if met[each.text] else 'NOT MET':8}{each.text}: "
        + (f"the certified limit is {each.limit(certificate):.4f}" if sound else "see above")
        for each in expectations
    ]
    confidence = wording.confidence(joint_delta(expectations, certificate))
    if all(met.values()):
        return met, [f"All that was expected holds together, with {confidence} confidence:", *lines]
    return met, ["Not all that was expected is certified:", *lines]


def _certified(model: Model, sample: Sample) -> Sample | None:
    """The sample as one of the model's certificates had it, which may have grouped it unasked."""
    certificates = _certificates(model)
    if sample.content.digest in [each.digest for each in certificates]:
        return sample
    for each in certificates:
        if sample.groups is None and each.group_column in sample.table.identifiers:
            grouped = grouped_by(sample, each.group_column)
            if grouped.content.digest == each.digest:
                return grouped
    return None


def _certificates(model: Model) -> list[Certificate]:
    return [model.certificate, *(each.certificate for each in model.validations)]


def _names(model: Model, sample: Sample) -> Check:
    """The columns were matched by name, so the digest checks those. That leaves the target."""
    claimed = model.schema.target
    if not sample.by_name:
        return Check("names", True, "not checked: the columns were matched by their position")
    if claimed and sample.target and name_key(claimed) != name_key(sample.target):
        found = f"the file predicts {quoted(claimed)}, but these labels are {quoted(sample.target)}"
        return Check("names", False, f"{found}; if that is the same thing, name it with --target")
    return Check("names", True, "the rule's columns and its target have these names in the table")


def _remarks(whole: Model, certificate: Certificate, sample: Sample) -> Iterator[str]:
    yield from contradictions(whole)
    yield from declarations(certificate)
    if certificate.independent and not sample.precomputed:
        yield from (f"Without that declaration: {sign}." for sign in dependence_signs(sample))
    if sample.skipped:
        yield f"Passed over as no data, on the file's word: {counted(sample.skipped, 'row')}."
    if certificate.unlabelled:
        worst = unlabelled_sentence(certificate)
        yield worst or f"Left out for want of a label: {counted(certificate.unlabelled, 'row')}."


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
    dependence = [] if model.certificate.independent else dependence_signs(sample)
    if model.certificate.route == "fresh":
        return (*dependence, *warning_signs(sample, scale_matters=False))
    settings = settings_of(model)
    # Rescaling is harmless to a tree, but only a replay confirms the estimator that a file names.
    if settings.FAMILY == "tree" and model.rule.family != "tree":
        return (*dependence, *warning_signs(sample, scale_matters=True))
    return (*dependence, *signs_for(settings, sample))


def _replayed(verified: Verified, verbose: bool) -> Verified:
    from provefit._workflows.replay import replay  # It loads the learners and the searches.

    model, sample, verdict, scored, _ = verified
    assert scored is not None
    found = replay(model, sample, scored, verbose)
    checks = (*verdict.checks, Check("replay", found.repeated, found.detail))
    verdict = dataclasses.replace(verdict, checks=checks, remedy=found.remedy)
    if not found.repeated:
        return verified._replace(verdict=verdict)
    unchecked = tuple(text for text in verdict.unchecked if text not in SETTLED_BY_REPLAY)
    verdict = dataclasses.replace(verdict, unchecked=unchecked, conditional=False, replayed=True)
    return verified._replace(model=found.model, verdict=verdict)
