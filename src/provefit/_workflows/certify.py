"""Certifying a draft, or a model once more, on rows that it has never met."""

import dataclasses
import warnings
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import special

from provefit._base.arrays import Bools
from provefit._base.errors import CertificateWarning, DataWarning, InputError
from provefit._base.files import PathLike, replacing
from provefit._certify.certificate import missed_targets
from provefit._certify.follow_up import require_follow_up
from provefit._certify.trial import Trial
from provefit._fit.signs import warning_signs
from provefit._fit.subjects import as_separate_draws
from provefit._fit.task import subgroup_cuts
from provefit._report.validation_text import contradiction
from provefit._rules.rule import Rule
from provefit._store.document import read_model, read_sealed, record_in
from provefit._store.drift import drift_notices
from provefit._store.history import Origin, Sketch, order_digest
from provefit._store.model import Model, Schema, as_order
from provefit._store.overlap import (
    FALSE_REFUSALS,
    FITTED_ON,
    NEEDS_FRESH,
    chance_of_recurring,
    refuse_met_rows,
    repeats_among,
    require_groups,
)
from provefit._store.rows import fingerprint
from provefit._store.validations import fresh_certificates, fresh_fields, made_from, met_by
from provefit._tables import digest
from provefit._tables.content import row_keys
from provefit._tables.identifiers import subject_cells, subject_names
from provefit._tables.sample import Sample
from provefit._tables.spelling import counted, level_text
from provefit._tables.verbatim import read_verbatim, require_file
from provefit._workflows.drafts import Draft, as_draft
from provefit._workflows.reading import Flags, read_labelled

# Where more of a table's rows than this repeat each other, a match may well be another subject.
_RARE_REPEATS = 0.005
_COINCIDENCE = 1e-3


class Certified(NamedTuple):
    """`whole` is the model to save, and `view` shows it with the new certificate as its own.

    `contradiction` says how these rows contradict the model's earlier certificate, if they do.
    """

    whole: Model
    view: Model
    contradiction: str | None = None


