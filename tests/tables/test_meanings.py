"""A column means the same in training, on the card and in a later file."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from click.testing import CliRunner

import provefit
from provefit._cli import main
from provefit._tables import ReadOptions, as_table, read_training

N = 400
AMOUNTS = np.random.default_rng(0).integers(1, 100, N)
LABELS = np.where(AMOUNTS > 50, "yes", "no")
NOISE = np.random.default_rng(1).normal(size=N).round(3)
GRADES = ["poor", "fair", "good", "fine"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, code=0):
    done = CliRunner().invoke(main, line.split())
    assert done.exit_code == code, done.output
    return done


def saved(cells, labels=LABELS, name="x"):
    pd.DataFrame({name: cells, "z": NOISE, "y": labels}).to_csv("t.csv", index=False)
    return "t.csv"


def read(path, **options):
    return read_training(path, ReadOptions(target="y", **options))


def fit(path, flags=""):
    done = run(f"fit {path} --target y --family scorecard --terms 1 -o m.json {flags}")
    run(f"verify m.json {path}")
    return done.stdout


def predict(cells, flags="", code=0):
    pd.DataFrame({"x": cells, "z": 0.5}).to_csv("new.csv", index=False)
    done = run(f"predict m.json new.csv {flags}", code)
    return done.stderr if code else pd.read_csv(io.StringIO(done.stdout), keep_default_na=False)


def test_single_precision_is_the_shortest_decimal():
    frame = pd.DataFrame({"x": (AMOUNTS / 10).astype("f4"), "y": LABELS})
    frame.to_stata("t.dta", write_index=False)
    frame.to_parquet("t.parquet")
    tables = [read(name).table for name in ("t.dta", "t.parquet")]
    for table in (*tables, as_table(frame), as_table(frame[["x"]].to_numpy())):
        assert table.values[:, 0].tolist() == (AMOUNTS / 10).tolist()


def test_two_digit_years_take_the_century_of_training():
    fit(saved([f"25/12/{2000 - x // 2}" for x in AMOUNTS]))
    assert list(predict(["25/12/55", "25/12/98"]).prediction) == ["yes", "no"]
    days = read(saved([f"25/12/{50 + x // 3}" for x in AMOUNTS]), date_order="dmy").table.values
    assert days[:, 0].max() < 20 * 365


def test_a_percentage_keeps_its_scale():
    assert "x (%)" in fit(saved([f"{x}%" for x in AMOUNTS]))
    assert list(predict(["85%", "12 %"]).prediction) == ["yes", "no"]
    assert "another scale" in predict([0.85], code=2)
    fit(saved(AMOUNTS), "--force")
    assert "another scale" in predict(["85%"], code=2)


@pytest.mark.parametrize("mixed", [False, True])
def test_percentages_in_a_workbook(mixed):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0%"})
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_column(1, 0, AMOUNTS / 100, percent)
        sheet.write_column(1, 1, LABELS)
        sheet.write_column(1, 0, [33] * mixed)
    if mixed:
        with pytest.raises(provefit.InputError, match="one unit"):
            read("t.xlsx")
    else:
        assert read("t.xlsx").table.values[:, 0].tolist() == AMOUNTS.tolist()


def test_a_gap_that_training_never_had_gets_no_decision():
    fit(saved(AMOUNTS))
    said = predict([90, None], "--risk")
    assert (list(said.prediction), said.risk[1]) == (["yes", ""], "")
    assert "x is missing" in said.remark[1]
    assert predict([90, None], "--decide-gaps").prediction[1]
    model, rows = provefit.load("m.json"), pd.DataFrame({"x": [90, None], "z": [None, 0]})
    assert model.refers(rows).tolist() == [False, True]
    with pytest.warns(provefit.DataWarning, match="1 of 2 rows have a gap"):
        model.predict(rows)
    for to in ("sql", "python", "onnx"):
        run(f"export m.json --to {to} --check new.csv")


def test_a_marker_for_one_column():
    pd.DataFrame({"x": AMOUNTS, "z": AMOUNTS, "y": LABELS}).to_csv("t.csv", index=False)
    sample = read("t.csv", missing=("x=99", "q=1"))
    count = (AMOUNTS == 99).sum()
    assert np.isnan(sample.table.values).sum(axis=0).tolist() == [count, 0]
    assert f"by column: x {count}" in " ".join(sample.notices)
    assert "--missing q=1 matches no cell" in sample.notices


@pytest.mark.parametrize("code", [-9, 999])
def test_a_special_code_is_no_amount(code):
    cells = np.where(np.arange(N) < 20, code, AMOUNTS % 9)
    assert np.isnan(read(saved(cells)).table.values[:, 0]).sum() == 20
    assert not read("t.csv", kinds=(("x", "number"),)).table.incomplete


def test_ordered_levels_get_thresholds_and_a_direction():
    fit(saved([f"{600 + x // 25 * 25}-{624 + x // 25 * 25}" for x in AMOUNTS]), "--increasing x")
    assert list(predict(["575-599", "725-749"]).prediction) == ["no", "yes"]
    grades = np.array(GRADES)[(AMOUNTS - 1) // 25]
    card = fit(saved(grades), f"--force --order x={','.join(GRADES)} --increasing x")
    assert "poor or fair   good or fine" in card
    assert "not one of its ordered levels" in predict(["great"], code=2)
    X = pd.DataFrame({"x": pd.Categorical(grades, GRADES, ordered=True)})
    model = provefit.ScorecardClassifier(monotonic_cst={"x": 1}, n_jobs=1).fit(X, LABELS)
    assert model.predict(pd.DataFrame({"x": GRADES})).tolist() == ["no", "no", "yes", "yes"]


@pytest.mark.parametrize("measure", ["ordinal", "nominal"])
def test_a_model_knows_the_labels_and_codes_of_its_file(measure):
    frame = pd.DataFrame(
        {"x": (AMOUNTS - 1) // 25 + 1.0, "z": np.maximum(AMOUNTS % 60, 18), "y": LABELS}
    )
    frame.loc[:11, ["x", "z"]] = 9, 99
    labels = {"x": dict(enumerate(GRADES, 1)) | {9: "no answer"}, "z": {99: "refused"}}
    described = {"x": "Own health", "y": "Will it last?"}
    pyreadstat.write_sav(
        frame,
        "t.sav",
        variable_value_labels=labels,
        variable_measure={"x": measure},
        column_labels=described,
    )
    card = fit("t.sav")
    assert card.startswith("Will it last? Find")
    assert "Own health" in card
    assert list(predict([1, 4, "fine"]).prediction) == ["no", "yes", "yes"]
    assert np.isnan(read("t.sav").table.values).sum(axis=0).tolist() == [
        12 * (measure == "ordinal"),
        12,
    ]


def test_durations_and_dates_of_the_packages():
    frame = pd.DataFrame({"x": [90_000.0, 60.0], "z": [13_166_064_000.0] * 2, "y": ["a", "b"]})
    pyreadstat.write_sav(frame, "t.sav", variable_format={"x": "TIME8", "z": "MOYR8"})
    assert read("t.sav").table.values[0].tolist() == [90_000, 10_957]
    frame["z"] = 14_610.0
    pyreadstat.write_dta(frame, "t.dta", variable_format={"z": "%tdDD/NN/CCYY"})
    pyreadstat.write_xport(frame, "t.xpt", variable_format={"z": "MONYY7."})
    assert [read(name).table.values[0, 1] for name in ("t.dta", "t.xpt")] == [10_957] * 2


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["01002", "94103", "03301"], "category", [0, 2, 1]),
        (["USD 1200", "USD 15"], "number", [1200, 15]),
        ([" $-   ", "$1,200.50", "#DIV/0!"], "number", [0, 1200.5, np.nan]),
        (["Jan-1970", "15JAN1970", "February 1970"], "date", [0, 14, 31]),
    ],
)
def test_spellings(cells, kind, values):
    table = read(saved(np.resize(cells, N))).table
    assert table.columns[0].kind == kind
    np.testing.assert_array_equal(table.values[: len(cells), 0], values)


def test_no_cut_falls_beyond_a_limit():
    cells = [">70" if x > 70 and x % 2 else "<5" if x < 5 else str(x) for x in AMOUNTS]
    values = read(saved(cells)).table.values[:, 0]
    assert {4.999, 70.01} <= set(values)
    fit(saved(cells, np.where(AMOUNTS > 60, "yes", "no")))
    assert list(predict([">70", "<5", "70+"]).prediction) == ["yes", "no", "yes"]
    fit(saved(cells, np.where(AMOUNTS > 85, "yes", "no")), "--force")
    assert len(set(predict([">70", 72, 99], "--explain").margin)) == 1


def test_serial_numbers_are_dates_when_the_user_says_so():
    path = saved(25_569 + AMOUNTS % 9, name="visit_date")
    assert "--type visit_date=date" in " ".join(read(path).notices)
    table = read(path, kinds=(("visit_date", "date"),)).table
    assert table.values[:, 0].tolist() == (AMOUNTS % 9).tolist()


def test_yes_and_y_are_one_class():
    path = saved(AMOUNTS, np.resize(["Yes", "Y", "No", "N"], N))
    assert read(path).classes == ("No", "Yes")
    assert read(path, kinds=(("y", "boolean"),)).classes == (False, True)


def test_arff_numbers_and_dates(tmp_path):
    head = '@relation r\n@attribute x integer\n@attribute d date "yyyyMMdd"\n@attribute y {a,b}\n'
    (tmp_path / "t.arff").write_text(f"{head}@data\n2.7,19700103,a,\n3,19700104,b,\n")
    assert read("t.arff").table.values.tolist() == [[2.7, 2], [3, 3]]


def test_refusals_name_the_cause(tmp_path):
    (tmp_path / "counts.csv").write_text("sex,y,Freq\nf,a,30\nf,b,2\nm,a,19\nm,b,8\n")
    (tmp_path / "joined.csv").write_text("job,y\n" + "cook,a\nclerk,b\njob,y\n" * 2)
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.write("joined.csv")
    with xlsxwriter.Workbook("stray.xlsx") as book:
        book.add_worksheet().write("Z1048576", 1)
    words = saved(["none done", "lost", *AMOUNTS[2:]])
    for path, cause in {
        "counts.csv": "'Freq' seems to hold counts",
        "joined.csv": "rows 4, 7: the header is repeated",
        "t.zip": "unpack it",
        "stray.xlsx": "nearly empty",
        words: "--missing 'x=none done' --missing x=lost",
    }.items():
        with pytest.raises(provefit.InputError, match=cause):
            read(path)
    with pytest.raises(provefit.InputError, match="seems to hold weights"):
        read(saved(AMOUNTS, name="sample_weight"))
    assert "row 2, column 'x'" in run(f"fit {saved([1e308, *AMOUNTS[1:]])} --target y", 2).stderr
    fit(saved(AMOUNTS))
    assert "--type" not in predict(["lost"], code=2)
