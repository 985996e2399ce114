"""What differs for files of formats 1 and 2. The rest is checked once they are upgraded."""

from base64 import b64decode

import numpy as np

from provefit._base.arrays import Ints
from provefit._verify.claims import Json, demand
from provefit._verify.draw import Ranking, Roles

UNLISTED = "That this certificate of release 0.2 lists every subgroup that is large enough."
SORTED = (
    "the rows are sorted by label, and release 0.1 gave all such tables the same draw, which can "
    "void the guarantee unless the seed was random; fit again with this release"
)


def goes_by_position(document: Json) -> bool:
    """Release 0.1 took the rows as they came, for its digest and its draw. Saving keeps that."""
    return bool(document["run"]["format"] == 1 and document["certificate"]["route"] != "fresh")


def seals_numbers_as_written(sealed: Json) -> bool:
    return bool(sealed["format"] == 1)


def may_lack_subgroups(certificate: Json) -> bool:
    """Format 2 shared delta among groups of which the small ones have since been withheld."""
    return not (certificate["risks"] or {}).get("planned")


def by_position(labels: Ints, groups: Ints | None) -> Ranking:
    pattern = _by_first_appearance(labels).astype("<u4").tobytes()
    units = None if groups is None else _by_first_appearance(groups)
    return Ranking(np.arange(len(labels)), units, pattern)


def check_listed_rows(sealed: Json, ranking: Ranking, roles: Roles) -> None:
    """These formats list the design rows by position, and format 2 the position of each rank."""
    positions = ranking.rows
    if sealed["format"] > 2:
        return
    if sealed["format"] == 2:
        positions = np.frombuffer(b64decode(sealed["order"]), "<u4")
        whole = np.array_equal(np.sort(positions), np.arange(len(ranking.rows)))
        demand(whole, "the order does not list each row once")
    drawn = np.sort(positions[roles.design[ranking.rows]]).tolist()
    demand(drawn == sealed["certificate"]["design_rows"], "the design rows are not the ones drawn")


def _by_first_appearance(values: Ints) -> Ints:
    codes: dict[int, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values.tolist()], np.int64)
