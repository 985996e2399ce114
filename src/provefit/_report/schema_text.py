"""The declared form of the data."""

from collections import Counter
from collections.abc import Iterator

from provefit._report import wording
from provefit._report.layout import Block, Bullets
from provefit._report.wording import count
from provefit._store.model import Model
from provefit._tables import printable


def schema_blocks(model: Model) -> Iterator[Block]:
    schema = model.schema
    classes = wording.joined([wording.named(label) for label in schema.classes])
    if schema.precomputed:
        yield f"The data are a matrix against the training rows, and the classes are {classes}."
        return
    kinds = Counter(column.kind for column in schema.columns)
    yield f"The data have the classes {classes}, and {count(len(schema.columns), 'column')}:"
    items = []
    for kind, number in kinds.items():
        names = [printable(column.name) for column in schema.columns if column.kind == kind]
        noun = count(number, kind, "categories" if kind == "category" else None)
        items.append(f"{noun}: {wording.joined(names)}")
    left_out = [printable(f"{name} ({reason})") for name, reason in schema.left_out.items()]
    yield Bullets(items + [f"left out: {wording.joined(left_out)}"] * bool(left_out))
