"""The flags that say what to learn and how, which `fit` and `draft` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from provefit._base.errors import InputError
from provefit._cli import options
from provefit._cli.options import number
from provefit._cli.statements import TARGET_FLAGS

FAMILIES = ["auto", "scorecard", "rules", "spheres", "pairs", "linear", "tree", "dyadic"]
_METRICS = ["euclidean", "manhattan", "chebyshev", "cosine"]
_KERNELS = ["linear", "rbf", "polynomial"]
_CONNECT_SECONDS = 10
_COLUMNS: dict[str, Any] = {"multiple": True, "metavar": "COLUMN"}

_FLAGS = (
    click.option("--family", type=click.Choice(FAMILIES), default="auto", show_default=True),
    click.option(
        "--terms",
        "max_terms",
        type=number,
        metavar="N|auto|any",
        help="The most mentions of a column; auto gives a card unless more is clearly better.",
    ),
    click.option(
        "--size",
        type=number,
        metavar="N|auto",
        help="The most spheres or leaves; a linear model's degree; for auto, a cap on any size.",
    ),
    options.delta,
    click.option(
        "--class-weight", multiple=True, metavar="balanced|LABEL=W", help="For rare classes."
    ),
    click.option("--positive", "pos_label", metavar="LABEL", help="The class that is to be found."),
    *TARGET_FLAGS,
    click.option(
        "--criterion", type=click.Choice(["bound", "classical"]), help="Chooses the size."
    ),
    options.seed,
    click.option("--effort", type=float, help="Multiplies the counted work of the search."),
    click.option("--time-limit", type=float, metavar="SECONDS", help="In place of counted work."),
    click.option("--jobs", "n_jobs", type=int, help="Threads.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Search on this Dask cluster."),
    click.option("--quiet", is_flag=True, help="Show no progress."),
    click.option(
        "--increasing", **_COLUMNS, help="Scorecards: higher never counts against --positive."
    ),
    click.option(
        "--decreasing", **_COLUMNS, help="Scorecards: higher never counts for --positive."
    ),
    click.option("--inside", metavar="LABEL", help="Spheres: the class inside them."),
    click.option("--radii", type=number, metavar="own|shared|R", help="Spheres: their radii."),
    click.option(
        "--centers", type=click.Choice(["search", "design"]), help="Spheres: their centres."
    ),
    click.option("--metric", type=click.Choice(_METRICS), help="Spheres: the distance."),
    click.option("--kernel", type=click.Choice(_KERNELS), help="Spheres and pairs."),
    click.option("--gamma", type=number, metavar="X|scale", help="Of the kernel."),
    click.option("--degree", type=number, metavar="N", help="Of the kernel, or of a linear model."),
    click.option(
        "--scale/--no-scale", default=None, help="Spheres and pairs: standardise columns."
    ),
    click.option("--max-depth", type=int, help="Trees."),
    click.option("--axes", type=click.Choice(["cyclic", "free"]), help="Dyadic trees."),
    click.option("--box", type=float, nargs=2, metavar="LOW HIGH", help="Dyadic trees."),
)


def learning_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    for flag in reversed(_FLAGS):
        function = flag(function)
    return function


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask; install provefit with its extra [dask]") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use the Dask scheduler {address}: {error}") from None
    with client:
        yield
