"""What the plots share: new axes, the frame of a grid, cells and colour bars."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fastsom.grid import Grid
from fastsom.plot.geometry import cell_outline

# A map flatter than this, such as a long chain, is stretched so that it stays visible.
FLATTEST = 12


def new_figure(width: float, height: float) -> Figure:
    import matplotlib.pyplot as plt  # Callers who bring their own axes need no pyplot.

    return plt.figure(figsize=(width, height), layout="compressed")


def plain_axes(ax: Axes | None, width: float = 5.5, height: float = 4.0) -> Axes:
    return new_figure(width, height).add_subplot() if ax is None else ax


def map_size(grid: Grid, longer_side: float) -> np.ndarray:
    """Width and height of the map in inches."""
    extent = np.ptp(grid.positions, axis=0) + 1
    return longer_side * np.maximum(extent / extent.max(), 1 / FLATTEST)


def grid_axes(ax: Axes | None, grid: Grid, title: str, longer_side: float = 4.8) -> Axes:
    """Axes that frame the grid, with row 0 on top and ticks at rows and columns."""
    width, height = map_size(grid, longer_side)
    ax = plain_axes(ax, max(width + 1.7, 3.5), height + 1.5)
    margin = cell_outline(grid).max(axis=0) + (0.5 if grid.toroidal else 0.05)
    (left, top), (right, bottom) = -margin, grid.positions.max(axis=0) + margin
    slope = (bottom - top) / (right - left)
    ax.set_aspect(float(np.clip(slope, 1 / FLATTEST, FLATTEST) / slope))
    cols, rows = _round_indices(grid.cols), _round_indices(grid.rows)
    ax.set_xticks(grid.positions[cols, 0], labels=map(str, cols))
    ax.set_yticks(grid.positions[rows * grid.cols, 1], labels=map(str, rows))
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel="Column", ylabel="Row")
    ax.set_title(title, parse_math=False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(False)
    return ax


def _round_indices(count: int) -> np.ndarray:
    step = np.diff(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, count))[0]
    return np.arange(0, count, max(1, round(step)))


def draw_cells(
    ax: Axes, grid: Grid, centers: np.ndarray, size: float = 1.0, **style: Any
) -> PolyCollection:
    fine = len(centers) > 5000
    if fine and "edgecolors" not in style:  # Cells of a few pixels draw much faster this way.
        style |= {"linewidths": 0, "antialiaseds": False}
    # An edge in the cell's own colour closes the seams that antialiasing leaves between cells.
    style = {"edgecolors": "face", "linewidths": 0.3, "rasterized": fine, **style}
    corners: Any = centers[:, None] + size * cell_outline(grid)  # A list is several times slower.
    cells = PolyCollection(corners, **style)
    ax.add_collection(cells, autolim=False)
    return cells


def draw_empty_cells(ax: Axes, grid: Grid) -> None:
    width = min(0.6, 12 / max(grid.shape))
    draw_cells(ax, grid, grid.positions, facecolors="none", edgecolors="0.82", linewidths=width)


def add_colorbar(ax: Axes, colors: ScalarMappable, label: str, whole: bool = False) -> None:
    ticks = MaxNLocator("auto", integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1 if whole else 2)
    box = ax.get_position()
    wide = box.width * ax.figure.bbox.width > 2.5 * box.height * ax.figure.bbox.height
    bar = ax.figure.colorbar(colors, ax=ax, ticks=ticks, location="bottom" if wide else "right")
    bar.set_label(label, parse_math=False)
    bar.outline.set_visible(False)  # type: ignore[operator]
