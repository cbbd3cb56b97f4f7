"""The map as a mesh among the samples."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from sklearn.utils.extmath import randomized_svd, svd_flip

from fastsom.checks import refuse
from fastsom.estimators.inputs import checked_rows
from fastsom.inspection import ModelView
from fastsom.plot.canvas import plain_axes
from fastsom.plot.features import feature_index
from fastsom.plot.legends import legend_below
from fastsom.plot.lettering import lettering, shortened, wrapped
from fastsom.plot.marks import draw_marks
from fastsom.plot.palette import MARKERS, Classes, ClassNames
from fastsom.rows.dense import Rows

SAMPLED_CELLS = 4_000_000  # Enough rows to find the principal axes.


def mesh(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Sequence[int | str] | Literal["pca"] = (0, 1),
    scaler: Any = None,
    feature_names: Sequence[str] | None = None,
    class_names: ClassNames = None,
    ax: Axes | None = None,
) -> Axes:
    """The units at their weights, joined to their grid neighbours, over the rows of `X`.

    `features` is two indices or names; with a `scaler` both rows and units are drawn in the
    original units. `"pca"` takes the first two principal axes of `X` as the map sees it, or of the
    units if there is no `X`.

    >>> from fastsom import SOM
    >>> som = SOM.from_weights([[[0.0, 1.0], [2.0, 5.0]]])
    >>> mesh(som, [[1, 1], [2, 4]], features=("y", "x"), feature_names=["x", "y"]).get_xlabel()
    'y'
    """
    view = ModelView(model, scaler)
    grid = view.grid
    units = view.som.weights_.reshape(grid.n_units, -1)
    rows = None if X is None else checked_rows(view.som, view.prepare(X), None, False, sized=True)
    if units.shape[1] < 2:
        raise ValueError("A mesh needs two features, and this map has one: use feature_map.")
    if isinstance(features, str) and features == "pca":
        nodes, points, labels = _on_principal_axes(units, rows)
    elif not isinstance(features, str) and np.shape(features) == (2,):
        codebook = view.codebook()
        names = view.feature_names(feature_names, X)
        pair = [feature_index(feature, names) for feature in features]
        nodes, labels = codebook[:, pair], [names[index] for index in pair]
        points = _by_block(lambda block: view.restore(block)[:, pair], rows)
    else:
        refuse("features", features, "two features or 'pca'")
    classes = Classes.of(y, len(points), class_names)

    ax = plain_axes(ax, 5.5, 5.0)
    draw_marks(ax, points, classes)
    weight = min(1.0, (400 / grid.n_units) ** 0.4)
    lines = LineCollection(list(nodes[grid.edges]), colors="0.15", linewidths=0.6 * weight)
    ax.add_collection(lines)
    ax.plot(*nodes.T, "o", color="0.15", markersize=2.5 * weight, markeredgewidth=0)
    ax.set_title("The map in data space")
    for axis, label in zip((ax.xaxis, ax.yaxis), shortened(labels, 100), strict=True):
        axis.set_label_text(wrapped(label, 54), **lettering(label))
    ax.locator_params("x", nbins=6)  # More would run into each other from five digits on.
    ax.spines[["top", "right"]].set_visible(False)
    if y is not None:
        legend_below(ax, *classes.legend_entries(MARKERS))
    return ax


def _by_block(project: Callable[[np.ndarray], np.ndarray], rows: Rows | None) -> np.ndarray:
    """`(n, 2)` points, without a dense copy of every column of every row."""
    if rows is None:
        return np.empty((0, 2))
    return np.vstack([project(rows.dense(span)) for span in rows.spans()])


def _on_principal_axes(
    units: np.ndarray, rows: Rows | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    basis, seen = units, ~np.isnan(units).all(axis=0)
    if rows is not None:
        count = min(rows.n_rows, max(200, SAMPLED_CELLS // rows.n_features))
        sample = rows.dense(np.sort(np.random.default_rng(0).choice(rows.n_rows, count, False)))
        seen &= ~np.isnan(sample).all(axis=0)
        complete = sample[np.isfinite(sample[:, seen]).all(axis=1)]
        basis = complete if len(complete) > 2 else units
    basis = basis[:, seen]
    if min(basis.shape) < 2 or not np.ptp(basis, axis=0).any():
        raise ValueError("Principal axes need two features, and rows that differ.")
    center = basis.mean(axis=0, dtype=np.float64)
    basis = basis - center
    _, lengths, axes = randomized_svd(basis, 2, n_oversamples=60, random_state=0)
    axes = svd_flip(None, axes, u_based_decision=False)[1]

    def project(block: np.ndarray) -> np.ndarray:
        return (block[:, seen] - center) @ axes.T

    shares = enumerate(lengths**2 / np.square(basis).sum(), start=1)
    labels = [f"Principal axis {number} ({share:.0%} of the variance)" for number, share in shares]
    return project(units), _by_block(project, rows), labels
