"""The files of a study other than models. Each is a sealed document with one record."""

import json
from hashlib import sha256
from typing import Any, TypeVar

import msgspec

from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._store.document import Document, read_sealed, upgraded_document

R = TypeVar("R")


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
