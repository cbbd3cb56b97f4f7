"""The name, colour and marker of each class, and their legend."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from fastsom.checks import refuse

ClassNames = Sequence[str] | Mapping[Any, str] | np.ndarray | None

# Both sets were designed to stay distinct under colour blindness: Okabe and Ito's, and Petroff's.
OKABE_ITO = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"]
PETROFF = [
    *("#3F90DA", "#FFA90E", "#BD1F01", "#94A4A2", "#832DB6"),
    *("#A96B59", "#E76300", "#B9AC70", "#717581", "#92DADD"),
]
MARKERS = "os^DvPX*<>ph"
MOST_CLASSES = 1000
MOST_LEGEND_ENTRIES = 40


def distinct_colors(count: int) -> np.ndarray:
    """`(count, 4)` colours."""
    for colors in (OKABE_ITO, PETROFF):
        if count <= len(colors):
            return to_rgba_array(colors)[:count]
    return colormaps["viridis"](np.linspace(0, 1, count))


@dataclass(frozen=True)
class Classes:
    """`codes[i]` is the place of row i's class in `names` and `colors`."""

    codes: np.ndarray
    names: list[str]
    colors: np.ndarray

    @classmethod
    def of(cls, y: Any, n_rows: int, class_names: ClassNames = None) -> "Classes":
        """Classes in sorted order, or a categorical's own; missing labels come last, in grey."""
        if y is None:
            return cls(np.zeros(n_rows, np.intp), ["Samples"], distinct_colors(1))
        if not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
            y = np.asarray(y, dtype=None if hasattr(y, "dtype") else object).ravel()
        labels = pd.Categorical(y)
        if len(labels) != n_rows:
            raise ValueError(f"There are {len(labels)} labels for {n_rows} rows.")
        if len(labels.categories) > MOST_CLASSES:
            raise ValueError(
                f"The labels have {len(labels.categories)} distinct values, and at most "
                f"{MOST_CLASSES} classes can be drawn. Put a measurement into bins first."
            )
        labels, names = _name_classes(labels, class_names)
        codes, colors = labels.codes.astype(np.intp), distinct_colors(len(names))
        if (codes < 0).any():
            codes[codes < 0] = len(names)
            return cls(codes, [*names, "(no label)"], np.vstack([colors, to_rgba_array("0.8")]))
        return cls(codes, names, colors)

    def add_legend(self, ax: Axes, markers: str, title: str | None = None) -> None:
        """Below the axes, where it covers neither the data nor a colour bar."""
        present = np.flatnonzero(np.bincount(self.codes))
        shown = present[:MOST_LEGEND_ENTRIES]
        keys = [
            Line2D([], [], ls="", marker=markers[code % len(markers)], color=self.colors[code])
            for code in shown
        ]
        names = [self.names[code] for code in shown]
        if len(present) > len(shown):
            keys.append(Line2D([], [], ls=""))
            names.append(f"and {len(present) - len(shown)} more")
        fitting = max(1, 56 // (max(map(len, names), default=0) + 6))
        lines = math.ceil(len(names) / fitting) or 1
        legend = ax.legend(
            keys,
            [" "] * len(keys),  # Set below: Matplotlib may drop a name that starts with "_".
            title=title,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=3.4,
            ncols=math.ceil(len(names) / lines) or 1,
            frameon=False,
            handletextpad=0.1,
            columnspacing=1.0,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, parse_math=False)
        if ax.figure.figure.get_layout_engine() is None:  # Nothing else will make room for it.
            box = ax.get_position(original=True)
            room = min(legend.get_window_extent().height / ax.figure.bbox.height, box.height / 2)
            ax.set_position((box.x0, box.y0 + room, box.width, box.height - room))


def _name_classes(labels: pd.Categorical, given: ClassNames) -> tuple[pd.Categorical, list[str]]:
    found = labels.categories
    if given is None or isinstance(given, Mapping):
        return labels, [str((given or {}).get(label, label)) for label in found]
    if len(given) != len(found):
        if not found.isin(range(len(given))).all():
            refuse("class_names", given, f"a mapping or {len(found)} names, one for each class")
        labels = labels.set_categories(range(len(given)))
    return labels, [str(name) for name in given]
