"""The Euclidean winners of a few rows, straight from weights that nothing has checked.

For a handful of rows, even framing the codebook would take longer than the search.
"""

import math

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import FLOATS
from fastsom.kernels.core.memory import load, load_first, row_sums, stack_array, store
from fastsom.kernels.core.simd import (
    Lanes,
    lane_bits,
    lane_min,
    lane_sum,
    lowest_lane,
    minimum,
    multiply_add,
    splat,
)
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import parallel, thread_count
from fastsom.kernels.core.widths import register_width
from fastsom.kernels.metrics.exact import L2, Form, norm_distance
from fastsom.kernels.search import costs
from fastsom.kernels.search.frame import sum_error
from fastsom.kernels.search.scores import SMALLEST
from fastsom.kernels.search.small import is_small, small_search
from fastsom.kernels.snapshots import LEAST_BYTES

#: A frame pays only beyond this many rows, and this many nanoseconds more than making it takes.
_ROWS_FOR_FRAME, _WORK_FOR_FRAME = 8, 4000
#: Adding up a register costs as much as this many features.
_SUMMING = 48
#: In nanoseconds: framing one weight; and the least work that threads share.
_FRAMING, _WORTH_SHARING = 0.45, 25_000
_FORM = Form(L2)
_DTYPES = np.dtype(np.float32), np.dtype(np.float64)


def few_winners(
    X: np.ndarray, weights: np.ndarray, distances: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row's winner and its distance, for `(n, d)` rows and `(rows, cols, d)` weights.

    None unless the search is a small one, the arrays fit, and their squared distances are finite.
    Without `distances`, those may be left empty.
    """
    dtype = X.dtype
    if X.ndim != 2 or weights.ndim != 3 or dtype != weights.dtype or dtype not in _DTYPES:
        return None
    (n_rows, n_features), (rows, cols, width) = X.shape, weights.shape
    work = n_rows * rows * cols * (n_features + _SUMMING) * costs.PRODUCT
    if width != n_features or not (work and width):
        return None
    if n_rows > _ROWS_FOR_FRAME and work > _WORK_FOR_FRAME + _FRAMING * weights.size:
        if weights.nbytes >= LEAST_BYTES or not is_small(_FORM, n_rows, rows * cols, width):
            return None
        found = small_search(frozen(X), frozen(weights.reshape(-1, width)), _FORM, 1, distances)
        return found and (found[0][:, 0], found[1][:, 0])
    # Each part of the map has its own winners.
    n_parts = 1 if work < _WORTH_SHARING else min(thread_count(), 1 + rows * cols // 32)
    unit, distance = np.empty((n_parts, n_rows), np.intp), np.empty((n_parts, n_rows))
    _search_parts(
        n_parts, 2 * work / n_parts, frozen(X), frozen(weights.reshape(-1, width)), unit, distance
    )
    if -1 in unit.ravel().tolist():
        return None
    if n_parts == 1:
        return unit[0], distance[0]
    best = distance.argmin(axis=0), np.arange(n_rows)
    return unit[best], distance[best]


@parallel
def _search_parts(
    team: Team, X: np.ndarray, codebook: np.ndarray, unit: np.ndarray, distance: np.ndarray
) -> None:
    """The unit is -1 where a squared distance is not finite."""
    (n_parts, n_rows), n_units, width = unit.shape, len(codebook), register_width(X)
    squares = scratch(team, X, (n_rows, n_units // n_parts + 1 + FLOATS))
    for part in team:
        first = part * n_units // n_parts
        units = codebook[first : (part + 1) * n_units // n_parts]
        for start in range(0, len(units), width):
            for row in range(n_rows):
                store(squares, (row, start), _squared_distances(X[row], units, start))
        for row in range(n_rows):
            low, total = splat(math.inf, X, width), splat(0, X, width)
            for start in range(0, len(units), width):
                some = load(squares, (row, start), width)
                low, total = minimum(some, low), total + some
            limit = lane_min(low) * (1 + 4 * sum_error(X.shape[1])) + SMALLEST
            winner, least = -1, math.inf
            for start in range(0, len(units) if lane_sum(total) < math.inf else 0, width):
                lanes = lane_bits(load(squares, (row, start), width) <= limit)
                while lanes:
                    candidate = first + min(start + lowest_lane(lanes), len(units) - 1)
                    exact, lanes = norm_distance(L2, X, row, codebook, candidate), lanes & lanes - 1
                    if exact < least:
                        winner, least = candidate, exact
            unit[part, row], distance[part, row] = winner, least


@inlined
def _squared_distances(x: np.ndarray, units: np.ndarray, start: int) -> Lanes:
    """To a register of units from `start`, in which the last one repeats."""
    width, last = register_width(x), len(units) - 1
    sums, whole = stack_array(x, (width, width)), len(x) - len(x) % width
    for i in range(width):
        gap = splat(0, x, width)
        if whole < len(x):
            w = load_first(units, (min(start + i, last), whole), width, len(x) - whole)
            gap = load_first(x, whole, width, len(x) - whole) - w
        store(sums, (i, 0), gap * gap)
    for j in range(0, whole, width):
        for i in range(width):
            gap = load(x, j, width) - load(units, (min(start + i, last), j), width)
            store(sums, (i, 0), multiply_add(gap, gap, load(sums, (i, 0), width)))
    return row_sums(sums, width)
