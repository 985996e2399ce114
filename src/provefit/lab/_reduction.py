"""The four class cover problems (Definitions 5 to 8), and k-centre through them (Theorem 9)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._base.plots import COLOURS, GREY
from provefit._rules.geometry.metrics import PrecomputedDistance
from provefit._search.spheres import search_union
from provefit.bounds._checks import choice, count, non_negative
from provefit.lab import _checks, _style
from provefit.lab._result import Result, Row, Sheet, column, progress


@dataclass(frozen=True)
class Cover:
    """Closed balls around rows. A ball that would not lower the errors is left out.

    Attributes
    ----------
    centers : tuple of int
        Positions of the rows.
    radii : tuple of float
    errors : int
        Positives in no ball, plus negatives in some ball.
    lower_bound : int
        No solution makes fewer errors.
    """

    centers: tuple[int, ...]
    radii: tuple[float, ...]
    errors: int
    lower_bound: int

    @property
    def optimal(self) -> bool:
        return self.errors == self.lower_bound


def prize_collecting_cover(
    distances: ArrayLike, y: ArrayLike, q: int, *, time_limit: float | None = None
) -> Cover:
    """PC-CC: the fewest errors by at most q balls around positives, each with its own radius.

    Parameters
    ----------
    distances : array of shape (rows, rows)
        Entry (i, j) is the distance from centre i to row j. It need not be a metric.
    y : array of 0 and 1
        The rows with 1 are to be covered.
    q : int
    time_limit : float, optional
        Seconds. By default the search runs until it has a proof, which can take exponential time.

    Returns
    -------
    Cover
    """
    matrix, inside = _instance(distances, y)
    return _solve(matrix, inside, np.flatnonzero(inside), "own", q, time_limit)


def single_radius_cover(
    distances: ArrayLike, y: ArrayLike, q: int, *, time_limit: float | None = None
) -> Cover:
    """SRCC: as `prize_collecting_cover`, with one fitted radius for all balls."""
    matrix, inside = _instance(distances, y)
    return _solve(matrix, inside, np.flatnonzero(inside), "shared", q, time_limit)


def fixed_radius_cover(
    distances: ArrayLike, y: ArrayLike, q: int, radii: ArrayLike, *, time_limit: float | None = None
) -> Cover:
    """FRCC: as `prize_collecting_cover`, with `radii` given: one number, or one for each row."""
    matrix, inside = _instance(distances, y)
    given = _checks.numbers("radii", radii)
    if given.shape not in ((), inside.shape) or (given < 0).any():
        raise InputError(f"radii must be one number or {len(inside):,}, and none may be negative")
    given = np.broadcast_to(given, inside.shape)[inside]
    return _solve(matrix, inside, np.flatnonzero(inside), given, q, time_limit)


def fixed_center_cover(
    distances: ArrayLike, y: ArrayLike, centers: ArrayLike, *, time_limit: float | None = None
) -> Cover:
    """FCCC: as `prize_collecting_cover`, with the positions of the `centers` given."""
    matrix, inside = _instance(distances, y)
    centres = _checks.counts("centers", np.ravel(centers).tolist(), 0, len(inside) - 1)
    return _solve(matrix, inside, np.array(centres), "own", len(centres), time_limit)


def distance_matrix(distances: ArrayLike) -> Floats:
    matrix = _checks.points("distances", distances)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"distances must be square, but its shape is {matrix.shape}")
    if (matrix < 0).any():
        raise InputError("distances holds a negative value")
    return matrix + 0.0  # without negative zeros


def _instance(distances: ArrayLike, y: ArrayLike) -> tuple[Floats, Bools]:
    matrix = distance_matrix(distances)
    return matrix, _checks.flags("y", y, len(matrix))


def _solve(
    matrix: Floats,
    inside: Bools,
    centres: Ints,
    radii: Literal["own", "shared"] | Floats,
    q: int,
    time_limit: float | None,
) -> Cover:
    size = min(count("q", q), len(centres))
    budget = Budget(
        seconds=math.inf if time_limit is None else non_negative("time_limit", time_limit)
    )
    positions = centres[:, None].astype(float)
    found = search_union(
        PrecomputedDistance(),
        positions,
        matrix.T,
        inside,
        (1, 1),
        radii,
        size,
        budget,
        every_size=False,
    )[-1]
    return Cover(
        tuple(int(centres[ball.centre]) for ball in found.solution),
        tuple(float(ball.radius) for ball in found.solution),
        int(found.errors),
        int(found.lower_bound),
    )


_PROBLEMS = ("pc-cc", "srcc", "frcc")
_NEIGHBOURS = 2


def k_center(
    distances: ArrayLike, k: int, *, via: Literal["pc-cc", "srcc", "frcc"] = "pc-cc"
) -> tuple[tuple[int, ...], float]:
    """At most k rows that make the largest distance from a row to its nearest centre least.

    Parameters
    ----------
    distances : array of shape (rows, rows)
        With zeros on the diagonal, such as the shortest paths of a graph.
    k : int
    via : {"pc-cc", "srcc", "frcc"}, default "pc-cc"
        The class cover problem to reduce it to.

    Returns
    -------
    centers : tuple of int
    radius : float
    """
    matrix = distance_matrix(distances)
    k, problem = count("k", k, 1), choice("via", via, _PROBLEMS)
    if matrix.diagonal().any():
        raise InputError("distances must have zeros on the diagonal")
    radii = np.unique(matrix)
    centres: tuple[int, ...] = (0,)  # within the largest distance, any row reaches all
    low, high = 0, len(radii) - 1
    # A cover without errors exists from some radius on, so bisection replaces the paper's scan.
    while low < high:
        middle = (low + high) // 2
        cover = _cover(matrix, k, radii[middle], radii[middle + 1], problem)
        if cover.errors == 0:
            centres, high = cover.centers, middle
        elif cover.lower_bound > 0:
            low = middle + 1
        else:
            raise InputError(f"{len(matrix):,} rows are too many for an exact search")
    return tuple(sorted(centres)), float(radii[high])


def _cover(matrix: Floats, k: int, radius: float, beyond: float, problem: str) -> Cover:
    """Hang a negative on each vertex, just `beyond` the radius, so that no ball may be larger."""
    to_negatives = matrix + beyond
    among_negatives = (to_negatives + beyond) * (1 - np.eye(len(matrix)))
    extended = np.block([[matrix, to_negatives], [to_negatives, among_negatives]])
    solvers: dict[str, Callable[..., Cover]] = {
        "pc-cc": prize_collecting_cover,
        "srcc": single_radius_cover,
        "frcc": partial(fixed_radius_cover, radii=radius),
    }
    return solvers[problem](extended, np.arange(len(extended)) < len(matrix), k)


def reduction(vertices: int = 18, max_k: int = 4, *, seed: int = 0) -> Result:
    """Solve k-centre on a random road map through PC-CC, SRCC and FRCC, and by brute force.

    Parameters
    ----------
    vertices : int, default 18
    max_k : int, default 4
    seed : int, default 0

    Returns
    -------
    Result
        With the table "radii".
    """
    vertices = count("vertices", vertices, 2, 40)
    max_k = count("max_k", max_k, 1, min(vertices, 6))
    places = _checks.generator(seed).random((vertices, 2))
    roads = _roads(places)
    matrix = shortest_path(roads, directed=False)
    rows = [_radii(matrix, k) for k in range(1, max_k + 1)]
    title = f"The least k-centre radius of a graph with {vertices} vertices"
    note = (
        "The solvers read the shortest paths as they are. The paper first embeds them in Euclidean "
        "space, which is not always possible."
    )
    return Result(
        "reduction",
        {"vertices": vertices, "max_k": max_k, "seed": int(seed)},
        {"radii": Sheet(title, rows)},
        (note,),
        partial(_draw, places=places, roads=roads, matrix=matrix),
    )


def _roads(places: Floats) -> Floats:
    """Edge lengths: a spanning tree, and edges to each place's nearest neighbours."""
    lengths = cdist(places, places)
    ranks = lengths.argsort(axis=1).argsort(axis=1)
    return lengths * ((ranks <= _NEIGHBOURS) | (minimum_spanning_tree(lengths).toarray() > 0))


