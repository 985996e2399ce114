"""From the flags of `fit` to an estimator."""

from typing import Any

from provefit._cli.options import assignment, number
from provefit._errors import InputError
from provefit._estimators.auto import AutoClassifier
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.checks import whole
from provefit._estimators.storage import BY_FAMILY

_SIZE_SETTINGS = {
    "auto": "max_size",
    "spheres": "n_spheres",
    "linear": "degree",
    "tree": "max_leaves",
    "dyadic": "max_leaves",
}


def estimator_for(
    family: str, size: Any, flags: dict[str, Any], n_classes: int
) -> ProvenClassifier:
    """`flags` are named as the estimators' parameters; None stands for a flag not given."""
    settings = {name: value for name, value in flags.items() if value not in (None, ())}
    if "class_weight" in settings:
        settings["class_weight"] = _class_weight(settings["class_weight"])
    if family != "auto" and "min_sensitivity" in settings:
        family, settings["families"] = "auto", (family,)
    kind = BY_FAMILY[family]
    if size is not None and family in _SIZE_SETTINGS and (size, family) != ("auto", "auto"):
        settings[_SIZE_SETTINGS[family]] = size
    if (
        family == "pairs"
        and size not in (None, "auto")
        and whole("--size", size, 1) < n_classes - 1
    ):
        raise InputError(
            f"{n_classes} classes take up to {n_classes - 1} pair hyperplanes, not {size}"
        )
    if family == "linear":
        settings.setdefault("degree", "auto")
    if kind is not AutoClassifier:
        settings.pop("pos_label", None)
    for name in sorted(settings.keys() - kind().get_params().keys()):
        raise InputError(f"--{name.replace('_', '-')} does not apply to --family {family}")
    return kind(**settings)


def _class_weight(texts: tuple[str, ...]) -> Any:
    if texts == ("balanced",):
        return "balanced"
    pairs = (assignment("--class-weight", text) for text in texts)
    return {label: number(weight) for label, weight in pairs}
