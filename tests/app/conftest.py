import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


class App:
    """The real command, in a process of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.start()

    def start(self):
        command = [sys.executable, "-m", "provefit", "app", self.folder, "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def app(tmp_path):
    running = App(tmp_path / "study")
    yield running
    running.process.terminate()
    running.process.communicate()


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("PROVEFIT_REQUIRE_PROGRAMS") else pytest.skip
        give_up("the app is not tested in a browser: install Debian's package chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)  # the first draft on a machine compiles the search
        yield page


@pytest.fixture(scope="session")
def loans():
    """A table with every kind of column."""
    rng, n = np.random.default_rng(0), 600
    frame = pd.DataFrame(
        {
            "income": np.where(rng.random(n) < 0.1, np.nan, rng.normal(100, 30, n).round(1)),
            "job": rng.choice(["fixed", "part", "free", "none"], n),
            "arrears": rng.random(n) < 0.3,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "age": rng.integers(20, 70, n),
        }
    )
    odds = (100 - frame.income.fillna(80)) / 20 + 2 * frame.arrears + (frame.job == "none") - 1
    odds += (frame.opened > "2021-03-01") + (frame.age < 40)
    return frame.assign(label=np.where(rng.logistic(size=n) < odds, "bad", "good"))
