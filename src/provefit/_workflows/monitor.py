"""A log of new batches, and the alarms that follow from it. It may be looked at after each batch.

For a rate q above the bound p, the likelihood ratio of q to p from any start on is a
supermartingale while no row's chance of error exceeds p. So is a mixture over rates and starts,
and by Ville's inequality it ever reaches 1/delta with a chance of at most delta.
"""

import math
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.errors import DataWarning, InputError
from provefit._base.files import PathLike, sole_writer
from provefit._base.record import Chance, Count, Record, require
from provefit._certify.zones import Zone, inside
from provefit._fit.subjects import as_separate_draws
from provefit._store.document import digest_of, read_record, write_document
from provefit._store.history import Sketch
from provefit._store.model import Model
from provefit._store.overlap import Met, chance_of_recurring, refuse_met_rows, require_groups
from provefit._store.validations import fresh_certificates, met_by, validated
from provefit._tables.content import row_keys
from provefit._tables.sample import Sample
from provefit._tables.spelling import listed, quoted
from provefit._workflows.drafts import require_rows

# The error of all rows gets this part of delta, and the other rates share the rest.
_POOLED_SHARE = 2 / 3
# An extract that repeats rows repeats recent ones, so older sketches are dropped from the log.
_SKETCHES_KEPT = 24
# Far stricter than for a certificate, since a log takes hundreds of batches.
_FALSE_REFUSALS = 1e-6
_COINCIDENCE = 1e-3
# The rates that are looked for, as multiples of the bound's odds.
_ODDS_RATIOS = np.array([1.2, 1.6, 2.2, 3.5, 8.0])
# A large rise shows within a few rows whatever its weight, so the middle ones get more.
_WEIGHTS = np.array([0.15, 0.25, 0.4, 0.15, 0.05])
# The weight of all starts after row t is (1 + t / _EARLY_ROWS) ** -0.5. Its long tail keeps a
# late change about as easy to see as an early one.
_EARLY_ROWS = 500


class Watched(Record, frozen=True):
    """The error among rows of class `label` that lie in `zones`; None asks nothing."""

    bound: Chance
    label: Count | None = None
    zones: tuple[Zone, ...] | None = None


class Batch(Record, frozen=True):
    """`errors` and `rows` have a count for each rate that is watched."""

    name: str
    digest: str
    errors: tuple[Count, ...]
    rows: tuple[Count, ...]
    sketch: Sketch | None = None

    def __post_init__(self) -> None:
        pairs = zip(self.errors, self.rows, strict=True)
        require(all(errors <= rows for errors, rows in pairs), "a batch has too many errors")


class Course(NamedTuple):
    """One rate, batch by batch. `evidence` is a logarithm, which raises the alarm at `limit`."""

    watched: Watched
    errors: np.ndarray
    rows: np.ndarray
    evidence: Floats
    limit: float

    @property
    def alarmed(self) -> Bools:
        """An alarm stands once it is raised."""
        return np.maximum.accumulate(self.evidence) >= self.limit

    @property
    def raised_at(self) -> int | None:
        return int(self.alarmed.argmax()) if self.alarmed.any() else None


class Log(Record, frozen=True):
    """`rule` is a digest of the rule and its classes."""

    rule: str
    delta: Chance
    watched: tuple[Watched, ...]
    batches: tuple[Batch, ...] = ()

    def __post_init__(self) -> None:
        require(0 < self.delta < 1, "delta is not between 0 and 1")
        counted = all(len(batch.rows) == len(self.watched) for batch in self.batches)
        require(counted and len(self.watched) > 1, "a batch lacks a count")

    @classmethod
    def of(cls, model: Model, delta: float) -> "Log":
        certificate = model.certificate
        decided = certificate.referral.decided if certificate.referral else ()
        watched = (
            Watched(certificate.headline_error),
            *(Watched(entry.bound, label) for label, entry in enumerate(certificate.per_class)),
            *(Watched(each.error.upper, zones=each.error.zones) for each in decided if each.taken),
        )
        return cls(digest_of((model.rule, model.schema.classes)), delta, watched)

    def courses(self) -> list[Course]:
        shape, others = (len(self.batches), len(self.watched)), len(self.watched) - 1
        errors = np.array([batch.errors for batch in self.batches], np.int64).reshape(shape).T
        rows = np.array([batch.rows for batch in self.batches], np.int64).reshape(shape).T
        shares = [_POOLED_SHARE, *[(1 - _POOLED_SHARE) / others] * others]
        return [
            Course(watched, k, n, log_evidence(k, n, watched.bound), -math.log(self.delta * share))
            for watched, k, n, share in zip(self.watched, errors, rows, shares, strict=True)
        ]

    @property
    def alarm(self) -> bool:
        return any(course.raised_at is not None for course in self.courses())

    def earlier(self, model: Model, sample: Sample, name: str) -> Batch | None:
        """The batch that these rows were counted as, if they were.

        Few rows of few kinds can equal an earlier batch by chance. To drop those would drop the
        most usual batches and raise false alarms, so they are told apart by their names.
        """
        same = [batch for batch in self.batches if batch.digest == sample.content.digest]
        keys = row_keys(sample.table, sample.labels)
        if same and len(self.batches) * chance_of_recurring(keys, model.sketch) < _COINCIDENCE:
            return same[0]
        return next((batch for batch in same if batch.name == name), None)

    def with_batch(self, model: Model, sample: Sample, name: str) -> "Log":
        recent = [Met(f"the rows of {b.name}", b.sketch) for b in self.batches if b.sketch]
        # The rows of a validation whose bounds are not watched are as good as any.
        met = [*reversed(recent), *met_by(replace(model, validations=()))]
        why, digest = "only new rows may be counted", sample.content.digest
        refuse_met_rows(sample, digest, met, why, _FALSE_REFUSALS)
        scored = sample.draw(0).other_rows(0)
        said, truth = model.rule.place(sample.table.take(scored)), sample.labels[scored]
        among = np.ones((len(self.watched), len(truth)), dtype=bool)
        for rows, watched in zip(among, self.watched, strict=True):
            rows &= watched.label is None or truth == watched.label
            rows &= watched.zones is None or inside(watched.zones, said)
        errors, counts = (
            tuple(flags.sum(axis=1).tolist()) for flags in (among & (said.labels != truth), among)
        )
        batches = [*self.batches]
        batches.append(Batch(name, digest, errors, counts, Sketch.of(sample)))
        if len(batches) > _SKETCHES_KEPT:
            batches[-_SKETCHES_KEPT - 1] = replace(batches[-_SKETCHES_KEPT - 1], sketch=None)
        return replace(self, batches=tuple(batches))


