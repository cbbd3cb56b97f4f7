"""The U-matrix: how far each unit is from its neighbours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fastsom.checks import check_choice
from fastsom.grid import Grid
from fastsom.inspection import ModelView
from fastsom.plot.canvas import cell_points, draw_cells, grid_axes
from fastsom.plot.geometry import edge_directions, edge_steps
from fastsom.plot.scales import ColorScale


def u_matrix(model: Any, kind: str = "unit", *, ax: Axes | None = None, **colors: Any) -> Axes:
    """Distances between neighbouring units, in the map's metric. Ridges part the clusters.

    `kind="unit"` colours each unit by `SOM.u_matrix()`, the mean over its neighbours.
    `"interleaved"` adds a cell between each pair of neighbours, coloured by their distance.
    A direction draws those cells alone: `"horizontal"` or `"vertical"`, and on a hexagonal grid
    `"horizontal"`, `"down_left"` or `"down_right"`. `colors` are the options of `unit_values`.

    >>> from fastsom import SOM
    >>> ax = u_matrix(SOM.from_weights([[[0.0], [1.0], [4.0]]]), "horizontal", annotate=True)
    >>> [text.get_text() for text in ax.texts]
    ['1', '3']
    """
    view, scale = ModelView(model), ColorScale(**colors)
    grid, som = view.grid, view.som
    directions = edge_directions(grid)
    check_choice("kind", kind, ("unit", "interleaved", *directions))
    starts, steps = edge_steps(grid)
    middles = starts + steps / 2
    if kind == "unit":
        centers, values = grid.positions, som.u_matrix().ravel()
    elif kind == "interleaved":
        distances = view.edge_distances()
        corners, corner_values = _corner_cells(grid, middles, steps, distances)
        centers = np.vstack([grid.positions, middles, corners])
        values = np.concatenate([som.u_matrix().ravel(), distances, corner_values])
    elif directions[kind].any():
        centers, values = middles[directions[kind]], view.edge_distances()[directions[kind]]
    else:
        raise ValueError(f"A {grid.rows} x {grid.cols} map has no {kind} neighbours.")
    scale.check_count(len(values))
    if np.ptp(values) <= 1e-5 * values.max():  # An even map must not show its rounding errors.
        values = np.full_like(values, values.mean())

    ax = grid_axes(ax, grid, "U-matrix" + ("" if kind == "unit" else f", {kind.replace('_', ' ')}"))
    size = 0.5 if kind == "interleaved" else 1.0
    cells = draw_cells(ax, grid, centers, size, array=values, **scale.style(values, "cividis"))
    if kind == "interleaved" and max(grid.shape) <= 40 and not scale.annotate:
        ax.plot(*grid.positions.T, ".", color="white", markersize=2, markeredgewidth=0)
    scale.add_bar(ax, cells, "Mean distance to neighbours" if kind == "unit" else "Distance")
    scale.print_numbers(ax, centers, values, cells, size * cell_points(ax))
    return ax


def _corner_cells(
    grid: Grid, middles: np.ndarray, steps: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gaps between four square units, each with the mean of the four distances around it."""
    if grid.hexagonal:
        return np.empty((0, 2)), np.empty(0)
    beside = np.vstack([middles - steps[:, ::-1] / 2, middles + steps[:, ::-1] / 2])
    if grid.toroidal:
        beside %= (grid.cols, grid.rows)
    corners, corner, sides = np.unique(beside, axis=0, return_inverse=True, return_counts=True)
    means = np.bincount(corner.ravel(), np.tile(distances, 2)) / sides
    return corners[sides == 4], means[sides == 4]
