"""The calculator, used on a phone's screen and by keyboard."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import provefit
from provefit._estimators.storage import model_of
from provefit._export import export
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, Levels
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from tests.export.zoo import FORMULA, QUOTES, SCRIPT, TABLE, C, marked_missing, with_statements, zoo
from tests.report import models

LINES = (Line((C(0, ">=", 1.5, True),), (3,)), Line((C(1, ">", 0),), (2,)))
CARD = Rule(Features((Cell(0), Levels(4, ("red",)))), Scorecard(LINES, (-2,)))


@pytest.fixture
def opened(browser):
    page, faults = browser.new_page(viewport={"width": 320, "height": 568}), []
    for event in ("pageerror", "request", "dialog"):
        page.on(event, lambda fault: faults.append(fault))

    def show(model):
        page.set_content(export(model, "html"))
        return page

    yield show
    page.close()
    assert not faults


def result(page):
    return " ".join(page.inner_text("#result").split())


def test_by_keyboard_alone(opened):
    page = opened(with_statements(models.model_of(TABLE, CARD), TABLE))
    assert result(page) == "Still to enter: length, colour."
    for keys in ("1,5", "r"):
        page.keyboard.press("Tab")
        page.keyboard.type(keys)
        page.keyboard.press("Tab")  # to "not known"
    assert result(page).startswith('yes 5 points Chance of "yes": 43% (95% range ')
    assert page.locator("#working td.n").all_inner_texts() == ["3", "2", "5"]
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("text=Still to enter")
    assert page.is_hidden("#working")


def test_empty_fields_count_as_missing_only_when_the_user_says_so(opened):
    page = opened(models.model_of(TABLE, CARD))
    page.locator("#q1").select_option(label="(something else)")
    assert result(page) == "Still to enter: length."
    page.get_by_label("length is not known").check()
    assert result(page) == "yes 3 points Counted as missing: length."
    page.select_option("#q1", "")
    assert result(page) == "Still to enter: colour."
    page.check("#q1-unknown")
    assert result(page) == "No decision: nothing is known."


def test_a_doubtful_number_gives_no_result(opened):
    page = opened(models.model_of(TABLE, CARD))
    page.check("#q1-unknown")
    for typed in ("1,200", "12 kg", "0x10", "1.2.3", "1e999"):
        page.fill("#q0", typed)
        assert result(page) == "Correct length.", typed


def test_a_declared_marker_is_no_amount(opened):
    page = opened(marked_missing())
    page.fill("#q0", "-999")
    assert result(page).startswith("Correct length")


def test_a_referred_row_leads_with_the_referral(opened):
    model = with_statements(models.model_of(TABLE, CARD), TABLE)
    (decided,) = model.certificate.referral.decided
    only_no = replace(decided, error=replace(decided.error, zones=decided.error.zones[:1]))
    referral = replace(model.certificate.referral, decided=(only_no,))
    page = opened(replace(model, certificate=replace(model.certificate, referral=referral)))
    page.check("#q0-unknown")
    page.select_option("#q1", label="red")
    assert page.inner_text("#decision") == "Leave to a person"
    assert "Its guess is yes." in result(page)


def test_names_stay_text_and_the_page_fits_a_phone(opened):
    page = opened(zoo()["hostile scorecard"][0])
    assert {QUOTES, SCRIPT, FORMULA} <= set(page.locator("label").all_inner_texts())
    assert {QUOTES, SCRIPT, FORMULA} <= set(page.locator("option").all_text_contents())
    assert page.locator("script").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_an_impossible_value_must_be_confirmed_and_then_has_no_guarantee(opened):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 90, 600), "income": rng.integers(1, 90, 600) * 100})
    y = pd.Series(X.age + X.income / 100 + rng.normal(0, 9, 600) > 100, name="late")
    page = opened(model_of(provefit.ScorecardClassifier(n_jobs=1).fit(X, y)))
    page.fill("#q1", "6.000")
    assert result(page) == "Correct income."
    page.fill("#q1", "6000")
    for typed in ("-70", "7", "700"):
        page.fill("#q0", typed)
        assert result(page) == "Correct or confirm age."
    page.check("#q0-sure")
    assert "Nothing is guaranteed" in result(page)
    assert "range" not in result(page)
    assert page.is_hidden("#guarantee")
    page.fill("#q0", "70")
    assert "Chance of late: yes" in result(page)
    page.check("#q0-unknown")
    assert result(page).startswith("No decision without age")
