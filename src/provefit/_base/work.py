"""How the work of a search is counted and recorded. A saved model needs this, and no search."""

from provefit._base.record import Record

# A unit of work is about a nanosecond on one thread.
WORK_PER_SECOND = 1e9


class Pace(Record, frozen=True):
    """How many slices are under way at once, the work in each, and whether they travel.

    The order of a search depends on its pace alone, not on how many threads run it.
    """

    window: int = 16
    slice_work: int = 8_000_000
    remote: bool = False


class Trace(Record, frozen=True):
    """What is needed to stop a second run exactly where the first one stopped."""

    work: int
    checks: int
    stops: tuple[int, ...]
    pace: Pace


NO_WORK = Trace(0, 0, (), Pace())
