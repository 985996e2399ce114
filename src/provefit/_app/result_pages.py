"""The last step: the verdict, the files to hand over, validations, and others' models."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for

from provefit._app.jobs import as_command
from provefit._app.session import current, receive, require_idle, run
from provefit._app.study import MODEL, Study
from provefit._app.table_pages import declared
from provefit._base.errors import InputError
from provefit._report import goal, guarantee_text, rule_text
from provefit._report.validation_text import overall_standing, setbacks, validation_blocks
from provefit._store.private import published
from provefit._workflows.split import LOCKED
from provefit._workflows.verify import verify_file

pages = Blueprint("result", __name__)
# A report has styles of its own, and may run nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'"


class Output(NamedTuple):
    title: str
    command: str


_OUTPUTS = {
    "paper.docx": Output("Report for Word", "report"),
    "report.html": Output("Report as a web page", "report"),
    "card.xlsx": Output("Spreadsheet with formulas", "export"),
    "calculator.html": Output("Calculator that works offline", "export"),
    "card.sql": Output("SQL query", "export"),
    "card.py": Output("Python function", "export"),
}


@pages.get("/result")
def show() -> Any:
    study = current().study
    if not study.has(MODEL):
        return redirect(url_for("session.home"))
    ready = {name for name in _OUTPUTS if _is_current(study, name)}
    found = _verdict(study, MODEL, LOCKED)
    return render_template("result.html", step="result", outputs=_OUTPUTS, ready=ready, **found)


def _is_current(study: Study, name: str) -> bool:
    """A validation changes the model's file, and so dates what was made from it."""
    made = study.path(MODEL).stat().st_mtime
    return study.has(name) and study.path(name).stat().st_mtime >= made


def _verdict(study: Study, model_name: str, data: str) -> dict[str, Any]:
    verified = verify_file(study.path(model_name), study.path(data), {})
    model, verdict = published(verified.model), verified.verdict
    return {
        "verdict": verdict,
        "standing": overall_standing(model, verdict, verified.first),
        "headline": goal.headline(model),
        "beside": guarantee_text.beside_headline(model),
        "cautions": [*guarantee_text.cautions(model, advice=False), *setbacks(model, {})],
        "blocks": rule_text.card_blocks(model),
        "validations": list(validation_blocks(model)),
        "command": as_command(["verify", model_name, data]),
    }


@pages.post("/files/<name>")
def make(name: str) -> Any:
    output = _OUTPUTS.get(name) or abort(404)
    study, words = current().study, [output.command, MODEL]
    study.path(name)
    if output.command == "report":
        tables = study.notes.get("validations", [])
        words += [LOCKED, *(f"--validation={table}" for table in tables if study.has(table))]
    onward = url_for(".show", _anchor="files")
    return run(f"Writing {name}", [*words, "-o", name], onward, onward)


@pages.get("/files/<name>")
def download(name: str) -> Any:
    """Only what is meant to be handed over: no table, and not the model's private part."""
    study = current().study
    if name not in (*_OUTPUTS, MODEL) or not study.has(name):
        abort(404)
    return send_file(study.path(name), as_attachment=True)


@pages.post("/validations")
def validate() -> Any:
    require_idle()
    study = current().study
    table = receive("table", "tables")
    name = request.form.get("name") or Path(table).stem
    words = ["certify", MODEL, table, f"--name={name}", "-o", MODEL]
    words += declared(study.notes.get("choices", {}))
    back, tables = url_for(".show", _anchor="validations"), study.notes.get("validations", [])
    return run("Validating on another table", words, back, back, validations=[*tables, table])


@pages.get("/review")
def review() -> Any:
    return render_template("review.html", step="review")


@pages.post("/review")
def receive_review() -> Any:
    require_idle()
    study = current().study
    folder = study.unused("review-{}")
    model, table = receive("model", folder), receive("table", folder)
    study.note(reviews=study.notes.get("reviews", {}) | {folder: [model, table]})
    words = ["report", model, table, "-o", f"{folder}/report.html"]
    return run("Checking the model", words, url_for(".review"), url_for(".verdict", folder=folder))


@pages.get("/review/<folder>")
def verdict(folder: str) -> Any:
    study = current().study
    if (files := study.notes.get("reviews", {}).get(folder)) is None:
        raise InputError(f"the study has no {folder}")
    return render_template("review.html", step="review", folder=folder, **_verdict(study, *files))


@pages.get("/review/<folder>/report")
def review_report(folder: str) -> Any:
    study, name = current().study, f"{folder}/report.html"
    if not re.fullmatch(r"review-\d+", folder) or not study.has(name):
        abort(404)
    response = send_file(study.path(name))
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response
