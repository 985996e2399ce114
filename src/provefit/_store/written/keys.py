"""A TOML file's tables, with messages that name the key."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._tables.spelling import listed, quoted, suggestion

MAX_RULE_BYTES = 1 << 20
LABEL = (str, int, float, bool)

_TYPES = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}
_NEEDED = object()


@dataclass(frozen=True)
class Keys:
    """One table of a file. `path` leads to it, and ends in a dot unless it is the top."""

    file: str
    path: str
    values: dict[str, Any]

    def only(self, *known: str) -> "Keys":
        for key in self.values:
            if key not in known:
                cause = f"this key is unknown{suggestion(key, known)}; here go {listed(known)}"
                raise self.mistake(key, cause)
        return self

    def get(self, key: str, *types: type, default: Any = _NEEDED) -> Any:
        if key not in self.values:
            if default is _NEEDED:
                raise self.mistake(key, "this key is needed, but is missing")
            return default
        return self._checked(key, self.values[key], types)

    def items(self, key: str, *types: type) -> list[Any]:
        """A list, where a single value stands for a list of one and an absent key for none."""
        found = self.values.get(key, [])
        return [self._checked(key, v, types) for v in (found if type(found) is list else [found])]

    def table(self, key: str) -> "Keys":
        return Keys(self.file, f"{self.path}{key}.", self.get(key, dict))

    def tables(self, key: str) -> list["Keys"]:
        """Numbered from 1, as people count."""
        self.get(key, list)
        numbered = enumerate(self.items(key, dict), 1)
        return [Keys(self.file, f"{self.path}{key}[{i}].", values) for i, values in numbered]

    def mistake(self, key: str, cause: str) -> InputError:
        return InputError(f"{self.place(key)}: {cause}")

    def place(self, key: str) -> str:
        return f"{self.file}, {(self.path + key).removesuffix('.')}"

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Put the key before the cause that a parser or a record gives."""
        try:
            yield
        except InputError:
            raise
        except (ValueError, OverflowError) as cause:
            raise self.mistake(key, str(cause)) from None

    def _checked(self, key: str, value: Any, types: tuple[type, ...]) -> Any:
        if type(value) is float and int in types and value.is_integer():
            return int(value)
        if type(value) not in types:
            wanted = " or ".join(_TYPES[kind] for kind in types)
            found = _TYPES[type(value)] if type(value) in (list, dict) else quoted(value)
            raise self.mistake(key, f"this must be {wanted}, not {found}")
        return value


def read_keys(path: PathLike) -> Keys:
    with Path(path).open("rb") as stream:
        data = stream.read(MAX_RULE_BYTES + 1)
    if len(data) > MAX_RULE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_RULE_BYTES >> 20} MB for a rule")
    try:
        # Text pasted from a document brings its line ends and its no-break spaces.
        text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig")).replace("\u00a0", " ")
        return Keys(str(path), "", tomllib.loads(text))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        advice = 'text goes between straight quotes, as in if = "age >= 65"'
        if "\\" in text:
            advice += ", and a path has / between its folders"
        raise InputError(f"{path} is not valid TOML: {error}; {advice}") from None
