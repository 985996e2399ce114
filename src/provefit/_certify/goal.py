"""What the user wants certified."""

from collections.abc import Sequence

from msgspec.structs import replace

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._base.record import Chance, Record
from provefit._tables.labels import positive_needed
from provefit._tables.table import Label


class Goal(Record, frozen=True):
    """The class code that counts as positive, and the targets asked for, if any.

    A sensitivity or a specificity is met by moving the threshold. The others are met by leaving
    rows to a person. `prevalence` is the share of positives among the rows that the model is for,
    if the user gave one. Unless `named`, nothing but the labels' order chose the positive class.
    With a `horizon`, a row is positive if its event came by then. `versus_cut` is where the score
    in use says positive. `ranks` says that the model is judged by its AUC.
    """

    positive: int
    min_sensitivity: Chance | None = None
    min_specificity: Chance | None = None
    max_error: Chance | None = None
    min_npv: Chance | None = None
    min_ppv: Chance | None = None
    prevalence: Chance | None = None
    named: bool = True
    horizon: float | None = None
    versus_cut: float | None = None
    ranks: bool = False

    def at_prevalence(self, prevalence: float, classes: Sequence[Label]) -> "Goal":
        if len(classes) != 2:
            raise InputError(f"a prevalence needs two classes, not {len(classes)}")
        if self.horizon is not None:
            raise InputError("risks by a horizon cannot be restated at a prevalence")
        if not self.named:
            raise positive_needed("prevalence", classes)
        return replace(self, prevalence=checks.between("the prevalence", prevalence, 0, 1))

    @property
    def has_targets(self) -> bool:
        return bool(self.recall or self.errors)

    @property
    def shares(self) -> tuple[float, float] | None:
        """Of the two classes, by their codes, where the model is to be used."""
        if (share := self.prevalence) is None:
            return None
        return (1 - share, share) if self.positive else (share, 1 - share)

    @property
    def recall(self) -> tuple[int, float] | None:
        """The class of which a share must be found, and that share."""
        if self.min_sensitivity is not None:
            return self.positive, self.min_sensitivity
        return None if self.min_specificity is None else (1 - self.positive, self.min_specificity)

    @property
    def errors(self) -> dict[int | None, float]:
        """The most error among decided rows, by the class predicted; None stands for any."""
        if self.max_error is not None:
            return {None: self.max_error}
        values = {1 - self.positive: self.min_npv, self.positive: self.min_ppv}
        return {label: round(1 - v, 15) for label, v in values.items() if v is not None}
