"""Everything that is known about a fitted model. The fields are the file's top-level keys."""

import re
from typing import Any

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Ints
from provefit._base.record import Chance, Count, Record, require
from provefit._base.work import Trace
from provefit._certify.certificate import Certificate, check_statements
from provefit._certify.goal import Goal
from provefit._certify.plan import Claim, Plan, Route
from provefit._rules.decision import FamilyName
from provefit._rules.inputs import Number
from provefit._rules.rule import Kind, Rule
from provefit._store.history import Origin, Sketch, Validation
from provefit._tables import ReadOptions
from provefit._tables.table import Column, Label, Profile, Table

FORMAT = 3

_LABEL_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|str|object")


class WeightedSearch(Record, frozen=True):
    """What a search under class weights minimised: the sum of each error's class cost."""

    costs: tuple[int, ...]
    total: int
    lower_bound: Count


class Search(Record, frozen=True):
    """How close the model is to the best of its class.

    Attributes
    ----------
    errors : int
        The model's errors on the rows searched.
    lower_bound : int
        No member of the class makes fewer errors there.
    rows : int
        The number of rows searched.
    on : {"all", "rest", "design", "fresh"}
        They were all rows, the rows that are not design rows, or the design rows; or no search
        was made, and the errors are those on fresh rows.
    among : str
        The class, in words.
    weighted : object or None
        Under `class_weight`: `costs` per class, and their `total` and `lower_bound`.
    """

    errors: Count
    lower_bound: Count
    rows: Count
    on: Route
    among: str
    weighted: WeightedSearch | None = None

    @property
    def gap(self) -> int:
        return self.errors - self.lower_bound

    @property
    def optimal(self) -> bool:
        return self.gap == 0


class FrontierRow(Record, frozen=True):
    """One of the models on offer. The bounds of all rows hold at once.

    `terms` is None for a fit of release 0.1.
    """

    family: FamilyName
    size: Count
    route: Route
    errors: Count
    scored: Count
    gap: Count
    bound: Chance
    class_bounds: tuple[Chance, ...]
    terms: Count | None = None
    card: bool = False
    kind: Kind = "plain"
    decided_share: Chance | None = None


class Run(Record, frozen=True):
    """What a replay needs: the estimator and its settings, the work done, and where it ran.

    `format` is the one that the release which made the fit wrote.
    """

    estimator: str
    settings: dict[str, Any]
    versions: dict[str, str]
    trace: Trace
    platform: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    format: int = FORMAT


class Schema(Record, frozen=True):
    """The declared form of the data.

    `label_type` is the NumPy type of the user's labels. `reading` says how a file was parsed.
    `fingerprint` lets `certify` know the training rows in any order.
    `precomputed` marks a matrix against the training rows, to which two columns were added:
    k(x, x) and the row's position. `diagonal` is k(x, x) if all training rows agreed on it.
    `target` names the labels' column, if it had a name, and `time` that of the follow-up.
    `profiles` are the columns' full
    profiles, which are private.
    """

    columns: tuple[Column, ...]
    named: bool
    classes: tuple[Label, ...]
    label_type: str
    left_out: dict[str, str]
    fingerprint: str = ""
    reading: ReadOptions | None = None
    precomputed: bool = False
    diagonal: float | None = None
    target: str = ""
    sparse: bool = False
    time: str = ""
    profiles: tuple[Profile | None, ...] = ()

    def __post_init__(self) -> None:
        require(len(self.profiles) in (0, len(self.columns)), "a column lacks its profile")
        require(_LABEL_TYPE.fullmatch(self.label_type), "the labels have no known type")
        require(self.labels().tolist() == list(self.classes), "the labels do not fit their type")

    def labels(self) -> np.ndarray:
        """The classes as an array of the user's own type."""
        return np.array(self.classes, dtype=self.label_type)


class Scale(Record, frozen=True):
    """A lender's score: at `score` the odds are `odds` to 1, and each `pdo` more doubles them."""

    pdo: float
    score: float
    odds: float

    def __post_init__(self) -> None:
        require(0 < self.pdo < 1e6 and 0 < self.odds < 1e9, "--pdo and the odds must be positive")
        require(abs(self.score) < 1e9, "the score is too large")


class Model(Record, frozen=True):
    """`frontier[row]` is the model itself.

    `notices` are remarks for whoever reads it, and `warnings` signs that its guarantee is void.
    `order` lists the position that each row had in the user's table, by the rank of its content.
    `sketch` is of the rows that the certificate is about. Those two are private. Without `order`,
    a rule names its rows by rank, and otherwise by position.
    """

    certificate: Certificate
    search: Search
    schema: Schema
    rule: Rule
    plan: Plan
    claim: Claim
    frontier: tuple[FrontierRow, ...]
    row: int
    goal: Goal
    notices: tuple[str, ...]
    run: Run
    warnings: tuple[str, ...] = ()
    order: bytes = b""
    sketch: Sketch | None = None
    origin: Origin | None = None
    validations: tuple[Validation, ...] = ()
    scale: Scale | None = None

    def __post_init__(self) -> None:
        classes = self.schema.classes
        require(len(set(classes)) == len(classes) > 1, "the classes must be two or more")
        self.rule.check(self.schema.columns, len(classes))
        counts = {len(self.certificate.per_class), *(len(r.class_bounds) for r in self.frontier)}
        require(counts == {len(classes)}, "each class needs one bound")
        certified = tuple(entry.label for entry in self.certificate.per_class)
        require(certified == classes, "the certificate is about other classes")
        require(0 < self.certificate.delta < 1, "delta is not between 0 and 1")
        require(0 <= self.claim.option < len(self.plan), "the claim names no option of the plan")
        require(0 <= self.row < len(self.frontier), "the frontier has no such row")
        require(0 <= self.goal.positive < len(classes), "the positive class does not exist")
        for certificate in (self.certificate, *(each.certificate for each in self.validations)):
            check_statements(certificate, self.rule)
        require(self.scale is None or self.rule.one_total, "only a scorecard has a scale")
        require(len(self.order) % 4 == 0, "the order of the rows is cut short")

    @property
    def positions(self) -> Ints:
        """The position that each row had in the user's table, by rank."""
        return np.frombuffer(self.order, "<u4").astype(np.int64)

    def restated(self, prevalence: float | None) -> "Model":
        """To be shown for that share of positives, in place of the one that was saved."""
        if prevalence is None:
            return self
        self.goal.at_prevalence(prevalence, self.schema.classes)  # for its checks
        about = prevalence, self.goal.positive
        others = (replace(v, certificate=v.certificate.restated(*about)) for v in self.validations)
        return replace(self, certificate=self.certificate.restated(*about), validations=(*others,))

    def remark_on(self, new_rows: Table) -> str | None:
        """What the user should know about how these rows are read."""
        filled = any(isinstance(item, Number) for item in self.rule.features.inputs)
        if self.certificate.route == "all" and filled and new_rows.incomplete:
            return "missing cells count as 0, since this model was fitted without design rows"
        return None


def as_order(positions: Ints) -> bytes:
    return positions.astype("<u4").tobytes()
