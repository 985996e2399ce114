"""Nothing private is handed over, nothing false is printed, and no file is lost."""

import json
import re
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import provefit
from provefit._store.document import seal

pytestmark = pytest.mark.filterwarnings("ignore::provefit.DataWarning")
TREE = "--target y --family tree --size 2"


def cohort(n=600, seed=0, name="t.csv", flipped=False):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "marker": rng.normal(size=n).round(4),
            "noise": rng.normal(size=n).round(4),
            "sex": rng.choice(["f", "m"], n),
        }
    )
    rows["y"] = ((rng.random(n) < 1 / (1 + np.exp(-3 * rows.marker))) ^ flipped).astype(int)
    rows.to_csv(name, index=False)
    return rows


def altered(path, change):
    document = json.loads(Path(path).read_text())
    change(document)
    Path(path).write_text(json.dumps(document | {"seal": seal(document)}))
    Path(path).with_suffix(".private.json").unlink(missing_ok=True)


def test_what_is_handed_over_holds_no_rare_value_extreme_or_skipped_row(run):
    rows = cohort()
    rows["town"] = np.where(rows.marker > 0, "north", "south")
    rows.loc[:2, "town"], rows.loc[3, "sex"], rows.loc[4, "marker"] = "Hamlet", "Xsex", 9.8765
    header, *lines = rows.to_csv(index=False).splitlines()
    Path("t.csv").write_text("\n".join([header, "Secret,note,of,the,author", *lines]))
    run("fit t.csv --target y --skip-rows 2 --by sex --by town -o m.json")
    assert stat.S_IMODE(Path("m.private.json").stat().st_mode) == 0o600
    outputs = ["m.json", "r.html", "m.sql", "m.py", "m.html"]
    run("report m.json t.csv -o r.html")
    for name in outputs[2:]:
        run(f"export m.json -o {name}")
    for name in outputs:
        assert not re.search(r"Hamlet|Xsex|Secret|9\.87", Path(name).read_text()), name

    Path("m.private.json").unlink()
    assert "1 row" in run("verify m.json t.csv --replay").stdout
    assert len(run("predict m.json t.csv").stdout.split()) == 601
    said = json.loads(Path("m.json").read_text())["certificate"]
    for column in ("sex", "town"):
        own = [s for s in said["subgroups"] if s["subgroup"]["column"]["name"] == column]
        listed = [s["rows"] for s in own if s["label"] is None]
        assert min(listed) >= 10
        assert not 0 < said["scored"] - sum(listed) < 10


@pytest.mark.parametrize("settings", [{}, {"max_error": 0.2}, {"families": ["tree"]}])
def test_no_band_has_few_rows(settings):
    for seed in range(4):
        rows = cohort(220, seed)
        model = provefit.AutoClassifier(effort=0.01, **settings).fit(rows.iloc[:, :3], rows.y)
        for row in range(len(model.frontier_)):
            bands = model.select(row).certificate_.risks.bands
            assert all(band.rows >= 10 or not band.rows for band in bands)
            assert provefit.verify(model.select(row), rows.iloc[:, :3], rows.y).ok


