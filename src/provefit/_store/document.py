"""A model as a sealed JSON document or as the plain data of a pickle, and back.

Reading a document runs no code from it.
"""

import hashlib
import json
import os
import re
import warnings
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec
import numpy as np

from provefit._base.errors import DataWarning, InputError
from provefit._base.files import PathLike, is_replaced, replacing
from provefit._base.limits import MAX_MODEL_BYTES, MAX_MODEL_NESTING
from provefit._base.record import Opaque
from provefit._certify.certificate import check_arithmetic
from provefit._store.model import FORMAT, Model
from provefit._store.old.migrations import upgraded, upgraded_fields, upgraded_state
from provefit._store.private import disclosures, private_part, published, rejoined

Document = dict[str, Any]

_PRIVATE_START = re.compile(rb'\s*\{\s*"format": *\d+,\s*"private":')
R = TypeVar("R")


def as_document(model: Model) -> Document:
    """The model file: what may be handed over."""
    return sealed({"format": FORMAT} | msgspec.to_builtins(published(model), enc_hook=_refuse))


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


def private_path(path: PathLike) -> Path:
    """Where the private part of the model at `path` is kept."""
    target = Path(path).resolve()
    return target.with_name(f"{target.name.removesuffix('.json')}.private.json")


def write_model(model: Model, path: PathLike) -> None:
    """Write the model file, and beside it the private file if there is anything private."""
    text, whole = _text(as_document(model)), private_part(model)
    with replacing(path) as stream:
        stream.write(text)
        stream.flush()
        if whole is not None and is_replaced(Path(path)):
            _write_private(whole, private_path(path))
    if held := "; and ".join(disclosures(model)):
        message = f"{path} is as private as the data, since this rule holds {held}"
        warnings.warn(message, DataWarning, stacklevel=3)


def _write_private(whole: Model, path: Path) -> None:
    if path.exists() and not _is_private_file(path):
        raise InputError(
            f"{path} exists and is not the private file of a model, so nothing was saved; move "
            "it, or give the model another name"
        )
    write_document({"private": whole}, path)


def _is_private_file(path: Path) -> bool:
    # By its start, so that a damaged one can be replaced.
    with path.open("rb") as stream:
        return bool(_PRIVATE_START.match(stream.read(100)))


def write_document(content: Document, path: PathLike) -> None:
    """Seal and save another record than a model. One with sketches is for its owner alone."""
    text = _text(sealed({"format": FORMAT, **content}))
    with replacing(path, private="split" not in content) as stream:
        stream.write(text)


def _text(document: Document) -> bytes:
    text = _layout(document) + "\n"
    if len(text) > MAX_MODEL_BYTES:
        raise InputError(f"the model is larger than the limit of {MAX_MODEL_BYTES >> 20} MB")
    return text.encode()


def read_model(path: PathLike) -> Model:
    """The model is made whole from its private file, if that can be read."""
    document = read_document(path)
    model = as_model(document, path)
    _require_seal(document, path)
    try:
        for certificate in (model.certificate, *(each.certificate for each in model.validations)):
            check_arithmetic(certificate)
    except ValueError as error:
        raise InputError(f"{path} was altered: {error}; provefit verify tells more") from None
    return with_private_part(model, path)


def with_private_part(model: Model, path: PathLike) -> Model:
    beside = private_path(path)
    if not beside.is_file() or not os.access(beside, os.R_OK):
        return model
    try:
        document = read_sealed(beside)
        whole = as_model({"format": document["format"], **document["private"]}, beside)
    except (InputError, KeyError, TypeError):
        problem = "is damaged"
    else:
        if joined := rejoined(model, whole):
            return joined
        problem = "belongs to another model"
    warnings.warn(f"{beside.name} {problem}, and is not used", DataWarning, stacklevel=4)
    return model


def read_sealed(path: PathLike) -> Document:
    document = read_document(path)
    _require_seal(document, path)
    return document


def upgraded_document(document: Document, path: PathLike) -> Document:
    """The same content, as the current format has it."""
    try:
        return upgraded(document)
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from None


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
    if "private" in document:
        raise InputError(f"{path} is the private file of a model; name the model's own file")
    fields = upgraded_document(document, path).items()
    try:
        return msgspec.convert({k: v for k, v in fields if k not in ("format", "seal")}, Model)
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


def packed(models: Sequence[Model]) -> dict[str, Any]:
    """The rows of one frontier: the first whole, and of each other what differs from it."""
    objects: list[tuple[Any, str]] = []
    design_rows: dict[object, object] = {}

    def held(value: Opaque) -> int:
        objects.append((value.value, value.role))
        return len(objects) - 1

    first, contents = models[0], []
    for model in models:
        fields = msgspec.structs.asdict(model)
        own = {k: v for k, v in fields.items() if model is first or v is not getattr(first, k)}
        content = msgspec.to_builtins(own, enc_hook=held, builtin_types=[bytes])
        if "certificate" in content:  # pickle writes one object once
            rows = model.certificate.design_rows
            content["certificate"]["design_rows"] = design_rows.setdefault(rows, rows)
        contents.append(content)
    return {"format": FORMAT, "models": contents, "objects": objects}


def _unpacked(content: dict[str, Any]) -> list[Model]:
    if content["format"] > FORMAT:
        raise InputError("this estimator was pickled by a later provefit; upgrade provefit")
    types = {field.name: field.type for field in msgspec.structs.fields(Model)}

    def held(_: type, index: int) -> Opaque:
        return Opaque(*content["objects"][index])

    first, *others = (
        {
            key: msgspec.convert(value, types[key], dec_hook=held)
            for key, value in upgraded_fields(fields, content["format"]).items()
            if key != "format"
        }
        for fields in content["models"]
    )
    return [Model(**first), *(Model(**first | own) for own in others)]


def unpickled(state: dict[str, Any], estimator: str) -> tuple[dict[str, Any], list[Model]]:
    """An estimator's own attributes and its models, from the state that any release pickled."""
    state = upgraded_state(state, estimator, packed)
    models = _unpacked(state["_records"]) if "_records" in state else []
    return {key: value for key, value in state.items() if key != "_records"}, models


def read_record(path: PathLike, key: str, kind: type[R]) -> R:
    try:
        document = read_sealed(path)
    except InputError as error:
        raise InputError(str(error).replace("provefit model file", f"provefit {key}")) from None
    return record_in(document, key, kind, path)


def record_in(document: Document, key: str, kind: type[R], path: PathLike) -> R:
    if key not in document:
        raise InputError(f"{path} is another kind of provefit file than a {key}")
    content = upgraded_document(document, path)[key]
    try:
        return msgspec.convert(content, kind)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def digest_of(records: Any) -> str:
    """The same for equal records, whether or not they have been through a file."""
    text = msgspec.json.encode(records, enc_hook=lambda code: code.name)
    plain = json.loads(text, parse_int=float, parse_float=lambda number: float(number) + 0.0)
    return sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
