import csv
import io
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from provefit._base.errors import InputError
from provefit._tables import (
    ReadOptions,
    code_labels,
    conform,
    digest,
    read_training,
)
from provefit._tables.readers import text as delimited
from tests.tables.reading import batches, fingerprint, rescored
from tests.tables.test_formats import SAVED_AGAIN, dumped

EXAMPLES = int(os.environ.get("PROVEFIT_EXAMPLES", "100"))
WORDS = st.text('abé <>=,;|"\n\t', max_size=5).map("w{}w".format)
ROWS = st.lists(
    st.tuples(
        st.none() | st.floats(-1e150, 1e150),
        st.none() | WORDS,
        st.none() | st.dates(),
        st.sampled_from(["=1+1", "[red]", "$x$"]),
    ),
    min_size=1,
    max_size=12,
)
TOKENS = [
    *',,,;;\t| "\n\n\n\r.-%$(0129exy\0é\ufeff',
    "NA",
    "inf",
    "true",
    "1/2/03",
    "sep=",
    "Total",
]


def check_reads_or_refuses(content, target):
    """A file gives an InputError, or rows that scoring finds again."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        path.write_bytes(content)
        try:
            data = read_training(path, ReadOptions(target=target))
        except InputError:
            return
        assert not np.isinf(data.table.values).any()
        assert fingerprint(rescored(path, data)) == fingerprint(data)
        try:
            assert sum(len(batch.table) for batch in batches(path, data)) >= len(data.table)
        except InputError:
            # Only a row that training left out can be at fault.
            assert data.notices


@settings(max_examples=EXAMPLES)
@given(ROWS, st.sampled_from(",;\t|"), st.sampled_from(".,"), st.sampled_from(["utf-8", "utf-16"]))
def test_round_trip(rows, separator, decimal, encoding):
    header = ["n", "c", "d", "y"]
    text = io.StringIO()
    cells = [(n if n is None else repr(n).replace(".", decimal), *rest) for n, *rest in rows]
    csv.writer(text, delimiter=separator).writerows([header, *cells])
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.multiple(delimited, BLOCK_CHARACTERS=16, SAMPLE_ROWS=8),
    ):
        path = Path(folder) / "data"
        path.write_bytes(text.getvalue().encode(encoding))
        data = read_training(path, ReadOptions(target="y", decimal=decimal))
    frame = pd.DataFrame(rows, columns=header, dtype=object)
    table = conform(frame, data.table.columns, named=True)
    assert digest(table, code_labels(frame["y"], data.classes), None) == fingerprint(data)
    assert [column.name for column in data.table.columns] == header[:3]


@settings(max_examples=EXAMPLES)
@given(
    st.binary(max_size=60)
    | st.lists(st.sampled_from(TOKENS), max_size=40).map("".join).map(str.encode),
    st.sampled_from(["y", "1", "last"]),
)
def test_any_bytes_are_read_or_refused(content, target):
    check_reads_or_refuses(content, target)


FILES = [
    *(
        content.encode() if isinstance(content, str) else content
        for content in SAVED_AGAIN.values()
    ),
    dumped(np.save, np.eye(3)),
    dumped(np.savez, X=np.eye(3), y=[0, 1, 1]),
]


@settings(max_examples=EXAMPLES)
@given(st.integers(0, len(FILES) - 1), st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3))
def test_damaged_files_are_read_or_refused(which, where, cut, patch):
    content = FILES[which]
    at = int(where * len(content))
    check_reads_or_refuses(content[:at] + patch + content[at + cut :], "last")