def test_the_file_does_not_grow_with_the_table():
    sizes = []
    for n in (1000, 30_000):
        rows = cohort(n)
        provefit.save(provefit.TreeClassifier(2).fit(rows.iloc[:, :3], rows.y), "m.json")
        sizes.append(Path("m.json").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_a_rule_of_real_rows_says_so_when_saved():
    rows = cohort(100)
    with pytest.warns(provefit.DataWarning, match="1 whole row of the table"):
        provefit.save(provefit.SphereClassifier(1).fit(rows.iloc[:, :2], rows.y), "m.json")


def test_the_prevalence_is_in_every_risk(run):
    rows = cohort(2000)
    shown = json.loads(run("fit t.csv --target y --prevalence 0.02 -o m.json --json").stdout)
    run("predict m.json t.csv --risk -o p.csv")
    risks = pd.read_csv("p.csv").risk
    assert sorted(set(risks)) == pytest.approx(sorted({b["rate"] for b in shown["risk_table"]}))
    assert risks.median() < 0.05
    assert provefit.load("m.json").predict_proba(rows.iloc[:, :3])[:, 1].mean() < 0.2
    run("export m.json -o m.sql --check t.csv")
    assert 'where 2% of rows are "1"' in Path("m.sql").read_text()


@pytest.mark.parametrize(("target", "met"), [(0.9, False), (0.2, True)])
def test_a_target_is_met_at_the_prevalence(target, met):
    rows, world = cohort(4000), cohort(100_000, 1)
    model = provefit.ScorecardClassifier(min_ppv=target, prevalence=0.05)
    with pytest.warns(provefit.CertificateWarning) if not met else nullcontext():
        model.fit(rows.iloc[:, :3], rows.y)
    assert provefit.verify(model, rows.iloc[:, :3], rows.y).ok
    ruled_in = ~model.refers(world.iloc[:, :3])
    true, false = 0.05 * ruled_in[world.y == 1].mean(), 0.95 * ruled_in[world.y == 0].mean()
    assert ruled_in.any() == met
    assert true >= target * (true + false)


@pytest.mark.parametrize(
    "flag", ["--min-sensitivity 0.9", "--prevalence 0.1", "--increasing marker"]
)
def test_the_positive_class_must_be_named(run, flag):
    rows = cohort()
    rows.assign(y=rows.y.map({0: "well", 1: "ill"})).to_csv("t.csv", index=False)
    assert "--positive" in run(f"fit t.csv --target y {flag}", 2).stderr


def test_rows_without_a_label_are_in_the_headline(run):
    rows = cohort()
    rows.assign(y=rows.y.astype("Int64").mask(rows.index < 240)).to_csv("t.csv", index=False)
    screen = run(f"fit t.csv {TREE} -o m.json").stdout
    assert "among rows that have a label" in screen
    assert 0.5 < provefit.load("m.json").certificate_.error_with_unlabelled < 0.7
    altered("m.json", lambda file: file["certificate"].update(unlabelled=0))
    assert "240 of 600 rows have no label" in run("verify m.json t.csv").stdout


def test_a_contradicting_validation_fails_and_stands_beside_the_headline(run):
    cohort(), cohort(400, 1, "same.csv"), cohort(400, 2, "other.csv", flipped=True)
    run(f"fit t.csv {TREE} -o m.json")
    run("certify m.json same.csv --name same -o m.json")
    assert "CONTRADICT" in run("certify m.json other.csv --name other -o m.json", 1).stdout
    for command in ("show m.json", "verify m.json t.csv", "export m.json --to sql"):
        assert 'CONTRADICTED by the validation "other"' in run(command).stdout[:600], command
    run("report m.json other.csv")
    page = Path("report.html").read_text()
    assert "Contradicts the bound" in page
    assert "those of the first certificate" in page


def test_tries_in_a_folder_divide_delta(run):
    def delta(flags):
        return json.loads(run(f"fit {flags} {TREE} --json").stdout)["delta"]

    cohort().sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False)
    cohort(600, 1, "other.csv")
    assert delta("t.csv -o m.json") == delta("t.csv -o again.json --by sex") == 0.05
    run(f"fit t.csv {TREE} -o m.json --effort -1", 2)
    assert delta("shuffled.csv -o m.json --seed 1") == 0.025
    assert delta("t.csv -o b.json --ignore noise") == delta("t.csv -o m.json") == 0.05 / 3
    assert "provefit draft" in run("show m.json").stdout
    assert delta("other.csv -o c.json") == 0.05
    run("verify m.json t.csv --replay")


