"""From files and in-memory data to typed columns."""

from provefit._tables.fingerprint import digest
from provefit._tables.identifiers import drop_unusable
from provefit._tables.labels import Labels, as_groups, as_labels, code_labels
from provefit._tables.memory import as_table, conform
from provefit._tables.table import Column, Kind, Label, Table
from provefit._tables.writing import printable, write_csv

__all__ = [
    "Column",
    "Kind",
    "Label",
    "Labels",
    "Table",
    "as_groups",
    "as_labels",
    "as_table",
    "code_labels",
    "conform",
    "digest",
    "drop_unusable",
    "printable",
    "write_csv",
]
