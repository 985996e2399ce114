"""A model as a sealed JSON document, and back. Reading one runs no code from it."""

import hashlib
import json
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np

from provefit._errors import InputError
from provefit._files import PathLike, replacing
from provefit._limits import MAX_MODEL_BYTES, MAX_MODEL_NESTING
from provefit._modelfile.model import Model
from provefit._record import Opaque

FORMAT = 1

Document = dict[str, Any]


def as_document(model: Model) -> Document:
    content = msgspec.to_builtins(model, enc_hook=_refuse)
    # The detour through text gives the lists that a reader of the file gets, in place of tuples.
    document = json.loads(json.dumps({"format": FORMAT, **content}, allow_nan=False))
    return document | {"seal": seal(document)}


def seal(document: Document) -> str:
    """Shows accidental damage. It is no signature: anyone can seal an altered file again."""
    content = {key: value for key, value in document.items() if key != "seal"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def write_model(model: Model, path: PathLike) -> None:
    text = _layout(as_document(model)) + "\n"
    if len(text) > MAX_MODEL_BYTES:
        raise InputError(f"the model is larger than the limit of {MAX_MODEL_BYTES >> 20} MB")
    with replacing(path) as stream:
        stream.write(text.encode())


def read_model(path: PathLike) -> Model:
    document = read_document(path)
    model = as_model(document, path)
    if document["seal"] != seal(document):
        raise InputError(f"{path} was altered or damaged after it was saved: its seal is broken")
    return model


def read_document(path: PathLike) -> Document:
    """Parse a model file of a known format, without trusting anything in it."""
    with Path(path).open("rb") as stream:
        data = stream.read(MAX_MODEL_BYTES + 1)
    if len(data) > MAX_MODEL_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_MODEL_BYTES >> 20} MB")
    try:
        document = json.loads(data, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path} is damaged or is not a provefit model file: {error}") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is not a provefit model file: it has no format number")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, which is newer than this provefit reads (up to "
            f"{FORMAT}); upgrade provefit"
        )
    if _deeper_than(document, MAX_MODEL_NESTING):
        raise _too_deep(path)
    if not isinstance(document.get("seal"), str):
        raise InputError(f"{path} is damaged: it has no seal")
    return document


def as_model(document: Document, path: PathLike) -> Model:
    content = {key: value for key, value in document.items() if key not in ("format", "seal")}
    try:
        return msgspec.convert(content, Model)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _refuse(value: Any) -> NoReturn:
    if not isinstance(value, Opaque):
        raise TypeError(f"a model holds a {type(value).__name__}")
    raise InputError(
        f"a model file cannot hold the {value.role} {value.name}, which is Python code; it holds "
        "built-in metrics and kernels, scikit-learn's scalers, PCA and column selection"
    )


def _finite(text: str) -> float:
    if not np.isfinite(value := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return value


def _too_deep(path: PathLike) -> InputError:
    return InputError(f"{path} is nested more deeply than the limit of {MAX_MODEL_NESTING} levels")


def _deeper_than(document: Any, limit: int) -> bool:
    level = [document]
    for _ in range(limit):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [item for items in children for item in items if isinstance(item, dict | list)]
    return bool(level)


def _layout(value: Any, indent: str = "") -> str:
    """JSON for people to read: a line for each key, and for each list of plain values."""
    inner = indent + "  "
    if isinstance(value, dict) and any(isinstance(item, dict | list) for item in value.values()):
        lines = [f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(item, dict | list | str) for item in value):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value)
