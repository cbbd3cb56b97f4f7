"""A bounded set of weighted points that stands in for all the rows that a stream has brought.

Each unit keeps a few of its rows, moved so that their mean is exactly that of all its rows. So a
batch epoch on the points equals one on the rows while winners stay as they are, and the points
still have the spread that lets a reordered map share them out anew.
"""

from typing import NamedTuple

import numpy as np

from fastsom.grid import Grid
from fastsom.kernels.arrays import frozen
from fastsom.kernels.update.smoothing import smoothed_means
from fastsom.kernels.update.sums import UnitSums
from fastsom.rows.dense import Rows
from fastsom.rows.measures import Query
from fastsom.training.epochs import Rule
from fastsom.training.outcome import Trained
from fastsom.training.start import within_range

_POINTS_PER_UNIT = 10
_LEAST_POINTS = 4096
#: Wide rows get fewer points, down to one for each unit.
_MOST_CELLS = 1 << 22
_SHARPENING_ROUNDS = 8
#: A mean that is saved pools at least this many points.
_LEAST_POOLED = 4


class Summary(NamedTuple):
    points: np.ndarray  # `(m, d)`; NaN where none of a unit's rows had the feature
    weights: np.ndarray  # `(m,)`, all positive
    #: Each point's winner, and how far that was, when the point was last searched.
    units: np.ndarray
    distances: np.ndarray


def summary_size(n_units: int, n_features: int) -> int:
    wanted = max(_POINTS_PER_UNIT * n_units, _LEAST_POINTS)
    return max(min(wanted, _MOST_CELLS // n_features), n_units)


def weights_of(rows: Rows) -> np.ndarray:
    return np.ones(rows.n_rows) if rows.weights is None else rows.weights


def summarize(
    rows: Rows,
    units: np.ndarray,
    distances: np.ndarray,
    sums: UnitSums,
    random: np.random.Generator,
) -> Summary:
    """The rows that count; or, of more than twice `summary_size`, a sample with the same `sums`."""
    weights = weights_of(rows)
    numbers, size = np.flatnonzero((units >= 0) & (weights > 0)), summary_size(*sums.totals.shape)
    if len(numbers) <= 2 * size:
        return Summary(rows.dense(numbers), weights[numbers], units[numbers], distances[numbers])

    # A systematic sample with equal room for each unit. A point with a full share of its unit's
    # weight is sure to stay, so the summary does not wear out. So is one of a rare, far group.
    keys = units[numbers].astype(np.min_scalar_type(len(sums.mass)))  # Narrow keys sort by radix.
    numbers = numbers[keys.argsort(kind="stable")]
    units, shares = units[numbers], weights[numbers] / sums.mass[units[numbers]]
    remoteness = np.fmin(distances[numbers] / (sums.mean_distance or 1), 1e6)
    chances = shares * (1 + remoteness**2)
    chances *= size // np.count_nonzero(sums.mass) / np.bincount(units, chances)[units]
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0))
    numbers, units, shares = numbers[kept], units[kept], shares[kept] / chances[kept].clip(max=1)
    shares /= np.bincount(units, shares)[units]

    means = sums.means()
    points = rows.dense(numbers)
    if rows.missing:
        points = np.where(np.isnan(points), means[units], points)
    drift = _sums_by_unit(points, units, shares, len(means)).totals - means
    points = (points - drift[units]).astype(rows.dtype)
    return Summary(points, shares * sums.mass[units], units, distances[numbers])


def unit_means(points: np.ndarray, weights: np.ndarray, query: Query, grid: Grid) -> np.ndarray:
    """`(rows, cols, d)`: what may be saved of a summary, whose points are rows or lie near them.

    A mean is NaN if one point has too large a share in it.
    """
    units = query.units(Rows(points, points.dtype, missing=bool(np.isnan(points).any())))
    sums = _sums_by_unit(points, units, weights, grid.n_units, missing=True)
    heaviest = np.zeros(grid.n_units)
    np.maximum.at(heaviest, units, weights)
    pooled = np.asarray(sums.observed) >= _LEAST_POOLED * heaviest[:, None]
    return np.where(pooled, sums.means(), np.nan).astype(points.dtype).reshape(*grid.shape, -1)


def points_behind(
    trained: Trained, means: np.ndarray | None, rule: Rule, sigma: float
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted points for the rows behind a map, when only it and some `unit_means` are left.

    The units themselves would not do: they are smoothed means, and smoothing them again would
    shrink the map. So each is moved, within its own cell, until smoothing gives the map back.
    """
    codebook, hits = trained.codebook, trained.hits.ravel()
    units = np.flatnonzero(hits)
    points, weights = codebook[units], hits[units].astype(np.float64)
    unknown = np.ones(points.shape, bool)
    if means is not None and means.size == codebook.size:  # The map may have been reshaped.
        unknown = np.isnan(saved := means.reshape(codebook.shape)[units])
        np.copyto(points, saved, where=~unknown)
    unknown[np.isin(units, trained.detached)] = False  # Those sit on their rows.
    for _ in range(_SHARPENING_ROUNDS):
        sums = _sums_by_unit(points, units, weights, len(codebook))
        smooth = smoothed_means(sums, frozen(codebook), rule.grid, rule.neighborhood, sigma)
        moved = within_range(
            points + np.subtract(codebook, smooth, dtype=float)[units], points.dtype
        )
        found = Rows(moved, moved.dtype).search(rule.metric).winners(codebook, distances=False)
        points = np.where(unknown & (found.unit == units[:, None]), moved, points)
    # As one point, a mean would look like a row, and could not be saved again.
    most = min(_LEAST_POOLED, summary_size(*codebook.shape) // len(units))
    copies = np.minimum(weights / min(weights.min(), 1), most).astype(np.intp)
    return points.repeat(copies, axis=0), (weights / copies).repeat(copies)


def _sums_by_unit(
    points: np.ndarray, units: np.ndarray, weights: np.ndarray, n_units: int, missing: bool = False
) -> UnitSums:
    sums = UnitSums(n_units, points.shape[1], missing)
    sums.add(frozen(points), units, weights=weights)
    return sums
