"""What a user may ask of each family, and what each setting must satisfy.

The estimators inherit these fields, and the commands fill them from flags. `AutoClassifier` and
its siblings document them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, Literal, TypeAlias

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._fit.recording import restored
from provefit._rules.rule import CARD_TERMS
from provefit._store.model import Model

MaxTerms: TypeAlias = int | Literal["auto"] | None

READABLE_SIZE = 64

_FRACTION = partial(checks.between, low=0, high=1)
_POSITIVE = partial(checks.between, low=0)
_LEAVES = partial(checks.size, low=1)
_DEPTH = partial(checks.whole, low=0)
_CARD_TERMS = partial(checks.whole, low=1, high=READABLE_SIZE)


def _setting(default: Any, check: Callable[[str, Any], Any]) -> Any:
    """A field that `checked` checks. Where None is the default, it needs no check."""
    return field(default=default, metadata={"check": check})


def _word(default: str, *others: str) -> Any:
    return _setting(default, partial(checks.one_of, words=(default, *others)))


@dataclass(kw_only=True, repr=False, eq=False)
class Settings:
    """What all families share. A field without a check here is checked against the rows."""

    FAMILY: ClassVar[str]
    ESTIMATOR: ClassVar[str]

    max_terms: MaxTerms = _setting(None, checks.max_terms)
    min_sensitivity: float | None = _setting(None, _FRACTION)
    min_specificity: float | None = _setting(None, _FRACTION)
    max_error: float | None = _setting(None, _FRACTION)
    min_npv: float | None = _setting(None, _FRACTION)
    min_ppv: float | None = _setting(None, _FRACTION)
    pos_label: Any = None
    prevalence: float | None = _setting(None, _FRACTION)
    horizon: float | None = _setting(None, _POSITIVE)
    versus_cut: float | None = _setting(None, partial(checks.between, low=-math.inf))
    independent: bool = _setting(False, checks.yes_or_no)
    subgroup_cuts: Any = None
    delta: float = _setting(0.05, _FRACTION)
    design_size: int | float | str = "auto"
    preprocess: Any = _setting(None, checks.transformer)
    criterion: str = _word("bound", "auc", "classical")
    class_weight: Any = None
    effort: float = _setting(1.0, _POSITIVE)
    time_limit: float | None = _setting(None, _POSITIVE)
    n_jobs: int | None = _setting(-1, checks.jobs)
    random_state: Any = 0
    verbose: bool | int = False


@dataclass(repr=False, eq=False)
class AutoSettings(Settings):
    FAMILY, ESTIMATOR = "auto", "AutoClassifier"

    families: Sequence[str] | None = None
    max_size: int | None = _setting(None, partial(checks.whole, low=1))
    _: KW_ONLY
    max_terms: MaxTerms = _setting("auto", checks.max_terms)
    include: Any = None


@dataclass(repr=False, eq=False)
class ScorecardSettings(Settings):
    FAMILY, ESTIMATOR = "scorecard", "ScorecardClassifier"

    max_terms: MaxTerms = _setting(CARD_TERMS, _CARD_TERMS)
    monotonic_cst: Any = None
    _: KW_ONLY
    include: Any = None


@dataclass(repr=False, eq=False)
class RuleListSettings(Settings):
    FAMILY, ESTIMATOR = "rules", "RuleListClassifier"

    max_terms: MaxTerms = _setting(CARD_TERMS, _CARD_TERMS)


@dataclass(kw_only=True, repr=False, eq=False)
class DistanceSettings(Settings):
    """For the families that measure between rows."""

    kernel: Any = None
    scale: Any = "auto"
    gamma: float | str | None = None
    degree: int = 3
    coef0: float = 1.0


@dataclass(repr=False, eq=False)
class SphereSettings(DistanceSettings):
    FAMILY, ESTIMATOR = "spheres", "SphereClassifier"

    n_spheres: Any = _setting("auto", partial(checks.size, low=0))
    _: KW_ONLY
    radii: Any = "own"
    centers: Any = "search"
    inside: Any = None
    metric: Any = "euclidean"


@dataclass(kw_only=True, repr=False, eq=False)
class PairSettings(DistanceSettings):
    FAMILY, ESTIMATOR = "pairs", "PairHyperplaneClassifier"

    kernel: Any = "linear"


@dataclass(repr=False, eq=False)
class LinearSettings(Settings):
    FAMILY, ESTIMATOR = "linear", "LinearClassifier"

    degree: Any = _setting(1, partial(checks.size, low=1))
    _: KW_ONLY
    feature_map: Any = None


@dataclass(repr=False, eq=False)
class TreeSettings(Settings):
    FAMILY, ESTIMATOR = "tree", "TreeClassifier"

    max_leaves: Any = _setting(None, _LEAVES)
    _: KW_ONLY
    max_depth: int | None = _setting(None, _DEPTH)


@dataclass(repr=False, eq=False)
class DyadicSettings(TreeSettings):
    FAMILY, ESTIMATOR = "dyadic", "DyadicTreeClassifier"

    _: KW_ONLY
    box: Any = None
    axes: Any = _word("cyclic", "free")


# Each has a module of the same name in `families`.
BY_FAMILY: dict[str, type[Settings]] = {
    kind.FAMILY: kind
    for kind in (
        AutoSettings,
        ScorecardSettings,
        RuleListSettings,
        SphereSettings,
        PairSettings,
        LinearSettings,
        TreeSettings,
        DyadicSettings,
    )
}


def values_of(settings: Settings) -> dict[str, Any]:
    """By name, without what a user's subclass of an estimator has added."""
    names = sorted(each.name for each in fields(BY_FAMILY[settings.FAMILY]))
    return {name: getattr(settings, name) for name in names}


def checked(settings: Settings) -> Settings:
    """A copy whose values have passed their checks."""
    kind, values = BY_FAMILY[settings.FAMILY], values_of(settings)
    for each in fields(kind):
        left_out = each.default is None and values[each.name] is None
        if "check" in each.metadata and not left_out:
            values[each.name] = each.metadata["check"](each.name, values[each.name])
    return kind(**values)


def settings_of(model: Model, *, strict: bool = False) -> Settings:
    """What the fit of `model` was asked. If `strict`, all that a replay needs must be there."""
    kinds = {kind.ESTIMATOR: kind for kind in BY_FAMILY.values()}
    try:
        return kinds[model.run.estimator](**restored(model.run.settings, strict))
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"the model file is damaged: its settings hold {error}") from None


def is_precomputed(settings: Settings) -> bool:
    """Whether X is a matrix of distances, or of a kernel, between the rows."""
    measures = (getattr(settings, name, None) for name in ("metric", "kernel"))
    return any(checks.is_word(measure, "precomputed") for measure in measures)


def supplied(settings: Settings) -> tuple[str, ...]:
    """What the user brought, and must have chosen without looking at the rows."""
    own = values_of(settings)
    metric, kernel, feature_map = own.get("metric"), own.get("kernel"), own.get("feature_map")
    brought = {
        "centres": not isinstance(own.get("centers", "search"), str),
        "radii": not isinstance(own.get("radii", "own"), str),
        "distance": callable(metric) or checks.is_word(metric, "precomputed"),
        "kernel": kernel is not None and not checks.is_word(kernel, "linear"),
        "feature map": feature_map is not None and not hasattr(feature_map, "fit"),
        "box": own.get("box") is not None,
    }
    return tuple(name for name, present in brought.items() if present)
