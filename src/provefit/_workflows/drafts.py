"""A rule that is ready to be certified, and claims nothing yet."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from provefit._base.errors import InputError
from provefit._base.files import PathLike, check_output, replacing
from provefit._base.record import Chance, Count, Record, require
from provefit._certify.goal import Goal
from provefit._certify.layout import Layout, layout_of
from provefit._rules.rule import Rule
from provefit._store.document import write_document
from provefit._store.history import Origin, Sketch, order_digest
from provefit._store.model import Model, Run, Schema
from provefit._store.outputs import over_record, over_rule, stamped
from provefit._store.rows import new_rows
from provefit._store.validations import costs_of, origin_of
from provefit._store.written.reading import is_rule_file
from provefit._store.written.writing import rule_as_toml
from provefit._tables import Sample
from provefit._workflows.split import DESIGN, split_beside


class Estimate(Record, frozen=True):
    """How a draft is likely to do. None of it is a guarantee.

    Attributes
    ----------
    error : float
        The share of mistakes, from `errors` on `rows` for each class.
    auc : float or None
        For two classes, on the same rows.
    folds : int
        The number of held-out parts that they were counted on, with the rule learned anew for
        each. It is 0 for a written rule, which is counted on the rows it was made from.
    bound, class_bounds, decided_share
        What a certificate at `delta` from `locked` rows, or groups, can be expected to say.
    """

    errors: tuple[Count, ...]
    rows: tuple[Count, ...]
    folds: Count
    locked: Count
    delta: Chance
    bound: Chance
    class_bounds: tuple[Chance, ...]
    decided_share: Chance | None = None
    auc: Chance | None = None

    @property
    def error(self) -> float:
        return sum(self.errors) / max(sum(self.rows), 1)


class Draft(Record, frozen=True):
    """A rule without a certificate, from `provefit.draft`. `provefit.certified` gives it one.

    Attributes
    ----------
    estimate : object or None
        The cross-validated `error`, and the `bound` to expect from the locked rows.
    terms : int
    family : str
    """

    rule: Rule
    schema: Schema
    goal: Goal
    layout: Layout
    origin: Origin
    run: Run
    grouped: bool
    costs: tuple[int, ...] | None = None
    estimate: Estimate | None = None
    card_estimate: Estimate | None = None
    warnings: tuple[str, ...] = ()
    independent: bool = False

    def __post_init__(self) -> None:
        n_classes = len(self.schema.classes)
        require(len(set(self.schema.classes)) == n_classes > 1, "the classes must be two or more")
        self.rule.check(self.schema.columns, n_classes)
        require(0 <= self.goal.positive < n_classes, "the positive class does not exist")
        if (found := self.estimate) is not None:
            counts = {len(found.errors), len(found.rows), len(found.class_bounds)}
            require(counts == {n_classes}, "each class needs one estimate")

    def __repr__(self) -> str:
        error = f", estimated_error={self.estimate.error:.3g}" if self.estimate else ""
        return f"Draft(family={self.family!r}, terms={self.terms}{error})"

    @property
    def terms(self) -> int:
        return self.rule.terms

    @property
    def family(self) -> str:
        return self.rule.family

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        table = new_rows(X, cast(Model, self), "the draft")
        return self.schema.labels()[self.rule.decide(table).labels]

    def describe(self) -> str:
        """The rule, and what to expect of it."""
        from provefit._report.draft_text import describe_draft

        return describe_draft(self)

    def save(
        self, path: PathLike, *, made_from: PathLike | None = None, force: bool = False
    ) -> None:
        """Write the draft as JSON, or to a path that ends in .toml as a rule to edit.

        A TOML file remembers no rows. `made_from` puts in it the path of the table that the draft
        came from, so that `certify` can refuse those rows. Without `force`, only a draft or an
        unedited rule is replaced. The JSON file is as private as the data.
        """
        check_draft_output(path, force=force)
        if not is_rule_file(path):
            write_document({"draft": self}, path)
            return
        source = None if made_from is None else _path_from(Path(path).parent, Path(made_from))
        text = rule_as_toml(
            self.rule, self.schema, self.goal, self.layout, self.costs, self.grouped, source
        )
        with replacing(path) as stream:
            stream.write(stamped(text.encode()))


def check_draft_output(path: PathLike, inputs: Iterable[PathLike] = (), *, force: bool) -> None:
    check_output(
        path, inputs, over_rule if is_rule_file(path) else over_record("draft"), force=force
    )


def _path_from(folder: Path, path: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    path, folder = path.resolve(), folder.resolve()
    return (path if path.drive != folder.drive else Path(os.path.relpath(path, folder))).as_posix()


def origin_in(sample: Sample, made: Literal["drafted", "written"]) -> Origin:
    content = sample.content
    return Origin(made, Sketch.of(sample), content.digest, order=order_digest(content.order))


def as_draft(model: Model) -> Draft:
    """A certified rule as it stands: no threshold of it moves again."""
    return Draft(
        model.rule,
        model.schema,
        model.goal,
        layout_of(model.certificate),
        origin_of(model),
        model.run,
        grouped=model.certificate.groups is not None,
        costs=costs_of(model),
    )


def require_rows(schema: Schema, what: str) -> None:
    if schema.precomputed:
        raise InputError(f"{what} needs the rows' own columns, not a precomputed matrix")


def with_split_classes(sample: Sample, path: PathLike) -> Sample:
    """A design table gets all the classes of its split: a rare one may be wholly locked away."""
    split = split_beside(path, DESIGN)
    same_target = split is not None and split.reading.target == sample.target
    if not (split and same_target and set(sample.classes) < set(split.classes)):
        return sample
    codes = np.array([split.classes.index(label) for label in sample.classes])[sample.labels]
    return dataclasses.replace(sample, labels=codes, classes=split.classes)
