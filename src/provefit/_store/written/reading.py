"""A rule file, read as far as it can be without a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._store.written.keys import Keys, read_keys
from provefit._store.written.phrases import Among, Phrase, parse_conditions, parse_steps
from provefit._tables import Kind, ReadOptions, Table
from provefit._tables.spelling import fold, listed, locate, quoted, suggestion

SECTIONS = ("scorecard", "rules", "tree")
TRUTH_LEVELS = {"True", "False"}
# The fields of `ReadOptions` that say nothing to a reader, or have a key at the top.
NOT_IN_READING = ("target", "group", "layout", "decimal_commas", "skipped", "edition", "code_page")
TARGETS = ("min_sensitivity", "min_specificity", "max_error", "min_npv", "min_ppv")
GOAL_KEYS = (*TARGETS, "prevalence", "horizon", "versus_cut")
_DEEPEST, _MOST_LINES = 100, 5_000


class Mention(NamedTuple):
    phrase: Phrase
    place: str


@dataclass(frozen=True)
class WrittenRule:
    """`made_from` is the table that the rule was worked out on, if the file names one."""

    keys: Keys
    section: str
    mentions: tuple[Mention, ...]
    reading: ReadOptions
    made_from: Path | None

    @property
    def grouped(self) -> bool:
        """`group = true` stands for groups that had no column."""
        return bool(self.keys.values.get("group"))

    def kinds(self, names: Sequence[str], source: str) -> dict[str, Kind | None]:
        """The rule's columns among `names`, each with the kind that its conditions call for."""
        asked: dict[str, dict[Kind | None, str]] = {}
        for phrase, place in self.mentions:
            if (j := locate([phrase.column], names)[0]) is None:
                raise InputError(
                    f"{place}: {source} has no column {quoted(phrase.column)}"
                    f"{suggestion(phrase.column, names)}; its columns are {listed(names, 30)}"
                )
            asked.setdefault(names[j], {})[_kind_asked(phrase)] = place
        return {name: _one_kind(name, places) for name, places in asked.items()}

    def unseen_levels(self, table: Table) -> Iterator[str]:
        """A misspelt category would never match, and nothing else would show it."""
        names = [column.name for column in table.columns]
        for phrase, place in self.mentions:
            j = locate([phrase.column], names)[0]
            if not isinstance(phrase, Among) or j is None or j not in table.levels:
                continue
            seen = table.levels[j]
            for level in (level for level in phrase.levels if level not in seen):
                text = f"{place}: no row has {quoted(level)} in {quoted(names[j])}"
                text += suggestion(level, seen) or f", which holds {listed(seen)}"
                if fold(level) in map(fold, seen):
                    raise InputError(text)
                yield text


def is_rule_file(path: PathLike) -> bool:
    """Notepad adds .txt to whatever name it is given."""
    return Path(path).name.lower().endswith((".toml", ".toml.txt"))


def read_written(path: PathLike) -> WrittenRule:
    keys = read_keys(path)
    keys.only(
        "target",
        "group",
        "positive",
        "made_from",
        *SECTIONS,
        *GOAL_KEYS,
        "criterion",
        "costs",
        "reading",
    )
    sections = [name for name in SECTIONS if name in keys.values]
    if len(sections) != 1:
        found = f"both [{sections[0]}] and [{sections[1]}]" if sections else "none"
        raise InputError(
            f"{path} must have one of [scorecard], [rules] and [tree], but has {found}"
        )
    made_from = keys.get("made_from", str, default=None)
    return WrittenRule(
        keys,
        sections[0],
        tuple(_mentions(keys.table(sections[0]), _DEEPEST)),
        _reading(keys),
        None if made_from is None else Path(path).parent / made_from,
    )


def phrases_of(keys: Keys, key: str) -> list[Phrase]:
    """What the key "if" or "steps" holds."""
    with keys.blaming(key):
        if key == "steps":
            return [parse_steps(text) for text in keys.items(key, str)]
        return [phrase for text in keys.items(key, str) for phrase in parse_conditions(text)]


def _mentions(keys: Keys, depth: int) -> Iterator[Mention]:
    if not depth:
        raise InputError(f"{keys.file} is nested more deeply than the limit of {_DEEPEST} levels")
    for key, value in keys.values.items():
        if key in ("if", "steps"):
            yield from (Mention(phrase, keys.place(key)) for phrase in phrases_of(keys, key))
        elif key in ("then", "else") and isinstance(value, dict):
            yield from _mentions(keys.table(key), depth - 1)
        elif key == "lines":
            if isinstance(value, list) and len(value) > _MOST_LINES:
                raise keys.mistake(
                    key, f"a rule has at most {_MOST_LINES:,} lines, not {len(value):,}"
                )
            for line in keys.tables(key):
                yield from _mentions(line, depth - 1)


def _reading(keys: Keys) -> ReadOptions:
    given: dict[str, Any] = {"target": keys.get("target", str, default=None)}
    if isinstance(group := keys.get("group", str, bool, default=None), str):
        given["group"] = group
    if "reading" in keys.values:
        known = (name for name in ReadOptions.__struct_fields__ if name not in NOT_IN_READING)
        given |= keys.table("reading").only(*known).values
    try:
        return msgspec.convert(given, ReadOptions)
    except msgspec.ValidationError as error:
        raise keys.mistake("reading", str(error)) from None


def _kind_asked(phrase: Phrase) -> Kind | None:
    if not isinstance(phrase, Among):
        return phrase.kind
    if not phrase.levels:
        return None
    return "boolean" if set(phrase.levels) <= TRUTH_LEVELS else "category"


def _one_kind(name: str, places: dict[Kind | None, str]) -> Kind | None:
    kinds = [kind for kind in places if kind and (kind != "boolean" or "category" not in places)]
    if len(kinds) > 1:
        raise InputError(
            f"{places[kinds[1]]}: this reads {quoted(name)} as a {kinds[1]}, but "
            f"{places[kinds[0]]} reads it as a {kinds[0]}; use only is, or only < and >"
        )
    return kinds[0] if kinds else None
