"""Finding columns by name."""

import difflib
from collections import Counter
from collections.abc import Sequence

from provefit._base.errors import InputError
from provefit._tables.spelling import fold, listed, quoted


def made_up_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def name_key(name: str) -> str:
    return fold(name).replace("_", "")


def locate(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The position of each wanted name: as spelt, or else the only one that folds to the same."""
    exact, claimed = {name: j for j, name in enumerate(names)}, set(wanted)
    spare: dict[str, list[int]] = {}
    if not claimed <= exact.keys():
        for j, name in enumerate(names):
            if name not in claimed:
                spare.setdefault(name_key(name), []).append(j)

    def loosely(name: str) -> int | None:
        matches = spare.pop(name_key(name), [])
        return matches[0] if len(matches) == 1 else None

    return [exact[name] if name in exact else loosely(name) for name in wanted]


def suggestion(name: str, names: Sequence[str]) -> str:
    by_key = {name_key(other): other for other in names}
    near = difflib.get_close_matches(name_key(name), by_key, n=1)
    return f" (did you mean {quoted(by_key[near[0]])}?)" if near else ""


def positions(wanted: Sequence[str], names: Sequence[str], source: str, owner: str) -> list[int]:
    """Like `locate`, but every name must be found."""
    needed = set(wanted)
    check_distinct([name for name in names if name in needed], source)
    found = locate(wanted, names)
    if lacking := [name for name, j in zip(wanted, found, strict=True) if j is None]:
        used = set(found)
        spare = [name for j, name in enumerate(names) if j not in used]
        shown = ", ".join(quoted(name) + suggestion(name, spare) for name in lacking[:5])
        more = f" and {len(lacking) - 5} more" if len(lacking) > 5 else ""
        raise InputError(f"{source} lacks columns that {owner} needs: {shown}{more}")
    return [j for j in found if j is not None]


def check_distinct(names: Sequence[str], source: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source} has more than one column named {listed(repeated)}; rename them")
