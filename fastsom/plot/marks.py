"""Samples as points, a colour and a marker a class."""

import numpy as np
from matplotlib.axes import Axes

from fastsom.plot.palette import MARKERS, Classes

CROWD = 5000


def draw_marks(ax: Axes, points: np.ndarray, classes: Classes) -> None:
    """Draw the finite rows of `(n, 2)` points; the more there are, the smaller."""
    shown = np.flatnonzero(np.isfinite(points).all(axis=1))
    area = float(np.clip(12_000 / max(len(shown), 1), 0.3, 30))
    # A crowd goes down in ever thinner layers, or the last class would cover all the others.
    halvings = max(0, int(np.log2(max(len(shown), 1) / CROWD) + 1)) if len(classes.names) > 1 else 0
    if halvings:
        shown = np.random.default_rng(0).permutation(shown)
    layers = np.split(shown, len(shown) - (len(shown) >> np.arange(1, halvings + 1)))
    for layer in layers:
        codes = classes.codes[layer]
        for code in np.unique(codes):
            x, y = points[layer[codes == code]].T
            ax.scatter(
                x,
                y,
                s=area,
                marker=MARKERS[code % len(MARKERS)],
                color=classes.colors[code],
                edgecolors="white" if area > 10 else "none",
                linewidths=0.4 if area > 10 else 0,
                rasterized=len(shown) > CROWD,
                label=classes.names[code],
            )
