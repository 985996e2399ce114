"""The user's `preprocess`, fitted on design rows and stored as plain arrays where possible."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import decomposition, feature_selection, preprocessing
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._rules.features import Features, require_row_by_row
from provefit._rules.inputs import Input, Transformed, as_features, as_given, learn_inputs
from provefit._rules.steps import (
    Polynomial,
    Project,
    Select,
    Standardize,
    Step,
    UnitLength,
    as_matrix,
    as_vector,
)
from provefit._tables import Table

if TYPE_CHECKING:
    from provefit._learners.design import Design


def preprocessed_features(design: "Design", transformer: Any, seed: int) -> Features:
    """Filled-in values, flags and levels, followed by the transformer."""
    inputs = learn_inputs(design.table)
    try:
        return _preprocessed(inputs, design, seeded_clone(transformer, seed))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"preprocess could not be fitted on the {len(design.labels)} design rows "
            f"(design_size sets their number): {error}"
        ) from error


def runs_foreign_code(transformer: Any) -> bool:
    """Whether some part of the transformer has no form as plain arrays."""
    return not all(_converter(stage) for stage in _picker_and_stages(transformer)[1])


def addresses_columns(transformer: Any) -> bool:
    """Whether the transformer may pick columns by name, place or type, and so must get them all."""
    return runs_foreign_code(transformer) or _picker_and_stages(transformer)[0] is not None


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy whose unset seeds are set, so that a fit repeats."""
    copy = clone(estimator)
    settings = copy.get_params().items()
    if any(isinstance(part, FrozenEstimator) for part in (copy, *dict(settings).values())):
        raise InputError(
            "a FrozenEstimator stays fitted, perhaps to rows that would be scored; "
            "to bound a fitted model from fresh rows, use provefit.certify"
        )
    unset = [key for key, value in settings if key.endswith("random_state") and value is None]
    copy.set_params(**dict.fromkeys(unset, seed % 2**32))
    return copy


def _preprocessed(inputs: tuple[Input, ...], design: "Design", transformer: Any) -> Features:
    if runs_foreign_code(transformer):
        return _opaque(design, transformer)
    picker, stages = _picker_and_stages(transformer)
    features = Features(_picked(inputs, picker, design.table) if picker else inputs)
    for stage in stages:
        stage.fit(features(design.table).copy(), design.labels)
        converter = _converter(stage)
        assert converter is not None
        features = features.then(*converter(stage))
    return _without_bias(features)


def _without_bias(features: Features) -> Features:
    """A column of ones matters to later steps, and to no hypothesis."""
    last = features.steps[-1] if features.steps else None
    if not isinstance(last, Polynomial):
        return features
    return Features(
        features.inputs, (*features.steps[:-1], Polynomial(tuple(filter(None, last.terms))))
    )


def _picker_and_stages(transformer: Any) -> tuple[ColumnTransformer | None, list[Any]]:
    stages = list(_stages(transformer))
    return (stages[0], stages[1:]) if stages and _only_picks_columns(stages[0]) else (None, stages)


def _stages(transformer: Any) -> Iterator[Any]:
    if type(transformer) is Pipeline:
        for _, stage in transformer.steps:
            yield from _stages(stage)
    elif transformer not in (None, "passthrough"):
        yield transformer


def _opaque(design: "Design", transformer: Any) -> Features:
    table, held = design.table, Opaque(transformer, "preprocess")
    transformer.fit(as_given(table, table.named), design.labels)
    width = as_features(
        transformer.transform(as_given(table, table.named)), len(table), held
    ).shape[1]
    try:
        names = [str(name) for name in transformer.get_feature_names_out()]
    except AttributeError:
        names = [f"feature {j + 1}" for j in range(width)]
    features = Features((Transformed(held, tuple(names), table.named, table.frame is not None),))
    require_row_by_row(features, table)
    return features


def _only_picks_columns(stage: Any) -> bool:
    if type(stage) is not ColumnTransformer or stage.transformer_weights:
        return False
    parts = [stage.remainder, *(part for _, part, _ in stage.transformers)]
    return all(part in ("passthrough", "drop") for part in parts)


def _picked(inputs: Sequence[Any], picker: ColumnTransformer, design: Table) -> tuple[Input, ...]:
    picker.set_params(verbose_feature_names_out=False).fit(as_given(design, design.named))
    names = getattr(picker, "feature_names_in_", [f"x{j}" for j in range(len(design.columns))])
    position = {name: j for j, name in enumerate(names)}
    kept = [position[name] for name in picker.get_feature_names_out()]
    return tuple(item for j in kept for item in inputs if item.column == j)


def _converter(stage: Any) -> Callable[[Any], list[Step]] | None:
    if isinstance(stage, SelectorMixin):
        return lambda fitted: [Select(tuple(fitted.get_support(indices=True).tolist()))]
    if getattr(stage, "clip", False) or getattr(stage, "norm", "l2") != "l2":
        return None
    return CONVERTERS.get(type(stage))


def _affine(fitted: Any, centres: Any, scales: Any) -> list[Step]:
    width = fitted.n_features_in_
    centres = np.zeros(width) if centres is None else centres
    return [
        Standardize(as_vector(centres), as_vector(np.ones(width) if scales is None else scales))
    ]


def _principal_components(fitted: Any) -> list[Step]:
    spread = np.sqrt(fitted.explained_variance_) if fitted.whiten else np.ones(1)
    directions = fitted.components_ / np.maximum(spread, np.finfo(float).eps)[:, None]
    return [*_affine(fitted, fitted.mean_, None), Project(as_matrix(directions))]


def _polynomial(fitted: Any) -> list[Step]:
    terms = (np.repeat(np.arange(len(powers)), powers).tolist() for powers in fitted.powers_)
    return [Polynomial(tuple(map(tuple, terms)))]


CONVERTERS: dict[type, Callable[[Any], list[Step]]] = {
    preprocessing.StandardScaler: lambda t: _affine(t, t.mean_ if t.with_mean else None, t.scale_),
    preprocessing.RobustScaler: lambda t: _affine(t, t.center_, t.scale_),
    preprocessing.MinMaxScaler: lambda t: _affine(t, -t.min_ / t.scale_, 1 / t.scale_),
    preprocessing.MaxAbsScaler: lambda t: _affine(t, None, t.scale_),
    preprocessing.Normalizer: lambda _: [UnitLength()],
    preprocessing.PolynomialFeatures: _polynomial,
    decomposition.PCA: _principal_components,
    decomposition.TruncatedSVD: lambda t: [Project(as_matrix(t.components_))],
}
# Only these are ever built or named from a file.
TRANSFORMERS = {
    kind.__name__: kind
    for kind in (
        *CONVERTERS,
        ColumnTransformer,
        Pipeline,
        feature_selection.SelectKBest,
        feature_selection.SelectPercentile,
        feature_selection.VarianceThreshold,
    )
}
SCORES = {score.__name__: score for score in (feature_selection.f_classif, feature_selection.chi2)}
