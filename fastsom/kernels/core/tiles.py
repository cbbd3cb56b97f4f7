"""Tiles: LANES rows at a time, transposed so that each vector holds one feature of all of them."""

import numpy as np

from fastsom.kernels.core.compiler import subroutine
from fastsom.kernels.core.cpu import FLOATS, LANES
from fastsom.kernels.core.memory import (
    CACHE_LINE,
    load,
    load_column,
    load_first,
    prefetch,
    stack_array,
    store,
    store_transposed,
)
from fastsom.kernels.core.simd import convert, multiply_add, splat


@subroutine
def load_tile(
    X: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    origin: int,
    scale: float,
    tile: np.ndarray,
    squared_lengths: np.ndarray,
) -> None:
    """Set `tile[j, lane] = (X[rows[lane], j] - origins[origin, j]) * scale`, in float32.

    `tile` needs FLOATS rows to spare, and `squared_lengths` gets each lane's sum of squares. If
    `rows` has LANES more entries, those rows are prefetched: the CPU cannot foresee them.
    """
    n_features = X.shape[1]
    ahead = LANES if rows.shape[0] > LANES else 0
    # A few last features are quicker to pick out one by one than to transpose as a square.
    n_transposed = (n_features + FLOATS - 1 - FLOATS // 3) // FLOATS * FLOATS
    square = stack_array(np.float32, (FLOATS, FLOATS))
    for first_lane in range(0, LANES, FLOATS):
        total = splat(0, np.float32, FLOATS)
        for start in range(0, n_transposed, FLOATS):
            left = n_features - start
            centre = load_first(origins, (origin, start), FLOATS, left)
            for i in range(FLOATS):
                x = load_first(X, (rows[first_lane + i], start), FLOATS, left)
                store(square, (i, 0), convert((x - centre) * scale, np.float32))
            store_transposed(tile, (start, first_lane), square, FLOATS)
            part = splat(0, np.float32, FLOATS)
            for j in range(FLOATS):
                feature = load(tile, (start + j, first_lane), FLOATS)
                part = multiply_add(feature, feature, part)
            total += part
            for j in range(start, start + FLOATS if ahead else 0, CACHE_LINE // X.itemsize):
                for i in range(FLOATS):
                    prefetch(X, (rows[np.uint64(ahead + first_lane + i)], j))
        for j in range(n_transposed, n_features):
            x = load_column(X, rows, first_lane, j, FLOATS)
            feature = convert((x - origins[origin, j]) * scale, np.float32)
            store(tile, (j, first_lane), feature)
            total = multiply_add(feature, feature, total)
        if ahead:
            for i in range(FLOATS):
                prefetch(X, (rows[np.uint64(ahead + first_lane + i)], n_features - 1))
        store(squared_lengths, first_lane, total)
