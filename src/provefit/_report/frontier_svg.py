"""The frontier's plot as an element of the page."""

import io
import re

from matplotlib import style
from matplotlib.figure import Figure

from provefit._modelfile.model import Model
from provefit._report.displays import FrontierDisplay

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "provefit",  # the same model gives the same page
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8892a0",
    "font.sans-serif": ["DejaVu Sans"],
}


def frontier_svg(model: Model) -> str:
    """It holds no text of the user's."""
    stream = io.StringIO()
    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(6.6, 3.3), layout="constrained")
        display = FrontierDisplay(model.frontier, row=model.row, delta=model.certificate.delta)
        ax = display.plot(figure.subplots()).ax_
        ax.legend().remove()
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
        figure.set_figheight(3.3 + 0.1 * len(display.lines_))
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(stream, format="svg", metadata=unsigned, transparent=True)
    svg = stream.getvalue()
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])
