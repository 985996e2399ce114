"""Matplotlib displays in scikit-learn's style."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from provefit._base.arrays import Floats, Ints
from provefit._base.errors import InputError
from provefit._base.plots import colour
from provefit._report import wording
from provefit._report.families import FAMILIES, view_of
from provefit._rules.decision import FAMILY_NAMES, FamilyName
from provefit._rules.inputs import Cell, Number
from provefit._store.model import FrontierRow, Model
from provefit._tables import Column, Label, Table, code_labels, conform
from provefit._tables.content import content_of, row_keys
from provefit._tables.spelling import quoted, suggestion

_MARKERS = "osD^vPX"
_LINES = {"design": "-", "rest": "--", "all": ":"}
_ROUTES = {"design": "design rows", "rest": "non-design rows", "all": "all rows"}
_ANCHOR = "anchor row"
_RING: dict[str, Any] = {"facecolors": "none", "edgecolors": "black"}
_CROSS: dict[str, Any] = {"marker": "X", "facecolors": "black", "edgecolors": "white"}
# Keeps `$x$` from being read as mathematics.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class FrontierDisplay:
    """The lowest bound on true error at each size, with a line for each family and route.

    Create one with `from_estimator`.

    Parameters
    ----------
    frontier : sequence
        Rows with `family`, `route`, `size` and `bound`.
    row : int or None
        The row to ring as the model itself.
    delta : float
        The probability with which any of the bounds may fail.

    Attributes
    ----------
    lines_ : dict
        The `Line2D` of each `(family, route)`.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    def __init__(
        self, frontier: Sequence[FrontierRow], *, row: int | None = None, delta: float = 0.05
    ) -> None:
        self.frontier = frontier
        self.row = row
        self.delta = delta

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Axes | None = None) -> Self:
        """Plot the frontier of a fitted provefit classifier, on `ax` or in a new figure."""
        model = _model_of(estimator)
        return cls(model.frontier, row=model.row, delta=model.certificate.delta).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or in a new figure."""
        self.ax_ = ax = ax or _new_axes()
        self.figure_ = ax.figure
        series: dict[tuple[FamilyName, str], dict[int, float]] = {}
        for row in self.frontier:
            best = series.setdefault((row.family, row.route), {})
            best[row.size] = min(row.bound, best.get(row.size, 1.0))
        self.lines_ = {key: _frontier_line(ax, *key, series[key]) for key in sorted(series)}
        if self.row is not None:
            own = self.frontier[self.row]
            (ring,) = ax.plot(own.size, own.bound, "ko", ms=13, mfc="none", label="this model")
            ring.set(clip_on=False, in_layout=False)
        _size_axis(ax, max(row.size for row in self.frontier))
        ax.set_ylim(0, min(1.15 * max(row.bound for row in self.frontier), 1.05))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
        ax.set_ylabel(f"error bound, {wording.confidence(self.delta)} confidence")
        ax.grid(axis="y", alpha=0.3)
        ax.legend(fontsize="small")
        return self


class DecisionRegionDisplay:
    """The class that a model predicts at each point of the plane of two columns.

    Create one with `from_estimator`.

    Parameters
    ----------
    xs, ys : ndarray
        The grid along each column.
    regions : ndarray of shape (len(ys), len(xs))
        The index into `classes` that is predicted at each point.
    classes : sequence
    columns : pair
        The `name` and `kind` of the two columns.
    points : ndarray of shape (n_rows, 2)
        The rows to show.
    codes : ndarray of shape (n_rows,) or None
        Their indices into `classes`.
    marks : dict
        Points to mark, such as centres, by name.
    held : int
        The number of other columns, which were held fixed.

    Attributes
    ----------
    surface_ : matplotlib QuadMesh
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    def __init__(
        self,
        *,
        xs: Floats,
        ys: Floats,
        regions: Ints,
        classes: Sequence[Label],
        columns: Sequence[Column],
        points: Floats,
        codes: Ints | None = None,
        marks: Mapping[str, Floats] | None = None,
        held: int = 0,
    ) -> None:
        self.xs, self.ys, self.regions = xs, ys, regions
        self.classes, self.columns = classes, columns
        self.points, self.codes = points, codes
        self.marks, self.held = marks or {}, held

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        columns: Sequence[str | int] | None = None,
        grid_resolution: int = 300,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the decision regions of a fitted provefit classifier.

        Parameters
        ----------
        estimator : fitted provefit classifier
        X : table of shape (n_rows, n_columns)
            The rows to show. They set the extent of the plot.
        y : array-like of shape (n_rows,), optional
            Labels by which to colour the rows. If `X` and `y` are the training data, the rows
            that the rule is built from are ringed.
        columns : pair of names or positions, optional
            By default, two columns that the rule reads. The others are held at their medians
            in `X`, or at their commonest category.
        grid_resolution : int, default 300
            Points along each axis.
        ax : matplotlib Axes, optional
        """
        model = _model_of(estimator)
        schema, chosen = model.schema, choose_columns(model, columns)
        if grid_resolution < 2:
            raise InputError(f"grid_resolution must be at least 2, not {grid_resolution}")
        table = conform(X, schema.columns, named=schema.named)
        codes = None if y is None else code_labels(y, schema.classes)
        if codes is not None and len(codes) != len(table):
            raise InputError(f"X has {len(table)} rows, but y has {len(codes)}")
        points, marks = table.values[:, chosen], landmarks(model, chosen)
        anchors = list(model.certificate.anchor_rows or ())
        if anchors and codes is not None and _as_fitted(model, table, codes):
            marks[_ANCHOR] = points[anchors]
        shown = np.vstack([points, *marks.values()])
        xs, ys = (span(values, grid_resolution) for values in shown.T)
        return cls(
            xs=xs,
            ys=ys,
            regions=predict_plane(model, table, chosen, xs, ys),
            classes=schema.classes,
            columns=[schema.columns[j] for j in chosen],
            points=points,
            codes=codes,
            marks=marks,
            held=len(schema.columns) - 2,
        ).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or in a new figure."""
        self.ax_ = ax = ax or _new_axes()
        self.figure_ = ax.figure
        colours = [colour(code) for code in range(len(self.classes))]
        self.surface_ = ax.pcolormesh(
            self.xs, self.ys, self.regions, cmap=ListedColormap(colours), alpha=0.2, rasterized=True
        )
        self.surface_.set_clim(-0.5, len(colours) - 0.5)
        fill = "0.3" if self.codes is None else np.array(colours)[self.codes]
        area = np.clip(8000 / max(len(self.points), 1), 3, 16)
        ax.scatter(self.points[:, 0], self.points[:, 1], c=fill, s=area, linewidths=0)
        for code in np.unique(self.regions)[1:]:  # borders go on top, where dense rows hide no part
            ax.contour(self.xs, self.ys, self.regions == code, [0.5], colors="0.2", linewidths=0.7)
        keys: list[Artist] = [Patch(color=shade) for shade in colours]
        for name, marked in self.marks.items():
            look = _RING if name == _ANCHOR else _CROSS
            keys.append(ax.scatter(marked[:, 0], marked[:, 1], s=80, zorder=3, **look))
        _legend(ax, keys, [*map(wording.bare, self.classes), *self.marks])
        for axis, column in zip((ax.xaxis, ax.yaxis), self.columns, strict=True):
            axis.set_label_text(wording.bare(column.name), **_LITERAL)
            if column.kind == "date":
                axis.set_major_locator(locator := AutoDateLocator())
                axis.set_major_formatter(ConciseDateFormatter(locator))
        if self.held:
            others = wording.count(self.held, "other column")
            ax.set_title(f"{others} held at the median or commonest value", fontsize="medium")
        return self


