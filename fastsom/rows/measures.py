"""What a trained map says about rows, and the measures of the map itself."""

from typing import Any, NamedTuple

import numpy as np

from fastsom.grid import Grid
from fastsom.kernels.distances.pairs import count_apart, paired_distances
from fastsom.kernels.metrics import Metric
from fastsom.kernels.search.passes import RowSearch, Winners
from fastsom.rows.dense import Rows


class Query(NamedTuple):
    """A codebook and its metric. The methods are tasks for `Rows.per_row` and `Rows.total`."""

    codebook: np.ndarray
    metric: Metric
    #: Features that the map has never seen, and so leaves out of every row.
    blank: np.ndarray = Rows.blank

    def units(self, rows: Rows) -> np.ndarray:
        return self._search(rows).winners(self.codebook, 1, False).unit[:, 0]

    def coordinates(self, grid: Grid, rows: Rows) -> np.ndarray:
        return grid.coordinates(self.units(rows))

    def winner_distances(self, rows: Rows) -> np.ndarray:
        found = self._search(rows).winners(self.codebook)
        return found.distance[:, 0].astype(rows.dtype, copy=False)

    def units_and_distances(self, rows: Rows) -> np.ndarray:
        found = self._search(rows).winners(self.codebook)
        return np.hstack([found.unit, found.distance], dtype=np.float64)

    def all_distances(self, rows: Rows) -> np.ndarray:
        return rows.without(self.blank).distances(self.codebook, self.metric)

    def imputed(self, fallback: np.ndarray, rows: Rows) -> Any:
        """`fallback` fills a row that has no winner: as the last donor, it is unit -1."""
        donors = np.vstack([self.codebook, fallback])
        donors[:, self.blank] = np.nan
        return rows.filled(donors, self.units(rows))

    def hits(self, grid: Grid, rows: Rows) -> np.ndarray:
        return count_hits(self.units(rows), grid, rows.weights)

    def distance_totals(self, rows: Rows) -> tuple[float, float]:
        return distance_totals(rows, self._search(rows).winners(self.codebook))

    def weight_apart(self, grid: Grid, rows: Rows) -> tuple[float, float]:
        """The weight of the rows whose two nearest units do not touch, and of all that count."""
        count = min(2, grid.n_units)
        nearest = self._search(rows).winners(self.codebook, count, False).unit
        if count == 1:
            return 0.0, 1.0
        weights = np.empty(0) if rows.weights is None else rows.weights
        return count_apart(nearest, grid.touching, weights)

    def _search(self, rows: Rows) -> RowSearch:
        return rows.without(self.blank).search(self.metric)


def distance_totals(rows: Rows, winners: Winners) -> tuple[float, float]:
    """The weighted sum of the distances to the winners, and the weight of the rows with one."""
    distance, weights = winners.distance[:, 0], rows.weights
    if rows.missing:
        seen = winners.unit[:, 0] >= 0
        distance, weights = distance[seen], None if weights is None else weights[seen]
    mass = len(distance) if weights is None else weights.sum()
    return (distance if weights is None else distance * weights).sum(), mass


def count_hits(labels: np.ndarray, grid: Grid, weights: np.ndarray | None = None) -> np.ndarray:
    """`(rows, cols)`: the number or weight of the rows that each unit wins; -1 counts nowhere."""
    if labels.min(initial=0) < 0:
        placed = labels >= 0
        labels, weights = labels[placed], None if weights is None else weights[placed]
    return np.bincount(labels, weights, grid.n_units).reshape(grid.shape)


def u_matrix(codebook: np.ndarray, grid: Grid, metric: Metric) -> np.ndarray:
    """`(rows, cols)`: each unit's mean distance to those that share an edge with it, or 0."""
    ends = grid.edges.ravel()
    lengths = paired_distances(codebook, grid.edges, metric)
    totals = np.bincount(ends, lengths.repeat(2), grid.n_units)
    return (totals / np.maximum(np.bincount(ends, minlength=grid.n_units), 1)).reshape(grid.shape)
