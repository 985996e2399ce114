"""The second and third steps: drafting, editing and comparing cards, and certifying one."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for

from provefit._app.cards import Card
from provefit._app.editing import Editor, rows_of
from provefit._app.jobs import as_command
from provefit._app.session import current, require_idle, run
from provefit._app.study import MODEL
from provefit._app.table_pages import declared, meanings
from provefit._base.errors import InputError
from provefit._report.families import view_of
from provefit._report.families.scorecard import ScorecardView
from provefit._report.rule_text import rule_blocks
from provefit._workflows.split import DESIGN, LOCKED

pages = Blueprint("card", __name__)
_AIMS = {"rank": ["--criterion=auc"], "errors": [], "balanced": ["--class-weight=balanced"]}
_SHARES = {"find": "--min-sensitivity", "clear": "--min-specificity"}


@pages.get("/cards")
def show() -> Any:
    study = current().study
    if study.split is None:
        return redirect(url_for("table.show"))
    if study.drafts and "new" not in request.args:
        return redirect(url_for(".edit", name=study.drafts[-1]))
    return render_template("goal.html", step="card", goal=study.notes.get("goal", {}))


@pages.post("/cards")
def draft() -> Any:
    _require_open()
    study, goal = current().study, request.form.to_dict()
    study.note(goal=goal)
    name, choices = study.unused("draft-{}.toml"), study.notes.get("choices", {})
    words = ["draft", DESIGN, "--family=scorecard", *_goal_flags(goal)]
    words += [*meanings(choices), *declared(choices)]
    words += ["-o", name, "-o", name.replace(".toml", ".json")]
    return run("Drafting a card", words, url_for(".show", new=1), url_for(".edit", name=name))


def _goal_flags(goal: Mapping[str, str]) -> list[str]:
    flags = [f"--{key}={goal[key]}" for key in ("positive", "terms", "horizon") if goal.get(key)]
    if (aim := goal.get("aim", "")) not in _SHARES:
        return flags + _AIMS.get(aim, [])
    try:
        return [*flags, f"{_SHARES[aim]}={float(goal.get(aim, '')) / 100:g}"]
    except ValueError:
        raise InputError("give the share as a percentage, such as 90") from None


@pages.get("/cards/<name>")
def edit(name: str, problem: str | None = None) -> Any:
    card = Card(current().study, name)
    draft, view = card.draft, view_of(card.draft)
    rows, used = [], set()
    if isinstance(view, ScorecardView) and draft.rule.one_total and _is_open():
        rows, used = rows_of(view), {block.column for block in view.chart.blocks}
    return render_template(
        "edit.html",
        step="card",
        card=card,
        view=view,
        rows=rows,
        risks=card.risks,
        blocks=[] if rows else rule_blocks(draft),
        others=[(j, column.name) for j, column in enumerate(draft.schema.columns) if j not in used],
        command=as_command(["draft", DESIGN, "--rule", name]),
        is_open=_is_open(),
        problem=problem,
    )


@pages.post("/cards/<name>")
def change(name: str) -> Any:
    study = current().study
    try:
        _require_open()
        card = _unchanged(name)
        if request.form.get("do") == "copy":
            study.write(name := study.unused("draft-{}.toml"), card.text)
        else:
            _apply(card)
    except InputError as error:
        return edit(name, study.plain(error)), 400
    return redirect(url_for(".edit", name=name), 303)


def _apply(card: Card) -> None:
    form = request.form
    if (action := form.get("do")) == "undo":
        card.undo()
        return
    editor, place = Editor(card.draft), form.get("place", -1, type=int)
    if action == "drop":
        rule = editor.without(place)
    elif action == "add":
        if not 0 <= place < len(card.draft.schema.columns):
            raise InputError("choose a column to add")
        rule = editor.with_column(place)
    elif action == "refit":
        rule = card.draft.rule
    elif "total" in form:
        rule = editor.with_cut_off(form["total"])
    else:
        points, cuts = form.getlist("points"), form.getlist("cut")
        rule = editor.with_block(place, points, cuts, form.get("new", ""))
    card.change(rule, refit=action in ("drop", "add", "refit"))


@pages.get("/compare")
def compare() -> Any:
    study = current().study
    cards = [Card(study, name) for name in study.drafts]
    return render_template("compare.html", step="card", cards=cards, rule_blocks=rule_blocks)


@pages.get("/certify/<name>")
def confirm(name: str) -> Any:
    if current().study.has(MODEL):
        return redirect(url_for("result.show"))
    card = Card(current().study, name)
    blocks, command = rule_blocks(card.draft), as_command(_certifying(card))
    return render_template(
        "certify.html", step="certify", card=card, blocks=blocks, command=command
    )


@pages.post("/certify/<name>")
def certify(name: str) -> Any:
    _require_open()
    if not request.form.get("final"):
        raise InputError("tick the box to say that this card is final")
    words, back = _certifying(_unchanged(name)), url_for(".confirm", name=name)
    return run("Certifying the card", words, back, url_for("result.show"))


def _certifying(card: Card) -> list[str]:
    source = card.source if card.name.startswith("-") else card.source.removeprefix("./")
    return ["certify", source, LOCKED, "-o", MODEL, *declared(card.study.notes.get("choices", {}))]


def _unchanged(name: str) -> Card:
    card = Card(current().study, name)
    if request.form.get("version") != card.version:
        raise InputError("the card was changed elsewhere since this page showed it; look again")
    return card


def _is_open() -> bool:
    return not current().study.has(MODEL)


def _require_open() -> None:
    require_idle()
    if not _is_open():
        raise InputError("this study is certified; another card needs new rows")
