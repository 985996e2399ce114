"""provefit lab, and the running of an experiment, which provefit plan shares."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from provefit import lab
from provefit._base.errors import InputError
from provefit._base.files import check_output
from provefit._base.plots import check_plot
from provefit._cli import options
from provefit._cli.options import note, notices
from provefit._cli.reading import reading_training_rows


def option(name: str, default: Any, text: str, **more: Any) -> Any:
    return click.option(name, default=default, help=text, show_default=True, **more)


def run(name: str, output: str | None, as_json: bool, force: bool, **settings: Any) -> None:
    """Print the result of the function of that name in `provefit.lab`, and write its plot."""
    if output is not None:
        check_plot(output, force=force)
    with _showing_progress():
        result = getattr(lab, name)(**settings)
    click.echo(result.to_json() if as_json else str(result))
    if output is not None:
        result.save_plot(output)
        note(f"Wrote the plot to {output}")


@contextmanager
def _showing_progress() -> Iterator[None]:
    logger, handler = logging.getLogger(lab.__name__), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)


_FAMILIES = click.Choice(["spheres", "pairs", "fixed"])


class _Counts(click.ParamType):
    name = "n,n,..."

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, ...]:
        try:
            return tuple(int(part) for part in value.split(","))
        except ValueError:
            self.fail(f"{value!r} is not a list of whole numbers such as 10,20,40", param, ctx)


@click.group("lab")
def command() -> None:
    """Run the theory as experiments.

    Each prints tables and writes a plot. Theorems and sections are those of Cannon, Ettinger,
    Hush and Scovel, Machine Learning with Data Dependent Hypothesis Classes (JMLR 2, 2002).
    """


def _experiment(function: Callable[..., None]) -> click.Command:
    """Register an experiment, with the options that all of them end on."""
    experiment = command.command()(function)
    plot = f"provefit-{experiment.name}.png"
    text = "The plot: .png, .svg or .pdf."
    click.option("-o", "--output", default=plot, show_default=True, metavar="FILE", help=text)(
        experiment
    )
    return options.as_json(options.force(experiment))


def _distribution_options(shape: str) -> Callable[[Any], Any]:
    shapes = click.Choice(["ball", "plane", "bowl", "islands"])
    named = option("--distribution", shape, "The shape of the class 1.", type=shapes)
    dimension = option("--dimension", 2, "Columns.")
    noise = option("--noise", 0.1, "The share of flipped labels, which is the Bayes error.")
    return lambda function: named(dimension(noise(function)))


_family = option(
    "--family", "spheres", "fixed: spheres around the first positives.", type=_FAMILIES
)
_seed = option("--seed", 0, "Seed of every random draw.")


@_experiment
@_family
@option("--size", 1, "The most spheres.")
@option("--rows", "2,3,4,6,12,24,48", "Sample sizes; twice as many points.", type=_Counts())
@option("--dimension", 3, "Columns.")
@_seed
def shatter(**settings: Any) -> None:
    """Count dichotomies beside their bounds (Definition 1)."""
    run("shatter", **settings)


@_experiment
@_family
@option("--max-size", 4, "The largest size to show.")
def growth(**settings: Any) -> None:
    """Check the growth conditions of Theorem 11."""
    run("growth", **settings)


@_experiment
@click.option(
    "--family",
    "families",
    type=_FAMILIES,
    multiple=True,
    default=("spheres", "pairs"),
    show_default=True,
    help="Repeat it to compare several.",
)
@_distribution_options("bowl")
@option("--size", 1, "The most spheres.")
@option("--rows", "16,32,64,128", "Sample sizes.", type=_Counts())
@option("--trials", 16, "Samples of each size.")
@options.delta
@_seed
def decompose(distribution: str, dimension: int, noise: float, **settings: Any) -> None:
    """Split the error into its parts (section 6)."""
    run(
        "decompose", distribution=lab.Distribution.named(distribution, dimension, noise), **settings
    )


@_experiment
@_family
@_distribution_options("islands")
@option("--max-size", 5, "The most spheres.")
@option("--rows", "50,100,200,400,800,1600,3200", "Sample sizes.", type=_Counts())
@option("--trials", 6, "Samples of each size.")
@options.delta
@_seed
def consistency(distribution: str, dimension: int, noise: float, **settings: Any) -> None:
    """Watch the error near the Bayes error (Theorems 15 and 16)."""
    source = lab.Distribution.named(distribution, dimension, noise)
    run("consistency", distribution=source, **settings)


@_experiment
@click.argument("data", required=False)
@reading_training_rows
@click.option("--inside", metavar="LABEL", help="The class to cover, against all others.")
@option("--size", 3, "The most spheres.")
@options.delta
@option("--effort", 0.25, "Scales the work of each fit.")
@_seed
def tradeoff(
    data: str | None, inside: str | None, reading: dict[str, Any], **settings: Any
) -> None:
    """Compare the sphere variants on a table (section 6).

    Without DATA, it uses the breast cancer set that comes with scikit-learn.
    """
    from provefit._tables import code_labels, read_training
    from provefit._workflows.reading import read_options

    if data is None:
        if reading:
            raise InputError("the options for reading a table need a table: name a file")
        run("tradeoff", inside=inside, **settings)
        return
    check_output(settings["output"], [data])
    read = read_training(data, read_options(reading))
    notices(read.notices)
    label = None if inside is None else read.classes[code_labels([inside], read.classes)[0]]
    y = [read.classes[code] for code in read.labels]
    run("tradeoff", X=read.table, y=y, groups=read.groups, inside=label, **settings)


@_experiment
@option("--rows", 10_000, "Rows, while the dimension varies.")
@option("--dimension", 10, "Columns, while the rows vary.")
@option("--error", 0.05, "The observed error.")
@option("--leaves", 8, "Of the dyadic tree.")
@options.delta
@_seed
def compare(**settings: Any) -> None:
    """Compare all bounds, by rows and by dimension."""
    run("compare", **settings)


@_experiment
@option("--vertices", 18, "Of the random graph.")
@option("--max-k", 4, "The most centres.")
@_seed
def reduction(**settings: Any) -> None:
    """Solve k-centre through class cover (Theorem 9)."""
    run("reduction", **settings)
