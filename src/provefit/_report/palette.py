"""Colours that the page and the plots share. They stay apart for colour-blind readers."""

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#777777")


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]
