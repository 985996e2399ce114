"""The report as a Word file, its figures, and what a report says of validations."""

import re
import shutil
import subprocess
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

from tests.report.test_command import cohort, report, run

RULE = """\
made_from = "design.csv"
target = "state"
[scorecard]
lines = [{ if = "age >= 60", points = 3 }, { if = "ward is west", points = 1 }]
predict = "<b>$ill{$"
at = 3
"""


def ward(seed, n, wrong=0):
    frame = cohort(seed, n)
    frame.loc[:3, "ward"] = "attic"
    ill = (frame.state == "ill") ^ (np.arange(n) < wrong)
    return frame.assign(state=np.where(ill, "<b>$ill{$", "well"))


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("certified"))
        ward(0, 800).to_csv("d.csv", index=False)
        ward(1, 200, wrong=20).to_csv("later.csv", index=False)
        Path("rule.toml").write_text(RULE)
        run("split d.csv --target state -o .")
        run("certify rule.toml locked.csv -o m.json")
        run("certify m.json later.csv --name later -o m.json")
    return folder


@pytest.fixture(autouse=True)
def folder(certified, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(certified, tmp_path / "copy"))


def test_a_word_file_has_the_parts_of_a_paper_and_no_few_rows():
    run("report m.json locked.csv --validation later.csv -o p.docx --figures f --figure-format svg")
    document = docx.Document("p.docx")
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    for words in ("Table 1a. The development", "Table 1c. The cohort later", "TRIPOD+AI", "<b>$"):
        assert words in text
    assert len(document.inline_shapes) == len(list(Path("f").glob("*.svg"))) == 3
    cohorts = [table for table in document.tables if "(n = " in table.cell(0, 1).text]
    cells = [cell.text for table in cohorts for row in table.rows for cell in row.cells]
    counts = [int(found[1]) for cell in cells if (found := re.fullmatch(r"(\d+) \(.*%\)", cell))]
    assert min(counts) >= 10
    assert "attic" not in "".join(cells)
    if shutil.which("soffice") and shutil.which("pdftotext"):
        profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
        subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "p.docx"])
        assert b"Methods" in subprocess.check_output(["pdftotext", "p.pdf", "-"])


def test_other_rows_give_only_the_failure_and_an_edited_file_is_kept():
    run("report m.json design.csv -o p.docx", 1)
    run("report m.json design.csv -o p.docx", 1)
    document = docx.Document("p.docx")
    assert "did not pass" in document.paragraphs[0].text
    assert not document.inline_shapes
    document.core_properties.modified = document.core_properties.created.replace(year=2100, day=1)
    document.save("p.docx")
    run("report m.json locked.csv -o p.docx", 2)


def test_an_unknown_ending_is_refused():
    run("report m.json locked.csv -o paper.pdf", 2)
    assert not Path("paper.pdf").exists()


def test_a_validation_above_the_bound_has_not_passed_and_was_checked():
    page = report("m.json locked.csv --validation later.csv")
    assert "later Above the bound" in page["validations"]
    assert "later" not in page["verification"]
    assert "later" in report("m.json locked.csv")["verification"]
    assert "Passed" not in report("m.json later.csv")["front"]
    assert page["front"].index("Find each value") < page["front"].index("Before you rely")


def table_1(frame, rule, flags=""):
    """Its rows by their heading, for a rule that is certified on all of `frame`."""
    Path("own").mkdir()
    frame.to_csv("own/d.csv", index=False)
    Path("own/r.toml").write_text(f'target = "state"\n[scorecard]\n{rule}\npredict = "yes"\nat = 5')
    run(f"certify own/r.toml own/d.csv -o own/m.json {flags}")
    run("report own/m.json own/d.csv -o own/p.docx")
    table = next(t for t in docx.Document("own/p.docx").tables if "(n = " in t.cell(0, 1).text)
    return {row.cells[0].text.strip(): [cell.text for cell in row.cells[1:]] for row in table.rows}


@pytest.mark.parametrize(
    ("test", "flags", "shown"),
    [("site is south", "", False), ("bmi > 25", "--by site", False), ("bmi > 25", "", True)],
)
def test_no_subtraction_from_table_1_gives_a_rare_row(test, flags, shown):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "site": ["isle", *rng.choice(["north", "north", "south"], 599)],
            "bmi": [np.nan, *rng.normal(25, 4, 599)],
            "state": rng.choice(["yes", "no"], 600),
        }
    )
    others = '{ if = "site is north and bmi > 30", points = 1 }'
    rows = table_1(frame, f'lines = [{{ if = "{test}", points = 5 }}, {others}]', flags)
    assert ("north" in rows) == shown
    assert rows["not known"] == ["withheld", "withheld"]
