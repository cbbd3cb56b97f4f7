"""Measures of a trained map that depend on its grid."""

import numpy as np

from fastsom.grid import Grid
from fastsom.kernels.pairs import count_apart, paired_distances


def count_hits(labels: np.ndarray, grid: Grid, weights: np.ndarray | None = None) -> np.ndarray:
    """`(rows, cols)`: the number or weight of the rows that each unit wins; -1 counts nowhere."""
    if labels.min(initial=0) < 0:
        placed = labels >= 0
        labels, weights = labels[placed], None if weights is None else weights[placed]
    return np.bincount(labels, weights, grid.n_units).reshape(grid.shape)


def topographic_error(nearest: np.ndarray, grid: Grid, weights: np.ndarray | None) -> float:
    """The share of rows whose nearest units, `(n, 2)`, do not touch. -1 marks a row with none."""
    if nearest.shape[1] == 1:
        return 0.0
    apart, placed = count_apart(nearest, grid.touching, np.empty(0) if weights is None else weights)
    if not placed:
        raise ValueError("X has no observed value: every cell that counts is missing.")
    return apart / placed


def u_matrix(codebook: np.ndarray, grid: Grid, metric: int) -> np.ndarray:
    """`(rows, cols)`: each unit's mean distance to those that share an edge with it, or 0."""
    ends = grid.edges.ravel()
    lengths = paired_distances(codebook, grid.edges, metric)
    totals = np.bincount(ends, lengths.repeat(2), grid.n_units)
    return (totals / np.maximum(np.bincount(ends, minlength=grid.n_units), 1)).reshape(grid.shape)
