"""Hyperplanes from pairs of rows, and all hyperplanes."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from sklearn.pipeline import make_pipeline

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._base.work import WORK_PER_SECOND
from provefit._estimators.base import FIXED_SIZE_WORK, READABLE_SIZE, ProvenClassifier, auto_work
from provefit._fit.families.geometry import kernel_choice
from provefit._fit.task import Learning, Strategy
from provefit._tables.sample import Sample

# Where a proof is within reach at all it comes quickly, and more work buys little.
_LINEAR_WORK = 5 * WORK_PER_SECOND


@dataclass(kw_only=True, repr=False, eq=False)
class PairHyperplaneClassifier(ProvenClassifier):
    """The best hyperplane at right angles to the line between two rows.

    With more than two classes, an ordered list of such hyperplanes. A saved model holds the rows.

    Parameters
    ----------
    kernel : {"linear", "rbf", "polynomial", "precomputed"} or callable, default="linear"
    scale : {"auto", "standard"} or None, default="auto"
        Standardise the columns on design rows. "auto" does so unless the kernel is precomputed,
        `preprocess` is set or `design_size` is 0.
    gamma : float or "scale", optional
        For the RBF and polynomial kernels; 1 / n_features by default. "scale" uses design rows.
    degree : int, default=3
    coef0 : float, default=1.0
        For the polynomial kernel.

    The other parameters and the attributes are those of `AutoClassifier`.
    """

    kernel: Any = "linear"
    scale: Any = "auto"
    gamma: float | str | None = None
    degree: int = 3
    coef0: float = 1.0

    def _precomputed(self) -> bool:
        return checks.is_word(self.kernel, "precomputed")

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.pairs import PairFamily

        name = "linear" if self.kernel is None else self.kernel
        kernel = kernel_choice(name, self.gamma, self.degree, self.coef0)
        family = PairFamily(kernel, self._scaled(self.scale))
        return Strategy((family,), FIXED_SIZE_WORK, fixed=True, transformer=self.preprocess)


@dataclass(repr=False, eq=False)
class LinearClassifier(ProvenClassifier):
    """The hyperplane that makes the fewest errors, on the columns or on features of them.

    With a fixed degree, the search runs on all rows and is certified by hypergeometric tail
    inversion. If `design_size` is given, it runs on the design rows and the others score it.

    Parameters
    ----------
    degree : int or "auto", default=1
        Use all products of up to this many columns. "auto" chooses by `criterion`, and lets
        regularised models learned on design rows compete. With `max_terms`, they compete at
        degree 1 too.
    feature_map : callable or transformer, optional
        A callable maps a matrix of rows to a matrix of features, row by row, and must be chosen
        without seeing the data. A transformer is fitted on design rows.

    The other parameters and the attributes are those of `AutoClassifier`.
    """

    degree: int | str = 1
    _: KW_ONLY
    feature_map: Any = None

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.linear import LinearFamily

        degree = checks.size("degree", self.degree, 1)
        function, transformer = self.feature_map, self.preprocess
        if hasattr(function, "fit"):
            fitted = checks.transformer("feature_map", function)
            transformer = fitted if transformer is None else make_pipeline(transformer, fitted)
            function = None
        elif function is not None and not callable(function):
            raise InputError(f"feature_map must be a function or a transformer, not {function!r}")
        # The search weighs every column, so only a learner can keep to a few terms.
        fixed = degree is not None and (degree > 1 or self.max_terms is None)
        learning = not fixed and function is None and self._may_learn()
        asked = not checks.is_word(self.design_size, "auto") and self._may_use_design_rows()
        return Strategy(
            families=(LinearFamily(degree, READABLE_SIZE, function),),
            work=_LINEAR_WORK if fixed else auto_work(sample, learning),
            fixed=fixed,
            learning=Learning(("linear",), READABLE_SIZE, prototypes=False) if learning else None,
            search_design=fixed and asked,
            transformer=transformer,
        )
