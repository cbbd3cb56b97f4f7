"""One number a unit, as the colour of its cell."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from numpy.typing import ArrayLike

from fastsom.checks import refuse
from fastsom.grid import Grid
from fastsom.inspection import ModelView
from fastsom.inspection.locations import one_a_unit
from fastsom.plot.canvas import cell_points, draw_cells, draw_empty_cells, grid_axes
from fastsom.plot.scales import ColorScale


def unit_values(
    model: Any,
    values: ArrayLike,
    *,
    title: str = "",
    label: str = "",
    cmap: Any = None,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    annotate: bool | str = False,
    ax: Axes | None = None,
) -> Axes:
    """Any `(rows, cols)` or `(units,)` numbers; `label` goes on the colour bar. NaN is blank.

    Colours run from `vmin` to `vmax`. With a `center` they diverge from it, equally far each way
    unless both limits are given. `annotate` prints the numbers: True, or a format such as ".0%".

    >>> from fastsom import SOM
    >>> som = SOM.from_weights([[[0.0], [1.0]]])
    >>> ax = unit_values(som, [-0.1, 0.25], center=0, annotate=".0%")
    >>> [text.get_text() for text in ax.texts]
    ['-10%', '25%']
    """
    grid, scale = ModelView(model).grid, ColorScale(cmap, vmin, vmax, center, annotate)
    scale.check_count(grid.n_units)
    numbers = one_a_unit(grid, values, "values")
    if numbers.dtype.kind not in "fiu":
        try:
            numbers = pd.to_numeric(pd.Series(numbers)).to_numpy(float, na_value=np.nan)
        except ValueError:
            refuse("values", numbers[0], "numbers; clusters() draws a label a unit")
    if np.ma.is_masked(numbers):
        numbers = np.ma.filled(numbers.astype(float), np.nan)
    ax = grid_axes(ax, grid, title)
    draw_heat_map(ax, grid, numbers, scale, label, scale.style(numbers, "viridis"))
    return ax


def hits(model: Any, X: Any = None, *, ax: Axes | None = None, **colors: Any) -> Axes:
    """How many rows of `X` each unit wins, or training rows without it.

    `colors` are the options of `unit_values`.

    >>> from fastsom import SOM
    >>> ax = hits(SOM.from_weights([[[0.0], [9.0]]]), [[1], [2], [8]], vmax=5, annotate=True)
    >>> [text.get_text() for text in ax.texts]
    ['2', '1']
    """
    view, scale = ModelView(model), ColorScale(**colors)
    scale.check_count(view.grid.n_units)
    counts = view.som.hits(None if X is None else view.prepare(X)).ravel()
    ax = grid_axes(ax, view.grid, "Hits")
    draw_heat_map(ax, view.grid, counts, scale, "Rows", scale.style(counts, "Blues", floor=0))
    return ax


def draw_heat_map(
    ax: Axes, grid: Grid, values: np.ndarray, scale: ColorScale, label: str, style: dict[str, Any]
) -> Colorbar:
    cells = draw_cells(ax, grid, grid.positions, array=values, **style)
    if np.isnan(values).any():
        draw_empty_cells(ax, grid)
    bar = scale.add_bar(ax, cells, label, whole=values.dtype.kind in "iu")
    bar.ax.set_visible(not np.isnan(values).all())
    scale.print_numbers(ax, grid.positions, values, cells, cell_points(ax))
    return bar
