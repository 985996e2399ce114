import hashlib
import struct

import numpy as np
import pytest

from provefit._tables import Column, Table, digest, old

COLUMNS = (Column("a"), Column("b", "category"))
CODES = np.array([0, 1, 1])


def table(values, levels=("é", "z"), columns=COLUMNS):
    return Table(columns, np.array(values, dtype=float), {1: levels})


TABLE = table([[0.0, 0], [np.nan, 1], [2.5, np.nan]])


def test_the_digest_is_the_documented_one():
    nan = bytes.fromhex("000000000000f87f")
    message = b"".join(
        [
            b"provefit data 1\n" + struct.pack("<4q", 3, 2, 1, 1),
            struct.pack("<3q", 1, 2, 1) + b"z" + struct.pack("<q", 2) + "é".encode(),
            struct.pack("<2d", 0, 1) + nan + struct.pack("<2d", 0, 2.5) + nan,
            struct.pack("<3q", 0, 1, 1) + struct.pack("<3q", 0, 0, 1),
        ]
    )
    assert digest(TABLE, CODES, np.array([0, 0, 1])) == hashlib.sha256(message).hexdigest()


def test_only_the_data_counts(monkeypatch):
    expected = digest(TABLE, CODES, None)
    monkeypatch.setattr(old, "_BLOCK_CELLS", 1)
    odd_nan = np.array([0xFFF8000000000123], np.uint64).view(float)[0]
    values = np.asfortranarray([[-0.0, 2], [odd_nan, 0], [2.5, np.nan]])
    before = values.tobytes()
    other = Table((Column("p"), Column("q", "category")), values, {1: ("z", "unused", "é")}, False)
    assert digest(other, CODES, None) == expected
    assert values.tobytes() == before


@pytest.mark.parametrize(
    "changed",
    [
        (table([[5e-324, 0], [np.nan, 1], [2.5, np.nan]]), CODES, None),
        (table(TABLE.values, levels=("é", "y")), CODES, None),
        (table(TABLE.values, columns=(Column("a"), Column("b"))), CODES, None),
        (TABLE.take(np.array([0, 2, 1])), CODES, None),
        (TABLE, 1 - CODES, None),
        (TABLE, CODES, np.arange(3)),
    ],
)
def test_any_change_shows(changed):
    assert digest(*changed) != digest(TABLE, CODES, None)
