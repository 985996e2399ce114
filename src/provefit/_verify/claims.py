"""How the verifier reads a file, and how it says no."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

Json: TypeAlias = dict[str, Any]

_Entry = TypeVar("_Entry")


class Refuted(Exception):
    """The file claims something false; the message says what."""


def demand(condition: object, reason: str) -> None:
    if not condition:
        raise Refuted(reason)


def demand_equal(what: str, stored: object, found: object) -> None:
    if stored != found:
        raise Refuted(f"{what}: the file says {stored!r}, but it should be {found!r}")


def demand_close(what: str, stored: float, found: float, tolerance: float = 1e-8) -> None:
    if not abs(stored - found) <= tolerance:
        raise Refuted(f"{what}: the file says {stored!r}, but it should be {found!r}")


def by_type(known: Mapping[str, _Entry], record: Json) -> _Entry:
    """The entry for a member of a tagged union."""
    demand(record["type"] in known, f"no model file can hold the type {record['type']!r}")
    return known[record["type"]]
