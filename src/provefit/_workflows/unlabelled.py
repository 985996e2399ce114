"""Telling a table that has no labels yet from one whose labels could not be read."""

from provefit._base.files import PathLike
from provefit._store.model import Schema
from provefit._tables import ReadOptions
from provefit._tables.spelling import MISSING, fold, level_text, locate
from provefit._workflows.verbatim import read_verbatim


def lacks_labels(path: PathLike, options: ReadOptions, schema: Schema, named: bool) -> bool:
    """If the user `named` the labels' column, it has to be there, and empty."""
    cells = read_verbatim(path, options)
    features = [column.name for column in schema.columns]
    if cells.header is None or not schema.named:
        return not named and len(cells.columns) < (len(options.layout) or len(features) + 1)
    blank = {"", *MISSING, *options.missing}

    def filled(j: int) -> list[str]:
        texts = map(level_text, cells.columns[j].drop_null().to_pylist())
        return [text for text in texts if text not in blank]

    if options.target and (target := locate([options.target], cells.header)[0]) is not None:
        return not filled(target)
    known = locate([*dict.fromkeys([*features, *options.layout])], cells.header)
    classes = {fold(level_text(label)) for label in schema.classes}
    # The labels may stand under another heading.
    others = (filled(j) for j in range(len(cells.header)) if j not in known)
    like_labels = (2 * sum(fold(t) in classes for t in texts) > len(texts) for texts in others)
    return not named and not any(like_labels)
