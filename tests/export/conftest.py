"""The real programs. A test that lacks its program is skipped, except under .ci/run."""

import os
import shutil
import subprocess
import tempfile
import time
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


@pytest.fixture(scope="session")
def firefox():
    return _found("Firefox", "firefox-esr", shutil.which("firefox-esr") or shutil.which("firefox"))


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def mariadb():
    """Runs a script in a server of its own, which listens on a socket in a private folder."""
    server = _found("MariaDB", "mariadb-server-core", shutil.which("mariadbd", path="/usr/sbin"))
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder) / "socket"
        # Without grant tables and InnoDB, an empty folder is all that it needs.
        settings = [f"--datadir={folder}", f"--tmpdir={folder}", f"--socket={socket}"]
        settings += ["--skip-networking", "--skip-grant-tables", "--skip-innodb"]
        settings += ["--default-storage-engine=MyISAM", "--character-set-server=utf8mb4"]
        settings += ["--user=root"] if os.geteuid() == 0 else []
        (Path(folder) / "tests").mkdir()
        log = Path(folder) / "log"
        process = subprocess.Popen([server, "--no-defaults", f"--log-error={log}.txt", *settings])
        client = ["mariadb", "--no-defaults", f"--socket={socket}", "--batch", "--binary-mode"]
        client += ["--default-character-set=utf8mb4", "--local-infile", "tests"]

        def run(script):
            done = subprocess.run(client, input=script.encode(), capture_output=True)
            assert not done.returncode, done.stderr[-1000:]
            return done.stdout.decode()

        try:
            while not socket.exists():
                assert process.poll() is None, log.with_suffix(".txt").read_text()
                time.sleep(0.05)
            yield run
        finally:
            process.kill()
            process.wait()
