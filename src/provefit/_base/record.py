"""The base of everything that a model file stores."""

from typing import Annotated, Any, TypeAlias

import msgspec

# Checked when a file is read.
Chance: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Immutable plain data. Field names and tags are the model file format: do not rename."""


class Opaque:
    """A user's Python object inside a model. It predicts, but no model file can hold it."""

    def __init__(self, value: Any, role: str) -> None:
        self.value = value
        self.role = role

    @property
    def name(self) -> str:
        return str(getattr(self.value, "__name__", type(self.value).__name__))


def require(condition: object, problem: str) -> None:
    """Check a record as it is built, which also checks every record read from a file."""
    if not condition:
        raise ValueError(problem)
