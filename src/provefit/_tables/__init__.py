"""From files and in-memory data to typed columns."""
# ruff: noqa: F401

from typing import TYPE_CHECKING, Any

from provefit._base.text import printable, write_csv
from provefit._tables.identifiers import drop_unusable
from provefit._tables.labels import Labels, as_groups, as_labels, code_labels
from provefit._tables.memory import as_table, conform
from provefit._tables.old import digest
from provefit._tables.options import Batch, ReadOptions
from provefit._tables.sample import Sample
from provefit._tables.table import Column, Kind, Label, Table

if TYPE_CHECKING:
    from provefit._tables.reading import read_batches, read_scored, read_training


def __getattr__(name: str) -> Any:
    """Load the file readers, and Arrow with them, when one is first asked for."""
    if not name.startswith("read_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from provefit._tables import reading

    return getattr(reading, name)