@dataclass(frozen=True)
class Certification:
    """`name` is what the user calls these rows, and `label` is a name for them if there is none.

    Without a `delta`, a draft is certified at the one that it was made for.
    """

    delta: float | None = None
    seed: int = 0
    name: str | None = None
    label: str = ""
    cuts: Mapping[str, Any] | None = None
    prevalence: float | None = None
    independent: bool = False
    versus_cut: float | None = None

    def of(self, source: Draft | Model, sample: Sample) -> Certified:
        if self.name is not None and not self.name.strip():
            raise InputError("the name of a validation must not be empty")
        draft = as_draft(source) if isinstance(source, Model) else source
        independent = self.independent or draft.independent
        sample = as_separate_draws(sample, independent, grouped=draft.grouped)
        require_groups(draft.grouped, sample.groups)
        met = met_by(source) if isinstance(source, Model) else made_from(draft.origin)
        adds, doubts = adds_validation(source, self.name), []
        # No two certificates of one model may have the same digest.
        if not adds and _equal_by_chance(sample, draft.origin):
            met[0] = met[0]._replace(digest=None)
            doubts.append(
                f"these rows equal {met[0].what}, in another order; with so few kinds of row that "
                "can be chance, but if they are those rows, the guarantee is void"
            )
        refuse_met_rows(sample, sample.content.digest, met, NEEDS_FRESH)
        if draft.origin.made == "fitted" and draft.origin.sketch is None:
            check_unsketched(draft.rule, draft.schema, draft.origin.digest, sample)
        for notice in drift_notices(source, sample.table):
            warnings.warn(notice, DataWarning, stacklevel=4)
        checked = all(each.sketch or not each.digest for each in met)
        if isinstance(source, Draft):
            model = self._model(draft, sample, self.name or self.label, doubts, checked)
            return Certified(model, model)
        name = self._new_name(source) if adds else self.label
        whole = view = self._model(draft, sample, name, doubts, checked)
        if adds:
            whole = replace(source, validations=(*source.validations, *fresh_certificates(view)))
        return Certified(whole, view, contradiction(source.certificate, view.certificate))

    def _new_name(self, model: Model) -> str:
        taken = [each.name for each in fresh_certificates(model)]
        name = self.name or self.label or f"validation {len(taken) + 1}"
        if name in taken:
            raise InputError(
                f"the model has a certificate named {name!r} already; give these rows another "
                "name (--name)"
            )
        return name

    def _model(
        self,
        draft: Draft,
        sample: Sample,
        name: str,
        doubts: Sequence[str],
        overlap_checked: bool,
    ) -> Model:
        draw, by, goal = sample.draw(self.seed), sample.subgroups, draft.goal
        if self.prevalence is not None:
            goal = goal.at_prevalence(self.prevalence, sample.classes)
        if self.versus_cut is not None:
            goal = replace(goal, versus_cut=self.versus_cut)
        require_follow_up(sample, goal)
        trial = Trial(
            sample,
            draw,
            goal,
            self.delta or (draft.estimate.delta if draft.estimate else 0.05),
            digest=sample.content.digest,
            subgroup_cuts=subgroup_cuts(self.cuts, by.columns) if by else {},
            foreign=draft.rule.features.foreign,
            overlap_checked=overlap_checked,
        )
        certified = trial.certify(draft.rule, layout=draft.layout)
        rule, certificate = certified.rule, certified.completed()
        found = () if draft.schema.precomputed else warning_signs(sample, scale_matters=False)
        signs = (*found, *doubts)
        shortfalls = list(missed_targets(certificate, goal))
        for text in (*signs, *shortfalls):
            warnings.warn(text, CertificateWarning, stacklevel=5)
        # A written rule's warnings are about its text, and so outlast the rows it was made from.
        unseen = draft.warnings if draft.origin.made == "written" else ()
        return Model(
            **fresh_fields(rule, certificate, draft.costs),
            schema=draft.schema,
            rule=rule,
            goal=goal,
            notices=(*sample.notices, *unseen, *shortfalls),
            run=draft.run,
            warnings=signs,
            order=as_order(draw.order),
            sketch=Sketch.of(sample),
            origin=replace(draft.origin, certified_on=name),
        )


def _equal_by_chance(sample: Sample, origin: Origin) -> bool:
    """With very few kinds of row, a fresh sample may have the same counts in another order."""
    content = sample.content
    if content.digest != origin.digest or origin.order in ("", order_digest(content.order)):
        return False
    return (
        chance_of_recurring(row_keys(sample.table, sample.labels), origin.sketch) > FALSE_REFUSALS
    )


def adds_validation(source: object, name: str | None) -> bool:
    """Whether a model keeps its certificate beside the new one. A plain fitted one gives it up."""
    if not isinstance(source, Model):
        return False
    return name is not None or bool(fresh_certificates(source))


def read_source(path: PathLike) -> Draft | Model:
    document = read_sealed(path)
    if "draft" in document:
        return record_in(document, "draft", Draft, path)
    return read_model(path)


def check_unsketched(rule: Rule, schema: Schema, known: str | None, sample: Sample) -> None:
    """What can be told without a sketch, which format 1 and precomputed matrices lack."""
    same_values = schema.fingerprint == fingerprint(sample.table, schema.precomputed) != ""
    if same_values or known == digest(sample.table, sample.labels, sample.groups):
        raise InputError(f"these are {FITTED_ON}; {NEEDS_FRESH}")
    if _holds_model_rows(rule, sample):
        text = "some of these rows are not fresh: they went into the model, so the bound is void"
        warnings.warn(text, CertificateWarning, stacklevel=4)


