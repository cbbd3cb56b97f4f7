"""Tiles: LANES rows at a time, transposed so that each vector holds one feature of all of them."""

import numpy as np

from fastsom.kernels.compiler import subroutine
from fastsom.kernels.cpu import FLOATS, LANES
from fastsom.kernels.memory import load, load_first, stack_array, store, store_transposed
from fastsom.kernels.simd import convert, multiply_add, splat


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

    `tile` needs FLOATS rows to spare, and `squared_lengths` gets each lane's sum of squares.
    """
    n_features = X.shape[1]
    square = stack_array(np.float32, (FLOATS, FLOATS))
    for first_lane in range(0, LANES, FLOATS):
        total = splat(0, np.float32, FLOATS)
        for start in range(0, n_features, FLOATS):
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
        store(squared_lengths, first_lane, total)
