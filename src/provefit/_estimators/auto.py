"""One structural risk minimisation over all families, sizes and routes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._estimators.base import READABLE_SIZE, ProvenClassifier, auto_size, auto_work
from provefit._fit.families import entry
from provefit._fit.task import Learning, MaxTerms, Strategy
from provefit._rules.decision import FAMILY_NAMES, FamilyName
from provefit._tables.sample import Sample


@dataclass(repr=False, eq=False)
class AutoClassifier(ProvenClassifier):
    """The shortest card that is about as good as the best model of any family.

    Models learned on design rows and models searched on the other rows compete, each with a
    share of `delta` that is fixed beforehand.

    Parameters
    ----------
    families : sequence of str, optional
        Any of "scorecard", "rules", "linear", "tree", "spheres", "pairs" and "dyadic". All of
        them compete by default.
    max_size : int, optional
        The most spheres, leaves, prototypes or weights. By default 64, or one weight per column.
    max_terms : int, "auto" or None, default="auto"
        A term is one mention of a column in the rule. "auto" gives a card of at most 10, unless
        a longer model is clearly better. A number is a cap. None gives the lowest bound at any
        length, and is the default of the estimators of one family.
    min_sensitivity : float, optional
        Certify at least this sensitivity for `pos_label`, with the fewest false alarms. A
        `CertificateWarning` says so if the data cannot support it. Two classes only.
    min_specificity : float, optional
        The same for the specificity, with the fewest misses.
    max_error : float, optional
        Decide as many rows as can be at this certified error, and leave the others to a person;
        see `refers`.
    min_npv, min_ppv : float, optional
        The same with a target for the rows ruled out, for those ruled in, or both.
    pos_label : label, optional
        The positive class; `classes_[1]` by default.
    subgroup_cuts : dict, optional
        Where to cut numeric `subgroups`, as in `{"age": [50, 65]}`; by default at thirds of the
        design rows.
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
    risk_table_ : DataFrame
        The bands of the score, each with its `rows`, its `rate`, and a `lower` and `upper` limit.
    subgroup_table_ : DataFrame
        Only if `fit` was given `subgroups`.
    family_ : str
    size_ : int
    terms_ : int
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
    """

    families: Sequence[str] | None = None
    max_size: int | None = None
    _: KW_ONLY
    max_terms: MaxTerms = "auto"

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.family import Limits

        most = (
            READABLE_SIZE if self.max_size is None else checks.whole("max_size", self.max_size, 1)
        )
        entries = {name: entry(name) for name in self._names()}
        learners = tuple(name for name in entries if entries[name].among and self._may_learn())
        size = auto_size(bool(learners), most)
        limits = Limits(most, size, self._most_terms(), self._may_use_design_rows())
        searched = tuple(filter(None, (one.searched(limits) for one in entries.values())))
        if not searched and not learners:
            raise InputError(
                f"the families {list(entries)} need design rows, and criterion='bound'; "
                f"design_size is {self.design_size!r} and criterion {self.criterion!r}"
            )
        return Strategy(
            families=searched,
            work=auto_work(sample, bool(learners)),
            fixed=False,
            learning=Learning(learners, most, self.max_size is None) if learners else None,
            transformer=self.preprocess,
            max_size=None if self.max_size is None else most,
        )

    def _names(self) -> list[FamilyName]:
        asked: Any = FAMILY_NAMES if self.families is None else self.families
        asked = list(asked) if isinstance(asked, list | tuple | set) and asked else [asked]
        known = {checks.one_of("each of families", name, FAMILY_NAMES) for name in asked}
        return [name for name in FAMILY_NAMES if name in known]