class Watch:
    """A model with its log, which is kept in the file at `path` if there is one."""

    def __init__(
        self, model: Model, path: PathLike | None, delta: float | None, against: str | None
    ) -> None:
        require_rows(model.schema, "a monitor")
        if model.goal.horizon is not None:
            raise InputError("a monitor needs known labels; validate a censored model with certify")
        self.model, self.path = model if against is None else _named(model, against), path
        self.log = _open_log(path, self.model, delta)

    def add(self, sample: Sample, name: str | None, independent: bool) -> Batch | None:
        """The batch that these rows were counted as before, if they were."""
        grouped = self.model.certificate.groups is not None
        sample = as_separate_draws(sample, independent, grouped=grouped)
        require_groups(grouped, sample.groups)
        with sole_writer(self.path):
            if self.path is not None:
                self.log = _open_log(self.path, self.model, self.log.delta)
            name = f"batch {len(self.log.batches) + 1}" if name is None else str(name)
            if earlier := self.log.earlier(self.model, sample, name):
                return earlier
            log = self.log.with_batch(self.model, sample, name)
            if self.path is not None:
                write_document({"log": log}, self.path)
            self.log = log
        if self.model.sketch is None:
            unchecked = "without the model's private file, rows that it has met may go unnoticed"
            warnings.warn(unchecked, DataWarning, stacklevel=3)
        return None


def _named(model: Model, name: str) -> Model:
    known = {each.name: each for each in fresh_certificates(model)}
    if name not in known:
        others = f"it has {listed(known)}" if known else "it has none"
        raise InputError(f"the model has no validation named {quoted(name)}; {others}")
    return validated(model, known[name])


def _open_log(path: PathLike | None, model: Model, delta: float | None) -> Log:
    """The log at `path`, which must be of this model, or else an empty one."""
    empty = Log.of(model, 0.05 if delta is None else delta)
    if path is None or not Path(path).exists():
        return empty
    log = read_record(path, "log", Log)
    if (log.rule, log.watched) != (empty.rule, empty.watched):
        other = "another model" if log.rule != empty.rule else "other bounds of this model"
        raise InputError(f"{path} watches {other}; start a new log")
    if delta not in (None, log.delta):
        raise InputError(f"{path} was started with delta {log.delta}, which cannot be changed")
    return log


def log_evidence(errors: Ints, rows: Ints, bound: float) -> Floats:
    """The log of the mixture after each batch. Batches lie along the last axis.

    A change may start with any batch. Only counts enter, so a batch's order does not matter.
    """
    if bound >= 1:
        return np.zeros(rows.shape)
    # The log likelihood ratio of all rows so far, for each rate along a new first axis.
    ratios = _ODDS_RATIOS.reshape(-1, *[1] * rows.ndim)
    gained = errors * np.log(ratios) - rows * np.log1p(bound * (ratios - 1))
    so_far, seen = gained.cumsum(axis=-1), rows.cumsum(axis=-1)
    waiting = _later_starts(seen)
    with np.errstate(divide="ignore"):  # a batch without rows starts nothing
        starts = np.log(_later_starts(seen - rows) - waiting)
    started = so_far + np.logaddexp.accumulate(starts - (so_far - gained), axis=-1)
    mixed = np.logaddexp.reduce(started + np.log(_WEIGHTS).reshape(ratios.shape), axis=0)
    return np.logaddexp(mixed, np.log(waiting))


def _later_starts(seen: Ints) -> Floats:
    return (1 + seen / _EARLY_ROWS) ** -0.5
