"""Older formats. Records only ever gain fields at their end, with defaults that mean no change.

So an older file opens as it is, and is written again by leaving the later fields out.
"""

from functools import cache
from typing import Any

import msgspec

from provefit._base.record import Record, require

# The records of format 1, by the number of their fields.
_FORMAT_1 = {
    0: "Chebyshev Cosine Euclidean LinearKernel Manhattan PairClass PrecomputedDistance "
    "PrecomputedKernel UnitLength",
    1: "CallableDistance KernelDistance Leaf LinearClass Missing Polynomial Project RbfKernel Root "
    "Select Tree",
    2: "CallableKernel Column Features Goal LedgerEntry Level Linear Mapped Number Rule "
    "Standardize TreeClass",
    3: "Claim DyadicTree Option Pace Planes PolynomialKernel Prototypes Spheres Transformed "
    "WeightedSearch",
    4: "ClassBound DyadicClass Fork Run Trace",
    5: "Plane Sphere",
    6: "Search SphereClass",
    8: "FrontierRow",
    9: "Schema",
    11: "Model",
    14: "ReadOptions",
    16: "Certificate",
}
_FIELDS_IN_FORMAT_1 = {name: count for count, names in _FORMAT_1.items() for name in names.split()}


def in_format_1(value: Any) -> Any:
    """The plain data of a record of format 1. Raises ValueError if it holds anything later."""
    if isinstance(value, tuple):
        return [in_format_1(item) for item in value]
    if not isinstance(value, Record):
        return value
    name, tag = type(value).__name__, value.__struct_config__.tag
    require(name in _FIELDS_IN_FORMAT_1, f"format 1 has no record {tag or name!r}")
    kept, content = format_1_keys(value), {"type": tag} if tag else {}
    for key, default in _defaults(type(value)).items():
        unset = getattr(value, key) == default
        require(key in kept or unset or key == "format", f"format 1 has no key {key!r}")
        if key in kept and not (unset and value.__struct_config__.omit_defaults):
            content[key] = in_format_1(getattr(value, key))
    return content


def format_1_keys(record: msgspec.Struct) -> tuple[str, ...]:
    return record.__struct_fields__[: _FIELDS_IN_FORMAT_1[type(record).__name__]]


@cache
def _defaults(kind: type[Record]) -> dict[str, Any]:
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in msgspec.structs.fields(kind)
    }


def settings_now(settings: dict[str, Any], estimator: str, version: int) -> dict[str, Any]:
    """The settings that ask this release for what a release of that format did."""
    lowest_bound = version == 1 and estimator == "AutoClassifier"
    return {"max_terms": None, **settings} if lowest_bound else settings
