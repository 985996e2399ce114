"""Models as plain data for a pickle, which then names no module that may move."""

from collections.abc import Sequence
from typing import Any

import msgspec

from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._store.model import FORMAT, Model


def packed(models: Sequence[Model]) -> dict[str, Any]:
    """The rows of one frontier: the first whole, and of each other what differs from it."""
    objects: list[tuple[Any, str]] = []
    design_rows: dict[tuple[int, ...], tuple[int, ...]] = {}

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


def unpacked(content: dict[str, Any]) -> list[Model]:
    if content["format"] > FORMAT:
        raise InputError("this estimator was pickled by a later provefit; upgrade provefit")
    types = {field.name: field.type for field in msgspec.structs.fields(Model)}

    def held(_: type, index: int) -> Opaque:
        return Opaque(*content["objects"][index])

    first, *others = (
        {key: msgspec.convert(value, types[key], dec_hook=held) for key, value in fields.items()}
        for fields in content["models"]
    )
    return [Model(**first), *(Model(**first | own) for own in others)]
