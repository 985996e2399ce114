"""`provefit report` on files: what it checks, and what it must not make look checked."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from provefit._cli import main
from provefit._store.document import read_model, write_model
from provefit._workflows.verify import verify_file
from tests.report.test_page import Parsed

FORMAT_1 = Path(__file__).parents[1] / "modelfile" / "format-1"
FIT = "--target state --positive ill --family scorecard --ignore spare --quiet"


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def report(line, status=0):
    """The text of each part of the page, by its id."""
    run(f"report {line} -o page.html", status)
    html = Path("page.html").read_text()
    parts = dict(re.findall(r'<section id="(\w+)">(.*?)</section>', html, re.DOTALL))
    parts["front"] = html[html.index("<body>") + len("<body>") : html.index("<main>")]
    return {name: " ".join(Parsed(part).text.split()) for name, part in parts.items()}


def cohort(seed, n=400):
    rng = np.random.default_rng(seed)
    age, dose = rng.uniform(20, 90, n).round(2), rng.normal(5, 1, n).round(3)
    ward = rng.choice(["east", "west"], n)
    ill = (age - 60) / 8 + (ward == "west") + rng.logistic(size=n) > 0
    columns = {"age": age, "dose": dose, "ward": ward, "spare": rng.integers(0, 9, n)}
    return pd.DataFrame(columns | {"state": np.where(ill, "ill", "well")})


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    cohort(0).to_csv(folder / "d.csv", index=False)
    run(f"fit {folder / 'd.csv'} {FIT} --by ward -o {folder / 'm.json'}")
    return folder


@pytest.fixture(autouse=True)
def folder(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "copy"))


def test_the_first_page_stands_alone_and_the_rest_follows():
    page = report("m.json d.csv")
    for expected in (
        'Predicting state: "ill" or "well"',
        "True error at most",
        "Always saying",
        'Is state "ill"? Find each value, and add up the points.',
        "95% range",
        "Passed, with a condition",
    ):
        assert expected in page["front"]
    assert "ROC curve estimate" in page["performance"]
    assert "Calibration estimate" in page["performance"]
    assert "ward: west" in page["subgroups"]
    assert re.search("1 column of the data file never reached the model.* spare", page["data"])


def test_another_order_of_rows_gives_the_same_findings():
    first = report("m.json d.csv")
    cohort(0).sort_values("age").to_csv("d.csv", index=False)
    again = report("m.json d.csv")
    assert again == first


def test_what_the_file_merely_asserts_is_never_shown_as_checked():
    model = read_model("m.json")
    search = replace(model.search, among="ALL MODELS", lower_bound=model.search.errors)
    frontier = tuple(replace(row, gap=0) for row in model.frontier)
    certificate = replace(model.certificate, assumptions=("NOTHING IS ASSUMED",))
    forged = {"search": search, "frontier": frontier, "certificate": certificate}
    write_model(replace(model, **forged, notices=("APPROVED FOR USE",)), "m.json")
    page = report("m.json d.csv")
    assert {name for name, text in page.items() if re.search("[A-Z]{3,} [A-Z]{2}", text)} == {
        "optimality",
        "remarks",
    }
    assert all("not checked" in page[name] for name in ("optimality", "remarks", "frontier"))
    assert "drawn independently" in page["assumptions"]


def test_a_replay_confirms_the_frontier():
    page = report("m.json d.csv --replay")
    assert "Passed and replayed" in page["front"]
    assert "not checked" not in page["frontier"]
    assert "provefit verify m.json d.csv --replay" in page["verification"]


def test_warnings_come_from_the_data_though_the_file_drops_them():
    pd.concat([cohort(0, 150)] * 3).to_csv("d.csv", index=False)
    run(f"fit d.csv {FIT} --independent -o copies.json")
    model = read_model("copies.json")
    undeclared = replace(model.certificate, independent=False)
    write_model(replace(model, certificate=undeclared), "copies.json")
    front = report("copies.json d.csv")["front"]
    assert "Claimed, but in doubt" in front
    assert "copies of each other" in front
    assert "Passed" not in front


def test_subgroups_are_not_checked_without_their_column():
    run(f"fit d.csv {FIT} --by spare -o by.json")
    assert "not checked" not in report("by.json d.csv")["subgroups"]
    cohort(0).drop(columns="spare").to_csv("d.csv", index=False)
    assert "not checked" in report("by.json d.csv")["subgroups"]


def test_other_rows_fail_and_nothing_is_computed_from_them():
    cohort(1).to_csv("other.csv", index=False)
    page = report("m.json other.csv", status=1)
    assert page.keys() == {"front", "model", "verification"}
    assert "did not pass verification" in page["front"]


def test_a_validation_is_checked_only_against_its_own_rows():
    cohort(1).to_csv("north.csv", index=False)
    cohort(2).to_csv("south.csv", index=False)
    run("certify m.json north.csv --name north -o m.json")
    assert "north Not checked 400" in report("m.json d.csv")["validations"]
    checked = report("m.json d.csv --validation north.csv")["validations"]
    assert "this one Passed" in checked
    assert "north Above the bound 400" in checked  # by chance, for one class
    run("report m.json d.csv --validation south.csv", status=2)
    page = report("m.json north.csv")
    assert "400 fresh rows" in page["front"]
    assert not page.keys() & {"optimality", "frontier"}


def assert_scored_rows_are_the_certificates(model_path, data):
    model, rows, verdict, scored, _ = verify_file(model_path, data, {})
    truth, predicted = rows.labels[scored], model.rule.decide(rows.table).labels[scored]
    assert verdict.ok
    for code, entry in enumerate(model.certificate.per_class):
        own = predicted[truth == code]
        assert (len(own), (own != code).sum()) == (entry.scored, entry.errors)


def test_with_groups_the_page_counts_the_rows_that_were_scored():
    table = cohort(0).assign(patient=np.arange(400) // 3)
    table.to_csv("d.csv", index=False)
    run(f"fit d.csv {FIT} --group patient -o groups.json")
    table.sort_values("dose").to_csv("d.csv", index=False)
    assert_scored_rows_are_the_certificates("groups.json", "d.csv")
    assert "for a random row of a new group" in report("groups.json d.csv")["front"]


@pytest.mark.parametrize("name", ["mixed-tree-groups", "numbers-spheres-list"])
def test_files_of_format_1_have_a_page(name):
    paths = FORMAT_1 / f"{name}.json", FORMAT_1 / f"{name.partition('-')[0]}.csv"
    assert_scored_rows_are_the_certificates(*paths)
    assert "Error" in report(" ".join(shutil.copy(path, ".") for path in paths))["performance"]
