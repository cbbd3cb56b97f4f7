"""The criterion by which the linkage and the number of clusters are chosen."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from fastsom.estimators.clustering.sample import Sample
from fastsom.kernels.valleys import count_across_borders, nearest_in_clusters

#: Rows added to each peak, so that a handful of rows cannot make a deep valley.
PRIOR_ROWS = 5
#: Many small clusters have shallow valleys by chance, which must not add up to a win.
PRICE = 0.004
#: Among few clusters, shaving the rim off one moves the score by more than that.
PRICE_OF_LOG = 0.04
#: The most weight that makes a peak less sure: a cluster of copies of one row is not in doubt.
HEAVY = 4
#: At a border both distances change, and beyond it only one. With plain distances, the margins of
#: evenly spread rows would thin out there as if in a valley.
POWER = 4 / 3
#: Two clusters with a shallower valley between them are one neighbour to a third.
SHALLOW = 0.1
#: A valley that is surely this deep is no accident.
DEEP = 0.4


class Separation(NamedTuple):
    measured: float
    lower_bound: float  # with each valley one standard error shallower
    depths: np.ndarray  # `(clusters, clusters)`: each border's lower bound; NaN without a border

    @property
    def deep(self) -> bool:
        return not (self.depths <= DEEP).any()


class Criterion:
    """`sum_c -p_c log(p_c) depth_c`, less a price for the number of clusters.

    `p_c` is a cluster's share of the rows, and `depth_c` the share by which the density falls
    from its peak to its most crowded border.
    """

    def __init__(self, sample: Sample) -> None:
        distances, self._node, self._weights, sizes = sample
        self.n_rows = self._weights.sum()
        self._shares = sizes / sizes.sum()
        table = distances.T.copy()
        # A row has drawn its own node's mean towards itself; this is the distance without it.
        own, others = (self._node, np.arange(len(distances))), sizes[self._node] - 1
        table[own] = np.where(others > 0.01, table[own] * (1 + 1 / others.clip(0.01)), table.max())
        self._table = table ** np.float32(POWER)

    def __call__(self, labels: np.ndarray) -> Separation:
        """The criterion for a label for each node."""
        count, weights = labels.max() + 1, self._weights
        nearest = np.full((count, len(weights)), np.inf, np.float32)
        nearest_in_clusters(self._table, labels, nearest)
        cluster = labels.astype(np.min_scalar_type(count))[self._node]  # Narrow keys sort quickly.
        members = np.argsort(cluster, kind="stable")
        starts = np.searchsorted(cluster[members], np.arange(count + 1))
        valleys, peaks = np.full((2, count, count), np.nan)
        count_across_borders(nearest, members, starts, weights, valleys, peaks)

        mass = np.bincount(cluster, weights, count)
        row_weight = (np.bincount(cluster, weights**2, count) / np.where(mass, mass, 1))[:, None]
        lower_bound = _depths(valleys, peaks, row_weight)[1]
        # A neighbour that is cut in two must not halve the border, and so deepen the valley.
        borders = np.fmin(lower_bound, lower_bound.T)
        joined = (borders <= SHALLOW) | np.eye(count, dtype=bool)
        whole = np.where(joined | np.isnan(valleys), 0, valleys) @ joined
        valleys = np.where(joined, valleys, whole)
        depths = np.fmax(np.fmin.reduce(_depths(valleys, peaks, row_weight), axis=2), 0)
        price = PRICE * count + PRICE_OF_LOG * np.log(count / 2)
        measured, lower_bound = depths @ entr(np.bincount(labels, self._shares)) - price
        return Separation(measured, lower_bound, borders)


def _depths(valleys: np.ndarray, peaks: np.ndarray, row_weight: np.ndarray) -> np.ndarray:
    """`(2, clusters, clusters)`: measured, then the lower bound. NaN where there is no border."""
    errors = np.sqrt(valleys * row_weight + peaks * row_weight.clip(max=HEAVY))
    drops = np.array([peaks - valleys, peaks - valleys - errors])
    return drops / (peaks + PRIOR_ROWS * row_weight.clip(max=1))
