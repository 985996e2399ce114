"""Long steps, run as the real commands: they can be stopped, and they say the same things."""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence

from provefit._app.study import Study

Words = Sequence[str]
# A failed verdict or a contradiction is a finding to show, and no failure of the step.
_FINDINGS = (1, 3)
_SECONDS_TO_END = 3


def as_command(words: Words) -> str:
    return shlex.join(["provefit", *words])


class Job:
    """One command in the study's folder. The user comes from `back`, and goes on to `onward`.

    `done` is called if the command succeeds.
    """

    def __init__(
        self,
        study: Study,
        title: str,
        words: Words,
        back: str,
        onward: str,
        done: Callable[[], None],
    ) -> None:
        self.title, self.command, self.back, self.onward = title, as_command(words), back, onward
        self.state = "running"
        self.lines: list[str] = []
        self._started, self._stopped = time.monotonic(), False
        # -P keeps a file in the folder from being imported in place of a module.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "provefit", *words],
            cwd=study.folder,
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "COLUMNS": "200"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._watcher = threading.Thread(target=self._watch, args=[done], daemon=True)
        self._watcher.start()

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self._started)

    def stop(self) -> None:
        if not self.running:
            return
        self._stopped = True
        self._process.terminate()
        self._watcher.join(_SECONDS_TO_END)
        if self.running:  # a search takes the first signal as a wish for its best model so far
            self._process.kill()
            self._watcher.join()

    def _watch(self, done: Callable[[], None]) -> None:
        assert self._process.stderr is not None
        state = "failed"
        try:
            with self._process.stderr as stream:
                self.lines.extend(line.rstrip() for line in stream)
            status = self._process.wait()
            crashed = any(line.startswith("Traceback") for line in self.lines)
            if self._stopped and status:
                state = "stopped"
            elif status == 0 or (status in _FINDINGS and not crashed):
                done()
                state = "done"
        finally:
            self.state = state
