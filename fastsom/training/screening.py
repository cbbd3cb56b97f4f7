"""A first look at the rows: how far each lies from their centre, and which are gross outliers.

A mean has no defence against a fill value such as 1e37: it would drag a hundred units away.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.kernels.search.partition import spread_rows
from fastsom.rows.dense import Rows
from fastsom.training.sampling import distances_from, local_sample, relative_weights
from fastsom.training.start import filled_rows

_ROWS_FOR_CENTRE = 15
#: An outlier is at least this many times as far from the centre as every ordinary row.
_LEAST_GAP = 10.0
#: Outliers are at most 0.1% of the rows, or up to ten rows that are at most 5%.
_MOST_SHARE, _HANDFUL, _MOST_SHARE_OF_HANDFUL = 0.001, 10, 0.05


class Screened(NamedTuple):
    rows: Rows
    #: The same rows, in which an outlier has the weight 0.
    inliers: Rows
    #: Rows in this process, few enough to keep a number for each: if possible, all of them.
    sample: Rows
    #: The sample without its outliers, and its distances from the centre (0 for an outlier).
    sample_inliers: Rows
    radii: np.ndarray


class Reach(NamedTuple):
    """A row that lies within this ball is no outlier."""

    centre: np.ndarray
    radius: float

    def holds(self, rows: Rows) -> bool:
        return not _beyond(*self, rows).any()


def reach_of(inliers: Rows) -> Reach:
    centre = _centre(inliers)
    return Reach(centre, _LEAST_GAP * float(np.nanmax(distances_from(centre, inliers))))


def screen(rows: Rows) -> Screened:
    """Reads every row, and refuses an infinite cell."""
    sample = local_sample(rows)
    centre = _centre(sample)
    radii = distances_from(centre, sample)
    if sample.n_rows == rows.n_rows and radii.max() / _LEAST_GAP < (radii / len(radii)).sum():
        return Screened(rows, rows, sample, sample, radii)

    weights = np.where(np.isnan(radii), 0, relative_weights(sample))
    limit = _outlier_limit(np.where(weights > 0, radii, 0), weights)
    ordinary = radii <= limit
    inliers = sample_inliers = _without(sample, ~ordinary) if weights.any() else sample
    if sample is not rows:
        beyond, inliers = partial(_beyond, centre, limit), rows
        if rows.total(partial(_count, beyond), 1):
            inliers = _without(rows, np.asarray(rows.per_row(beyond, bool)))
    return Screened(rows, inliers, sample, sample_inliers, np.where(ordinary, radii, 0))


def _centre(rows: Rows) -> np.ndarray:
    some = filled_rows(rows, spread_rows(rows.n_rows, _ROWS_FOR_CENTRE))
    return np.sort(some, axis=0)[len(some) // 2]


def _outlier_limit(radii: np.ndarray, weights: np.ndarray) -> float:
    """The radius beyond which a few rows, if any, lie apart from all the others."""
    n_rows = int(np.count_nonzero(weights))
    # Light rows, such as those beside the heavy points of a summary, may be more in number.
    copies = weights.sum() / weights.min(where=weights > 0, initial=np.inf).clip(1e-9)
    most = int(min(_most_outliers(copies), _MOST_SHARE_OF_HANDFUL * n_rows))
    order = radii.argpartition(-most - 1)
    farthest = order[-most - 1 :][np.argsort(-radii[order[-most - 1 :]])]
    top, radii[farthest[:-1]] = radii[farthest], 0
    if not (typical := (radii / max(n_rows, 1)).sum()):
        return np.inf
    with np.errstate(over="ignore"):  # A heavy tail has wide gaps of its own.
        limits = top * np.maximum(top / typical, _LEAST_GAP)
    allowed = np.full(most, _MOST_SHARE * weights.sum())
    allowed[:_HANDFUL] = _most_outliers(weights.sum())
    apart = (top[:-1] > limits[1:]) & (np.cumsum(weights[farthest[:-1]]) <= allowed)
    return float(limits[np.flatnonzero(apart).max(initial=-1) + 1])


def _most_outliers(n_rows: float) -> float:
    return max(_MOST_SHARE * n_rows, min(_HANDFUL, _MOST_SHARE_OF_HANDFUL * n_rows))


def _without(rows: Rows, outliers: np.ndarray) -> Rows:
    if not outliers.any():
        return rows
    return rows.reweighted(np.where(outliers, 0.0, 1.0 if rows.weights is None else rows.weights))


def _beyond(centre: np.ndarray, limit: float, rows: Rows) -> np.ndarray:
    return distances_from(centre, rows) > limit


def _count(test: partial[np.ndarray], rows: Rows) -> int:
    return int(test(rows).sum())
