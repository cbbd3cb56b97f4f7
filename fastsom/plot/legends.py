"""A legend that leaves the map its room."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fastsom.plot.canvas import make_room
from fastsom.plot.lettering import lettering, shortened, text_width

MOST_ENTRIES = 40


def key(color: Any, marker: str = "s") -> Line2D:
    return Line2D([], [], ls="", marker=marker, color=color)


def legend_below(
    ax: Axes, keys: Sequence[Any], names: Sequence[str], title: str | None = None
) -> None:
    """Below the axes, where it covers neither the data nor a colour bar."""
    more = len(names) - MOST_ENTRIES
    keys, names = list(keys[:MOST_ENTRIES]), shortened(names)[:MOST_ENTRIES]
    if more > 0:
        keys, names = [*keys, key("none")], [*names, f"and {more} more"]
    size = 10 if len(names) <= 12 else 8
    entry_inches = (max(map(text_width, names), default=0) + 6) * 0.6 * size / 72
    make_room(ax, least_width=entry_inches * min(math.ceil(len(names) / 10), 4) + 0.6)
    place = ax.get_subplotspec()
    share = 1.0 if place is None else len(place.colspan) / place.get_gridspec().ncols
    fitting = max(1, int((share * ax.figure.bbox.width / ax.figure.dpi - 0.4) / entry_inches))
    lines = math.ceil(len(names) / fitting) or 1
    legend = ax.legend(
        keys,
        [" "] * len(keys),  # Set below: Matplotlib may drop a name that starts with "_".
        title=title,
        fontsize=size,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=(34 + 12 * ax.get_xlabel().count("\n") if ax.axison else 4) / size,
        ncols=math.ceil(len(names) / lines) or 1,
        frameon=False,
        handletextpad=0.1,
        columnspacing=1.0,
        labelspacing=0.3,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **lettering(name))
    pixels = legend.get_window_extent().height
    make_room(ax, more_height=max(0, pixels / ax.figure.dpi - 0.45))
    if ax.figure.figure.get_layout_engine() is None:  # Nothing else will make room for it.
        box = ax.get_position(original=True)
        room = min(pixels / ax.figure.bbox.height + 0.02, box.height / 2)
        ax.set_position((box.x0, box.y0 + room, box.width, box.height - room))
