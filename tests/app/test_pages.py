"""The guards, and edits of a card, without a browser."""

import io
import re

import pytest
from click.testing import CliRunner

from provefit._app.cards import Card
from provefit._app.editing import rows_of
from provefit._app.server import create_app, serving
from provefit._app.session import Session
from provefit._app.study import Study
from provefit._cli import main
from provefit._report.families import view_of

HERE = "http://127.0.0.1:8123"
RULE = """\
target = "label"
made_from = "design.csv"
[scorecard]
lines = [
  { if = "income < 90", points = 3 },
  { if = "job is none or part", points = 2 },
  { if = "age < 40 and income < 120", points = 2 },
]
predict = "bad"
at = 4
"""


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


@pytest.fixture
def client(study):
    app = create_app(Session(study), "token", 8123)
    app.config["SERVER_NAME"] = "127.0.0.1:8123"
    client = app.test_client()
    client.environ_base["HTTP_ORIGIN"] = HERE
    return client


@pytest.fixture
def edit(study, client, loans, tmp_path):
    """A study that the command line began."""
    loans.to_csv(tmp_path / "loans.csv", index=False)
    words = ["split", str(tmp_path / "loans.csv"), "--target=label", "-o", str(study.folder)]
    assert CliRunner().invoke(main, words).exit_code == 0
    study.write("rule.toml", RULE.encode())

    def send(**fields):
        fields.setdefault("version", Card(study, "rule.toml").version)
        return client.post("/token/cards/rule.toml", data=fields)

    return send


def chart(study):
    rows = rows_of(view_of(Card(study, "rule.toml").draft))
    return {row.title: [(field.cut, field.points) for field in row.fields] for row in rows}


def test_it_listens_on_the_loopback_address_with_a_new_token(tmp_path):
    with serving(tmp_path, 0) as (server, first), serving(tmp_path, 0) as (_, second):
        assert server.socket.getsockname()[0] == "127.0.0.1"
        assert first.split("/")[3] != second.split("/")[3]


def test_it_needs_its_token_host_and_origin(client):
    assert client.get("/token/table").status_code == 200
    for path in ("/", "/table", "/tokens/table", "/static/app.js"):
        refused = client.get(path)
        assert (refused.status_code, "token" in refused.text) == (403, False)
    assert client.get("/token/table", headers={"Host": "other.invalid:8123"}).status_code == 403
    for origin in ("http://other.invalid", "http://127.0.0.1:9", "null", ""):
        client.environ_base["HTTP_ORIGIN"] = origin
        assert client.post("/token/stop").status_code == 403


def test_an_upload_stays_in_the_folder_and_within_the_limit(client, study):
    client.post("/token/table", data={"table": (io.BytesIO(b"a,b\n1,2\n"), "../../x.csv")})
    assert list(study.folder.parent.rglob("x.csv")) == [study.folder / "tables" / "x.csv"]
    client.application.config["MAX_CONTENT_LENGTH"] = 100
    large = client.post("/token/table", data={"table": (io.BytesIO(b"1" * 200), "y.csv")})
    assert large.status_code == 413


def test_no_private_or_outside_file_is_read(client, study, edit, tmp_path):
    for name in ("locked.csv", "split.json", "..%2Floans.csv"):
        assert client.get(f"/token/files/{name}").status_code == 404
    study.write("rule.toml", RULE.replace("design.csv", "../loans.csv").encode())
    assert "outside the study" in client.get("/token/cards/rule.toml").text
    (study.folder / "card.sql").symlink_to(tmp_path / "loans.csv")
    assert client.get("/token/files/card.sql").status_code == 400


def test_an_edit_changes_its_own_block_only(study, edit):
    before = chart(study)
    for place, (title, fields) in enumerate(before.items()):
        points = [n and n + 5 for _, n in fields]
        cuts = [cut for cut, _ in fields if cut]
        assert edit(place=place, points=points, cut=cuts).status_code == 303
        changed = [(cut, n) for (cut, _), n in zip(fields, points, strict=True)]
        assert chart(study) == before | {title: changed}
        assert view_of(Card(study, "rule.toml").draft).chart.cut == 4
        edit(do="undo")
    assert study.path("rule.toml").read_text() == RULE


def test_cuts_move_come_and_go(study, edit):
    edit(place=0, points=[3, 0, 1], cut=["80"], new="60")
    assert chart(study)["income"] == [(None, 3), ("60", 2), ("80", 0), (None, 1)]
    assert "must rise" in edit(place=0, points=[3, 2, 0, 1], cut=["90", "80"]).text
    assert "whole numbers" in edit(place=0, points=["x", 2, 0, 1], cut=["60", "80"]).text
    assert "changed elsewhere" in edit(do="undo", version="old").text
    edit(place=0, points=[3, 2, 0, 1], cut=["", "80"])
    assert chart(study)["income"] == [(None, 3), ("80", 0), (None, 1)]


def test_columns_of_every_kind_come_and_go(study, edit):
    edit(do="drop", place=1)
    assert "job" not in chart(study)
    for place, name in [(1, "job"), (2, "arrears"), (3, "opened")]:
        assert edit(do="add", place=place).status_code == 303
        assert name in chart(study)


def test_calling_an_outcome_missing_shows_no_values_of_the_other(client, loans):
    table = io.BytesIO(loans.to_csv(index=False).encode()), "loans.csv"
    client.post("/token/table", data={"table": table})

    def shares(**choices):
        client.post("/token/table/read", data={"target": "job", **choices})
        return re.findall(r"(?:bad|good) \d+%", client.get("/token/table").text)

    assert shares() == shares(**{"missing:job": "none"}) != []
