"""The web server, and the guards that keep it to the person who started it."""

import logging
import secrets
import socket
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, g, render_template, request
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, make_server

from provefit._app import card_pages, result_pages, session, table_pages
from provefit._app.session import Session
from provefit._app.study import Study
from provefit._base.errors import DataWarning, InputError
from provefit._base.limits import MAX_COLUMNS, MAX_TABLE_BYTES
from provefit._report.page import templates

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@contextmanager
def serving(folder: Path, port: int) -> Iterator[tuple[BaseWSGIServer, str]]:
    """A server that is ready to run, and its address."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError:
        raise InputError(f"port {port} is not free; leave out --port to take any") from None
    with listener:
        port, token = listener.getsockname()[1], secrets.token_hex(20)
        state = Session(Study(folder))
        logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log would repeat the token
        warnings.simplefilter("ignore", DataWarning)  # the pages show those of a draft
        app = create_app(state, token, port)
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        try:
            yield server, f"http://{_LOOPBACK}:{port}/{token}/"
        finally:
            if state.job:
                state.job.stop()
            server.server_close()


def create_app(state: Session, token: str, port: int) -> Flask:
    """The token is part of every address: a cookie would be sent to all ports of this machine."""
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_TABLE_BYTES,
        MAX_FORM_PARTS=6 * MAX_COLUMNS,
        MAX_FORM_MEMORY_SIZE=1 << 25,
    )
    app.extensions["session"] = state
    loaders = PackageLoader("provefit._app"), PackageLoader("provefit._report")
    app.jinja_env.loader = ChoiceLoader(loaders)
    app.jinja_env.filters |= templates().filters
    app.jinja_env.globals |= {"study": state.study, "state": state}
    for module in (session, table_pages, card_pages, result_pages):
        app.register_blueprint(module.pages, url_prefix=f"/{token}")
    hosts = {f"{_LOOPBACK}:{port}", f"localhost:{port}"}
    turn = threading.Lock()

    @app.before_request
    def admit() -> None:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        given = request.path.split("/")[1].encode(errors="replace")
        if host not in hosts or not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the address that provefit app printed.")
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            abort(403, "This request came from another site.")
        # Two tabs must not edit one file at once.
        g.has_turn = turn.acquire()

    @app.teardown_request
    def leave(_: BaseException | None) -> None:
        if g.pop("has_turn", False):
            turn.release()

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Any:
        return render_template("refused.html", problem=state.study.plain(error)), 400

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(_: Exception) -> Any:
        problem = f"the file is larger than the limit of {MAX_TABLE_BYTES >> 30} GB"
        return render_template("refused.html", problem=problem), 413

    return app