def _radii(matrix: Floats, k: int) -> Row:
    progress.info("placing centres: k = %d", k)
    subsets = combinations(range(len(matrix)), k)
    least = min(float(matrix[list(subset)].min(axis=0).max()) for subset in subsets)
    solved = {
        "pc_cc": k_center(matrix, k, via="pc-cc"),
        "srcc": k_center(matrix, k, via="srcc"),
        "frcc": k_center(matrix, k, via="frcc"),
    }
    radii = {name: radius for name, (_, radius) in solved.items()}
    agree = set(radii.values()) == {least}
    return {"k": k, "brute_force": least, **radii, "agree": agree, "centers": solved["pc_cc"][0]}


def _draw(result: Result, places: Floats, roads: Floats, matrix: Floats) -> Figure:
    rows = result["radii"]
    figure, (graph, radii) = _style.panels("Theorem 9: k-centre through class cover", 2)
    centres = list(rows[-1]["centers"])
    colours = np.array(COLOURS)[matrix[centres].argmin(axis=0)]
    graph.add_collection(
        LineCollection(list(places[np.argwhere(roads)]), colors="#BBBBBB", zorder=1)
    )
    x, y = places.T
    graph.scatter(x, y, c=colours, s=45)
    graph.scatter(x[centres], y[centres], c=colours[centres], s=330, marker="*", edgecolors="black")
    graph.set_axis_off()
    graph.set_aspect("equal", adjustable="datalim")
    _style.label(graph, f"Centres for k = {rows[-1]['k']}, and the vertices they serve", "")

    ks = column(rows, "k")
    radii.plot(ks, column(rows, "brute_force"), color=GREY, label="brute force")
    for name, marker, size in (("pc_cc", "o", 14), ("srcc", "s", 8), ("frcc", "x", 6)):
        text = name.upper().replace("_", "-")
        radii.plot(ks, column(rows, name), marker, markersize=size, fillstyle="none", label=text)
    radii.set(xticks=ks, ylim=(0, 1.1 * rows[0]["brute_force"]))
    _style.label(radii, "The least radius", "centres, k", "radius, along the edges")
    _style.legend(radii, labelspacing=0.9)
    return figure
