"""The units' values of each of the user's columns: Kohonen's component planes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from fastsom.estimators.table.transforms import undo_transform
from fastsom.grid import Grid
from fastsom.inspection import ModelView
from fastsom.plot.canvas import grid_axes, make_room, map_size, new_figure
from fastsom.plot.features import Feature, chosen_features
from fastsom.plot.heat_maps import draw_heat_map
from fastsom.plot.legends import legend_below
from fastsom.plot.lettering import lettering, shortened, wrapped
from fastsom.plot.palette import Classes
from fastsom.plot.regions import draw_regions
from fastsom.plot.scales import ColorScale, colorbar

MOST_PANELS = 100
MOST_LEVELS_ON_A_BAR = 12


def feature_map(
    model: Any,
    feature: int | str,
    *,
    scaler: Any = None,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
    **colors: Any,
) -> Axes:
    """The units' values of one feature, by index or name; see `feature_maps`.

    A category shows each unit's commonest level, and "column=level" the share of one.

    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from fastsom import SOM, TableEncoder
    >>> pets = pd.DataFrame({"kg": [4, 5, 30, 32], "pet": ["cat", "cat", "dog", "dog"]})
    >>> model = make_pipeline(TableEncoder(), SOM((1, 2))).fit(pets)
    >>> [feature_map(model, name).get_title() for name in ("kg", "pet", "pet=dog")]
    ['kg', 'pet', 'pet=dog']
    """
    view, scale = ModelView(model, scaler), ColorScale(**colors)
    scale.check_count(view.grid.n_units)
    (chosen,) = chosen_features(view, [feature], feature_names)
    ax = grid_axes(ax, view.grid, _title(shortened([chosen.name], 200)[0], view.grid, 44))
    if chosen.column.kind == "category":
        legend_below(ax, *_draw_levels(ax, view.grid, chosen).legend_entries("s"))
    else:
        _draw_numbers(ax, view.grid, chosen, scale)
    return ax


def feature_maps(
    model: Any,
    features: Sequence[int | str] | None = None,
    *,
    scaler: Any = None,
    feature_names: Sequence[str] | None = None,
    ax: Any = None,
    **colors: Any,
) -> np.ndarray:
    """One heat map for each of `features` (default: all); returns a flat array of their axes.

    With the fitted `scaler` that prepared the training rows, or a pipeline as `model`, the colour
    bars are in the original units. `ax` is an array of axes, or one axes whose place they take.
    `colors` are the options of `unit_values`; `vmin` and `vmax` give all panels one scale.

    >>> from fastsom import SOM
    >>> som = SOM.from_weights([[[0.0, 1.0], [2.0, 5.0]]])
    >>> [ax.get_title() for ax in feature_maps(som, feature_names=["x", "y"], vmin=0, vmax=5)]
    ['x', 'y']
    """
    view, scale = ModelView(model, scaler), ColorScale(**colors)
    chosen = chosen_features(view, features, feature_names)
    if not 0 < len(chosen) <= MOST_PANELS:
        raise ValueError(
            f"One figure holds 1 to {MOST_PANELS} feature maps, not {len(chosen)}. "
            "Choose some with `features`, or draw the units with unit_images or unit_profiles."
        )
    scale.check_count(view.grid.n_units * len(chosen))
    titles = [_title(name, view.grid, 26) for name in shortened([it.name for it in chosen], 72)]
    panels = _panels(ax, view.grid, len(chosen), max(title.count("\n") for title in titles))
    for panel, feature, title in zip(panels, chosen, titles, strict=True):
        grid_axes(panel, view.grid, title, ticks=False)
        if "\n" in title:
            panel.title.set_fontsize("medium")
        if feature.column.kind == "category":
            _add_bar_of_levels(panel, _draw_levels(panel, view.grid, feature))
        else:
            _draw_numbers(panel, view.grid, feature, scale)
    return panels


def _title(name: str, grid: Grid, letters: int) -> str:
    """In lines of so many letters, or fewer over a tall map, whose figure is narrower."""
    return wrapped(name, round(letters * max(map_size(grid, 1)[0], 0.6)))


def _draw_levels(ax: Axes, grid: Grid, feature: Feature) -> Classes:
    commonest = pd.Categorical(feature.column.cells(feature.values), feature.column.levels)
    levels = Classes.of(commonest, grid.n_units)
    draw_regions(ax, grid, levels.codes, levels.colors, outline=False)
    return levels


def _add_bar_of_levels(ax: Axes, levels: Classes) -> None:
    """A legend beside one panel would push the others' colour bars away from them."""
    codes, counts = np.unique(levels.codes, return_counts=True)
    shown = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS_ON_A_BAR]])[::-1]
    names = shortened([levels.names[code] for code in shown], 16)
    colors = ScalarMappable(Normalize(-0.5, len(shown) - 0.5), ListedColormap(levels.colors[shown]))
    bar = colorbar(ax, colors, f"and {len(codes) - len(shown)} more" * (len(codes) > len(shown)))
    bar.set_ticks(range(len(shown)), labels=names, size="small", **lettering(*names))
    if bar.orientation == "horizontal" and len(names) * max(map(len, names)) > 30:
        bar.ax.tick_params(labelrotation=90)
        make_room(ax, more_height=0.3)


def _draw_numbers(ax: Axes, grid: Grid, feature: Feature, scale: ColorScale) -> None:
    column, values = feature.column, feature.values
    # A column that the map sees on a logarithmic scale is coloured on one too.
    bend = None if column.transform is None else undo_transform(column.transform, np.ones(1))[0]
    style = scale.style(values, "viridis", 0 if column.kind == "boolean" else None, bend)
    bar = draw_heat_map(ax, grid, values, scale, "Share" * (column.kind == "boolean"), style)
    if column.kind == "ordered" and column.levels is not None:
        places = range(0, len(column.levels), 1 + len(column.levels) // 12)
        style["norm"].vmin, style["norm"].vmax = 0, max(len(column.levels) - 1, 1)
        names = shortened(column.levels[places], 16)
        bar.set_ticks(places, labels=names, **lettering(*names))


def _panels(ax: Any, grid: Grid, count: int, more_lines: int) -> np.ndarray:
    if ax is not None and (np.size(ax) > 1 or count == 1):
        if np.size(ax) < count:
            raise ValueError(f"{count} feature maps need {count} axes; got {np.size(ax)}.")
        for spare in np.ravel(ax)[count:]:
            spare.set_axis_off()
        return np.ravel(ax)[:count]
    cols = min(count, max(4, math.isqrt(count)))
    rows = math.ceil(count / cols)
    cols = math.ceil(count / rows)
    if ax is None:
        width, height = map_size(grid, 2.3)
        width, height = max(width + 0.9, 2.6), max(height + 0.5, 1.3) + 0.2 * more_lines
        figure = new_figure(cols * width, rows * height)
        places = figure.add_gridspec(rows, cols)
    else:
        ax = np.ravel(ax)[0]
        figure, places = ax.figure, ax.get_subplotspec().subgridspec(rows, cols)
        ax.remove()
    return np.array([figure.add_subplot(places[index]) for index in range(count)])
