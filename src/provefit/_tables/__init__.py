"""From files and in-memory data to typed columns."""

from typing import TYPE_CHECKING, Any

from provefit._tables.fingerprint import digest
from provefit._tables.identifiers import drop_unusable
from provefit._tables.labels import Labels, as_groups, as_labels, code_labels
from provefit._tables.memory import as_table, conform
from provefit._tables.options import Batch, Dataset, ReadOptions
from provefit._tables.table import Column, Kind, Label, Table
from provefit._tables.writing import printable, write_csv

if TYPE_CHECKING:
    from provefit._tables.reading import read_batches, read_scored, read_training

__all__ = [
    "Batch",
    "Column",
    "Dataset",
    "Kind",
    "Label",
    "Labels",
    "ReadOptions",
    "Table",
    "as_groups",
    "as_labels",
    "as_table",
    "code_labels",
    "conform",
    "digest",
    "drop_unusable",
    "printable",
    "read_batches",
    "read_scored",
    "read_training",
    "write_csv",
]


def __getattr__(name: str) -> Any:
    """Load the file readers, and Arrow with them, when one is first asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from provefit._tables import reading

    return getattr(reading, name)
