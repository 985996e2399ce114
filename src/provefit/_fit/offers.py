"""The models of a frontier. Most are never asked for, so each is finished on first use."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from provefit._store.model import Model


class Offers(Mapping[int, Model]):
    """By row. Until all are finished, it holds a copy of the rows that they are certified on."""

    def __init__(self, makers: Sequence[Callable[[], Model]]) -> None:
        self._rows: dict[int, Model | Callable[[], Model]] = dict(enumerate(makers))

    def __getitem__(self, row: int) -> Model:
        if not isinstance(found := self._rows[row], Model):
            found = self._rows[row] = found()
        return found

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