def _model_of(estimator: Any) -> Model:
    from sklearn.utils.validation import check_is_fitted  # The page needs no scikit-learn.

    check_is_fitted(estimator)
    if not isinstance(model := getattr(estimator, "_model", None), Model):
        raise InputError(f"{type(estimator).__name__} holds no provefit rule to draw")
    return model


def _new_axes() -> Axes:
    from matplotlib import pyplot  # It picks a backend, which only a new window needs.

    return pyplot.subplots(layout="constrained")[1]


def _frontier_line(ax: Axes, family: FamilyName, route: str, bounds: dict[int, float]) -> Artist:
    index = FAMILY_NAMES.index(family)
    (line,) = ax.plot(
        *zip(*sorted(bounds.items()), strict=True),
        color=colour(index),
        marker=_MARKERS[index],
        markersize=5,
        markerfacecolor=colour(index) if route == "design" else "white",
        linestyle=_LINES[route],
        label=f"{FAMILIES[family].noun}, fitted on {_ROUTES[route]}",
    )
    return line


def _size_axis(ax: Axes, largest: int) -> None:
    """Sizes double along the axis, which still has room for 0."""
    ax.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    doublings = max(largest - 1, 1).bit_length()
    ax.xaxis.set_major_locator(FixedLocator([0, *(2**k for k in range(doublings + 1))]))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(FuncFormatter(lambda size, _: f"{size:.0f}"))
    ax.set_xlim(-0.3, 1.25 * 2**doublings)
    ax.set_xlabel("size (lines, rules, weights, leaves, spheres or planes)")


