"""Pivots: a few points that summarise where the rows are, from a quick k-means on a sample."""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.frame import frame_codebook
from fastsom.kernels.metrics import EUCLIDEAN
from fastsom.kernels.scores import Request
from fastsom.kernels.sums import UnitSums, add_rows
from fastsom.kernels.sweep import sweep

ROWS_PER_PIVOT = 16
_ROUGH = Request(EUCLIDEAN, rough=True)


class Pivots(NamedTuple):
    points: np.ndarray
    typical_radius: np.ndarray
    #: Where the sample's rows fall, to estimate what grouping would save.
    nearest: np.ndarray
    radius: np.ndarray


def nearest_points(X: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Roughly the nearest point of each row, or -1 for a bad row, and roughly its distance."""
    found = sweep(X, *frame_codebook(points), _ROUGH, distances=True)
    return found.unit[:, 0], found.distance[:, 0]


def choose_pivots(sample: np.ndarray, n_pivots: int) -> Pivots:
    """Half the seeds are spread evenly over the sample. The rest go where those serve it worst,
    so that small clusters get one too."""
    seeds = sample[:: 2 * len(sample) // n_pivots][: n_pivots // 2]
    _, radius = nearest_points(sample, frozen(seeds))
    need = np.cumsum(np.square(radius / (radius.max() or 1.0)))
    picks = need.searchsorted(
        (np.arange(n_pivots - len(seeds)) + 0.5) * need[-1] / (n_pivots - len(seeds))
    )
    points = np.concatenate([seeds, sample[picks]])

    nearest, _ = nearest_points(sample, frozen(points))
    sums = UnitSums.zeros(*points.shape)
    add_rows(sums, sample, nearest)
    used = sums.mass > 0
    points = frozen(sums.moments[used, : sample.shape[1]] / sums.mass[used, None], sample.dtype)

    nearest, radius = nearest_points(sample, points)
    nearest = nearest.clip(0)
    counts = np.bincount(nearest, minlength=len(points))
    # One row's worth of the overall mean steadies the estimate for a small group.
    typical = (np.bincount(nearest, radius, len(points)) + radius.mean()) / (counts + 1)
    return Pivots(points, typical, nearest, radius)
