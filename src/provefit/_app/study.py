"""A study's folder. Its files are the only state, so the app can be closed at any time."""

import json
import re
import shutil
from pathlib import Path
from typing import IO, Any

from provefit._base.errors import InputError
from provefit._base.files import replacing
from provefit._store.document import read_record
from provefit._workflows.split import RECORD, Split

MODEL = "model.json"
# What was typed into the app, and the commands that it ran.
_NOTES = "app.json"


class Study:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()

    def path(self, name: str | Path) -> Path:
        """Every file is reached through here, so that no name or link leads out of the folder."""
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder):
            raise InputError(f"{name} lies outside the study's folder")
        return path

    def has(self, name: str) -> bool:
        return self.path(name).is_file()

    def plain(self, message: object) -> str:
        """A message as the command would give it, when run in the folder."""
        return re.sub(re.escape(str(self.folder)) + r"[/\\]", "", str(message))

    @property
    def notes(self) -> dict[str, Any]:
        try:
            return json.loads(self.path(_NOTES).read_bytes()) if self.has(_NOTES) else {}
        except json.JSONDecodeError:
            raise InputError(f"{_NOTES} is damaged; delete it, and the study goes on") from None

    def note(self, **changes: Any) -> None:
        self.write(_NOTES, json.dumps(self.notes | changes, indent=1).encode())

    def write(self, name: str, content: bytes) -> None:
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path(name)) as stream:
            stream.write(content)

    def receive(self, upload: IO[bytes], given_name: str, folder: str) -> str:
        """Keep an upload under a harmless name that replaces nothing, and return that name."""
        last = re.split(r"[/\\]", given_name)[-1]
        safe = Path(re.sub(r"[^\w.-]+", "_", last)[-50:].strip("._-") or "table")
        name = f"{folder}/{safe}"
        if self.path(name).exists():
            name = self.unused(f"{folder}/{safe.stem}-{{}}{safe.suffix}")
        self.path(folder).mkdir(parents=True, exist_ok=True)
        with replacing(self.path(name)) as stream:
            shutil.copyfileobj(upload, stream)
        return name

    def unused(self, pattern: str) -> str:
        number = 1
        while self.path(pattern.format(number)).exists():
            number += 1
        return pattern.format(number)

    @property
    def split(self) -> Split | None:
        return read_record(self.path(RECORD), "split", Split) if self.has(RECORD) else None

    @property
    def drafts(self) -> list[str]:
        names = (path.name for path in self.folder.glob("*.toml"))
        return sorted(names, key=lambda name: (len(name), name))

    @property
    def stage(self) -> str:
        """The step that the study has reached."""
        if self.has(MODEL):
            return "result"
        return "card" if self.has(RECORD) else "table"
