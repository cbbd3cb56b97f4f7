"""Tiles: LANES rows at a time, transposed so that each vector holds one feature of all of them."""

import numpy as np

from fastsom.kernels.core.compiler import subroutine
from fastsom.kernels.core.cpu import FLOATS, LANES
from fastsom.kernels.core.memory import (
    load_column,
    load_first,
    load_line,
    prefetch,
    stack_array,
    store,
    store_transposed,
)
from fastsom.kernels.core.simd import Lanes, convert, multiply_add, splat
from fastsom.kernels.core.widths import line_width


@subroutine
def load_tile(
    X: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    scale: float,
    first: int,
    stop: int,
    tile: np.ndarray,
) -> Lanes:
    """Set `tile[j - first, lane] = (X[rows[lane], j] - centre[0, j]) * scale` in float32, for the
    features from `first` to `stop`, and return each lane's sum of their squares.

    `tile` needs at least FLOATS rows. What comes next is prefetched: the next features, or else
    the LANES further entries of `rows`, which the CPU cannot foresee.
    """
    ahead, shift = (0, stop - first) if stop < X.shape[1] else (LANES, -first)
    square, numbers = stack_array(np.float32, (FLOATS, FLOATS)), stack_array(np.uint32, (2, FLOATS))
    for first_lane in range(0, LANES, FLOATS):
        for i in range(FLOATS):
            numbers[0, i], numbers[1, i] = rows[first_lane + i], rows[ahead + first_lane + i]
        # A few last features are quicker to pick out one by one than to transpose as a square.
        start = first
        while stop - start > FLOATS // 3:
            start = max(min(start, stop - FLOATS), first)  # The last square may overlap.
            middle = load_first(centre, (0, start), FLOATS, stop - first)
            for i in range(FLOATS):
                x = load_first(X, (numbers[0, i], start), FLOATS, stop - first)
                store(square, (i, 0), convert((x - middle) * scale, np.float32))
            store_transposed(tile, (start - first, first_lane), square, FLOATS)
            if start % line_width(X) < FLOATS:
                for part in range(0, FLOATS, line_width(X)):
                    for i in range(FLOATS):
                        prefetch(X, (numbers[1, i], start + part + shift))
            start += FLOATS
        for j in range(start, stop):
            x = load_column(X, numbers[0], 0, j, FLOATS)
            store(tile, (j - first, first_lane), convert((x - centre[0, j]) * scale, np.float32))
        for i in range(FLOATS):
            prefetch(X, (numbers[1, i], stop - 1 + shift))
    total = second = third = splat(0, np.float32, LANES)
    for j in range(stop - first):
        x = load_line(tile, j)
        total, second, third = second, third, multiply_add(x, x, total)
    return total + second + third
