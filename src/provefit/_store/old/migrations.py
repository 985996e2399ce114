"""Brings the plain data of an earlier format up to the current one, as a file or pickle is read.

A key that a later format only added needs no step here: its record gives it a default.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from provefit._store.drift import public_profile
from provefit._tables.spelling import truth_codes
from provefit._tables.table import Profile

Json = dict[str, Any]


def upgraded(document: Json) -> Json:
    """A model or a draft with all that it held, private parts included. Others have not changed."""
    version = document["format"]
    if version > 2:
        return document
    if "draft" in document:
        return document | {"draft": upgraded_fields(document["draft"], version)}
    return upgraded_fields(document, version)


def upgraded_fields(fields: Json, version: int) -> Json:
    """The same for some of a model's keys."""
    if version > 2:
        return fields
    steps = {"run": _run, "schema": _schema}
    return {
        key: steps[key](value, version) if key in steps else value for key, value in fields.items()
    }


def upgraded_state(state: Json, estimator: str, packed: Callable[[list[Any]], Json]) -> Json:
    """Release 0.1 pickled the records themselves, and later ones what `packed` makes of them."""
    if "max_terms" in state:
        return state
    state = _settings_of_format_1(state, estimator)
    if "_model" not in state:
        return state
    models = [state["_model"], *state["_on_offer"].values()]
    return state | {"_records": packed(models) | {"format": 1}}


def _settings_of_format_1(settings: Json, estimator: str) -> Json:
    """Release 0.1 had no `max_terms`, and its default fit took the lowest bound of any length."""
    return {"max_terms": None, **settings} if estimator == "AutoClassifier" else settings


def _run(run: Json, version: int) -> Json:
    if version == 1:
        run = run | {"settings": _settings_of_format_1(run["settings"], run["estimator"])}
    return run | {"format": version}


def _schema(schema: Json, version: int) -> Json:
    """Format 2 kept the full profiles in the columns, and none for a sparse table."""
    full = [msgspec.convert(column.get("profile"), Profile | None) for column in schema["columns"]]
    schema = schema | {"columns": list(map(_column, schema["columns"], full))}
    if not any(full):
        return schema | {"sparse": version == 2 and not schema.get("precomputed")}
    return schema | {"profiles": msgspec.to_builtins(full)}


def _column(column: Json, full: Profile | None) -> Json:
    if full is None:
        return column | {"literal": True}
    public = public_profile(full, column["kind"])
    codes = [pair for pair in truth_codes(full.levels or ()) if pair[1] in (public.levels or ())]
    return column | {"literal": True, "profile": msgspec.to_builtins(public), "codes": codes}
