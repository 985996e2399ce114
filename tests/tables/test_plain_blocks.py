"""Where pyarrow splits a block of text, it must give what the `csv` module gives."""

import io
import random

import pytest

from provefit._tables.readers.text import _Dialect, _plain_columns

PLAIN = ["", "1.5", "NA", "a b", "é ", '"q"', '""', '"a""b"', '"a,;|\tb"', "\\", "\x1a", "\x85"]
ODD = [" a", '"', 'a"b', '"a"b', '"a" ', ' "a"', '"a\nb"', "\n", "\r", "\0", "\ufeff", ",", "\t"]


@pytest.mark.parametrize("dialect", [*map(_Dialect, ",;|\t "), _Dialect("\t", quotes=False)])
def test_both_readers_agree(dialect):
    rng, taken = random.Random(0), 0
    for _ in range(1500):
        width, end = rng.randint(1, 3), rng.choice(["\n", "\r\n", "\r"])
        cells = PLAIN * 4 + ODD
        rows = [dialect.separator.join(rng.choices(cells, k=width)) for _ in range(3)]
        text = end.join(rows) + rng.choice(["", end])
        lines = io.StringIO(text, newline="").readlines()
        if columns := _plain_columns(lines, dialect, width):
            taken += 1
            found = [list(row) for row in zip(*(c.to_pylist() for c in columns), strict=True)]
            assert found == list(dialect.split(lines, strict=True)), repr(text)
    assert taken > 50 or dialect.separator == " "
