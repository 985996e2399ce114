"""Rows that are no data."""

import re

import msgspec
import pytest
from click.testing import CliRunner

from provefit._base.errors import InputError
from provefit._cli import main
from tests.tables.files import BODY, CLEAN, ROWS, SHEET, parquet, xlsx
from tests.tables.reading import batches, fingerprint, predicted_on, rescored

QUESTIONS = 'How old?,How much?,Well?\n"{""id"":""Q1""}","{""id"":""Q2""}","{""id"":""Q3""}"\n'
WORDS = "".join(f"k{age % 3},m{age % 2},{y}\n" for age, _, y in ROWS)


@pytest.mark.parametrize("body", [BODY, WORDS], ids=["numbers", "words"])
@pytest.mark.parametrize(("above", "rows"), [(QUESTIONS, (2, 3)), ("In years,mg,outcome\n", (2,))])
def test_descriptions_are_refused_with_a_remedy(read, save, body, above, rows):
    text, clean = "age,dose,y\n" + above + body, "age,dose,y\n" + body
    with pytest.raises(InputError, match=f"use --skip-rows {','.join(map(str, rows))}$"):
        read(text)
    data = read(text, skip_rows=rows)
    assert fingerprint(data) == fingerprint(read(clean))
    # The model skips them where it meets them again, and no other row in their place.
    for later in (text, clean):
        assert fingerprint(rescored(save(later), data)) == fingerprint(data)
        assert len(predicted_on(save(re.sub(r"(?m),[^,\n]*$", "", later)), data)) == 40


def test_a_rare_first_row_is_data(read):
    assert len(read("a,b,y\nk0,new,rare\n" + WORDS).table) == 41
    assert len(read("a,b,y\n77,0.55,rare\n" + BODY).table) == 41


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("age,dose,y\nnote\n" + BODY + "Source: a registry\n", (2, 43)),
        ("1,2,3\n4,5,6\n" + CLEAN, (1, 2)),
        (CLEAN + "999,0.0,no\n", (42,)),
        (xlsx(data=[*SHEET[:5], ("age", "dose", "y"), *SHEET[5:]]), (6,)),
        (parquet(dict(zip(SHEET[0], zip((0, 0.0, "?"), *ROWS, strict=True), strict=True))), (1,)),
    ],
    ids=["ragged", "above the header", "data", "workbook", "parquet"],
)
def test_any_row_can_be_skipped(read, save, content, rows):
    data = read(content, skip_rows=rows)
    assert (
        fingerprint(data) == fingerprint(read(CLEAN)) == fingerprint(rescored(save(content), data))
    )
    assert any(notice.startswith("skipped row") for notice in data.notices)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age,dose,y\nyears,mg,\n" + BODY, 40),
        (CLEAN + "Total,198,\n", 40),
        (CLEAN + "33,1.5,\npending,1.5,\n34,inf,NA\n", 41),
    ],
    ids=["units", "totals", "unlabelled"],
)
def test_prediction_takes_any_file_that_fitting_took(read, save, text, rows):
    (batch,) = batches(save(text), read(text))
    assert len(batch.table) == rows
    assert batch.notices[0].startswith("skipped row")


def test_a_new_row_of_units_is_named(read, save):
    data, new = read(CLEAN), save("age,dose\nyears,mg\n30,1.5\n")
    with pytest.raises(InputError, match=r"--skip-rows 2$"):
        batches(new, data)
    told = vars(data) | {"options": msgspec.structs.replace(data.options, skip_rows=(2,))}
    assert predicted_on(new, type(data)(**told)).tolist() == [[30, 1.5]]


def test_the_remedy_works_when_pasted(save, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    path, model = save("age,dose,y\n" + QUESTIONS + BODY), tmp_path / "model.json"
    fit = ["fit", path, "--target", "y", "--family", "tree", "--size", 2, "-o", model]
    assert run(*fit, *run(*fit).stderr.split()[-2:]).exit_code == 0
    assert run("verify", model, path).exit_code == 0
    assert len(run("predict", model, path).stdout.splitlines()) == 41
    assert run(*fit, "--skip-rows", "2-3").exit_code == 0
    for wrong in ("0", "3-2", "two", "1-99999999999"):
        assert "--skip-rows takes" in run(*fit, "--skip-rows", wrong).stderr
