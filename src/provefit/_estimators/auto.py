"""One structural risk minimisation over all families, sizes and routes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from provefit._errors import InputError
from provefit._estimators import checks
from provefit._estimators.base import READABLE_SIZE, ProvenClassifier, auto_size, auto_work
from provefit._estimators.fitting import FAMILIES
from provefit._selection.families.family import Family
from provefit._selection.families.linear import LinearFamily
from provefit._selection.families.pairs import PairFamily
from provefit._selection.families.spheres import SphereFamily
from provefit._selection.families.trees import DyadicFamily, TreeFamily
from provefit._selection.sample import Sample
from provefit._selection.task import Learning, Strategy

_WITH_LEARNERS = ("linear", "tree", "spheres")


@dataclass(repr=False, eq=False)
class AutoClassifier(ProvenClassifier):
    """The readable model with the lowest certified error, from any family.

    Models learned on design rows and models searched on the other rows compete, each with a
    share of `delta` that is fixed beforehand.

    Parameters
    ----------
    families : sequence of {"linear", "tree", "spheres", "pairs", "dyadic"}, optional
        The families that compete; all by default.
    max_size : int, optional
        The most spheres, leaves, prototypes or weights. By default 64, or one weight per column.
    min_sensitivity : float, optional
        Certify at least this sensitivity for `pos_label`, with the fewest false alarms. A
        `CertificateWarning` says so if the data cannot support it. Two classes only.
    pos_label : label, optional
        The positive class; `classes_[1]` by default.
    delta : float, default=0.05
        The chance that the certificate is false.
    design_size : int, float or "auto", default="auto"
        The number or fraction of rows (groups, if there are groups) set aside to learn from.
        They are never scored. 0 searches on all rows.
    preprocess : transformer, optional
        Fitted on design rows only, which keeps the certificate valid.
    criterion : {"bound", "classical"}, default="bound"
        Choose the size by the certified bound, or by the published penalty.
    class_weight : dict or "balanced", optional
        Steers the search, and chooses by the per-class bounds.
    effort : float, default=1.0
        Multiplies the counted work after which a search stops, so that a fit repeats exactly.
    time_limit : float, optional
        Seconds, in place of counted work. Compilation does not count.
    n_jobs : int, default=-1
        Threads for the search. An open Dask client is used instead.
    random_state : int or None, default=0
        Seeds the draw of design rows. None draws a fresh seed, which the certificate records.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    certificate_ : Certificate
        `bound`, `class_bounds`, and all they were computed from.
    search_ : object
        `errors`, `lower_bound`, `gap` and `optimal` on the `rows` searched, `among` which class.
    frontier_ : DataFrame
        The other models on offer; see `select`.
    family_ : str
    size_ : int
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
    """

    families: Sequence[str] | None = None
    max_size: int | None = None
    _: KW_ONLY
    min_sensitivity: float | None = None
    pos_label: Any = None

    def _goal(self, sample: Sample) -> tuple[int, float | None]:
        label, target = self.pos_label, self.min_sensitivity
        if target is not None and len(sample.classes) != 2:
            raise InputError(f"min_sensitivity needs two classes, not {len(sample.classes)}")
        if target is not None and not self._may_learn():
            raise InputError("min_sensitivity needs design rows, and criterion='bound'")
        return (
            1 if label is None else checks.class_code("pos_label", label, sample.classes),
            None if target is None else checks.between("min_sensitivity", target, 0, 1),
        )

    def _strategy(self, sample: Sample) -> Strategy:
        most = (
            READABLE_SIZE if self.max_size is None else checks.whole("max_size", self.max_size, 1)
        )
        names = self._names()
        learners = tuple(name for name in names if name in _WITH_LEARNERS and self._may_learn())
        designed, size = self._may_use_design_rows(), auto_size(bool(learners), most)
        searched: dict[str, Family] = {
            "linear": LinearFamily(None, most),
            "tree": TreeFamily(size),
            "spheres": SphereFamily(size, scale=designed),
            "pairs": PairFamily(scale=designed),
            "dyadic": DyadicFamily(size, axes="free"),
        }
        if self.families is None and not designed:
            del searched["dyadic"]  # its box comes from design rows
        return Strategy(
            families=tuple(searched[name] for name in names if name in searched),
            work=auto_work(sample, bool(learners)),
            fixed=False,
            learning=Learning(learners, most, self.max_size is None) if learners else None,
            transformer=self.preprocess,
            max_size=None if self.max_size is None else most,
        )

    def _names(self) -> list[str]:
        asked: Any = FAMILIES if self.families is None else self.families
        asked = list(asked) if isinstance(asked, list | tuple | set) and asked else [asked]
        known = {checks.one_of("each of families", name, FAMILIES) for name in asked}
        return [name for name in FAMILIES if name in known]
