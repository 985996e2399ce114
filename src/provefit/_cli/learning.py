"""The flags that say what to learn and how, which `fit` and `draft` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from provefit._base.errors import InputError
from provefit._cli import options
from provefit._cli.options import FRACTION, number
from provefit._cli.reading import assignment

if TYPE_CHECKING:
    from provefit._fit.settings import Settings
    from provefit._tables.sample import Sample

_TARGETS = {
    "--min-sensitivity": "Certify this, with the fewest false alarms.",
    "--min-specificity": "Certify this, with the fewest misses.",
    "--max-error": "Decide as many rows as this error allows; leave the rest to a person.",
    "--min-npv": "Rule out as many rows as this negative predictive value allows.",
    "--min-ppv": "Rule in as many rows as this positive predictive value allows.",
}

_TARGET_FLAGS = tuple(
    click.option(flag, type=FRACTION, help=text) for flag, text in _TARGETS.items()
)


class By(NamedTuple):
    """The columns to break errors down by, and the cuts given for some of them."""

    columns: tuple[str, ...]
    cuts: dict[str, list[Any]]

    @classmethod
    def of(cls, texts: tuple[str, ...]) -> "By":
        columns: list[str] = []
        cuts: dict[str, list[Any]] = {}
        for text in texts:
            name, equals, values = text.rpartition("=")
            given = [number(value.strip()) for value in values.split(",")]
            # A name may hold "=" itself; cuts are numbers or dates.
            if not equals or not name or not any(char.isdigit() for char in values):
                name, given = text, []
            if name in columns:
                raise InputError(f"--by names {name!r} twice")
            columns.append(name)
            cuts |= {name: given} if given else {}
        return cls(tuple(columns), cuts)

    def reading(self, given: dict[str, Any]) -> dict[str, Any]:
        """The flags for reading a table, with these columns."""
        return given | {"by": self.columns} if self.columns else given

    def cuts_by_name(self, names: tuple[str, ...]) -> dict[str, list[Any]] | None:
        """`names` are the columns as the file spells them."""
        spelt = dict(zip(self.columns, names, strict=False))
        return {spelt.get(name, name): cuts for name, cuts in self.cuts.items()} or None


by_flag: Callable[[Callable[..., Any]], Callable[..., Any]] = click.option(
    "--by",
    multiple=True,
    metavar="COLUMN[=CUTS]",
    callback=lambda _, __, texts: By.of(texts),
    help="Give the errors in each subgroup of this column, as in --by sex or --by age=50,65.",
)


class Versus(NamedTuple):
    """The column of the score in use, and its cut."""

    column: str | None = None
    cut: float | None = None

    @classmethod
    def of(cls, text: str | None) -> "Versus":
        name, _, cut = (text or "").rpartition("=")
        has_cut = name and isinstance(number(cut), int | float)
        return cls(name, float(cut)) if has_cut else cls(text)

    def reading(self, given: dict[str, Any]) -> dict[str, Any]:
        return given | {"versus": self.column} if self.column else given


versus_flag: Callable[[Callable[..., Any]], Callable[..., Any]] = click.option(
    "--versus",
    metavar="COLUMN[=CUT]",
    callback=lambda _, __, text: Versus.of(text),
    help="Compare with the score in use, which the model does not see.",
)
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
    *_TARGET_FLAGS,
    click.option("--horizon", type=float, help="With --time: predict the event by this time."),
    options.prevalence,
    options.independent,
    click.option(
        "--criterion",
        type=click.Choice(["bound", "auc", "classical"]),
        help="Choose by the bound on the error, by the AUC, or by the published penalty.",
    ),
    click.option("--include", **_COLUMNS, help="Scorecards: this column must be on the card."),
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


_SIZE_SETTINGS = {
    "auto": "max_size",
    "spheres": "n_spheres",
    "linear": "degree",
    "tree": "max_leaves",
    "dyadic": "max_leaves",
}
_CARDS = ("scorecard", "rules")
_KERNELS_THAT_TAKE = {"gamma": ("rbf", "polynomial"), "degree": ("polynomial",)}


def settings_for(
    flags: dict[str, Any], by: By, sample: "Sample", versus: Versus | None = None
) -> "Settings":
    """Most `flags` are named as the settings; None stands for a flag not given."""
    from provefit._fit.leaks import refuse_follow_up
    from provefit._fit.settings import BY_FAMILY
    from provefit._tables.labels import class_code

    settings = {name: value for name, value in flags.items() if value not in (None, ())}
    family, size = settings.pop("family"), settings.pop("size", None)
    settings["random_state"] = settings.pop("seed", None)
    settings["verbose"] = not settings.pop("quiet")
    settings["subgroup_cuts"] = by.cuts_by_name(sample.options.by)
    settings["versus_cut"] = versus.cut if versus else None
    refuse_follow_up(sample)
    if "pos_label" in settings:
        class_code("--positive", settings["pos_label"], sample.classes)
    if "class_weight" in settings:
        settings["class_weight"] = _class_weight(settings["class_weight"])
    if settings.get("max_terms") == "any":
        settings["max_terms"] = None
    if directions := _directions(settings.pop("increasing", ()), settings.pop("decreasing", ())):
        if family not in ("auto", "scorecard"):
            raise InputError("--increasing and --decreasing need --family scorecard")
        family, settings["monotonic_cst"] = "scorecard", directions
    context = f"to --family {family}"
    recall = [name for name in ("sensitivity", "specificity") if f"min_{name}" in settings]
    if family not in ("auto", *_CARDS) and recall:
        settings = {"max_terms": None, **settings, "families": (family,)}
        family, context = "auto", f"with --min-{recall[0]}"
    if size not in (None, "auto"):
        settings |= _size_setting(family, size, settings, len(sample.classes))
    elif family in ("linear", "tree", "dyadic") and (size or family == "linear"):
        settings.setdefault(_SIZE_SETTINGS[family], "auto")

    known = vars(BY_FAMILY[family]())
    for name in sorted(settings):
        if name not in known:
            raise InputError(f"--{name.replace('_', '-')} does not apply {context}")
        kernels = _KERNELS_THAT_TAKE.get(name)
        if kernels and "kernel" in known and settings.get("kernel") not in kernels:
            raise InputError(f"--{name} needs --kernel {' or '.join(kernels)}")
    return BY_FAMILY[family](**settings)


def _size_setting(
    family: str, size: Any, settings: dict[str, Any], n_classes: int
) -> dict[str, Any]:
    if family in _CARDS:
        raise InputError(f"--size does not apply to --family {family}; use --terms")
    if family == "pairs":
        from provefit._base.checks import whole

        if whole("--size", size, 1) < n_classes - 1:
            raise InputError(f"{n_classes} classes take {n_classes - 1} hyperplanes, not {size}")
        return {}
    if family == "linear" and "degree" in settings:
        raise InputError("a linear model's --size is its --degree; give one of the two")
    return {_SIZE_SETTINGS[family]: size}


def _directions(increasing: tuple[str, ...], decreasing: tuple[str, ...]) -> dict[str, int]:
    if both := set(increasing) & set(decreasing):
        raise InputError(f"{both.pop()!r} cannot be both --increasing and --decreasing")
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)


def _class_weight(texts: tuple[str, ...]) -> Any:
    if texts == ("balanced",):
        return "balanced"
    pairs = (assignment("--class-weight", text) for text in texts)
    return {label: number(weight) for label, weight in pairs}
