"""What every plot shares: its colours, and the kinds of file that it is saved as."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from provefit._base.errors import InputError
from provefit._base.files import PathLike, check_output, marked, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Mostly Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#666666")
BLUE, RED, GREEN, PINK, ORANGE, SKY, PURPLE, GREY = COLOURS
PLOT_FORMATS = ("png", "svg", "pdf")
_MARK = "Drawn by provefit"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def check_plot(path: PathLike, inputs: Iterable[PathLike] = (), *, force: bool = False) -> None:
    """Call it before the work, to fail early."""
    plot_format(path)
    check_output(path, inputs, marked("a plot", _MARK), force=force)


def plot_format(path: PathLike) -> str:
    kind = Path(path).suffix[1:].lower() or "png"
    if kind not in PLOT_FORMATS:
        raise InputError(f"cannot write the plot {path}: end its name in .png, .svg or .pdf")
    return kind


def save_figure(figure: "Figure", path: PathLike, dpi: int = 150) -> None:
    check_output(path)
    kind = plot_format(path)
    with replacing(path) as stream:
        figure.savefig(stream, format=kind, dpi=dpi, metadata={"Creator": _MARK})
