"""A whole study in Chromium."""

import json

from playwright.sync_api import expect
from sklearn.datasets import load_breast_cancer

MARKUP = "<img src=x onerror=alert(1)>"


def test_from_a_table_to_a_downloaded_card(app, page, tmp_path):
    frame = load_breast_cancer(as_frame=True).frame.iloc[:, [0, 1, 21, 22, 27, 30]]
    frame = frame.assign(target=frame.target.map({0: "malignant", 1: "benign"}))
    frame.rename(columns={"mean texture": MARKUP}).to_csv(tmp_path / "tumours.csv", index=False)
    (tmp_path / "empty.csv").write_text("")
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    page.goto(app.address)
    page.set_input_files("[name=table]", tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv")
    page.set_input_files("[name=table]", tmp_path / "tumours.csv")
    page.get_by_label("What do you want to predict?").select_option("target")
    page.get_by_role("rowheader", name=MARKUP).wait_for()
    assert page.locator("img").count() == 0
    page.get_by_role("button", name="Lock half").click()

    page.get_by_label("malignant").check()
    page.get_by_label("Ask at most").fill("3")
    page.get_by_role("button", name="Draft a card").click()
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("link", name="Go back").click()
    assert not list(app.folder.glob("*.toml"))
    page.get_by_role("button", name="Draft a card").click()
    page.wait_for_selector("#points-0-0")
    expect(page.locator("#risks")).to_contain_text('risk of "malignant"')
    drafted, figures = (app.folder / "draft-1.toml").read_text(), page.inner_text(".figures")
    page.fill("#points-0-0", "60")
    page.keyboard.press("Enter")
    expect(page.locator(".figures")).not_to_have_text(figures, use_inner_text=True)

    app.kill()
    app.start()
    page.goto(app.address)
    expect(page.locator("#points-0-0")).not_to_have_value("0")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert (app.folder / "draft-1.toml").read_text() == drafted
    page.get_by_role("button", name="Make a copy").click()
    page.wait_for_url("**/draft-2.toml")
    page.get_by_role("button", name="Drop").last.click()
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".figures")).to_have_count(2)

    page.get_by_role("link", name="Draft 2").last.click()
    page.get_by_role("link", name="Certify this card").click()
    page.get_by_label("This card is final").check()
    page.get_by_role("button", name="Certify, once").click()
    assert page.inner_text(".standing") == "Passed"
    with page.expect_download() as download:
        page.get_by_label("Download model.json").click()
    download.value.save_as(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["certificate"]["route"] == "fresh"
    page.goto(app.address + "certify/draft-1.toml")
    assert page.url.endswith("/result")

    page.get_by_role("link", name="Check someone's model").click()
    page.set_input_files("[name=model]", tmp_path / "model.json")
    page.set_input_files("[name=table]", app.folder / "design.csv")
    page.get_by_role("button", name="Check", exact=True).click()
    assert page.inner_text(".standing") == "Failed"
    assert all(url.startswith("http://127.0.0.1:") for url in asked)