def _holds_model_rows(rule: Rule, sample: Sample) -> bool:
    """Whether a centre or a pair's end recurs here, in values too fine to recur by chance."""
    points = rule.hypothesis.held_points
    fine = [point for point in points if np.count_nonzero(np.array(point) % 1) > 2]
    if not fine:
        return False
    rows = rule.features.encode(sample.table)
    return any((rows == point).all(axis=1).any() for point in fine)


def unmet(sample: Sample, met: Sample) -> Bools:
    """Which rows of `sample` are not from `met`. A group with any such row goes as a whole.

    Dropping every match would also drop fresh rows of the commonest kinds, and bias the rest.
    """
    new, old = (_kinds(rows, sample.subgroups is not None) for rows in (sample, met))
    whole = _holds_all(Counter(new), Counter(old))
    # Of two equal rows it does not matter which goes, unless each takes its group along.
    if whole and sample.groups is None:
        copies = _one_for_each(new, old)
    elif _often_repeats(sample) or (not whole and _often_repeats(met)):
        raise InputError(
            "rows of these tables repeat by chance, so copies cannot be told from fresh rows "
            "here; remove them by their identifiers"
        )
    else:
        # By their cells alone, since a label may have been corrected in between.
        copies = np.isin(row_keys(sample.table), row_keys(met.table))
    if (cells := subject_cells(sample)) is not None:
        names = subject_names(met)
        copies |= np.array([x is not None and level_text(x) in names for x in cells.tolist()])
    if sample.groups is not None:
        copies = np.isin(sample.groups, sample.groups[copies])
    if copies.all():
        raise InputError("no row is left: the model has met them all")
    return ~copies


def leave_out(
    source: Draft | Model, rows: Sample, tables: Sequence[PathLike], given: Flags
) -> Sample:
    """The rows that are in none of these files."""
    roles: Flags = {role: given[role] for role in ("target", "group") if role in given}
    for table in tables:
        fresh = unmet(rows, read_labelled(source, table, roles))
        notice = f"left out {counted(int((~fresh).sum()), 'row')} because of {Path(table).name}"
        warnings.warn(notice, DataWarning, stacklevel=2)
        rows = dataclasses.replace(rows, notices=(*rows.notices, notice)).take(fresh.nonzero()[0])
    return rows


def save_fresh_rows(rows: Sample, data: PathLike, model_path: Path) -> Path:
    """A verifier needs exactly the rows that were certified. Each such table gets its own file."""
    require_file(data)
    assert rows.row_numbers is not None
    text = read_verbatim(data, rows.options).csv(rows.row_numbers)
    endings = chain([".rows.csv"], (f".rows-{number}.csv" for number in count(2)))
    paths = map(model_path.with_suffix, endings)
    path = next(path for path in paths if not path.exists() or path.read_bytes() == text)
    with replacing(path, private=True) as stream:
        stream.write(text)
    return path


def _kinds(rows: Sample, by_subgroup: bool) -> list[Hashable]:
    """Equal for rows that no statement tells apart."""
    keys: list[Hashable] = row_keys(rows.table, rows.labels).tolist()
    if by_subgroup and rows.ties is not None:
        return list(zip(keys, rows.ties.tolist(), strict=True))
    return keys


def _holds_all(new: Counter[Hashable], old: Counter[Hashable]) -> bool:
    """With few kinds of row, any larger table does so by chance.

    Taking the old counts off it would leave the noise of both tables in a few rows.
    """
    if not old <= new:
        return False
    both = np.array(list((new + old).values()))
    return bool(special.bdtr(both // 2, both, old.total() / both.sum()).prod() < _COINCIDENCE)


def _often_repeats(rows: Sample) -> bool:
    return repeats_among(row_keys(rows.table), rows.groups) > _RARE_REPEATS * len(rows.labels)


def _one_for_each(kinds: Sequence[Hashable], wanted: Sequence[Hashable]) -> Bools:
    due, found = Counter(wanted), np.zeros(len(kinds), dtype=bool)
    for row, kind in enumerate(kinds):
        found[row] = due[kind] > 0
        due[kind] -= 1
    return found
