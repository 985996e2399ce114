import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provefit._base.files import replacing
from provefit._base.text import printable, write_csv


def written(*calls):
    stream = io.BytesIO()
    for header, rows in calls:
        write_csv(stream, header, rows)
    return list(csv.reader(io.StringIO(stream.getvalue().decode(), newline="")))


def test_formulas_stay_text_and_numbers_stay_numbers():
    formulas = ["=1+1", "@x", "+a", "-1+1", " =1", "\tx", "\rx"]
    harmless = ["-1", "+1", "-1.5e-3", "-", "007", "<script>", "[red]", "$x$", "a\rb", 'a,"b"']
    rows = written((formulas, [harmless]), (None, [[-1, -0.1, True]]))
    assert rows == [["'" + text for text in formulas], harmless, ["-1", "-0.1", "True"]]


@given(st.lists(st.lists(st.text(), min_size=1, max_size=3), max_size=4))
def test_cells_survive(rows):
    for row, back in zip(rows, written((None, rows)), strict=True):
        assert all(cell in (text, "'" + text) for text, cell in zip(row, back, strict=True))


def test_printable_escapes_only_what_a_terminal_acts_on():
    assert printable("\x1b[31ma\n\x9b\u202e\udc80") == r"\x1b[31ma\n\x9b\u202e\udc80"
    assert printable("größe\u00a0[red] 👩\u200d🎨") == "größe\u00a0[red] 👩\u200d🎨"


@pytest.mark.parametrize("name", ["é" * 125 + "x", "n" * 251, "\U0001f600" * 62])
def test_long_names_are_written(tmp_path, name):
    with replacing(tmp_path / name) as stream:
        stream.write(b"whole")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"whole"]


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="no names for open files")
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "log.csv"])
def test_a_file_that_the_shell_opened_is_appended_to(tmp_path, name):
    code = "from provefit._base.files import replacing\n"
    code += f"with replacing({name!r}) as f: f.write(b'new')"
    (log := tmp_path / "log.csv").write_text("old ")
    with log.open("a") as stdout:
        subprocess.run([sys.executable, "-c", code], stdout=stdout, cwd=tmp_path, check=True)
    assert log.read_text() == "old new"
