"""From the flags of `fit` to an estimator."""

from typing import Any

from provefit._base.checks import whole
from provefit._base.errors import InputError
from provefit._cli.options import assignment, number
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.storage import BY_FAMILY

_SIZE_SETTINGS = {
    "auto": "max_size",
    "spheres": "n_spheres",
    "linear": "degree",
    "tree": "max_leaves",
    "dyadic": "max_leaves",
}
_CARDS = ("scorecard", "rules")
_KERNELS_THAT_TAKE = {"gamma": ("rbf", "polynomial"), "degree": ("polynomial",)}


def estimator_for(
    family: str, size: Any, flags: dict[str, Any], n_classes: int
) -> ProvenClassifier:
    """`flags` are named as the estimators' parameters; None stands for a flag not given."""
    settings = {name: value for name, value in flags.items() if value not in (None, ())}
    if "class_weight" in settings:
        settings["class_weight"] = _class_weight(settings["class_weight"])
    if settings.get("max_terms") == "any":
        settings["max_terms"] = None
    if directions := _directions(settings.pop("increasing", ()), settings.pop("decreasing", ())):
        if family not in ("auto", "scorecard"):
            raise InputError("--increasing and --decreasing need --family scorecard")
        family, settings["monotonic_cst"] = "scorecard", directions
    context = f"to --family {family}"
    recall = [name for name in ("sensitivity", "specificity") if f"min_{name}" in settings]
    if family not in ("auto", *_CARDS) and recall:
        settings = {"max_terms": None, **settings, "families": (family,)}
        family, context = "auto", f"with --min-{recall[0]}"
    if size not in (None, "auto"):
        settings |= _size_setting(family, size, settings, n_classes)
    elif family in ("linear", "tree", "dyadic") and (size or family == "linear"):
        settings.setdefault(_SIZE_SETTINGS[family], "auto")

    known = BY_FAMILY[family]().get_params()
    for name in sorted(settings):
        if name not in known:
            raise InputError(f"--{name.replace('_', '-')} does not apply {context}")
        kernels = _KERNELS_THAT_TAKE.get(name)
        if kernels and "kernel" in known and settings.get("kernel") not in kernels:
            raise InputError(f"--{name} needs --kernel {' or '.join(kernels)}")
    return BY_FAMILY[family](**settings)


def _size_setting(
    family: str, size: Any, settings: dict[str, Any], n_classes: int
) -> dict[str, Any]:
    if family in _CARDS:
        raise InputError(f"--size does not apply to --family {family}; use --terms")
    if family == "pairs":
        if whole("--size", size, 1) < n_classes - 1:
            raise InputError(f"{n_classes} classes take {n_classes - 1} hyperplanes, not {size}")
        return {}
    if family == "linear" and "degree" in settings:
        raise InputError("a linear model's --size is its --degree; give one of the two")
    return {_SIZE_SETTINGS[family]: size}


def _directions(increasing: tuple[str, ...], decreasing: tuple[str, ...]) -> dict[str, int]:
    if both := set(increasing) & set(decreasing):
        raise InputError(f"{both.pop()!r} cannot be both --increasing and --decreasing")
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)


def _class_weight(texts: tuple[str, ...]) -> Any:
    if texts == ("balanced",):
        return "balanced"
    pairs = (assignment("--class-weight", text) for text in texts)
    return {label: number(weight) for label, weight in pairs}
