"""A model as a sealed JSON document, and back. Reading one runs no code from it."""

import hashlib
import json
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np

from provefit._base.errors import InputError
from provefit._base.files import PathLike, replacing
from provefit._base.limits import MAX_MODEL_BYTES, MAX_MODEL_NESTING
from provefit._base.record import Opaque
from provefit._store.model import FORMAT, Model
from provefit._store.old.migrations import in_format_1

Document = dict[str, Any]


def as_document(model: Model) -> Document:
    try:
        content = in_format_1(model) if model.format == 1 else model
    except ValueError as error:
        raise InputError(f"this model was made by release 0.1, and {error}") from None
    return sealed({"format": model.format} | msgspec.to_builtins(content, enc_hook=_refuse))


def sealed(content: Any) -> Document:
    # The detour through text gives the lists that a reader of the file gets, in place of tuples.
    text = json.dumps(msgspec.to_builtins(content, enc_hook=_refuse), allow_nan=False)
    document = json.loads(text)
    return document | {"seal": seal(document)}


def seal(document: Document) -> str:
    """Shows accidental damage. It is no signature: anyone can seal an altered file again."""
    content = {key: value for key, value in document.items() if key != "seal"}
    if document.get("format") != 1:  # other programs write 1.0 as 1, and -0.0 as 0
        content = json.loads(json.dumps(content), parse_int=_unsigned, parse_float=_unsigned)
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def write_model(model: Model, path: PathLike) -> None:
    _write(as_document(model), path)


def write_document(content: Document, path: PathLike) -> None:
    """Seal and save other records than a model's, in this release's format."""
    _write(sealed({"format": FORMAT, **content}), path)


def _write(document: Document, path: PathLike) -> None:
    text = _layout(document) + "\n"
    if len(text) > MAX_MODEL_BYTES:
        raise InputError(f"the model is larger than the limit of {MAX_MODEL_BYTES >> 20} MB")
    with replacing(path) as stream:
        stream.write(text.encode())


def read_model(path: PathLike) -> Model:
    document = read_document(path)
    model = as_model(document, path)
    _require_seal(document, path)
    return model


def read_sealed(path: PathLike) -> Document:
    document = read_document(path)
    _require_seal(document, path)
    return document


def _require_seal(document: Document, path: PathLike) -> None:
    if document["seal"] != seal(document):
        raise InputError(f"{path} was altered or damaged after it was saved: its seal is broken")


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
    if "draft" in document:
        raise InputError(
            f"{path} is a draft, which claims nothing; make it a model with provefit certify, "
            "on rows that it has not met"
        )
    if kind := next((key for key in ("log", "split") if key in document), None):
        raise InputError(f"{path} is the record of a {kind}, not a draft or a model")
    try:
        model = msgspec.convert({k: v for k, v in document.items() if k != "seal"}, Model)
        if model.format == 1:
            in_format_1(model)
        return model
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


def _unsigned(text: str) -> float:
    return float(text) + 0.0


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
