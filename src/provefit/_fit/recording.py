"""A fit's settings as JSON and back, so that a fit can be replayed from its file."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from provefit._base.errors import InputError

# These change no result, and `memory` would let a file name a folder to read pickles from.
_NOT_RECORDED = ("memory", "n_jobs", "verbose")


def recorded(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _encode(value) for key, value in settings.items() if key not in _NOT_RECORDED}


def restored(settings: Mapping[str, Any], strict: bool) -> dict[str, Any]:
    """Unless `strict`, a Python object that the file only names comes back as that name."""
    kept = (key for key in settings if key not in _NOT_RECORDED)
    return {key: _decode(settings[key], strict) for key in kept}


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        return _encode(value.item())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, Mapping):
        return {"items": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_encode(item) for item in value]}
    if isinstance(value, set | frozenset):
        return sorted(map(_encode, value), key=repr)
    if isinstance(value, list | range):
        return [_encode(item) for item in value]
    if hasattr(value, "columns") and hasattr(value, "to_numpy"):
        return _encode({name: value[name] for name in value.columns}) | {"frame": True}
    if hasattr(value, "__array__"):
        return _encode(np.asarray(value).tolist())
    from provefit._fit.transformers import SCORES, TRANSFORMERS

    if type(value) in TRANSFORMERS.values():
        return {"transformer": type(value).__name__, "settings": recorded(value.get_params(False))}
    name = getattr(value, "__name__", type(value).__name__)
    return {"score" if SCORES.get(name) is value else "object": name}


def _decode(value: Any, strict: bool) -> Any:
    match value:
        case list():
            return [_decode(item, strict) for item in value]
        case {"tuple": items}:
            return tuple(_decode(items, strict))
        case {"items": items, "frame": True}:
            import pandas as pd

            return pd.DataFrame(dict(_decode(items, strict)))
        case {"items": items}:
            return dict(_decode(items, strict))
        case {"transformer": name, "settings": settings}:
            from provefit._fit.transformers import TRANSFORMERS

            kind = TRANSFORMERS[name]
            # Another version of scikit-learn may have dropped a setting.
            known = inspect.signature(kind).parameters
            return kind(**{k: v for k, v in restored(settings, strict).items() if k in known})
        case {"score": name}:
            from provefit._fit.transformers import SCORES

            return SCORES[name]
        case {"object": name} if strict:
            raise InputError(f"the fit used the Python object {name}, which no file can hold")
        case {"object": name}:
            return name
    return value
