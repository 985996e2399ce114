"""provefit fit"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from provefit._cli import options
from provefit._cli.messages import note, notices
from provefit._cli.options import FRACTION, number
from provefit._cli.show import frontier_flag, print_model
from provefit._errors import InputError
from provefit._files import check_output

if TYPE_CHECKING:
    from provefit._estimators.base import ProvenClassifier
    from provefit._tables import Dataset

_FAMILIES = ["auto", "spheres", "pairs", "linear", "tree", "dyadic"]
_METRICS = ["euclidean", "manhattan", "chebyshev", "cosine"]
_KERNELS = ["linear", "rbf", "polynomial"]
_CONNECT_SECONDS = 10


@click.command("fit", short_help="Find a model for a table, and certify it.")
@options.data_file
@click.option("-o", "--output", metavar="FILE", help="Save the model here, as JSON.")
@click.option("--family", type=click.Choice(_FAMILIES), default="auto", show_default=True)
@click.option(
    "--size",
    type=number,
    metavar="N|auto",
    help="The most spheres or leaves; the degree of a linear model; for auto, a cap on any size.",
)
@options.delta
@click.option("--class-weight", multiple=True, metavar="balanced|LABEL=W", help="For rare classes.")
@click.option("--positive", "pos_label", metavar="LABEL", help="The class that is to be found.")
@click.option("--min-sensitivity", type=FRACTION, help="Certify this, with fewest false alarms.")
@options.prevalence
@frontier_flag
@click.option("--row", type=int, help="Take this row of the frontier instead of the best.")
@options.as_json
@options.reading_training_rows
@click.option("--design-size", type=number, metavar="N|SHARE", help="Rows set aside to learn from.")
@click.option("--criterion", type=click.Choice(["bound", "classical"]), help="Chooses the size.")
@options.seed
@click.option("--effort", type=float, help="Multiplies the counted work of the search.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="In place of counted work.")
@click.option("--jobs", "n_jobs", type=int, help="Threads.  [default: all]")
@click.option("--scheduler", metavar="ADDRESS", help="Search on this Dask cluster.")
@click.option("--quiet", is_flag=True, help="Show no progress.")
@click.option("--inside", metavar="LABEL", help="Spheres: the class inside them.")
@click.option("--radii", type=number, metavar="own|shared|R", help="Spheres: their radii.")
@click.option("--centers", type=click.Choice(["search", "design"]), help="Spheres: their centres.")
@click.option("--metric", type=click.Choice(_METRICS), help="Spheres: the distance.")
@click.option("--kernel", type=click.Choice(_KERNELS), help="Spheres and pairs.")
@click.option("--gamma", type=number, metavar="X|scale", help="Of the kernel.")
@click.option("--degree", type=number, metavar="N", help="Of the kernel, or of a linear model.")
@click.option("--scale/--no-scale", default=None, help="Spheres and pairs: standardise columns.")
@click.option("--max-depth", type=int, help="Trees.")
@click.option("--axes", type=click.Choice(["cyclic", "free"]), help="Dyadic trees.")
@click.option("--box", type=float, nargs=2, metavar="LOW HIGH", help="Dyadic trees.")
def command(
    data: str,
    output: str | None,
    family: str,
    size: int | str | None,
    prevalence: float | None,
    frontier: bool,
    row: int | None,
    as_json: bool,
    reading: dict[str, Any],
    seed: int | None,
    scheduler: str | None,
    quiet: bool,
    **flags: Any,
) -> None:
    """Find a small model for the labelled table DATA, with a bound on its true error.

    DATA is a CSV, TSV, xlsx, Parquet, .npy or .npz file, or - for standard input.
    Ctrl-C ends the search and keeps the best model so far.
    """
    if output is not None:
        check_output(output, [data])
    from provefit._tables import read_training

    dataset = read_training(data, options.read_options(reading))
    notices(dataset.notices)

    from msgspec.structs import replace

    from provefit._cli.estimator import estimator_for
    from provefit._estimators.checks import class_code
    from provefit._modelfile.document import write_model

    label = flags["pos_label"]
    positive = 1 if label is None else class_code("--positive", label, dataset.labels.classes)
    estimator = estimator_for(family, size, flags, len(dataset.labels.classes))
    estimator.set_params(random_state=seed, verbose=not quiet)
    with _cluster(scheduler):
        _fit_until_interrupted(estimator, dataset, data)
    model = (estimator if row is None else estimator.select(row))._model
    model = replace(model, goal=replace(model.goal, positive=positive))
    if output is not None:
        write_model(model, output)
    print_model(model, prevalence, frontier, as_json)
    if output is None:
        note("Nothing was saved; -o FILE saves the model.")


def _fit_until_interrupted(estimator: "ProvenClassifier", dataset: "Dataset", data: str) -> None:
    from provefit._estimators.data import from_file
    from provefit._search.budget import stopping_on_interrupt

    # The model file travels, and should not show the user's folders.
    remarks = [notice.replace(data, Path(data).name) for notice in dataset.notices]
    with stopping_on_interrupt() as interrupted:
        estimator._fit(*from_file(dataset), notices=remarks)
        if interrupted.is_set():
            note("Interrupted: this is the best model so far, and its guarantee holds.")


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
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
