"""Running the same work on release 0.1.0 and on this checkout, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

RELEASE = "4fd811d"
ROOT = Path(__file__).parent.parent


class Version(NamedTuple):
    source: Path
    cache: Path

    def python(self, *arguments: str) -> str:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(self.source), str(ROOT)]),
            "NUMBA_CACHE_DIR": str(self.cache),
        }
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The arguments and the result are JSON."""
        name = function.__name__
        script = f"from {function.__module__} import {name}; import json, sys\n"
        script += f"print(json.dumps({name}(*json.loads(sys.argv[1]))))"
        return json.loads(self.python("-c", script, json.dumps(arguments)))


@contextmanager
def versions() -> Iterator[tuple[Version, Version]]:
    """The release and the checkout as pip would leave them: bytecode, and no compiled kernel."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        both = Version(folder / "src", folder / "old"), Version(ROOT / "src", folder / "new")
        for version in both:
            version.python("-m", "compileall", "-q", str(version.source / "provefit"))
        yield both