def _legend(ax: Axes, keys: Sequence[Artist], names: Sequence[str]) -> None:
    # Names are set afterwards: a legend drops those that begin with an underscore.
    legend = ax.legend(keys, ["name"] * len(keys), fontsize="small", loc="upper right")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_LITERAL)


def _as_fitted(model: Model, table: Table, codes: Ints) -> bool:
    """Whether these are the training rows, in their order."""
    content = content_of(row_keys(table, codes), None)
    return content.digest == model.certificate.digest and (content.order == model.positions).all()


_MARGIN = 0.08
_CELLS_PER_BATCH = 1 << 20


def choose_columns(model: Model, columns: Sequence[str | int] | None) -> list[int]:
    """The positions of the two columns: those asked for, or else two that the rule reads."""
    schema = model.schema
    if schema.precomputed:
        raise InputError("a model on a precomputed matrix has no columns to draw")
    drawable = [j for j, column in enumerate(schema.columns) if column.kind != "category"]
    if columns is None:
        if len(drawable) < 2:
            raise InputError("decision regions need two columns that are not categories")
        sources = (axis.source for axis in view_of(model).features(None).read)
        read = [source.column for source in sources if isinstance(source, Number | Cell)]
        return sorted(list(dict.fromkeys(read + drawable))[:2])
    chosen = [] if isinstance(columns, str) else [_position(model, name) for name in columns]
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"columns must name two different columns, not {columns!r}")
    for j in set(chosen) - set(drawable):
        raise InputError(f"the column {quoted(schema.columns[j].name)} is a category")
    return chosen


def _position(model: Model, column: str | int) -> int:
    names = [column.name for column in model.schema.columns]
    if isinstance(column, Integral) and 0 <= column < len(names):
        return int(column)
    if column not in names:
        near = suggestion(str(column), names)
        raise InputError(f"the model has no column {quoted(column)}{near}")
    return names.index(str(column))


def span(values: Floats, resolution: int) -> Floats:
    """Evenly spaced points that reach a little past the values."""
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = _MARGIN * ((high - low) or abs(high) or 1.0)
    return np.linspace(low - margin, high + margin, resolution)


def predict_plane(model: Model, table: Table, chosen: list[int], xs: Floats, ys: Floats) -> Ints:
    """Class codes of shape (ys, xs), with the other columns at their typical values."""
    typical = np.array([_typical(table, j) for j in range(len(table.columns))])
    points = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    codes = []
    for batch in np.array_split(points, 1 + len(points) * len(typical) // _CELLS_PER_BATCH):
        values = np.tile(typical, (len(batch), 1))
        values[:, chosen] = batch
        rows = Table(table.columns, values, table.levels, table.named)
        codes.append(model.rule.decide(rows).labels)
    return np.concatenate(codes).reshape(len(ys), len(xs))


def _typical(table: Table, j: int) -> float:
    cells = table.values[:, j]
    cells = cells[~np.isnan(cells)]
    if not len(cells):
        return np.nan
    if table.columns[j].kind in ("category", "boolean"):
        return float(np.bincount(cells.astype(int)).argmax())
    return float(np.median(cells))


def landmarks(model: Model, chosen: list[int]) -> dict[str, Floats]:
    """The points that the rule is built on, by name, as seen in the two columns."""
    if (found := view_of(model).landmarks()) is None:
        return {}
    name, points, axes = found
    place = {a.source.column: i for i, a in enumerate(axes) if isinstance(a.source, Number)}
    if not place.keys() >= set(chosen):
        return {}
    wanted = [place[j] for j in chosen]
    return {name: np.array([[axes[i].unscaled(point[i]) for i in wanted] for point in points])}
