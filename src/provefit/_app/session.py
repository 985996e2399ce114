"""What all pages share: the study, and the one long step that may be running."""

from dataclasses import dataclass
from typing import Any

from flask import Blueprint, current_app, redirect, render_template, request, url_for

from provefit._app.jobs import Job, Words, as_command
from provefit._app.study import Study
from provefit._base.errors import InputError

pages = Blueprint("session", __name__)
_STAGES = {"table": "table.show", "card": "card.show", "result": "result.show"}


@dataclass
class Session:
    study: Study
    job: Job | None = None


def current() -> Session:
    return current_app.extensions["session"]


def require_idle() -> None:
    if (job := current().job) and job.running:
        raise InputError(f"another step is still running ({job.title}); wait for it, or stop it")


def run(title: str, words: Words, back: str, onward: str, **notes: Any) -> Any:
    """Start a command, and show its progress. The `notes` are kept if it succeeds."""
    require_idle()
    state = current()

    def done() -> None:
        assert state.job is not None
        warned = [line for line in state.job.lines if line.startswith("Warning: ")]
        step = {"command": as_command(words), "warnings": warned}
        state.study.note(steps=[*state.study.notes.get("steps", []), step], **notes)

    state.job = Job(state.study, title, words, back, onward, done)
    return redirect(url_for("session.progress"), 303)


def receive(field: str, folder: str) -> str:
    upload = request.files.get(field)
    if upload is None or not upload.filename:
        raise InputError("choose a file first")
    return current().study.receive(upload.stream, upload.filename, folder)


@pages.get("/")
def home() -> Any:
    state = current()
    busy = state.job and state.job.running
    return redirect(url_for("session.progress" if busy else _STAGES[state.study.stage]))


@pages.get("/progress")
def progress() -> Any:
    if (job := current().job) is None:
        return home()
    return redirect(job.onward) if job.state == "done" else render_template("job.html", job=job)


@pages.post("/stop")
def stop() -> Any:
    if job := current().job:
        job.stop()
    return redirect(url_for("session.progress"), 303)
