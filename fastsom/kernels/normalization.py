"""Kohonen's two ways to turn rows into vectors of length 1."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fastsom.kernels.arrays import check_cells
from fastsom.kernels.compiler import inlined, subroutine
from fastsom.kernels.cpu import DOUBLES
from fastsom.kernels.memory import load, stack_array, store, store_first
from fastsom.kernels.metrics import doubles_at, safe_scale
from fastsom.kernels.ranges import float_matrix, row_tasks
from fastsom.kernels.simd import convert, lane_sum, maximum, multiply_add, splat, square_root
from fastsom.kernels.team import Team
from fastsom.kernels.threads import parallel, thread_limit

#: Rows are measured and then scaled this many at a time, so that their roots share vectors.
_BATCH = 16
#: Rows of fewer features are quicker without vectors.
_FEW = 4


def normalize_multiplicative(X: ArrayLike, *, n_jobs: int | None = None) -> np.ndarray:
    """`(n, d)`: each row divided by its Euclidean length. A row of zeros stays zero.

    >>> normalize_multiplicative([[3, 4], [6, 8], [0, 0]]).round(6).tolist()
    [[0.6, 0.8], [0.6, 0.8], [0.0, 0.0]]
    """
    return _normalized(X, False, n_jobs)


def normalize_z_axis(X: ArrayLike, *, n_jobs: int | None = None) -> np.ndarray:
    """`(n, d + 1)`: `x / sqrt(d)` and then `sqrt(1 - |x|^2 / d)`, for rows in [-1, 1].

    A row with `|x|^2 > d` gets `x / |x|` and then 0, so every result has length 1.

    >>> normalize_z_axis([[0.6, 0.8], [30, 40]]).round(6).tolist()
    [[0.424264, 0.565685, 0.707107], [0.6, 0.8, 0.0]]
    """
    return _normalized(X, True, n_jobs)


def _normalized(X: ArrayLike, z_axis: bool, n_jobs: int | None) -> np.ndarray:
    matrix = float_matrix("X", X)
    result = np.empty((len(matrix), matrix.shape[1] + z_axis), matrix.dtype)
    failed = np.zeros(1, np.bool_)
    n_tasks, cost, n_rows = row_tasks(matrix)
    with thread_limit(n_jobs):
        _normalize(n_tasks, cost + 2 * n_rows, matrix, n_rows, z_axis, result.ravel(), failed)
    if failed[0]:
        check_cells("X", matrix)
    return result


@parallel
def _normalize(
    team: Team,
    X: np.ndarray,
    rows_per_task: int,
    z_axis: bool,
    result: np.ndarray,
    failed: np.ndarray,
) -> None:
    n_rows, n_features = X.shape
    step = n_features + z_axis
    shortest = float(n_features) if z_axis else 1e-280
    squared = stack_array(np.float64, (_BATCH,))
    factors = stack_array(np.float64, (_BATCH,))
    heights = stack_array(np.float64, (_BATCH,))
    store(squared, 0, splat(1, np.float64, _BATCH))
    for task in team:
        stop = min((task + 1) * rows_per_task, n_rows)
        for first in range(task * rows_per_task, stop, _BATCH):
            count = min(_BATCH, stop - first)
            for i in range(count):
                squared[i] = _squared_length(X, first + i)
            lengths = load(squared, 0, _BATCH)
            store(factors, 0, 1 / square_root(maximum(lengths, shortest)))
            if z_axis:
                store(heights, 0, square_root(maximum((shortest - lengths) / shortest, 0)))
            for i in range(count):
                row = first + i
                for j in range(0, n_features, DOUBLES):
                    # What spills into this task's later rows is overwritten in turn.
                    scaled = convert(doubles_at(X, row, j) * factors[i], X)
                    store_first(result, row * step + j, scaled, (stop - row) * step - j)
                if z_axis:
                    result[np.uint64(row * step + n_features)] = heights[i]
                awkward = not (squared[i] < 1e300 and (z_axis or squared[i] > shortest))
                if awkward and not _scale_carefully(X, row, result, row * step):
                    failed[0] = True


@inlined
def _squared_length(X: np.ndarray, row: int) -> float:
    n_features = X.shape[1]
    if n_features < _FEW:
        total = 0.0
        for j in range(n_features):
            total += np.float64(X[np.uint64(row), j]) ** 2
        return total
    sums = splat(0, np.float64, DOUBLES)
    for j in range(0, n_features, DOUBLES):
        x = doubles_at(X, row, j)
        sums = multiply_add(x, x, sums)
    return lane_sum(sums)


@subroutine
def _scale_carefully(X: np.ndarray, row: int, result: np.ndarray, start: int) -> bool:
    """Scale a row whose squares overflow or underflow. Return whether its cells are finite."""
    peak = total = 0.0
    for j in range(X.shape[1]):
        peak = max(peak, abs(X[row, j]))
    scale = safe_scale(peak)
    for j in range(X.shape[1]):
        total += (X[row, j] * scale) ** 2
    if total > 0:
        for j in range(X.shape[1]):
            result[start + j] = X[row, j] * scale / math.sqrt(total)
    return total < math.inf