def test_locked_rows_certify_one_rule_under_any_name(run):
    cohort()
    run("split t.csv --target y")
    run("draft study/design.csv --family tree --size 2 --delta 0.01 -o study/a.json")
    run("draft study/design.csv --family tree --size 2 --ignore marker -o study/b.json")
    Path("copy.csv").write_bytes(Path("study/locked.csv").read_bytes())
    for _ in range(2):
        run("certify study/a.json study/locked.csv -o m.json")
    for data in ("study/locked.csv", "copy.csv"):
        assert "one rule, once" in run(f"certify study/b.json {data} -o n.json", 2).stderr
    assert not Path("n.json").exists()
    rows = pd.read_csv("copy.csv")
    assert provefit.certify("study/a.json", rows.iloc[:, :3], rows.y).delta == 0.01


def test_names_are_checked_against_the_tables_own_header(run):
    cohort()
    run(f"fit t.csv {TREE} -o honest.json")

    def swap_and_hide_the_header(file):
        first, second, _ = file["schema"]["columns"]
        first["name"], second["name"] = "noise", "marker"
        layout = ["noise", "marker", "sex", "y"]
        file["schema"]["reading"] |= {"header": False, "skip_rows": [1], "layout": layout}

    for change in (swap_and_hide_the_header, lambda file: file["schema"].update(target="died")):
        Path("m.json").write_bytes(Path("honest.json").read_bytes())
        altered("m.json", change)
        assert "does NOT hold" in run("verify m.json t.csv --replay", 1).stdout


@pytest.mark.parametrize("command", ["show m.json", "export m.json --to sql"])
def test_a_lowered_bound_is_not_shown(run, command):
    cohort()
    run(f"fit t.csv {TREE} -o m.json")
    altered("m.json", lambda file: file["certificate"].update(bound=0.02))
    assert "lower than its own counts" in run(command, 2).stderr


def test_no_output_replaces_what_cannot_be_made_again(run):
    cohort(), cohort(300, 1, "v.csv"), cohort(300, 2, "w.csv")
    run("split t.csv --target y -o .")
    run(f"fit t.csv {TREE} -o m.json")
    run("certify m.json v.csv --name v -o validated.json")
    run("monitor m.json v.csv --log log.json")
    run("draft design.csv --family tree --size 2 -o rule.toml")
    run("draft design.csv --family tree --size 2 -o rule.toml")
    Path("rule.toml").write_text("# mine\n" + Path("rule.toml").read_text())
    run(f"fit t.csv {TREE} -o read-only.json")
    Path("read-only.json").chmod(0o444)
    writers = [f"fit t.csv {TREE}", "predict m.json t.csv", "certify m.json w.csv"]
    writers += ["report m.json t.csv", "draft design.csv --family tree --size 2"]
    writers += ["export m.json --to sql"]
    for name in ("validated.json", "locked.csv", "split.json", "log.json", "rule.toml", "v.csv"):
        before = Path(name).read_bytes()
        for writer in writers:
            run(f"{writer} -o {name}", 2)
        assert Path(name).read_bytes() == before
    assert "read-only" in run(f"fit t.csv {TREE} -o read-only.json", 2).stderr
    run("predict m.json t.csv -o v.csv --force")


def test_each_without_keeps_its_own_rows(run):
    first = cohort()
    run(f"fit t.csv {TREE} -o m.json")
    for seed in (1, 2):
        pd.concat([first, cohort(200, seed, "new.csv")]).to_csv("all.csv", index=False)
        run(f"certify m.json all.csv --without t.csv --name n{seed} -o m.json")
    for rows in ("m.rows.csv", "m.rows-2.csv"):
        run(f"verify m.json {rows}")


def test_two_validations_at_once_are_both_kept(run):
    cohort(), cohort(200, 1, "a.csv"), cohort(200, 2, "b.csv")
    run(f"fit t.csv {TREE} -o m.json")

    def certify(name):
        words = ["certify", "m.json", f"{name}.csv", "--name", name, "-o", "m.json"]
        return subprocess.run([sys.executable, "-m", "provefit", *words], capture_output=True)

    with ThreadPoolExecutor() as pool:
        assert [done.returncode for done in pool.map(certify, "ab")] == [0, 0]
    assert provefit.load("m.json").validations_.keys() == {"a", "b"}
