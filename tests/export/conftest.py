"""The real programs. A test that lacks its program is skipped, except under .ci/run."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def _found(title, package, path):
    if path is None:
        give_up = pytest.fail if os.environ.get("PROVEFIT_REQUIRE_PROGRAMS") else pytest.skip
        give_up(f"exports are not tested in {title}: install Debian's package {package}")
    return path


@pytest.fixture(scope="session")
def libreoffice():
    return _found("LibreOffice", "libreoffice-calc", shutil.which("soffice"))


@pytest.fixture(scope="session")
def chromium():
    return _found("Chromium", "chromium", shutil.which("chromium"))


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def psql():
    """Runs a script in a server of its own, which listens on a socket in a private folder."""
    installed = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = _found("PostgreSQL", "postgresql", installed).parent
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, script=None):
            command = [programs / program, *arguments]
            done = subprocess.run(
                command, input=script, capture_output=True, encoding="utf-8", user=user, cwd=folder
            )
            assert not done.returncode, done.stderr
            return done.stdout

        run("initdb", "-D", "data", "-U", "tester", "--no-sync", "--encoding=UTF8", "--locale=C")
        settings = f"-k {folder} -c listen_addresses='' -c fsync=off -c timezone=Asia/Tokyo"
        run("pg_ctl", "-D", "data", "-l", "log", "-o", settings, "--wait", "start")
        client = (
            "psql",
            "-h",
            folder,
            "-U",
            "tester",
            "-XAtq",
            "-v",
            "ON_ERROR_STOP=1",
            "postgres",
        )
        try:
            yield lambda script: run(*client, script=script)
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "--wait", "stop")
