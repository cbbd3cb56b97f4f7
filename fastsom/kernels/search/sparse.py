"""Distances from sparse rows to dense units, at a cost that follows the non-zeros.

A distance is what the unit has from a row of zeros, corrected for each non-zero of the row. The
codebook is transposed, so that one correction is a vector loop over all units. The sums are in
float64, each with a bound on its error. Where they cancel, as when a row nearly equals a unit,
the row is written out in full and measured by direct subtraction.
"""

import math

import numpy as np

from fastsom.kernels.arrays import Compressed
from fastsom.kernels.core.compiler import inlined, subroutine
from fastsom.kernels.core.memory import load, prefetch, store
from fastsom.kernels.core.simd import Lanes, absolute, convert, maximum, multiply_add, splat
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.distances.scan import first_least
from fastsom.kernels.metrics.exact import (
    L1,
    L2,
    LMAX,
    Form,
    exact_distance,
)
from fastsom.kernels.search.columns import STRIP, Columns

_EPSILON = 2.0**-52
_ROWS_PER_TASK, _ROWS_PER_RUN = 8, 16_384
#: A strip comes from main memory once for each run of rows, so long runs pay.
_CELLS_AT_A_TIME = 1 << 21
#: The weights for so many non-zeros are on their way to the cache.
_AHEAD = 40
# The lines of a thread's work table, each with one value for each unit.
_TOTAL, _SKIPPED, _SKIPPED_SQUARES, _LOW, _HIGH = range(5)


def measure(
    X: Compressed, numbers: np.ndarray, columns: Columns, unit: np.ndarray, distance: np.ndarray
) -> None:
    """Fill `unit` and `distance`, both `(rows, 1 or 2)`, with the nearest units to these rows.

    If `unit` has no columns, fill the `(rows, units)` table `distance` with every distance.
    """
    n_strips, per_row = len(columns.weights), len(X.values) / (len(X.starts) - 1)
    step = 1 + _CELLS_AT_A_TIME // (n_strips * STRIP)
    totals = np.empty((min(step, len(numbers)), n_strips * STRIP))
    for first in range(0, len(numbers), step):
        span = slice(first, first + step)
        some = numbers[span]
        n_runs = -(-len(some) // _ROWS_PER_RUN)
        cost = len(some) / n_runs * (10 + 3 * per_row)
        _accumulate(n_strips * n_runs, cost, X, some, columns.form, columns.weights, totals)
        n_tasks, cost = -(-len(some) // _ROWS_PER_TASK), _ROWS_PER_TASK * 3 * len(columns.norms)
        _measure(n_tasks, cost, X, some, columns, totals, unit[span], distance[span])


@parallel
def _accumulate(
    team: Team,
    X: Compressed,
    numbers: np.ndarray,
    form: Form,
    W: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Each row's corrections for its non-zeros, added up for one strip of units at a time."""
    for task in team:
        strip, first = task % W.shape[0], task // W.shape[0] * _ROWS_PER_RUN
        weights, last = W[strip], np.uint64(X.features.shape[0] - 1)
        for i in range(first, min(first + _ROWS_PER_RUN, numbers.shape[0])):
            start, stop = X.starts[numbers[i]], X.starts[numbers[i] + 1]
            total = splat(0, np.float64, STRIP)
            for k in range(np.uint64(start), np.uint64(stop)):
                prefetch(weights, (np.uint64(X.features[min(k + np.uint64(_AHEAD), last)]), 0))
                x = np.float64(X.values[k])
                if x == x:
                    w = convert(load(weights, (np.uint64(X.features[k]), 0), STRIP), np.float64)
                    total = _step(form.norm, total, x, w)
            store(totals, (i, strip * STRIP), total)


@parallel
def _measure(
    team: Team,
    X: Compressed,
    numbers: np.ndarray,
    columns: Columns,
    totals: np.ndarray,
    unit: np.ndarray,
    distance: np.ndarray,
) -> None:
    n_units, n_features = columns.codebook.shape
    count = unit.shape[1]
    work = scratch(team, np.float64, (5, n_units))
    full = scratch(team, np.float64, (1, n_features))
    for j in range(n_features):
        full[0, j] = 0
    for task in team:
        for i in range(task * _ROWS_PER_TASK, min((task + 1) * _ROWS_PER_TASK, numbers.shape[0])):
            start, stop = X.starts[numbers[i]], X.starts[numbers[i] + 1]
            n_seen = n_features
            for k in range(start, stop):
                full[0, X.features[k]] = X.values[k]
                n_seen -= math.isnan(X.values[k])
            if n_seen:
                for u in range(n_units):
                    work[_TOTAL, u] = totals[i, u]
                _bracket(X, start, stop, n_seen, columns, full, work)
                _refine(columns, full, count, work)
            else:
                for u in range(n_units):
                    work[_LOW, u] = math.nan
            if count:
                first, second = _least(work[_LOW], count)
                for rank in range(count):
                    winner = second if rank else first
                    unit[i, rank], distance[i, rank] = winner if n_seen else -1, work[_LOW, winner]
            else:
                for u in range(n_units):
                    distance[i, u] = work[_LOW, u]
            for k in range(start, stop):
                full[0, X.features[k]] = 0


@subroutine
def _bracket(
    X: Compressed,
    start: int,
    stop: int,
    n_seen: int,
    columns: Columns,
    full: np.ndarray,
    work: np.ndarray,
) -> None:
    """Set a low and a high bound on each distance. They are equal where it is known well enough."""
    form, tolerance = columns.form, columns.tolerance
    _skip_missing(X, start, stop, columns, work)
    if form.norm == LMAX:
        _bracket_largest_differences(columns, full, work)
        return
    total, magnitude, squares, centred = _row_sums(X, start, stop, n_seen)
    rounding = (stop - start + 56) * _EPSILON
    if form.angular:
        if magnitude and not 1e-280 < squares < 1e280:  # The sums cannot be trusted.
            for u in range(work.shape[1]):
                work[_LOW, u], work[_HIGH, u] = 0, math.inf
            return
        share = 1 / n_seen if form.centred else 0.0
        length = math.sqrt(centred if form.centred else squares)
        rounding += 2.0**-23 if columns.weights.itemsize == 4 else 0.0
        # Each unit's length was summed over all of its features.
        rounding = (rounding + math.sqrt(full.shape[1]) * _EPSILON) * math.sqrt(squares) / length
        # Where no term cancels, the error shrinks with the similarity. So rows of text tie at
        # exactly 1 with the units that share no word with them, and those need no measuring.
        one_sign = columns.non_negative and total == magnitude and n_seen == full.shape[1]
        one_sign &= not form.centred
        for u in range(work.shape[1]):
            # What is left of the unit's direction without the features that the row lacks.
            mean = -work[_SKIPPED, u] * share
            left = 1 - work[_SKIPPED_SQUARES, u] + work[_SKIPPED, u] * mean
            similarity = (work[_TOTAL, u] - total * mean) / (length * math.sqrt(left))
            value = min(max(1 - similarity, 0.0), 2.0) if squares else 1.0
            error = rounding / max(left, 0.0) if squares else 0.0
            if one_sign and squares:
                error = error * similarity + min(similarity, _EPSILON)
            _bound(work, u, value, error, 0.0)
        return
    own = squares if form.norm == L2 else magnitude
    for u in range(work.shape[1]):
        if form.norm == L2:
            value = own + columns.norms[u] - 2 * work[_TOTAL, u] - work[_SKIPPED_SQUARES, u]
        else:
            value = columns.norms[u] + work[_TOTAL, u]
        # The constant covers squares that underflow.
        _bound(work, u, value, rounding * (own + columns.norms[u]) + 1e-300, tolerance * value)
    if form.norm == L2:
        for u in range(work.shape[1]):
            work[_LOW, u], work[_HIGH, u] = math.sqrt(work[_LOW, u]), math.sqrt(work[_HIGH, u])


@inlined
def _bound(work: np.ndarray, u: int, value: float, error: float, allowed: float) -> None:
    error = 0.0 if error <= allowed else error
    finite = abs(value) + error < math.inf
    work[_LOW, u] = max(value - error, 0.0) if finite else 0.0
    work[_HIGH, u] = value + error if finite else math.inf


@inlined
def _skip_missing(X: Compressed, start: int, stop: int, columns: Columns, work: np.ndarray) -> None:
    for u in range(work.shape[1]):
        work[_SKIPPED, u] = work[_SKIPPED_SQUARES, u] = 0
    for k in range(start, stop):
        if math.isnan(X.values[k]):
            for u in range(work.shape[1]):
                w = np.float64(columns.weights[u // STRIP, X.features[k], u % STRIP])
                work[_SKIPPED, u] += w
                work[_SKIPPED_SQUARES, u] += w * w
                work[_TOTAL, u] -= abs(w) if columns.form.norm == L1 else 0.0


@inlined
def _step(norm: int, total: Lanes, x: float, w: Lanes) -> Lanes:
    if norm == L2:
        return multiply_add(w, x, total)
    difference = absolute(x - w)
    return total + (difference - absolute(w)) if norm == L1 else maximum(difference, total)


@inlined
def _bracket_largest_differences(columns: Columns, full: np.ndarray, work: np.ndarray) -> None:
    """Among the row's zeros, the largest difference is at the first of the unit's peaks there."""
    last = columns.peaks.shape[1] - 1
    for u in range(work.shape[1]):
        rank = 0
        while rank < last and full[0, columns.peaks[u, rank]] != 0:
            rank += 1
        j = columns.peaks[u, rank]
        work[_HIGH, u] = max(work[_TOTAL, u], abs(columns.codebook[u, j]))
        work[_LOW, u] = work[_HIGH, u] if full[0, j] == 0 else work[_TOTAL, u]


@inlined
def _row_sums(
    X: Compressed, start: int, stop: int, n_seen: int
) -> tuple[float, float, float, float]:
    """The sums of the values, their magnitudes, their squares, and the squares about their mean."""
    total = magnitude = squares = centred = 0.0
    for k in range(start, stop):
        x = np.float64(X.values[k])
        if x == x:
            total, magnitude, squares = total + x, magnitude + abs(x), squares + x * x
    mean, n_zeros = total / n_seen, n_seen
    for k in range(start, stop):
        difference = X.values[k] - mean
        if difference == difference:
            centred, n_zeros = centred + difference * difference, n_zeros - 1
    return total, magnitude, squares, centred + n_zeros * mean * mean


@subroutine
def _refine(columns: Columns, full: np.ndarray, count: int, work: np.ndarray) -> None:
    """Close the open distances that could be among the `count` least, or all if that is 0."""
    n_open = 0
    for u in range(work.shape[1]):
        n_open += work[_LOW, u] < work[_HIGH, u]
    if not n_open:
        return
    first, second = _least(work[_HIGH], count)
    threshold = work[_HIGH, second if count == 2 else first] if count else math.inf
    n_candidates = n_zeros = 0
    for u in range(work.shape[1]):
        n_candidates += work[_LOW, u] <= threshold
    ordered = n_candidates == count and (count == 1 or work[_HIGH, first] < work[_LOW, second])
    tolerance = 4 * columns.tolerance if ordered or not count else 0.0
    for u in range(work.shape[1]):
        low, high = work[_LOW, u], work[_HIGH, u]
        if low < high and low <= threshold:
            if high - low <= tolerance * low:
                work[_LOW, u] = (low + high) / 2
            else:
                work[_LOW, u] = exact_distance(columns.form, full, 0, columns.codebook, u)
            n_zeros += work[_LOW, u] == 0
            if n_zeros == count > 0:  # No later unit can beat these, however many equal them.
                return


@subroutine
def _least(values: np.ndarray, count: int) -> tuple[int, int]:
    """The places of the least value and, if `count` is 2, of the next; the lower wins a tie."""
    first = second = first_least(values)
    if count == 2:
        least, values[first] = values[first], math.inf
        second = first_least(values)
        values[first] = least
    return first, int(first == 0) if count == 2 and second == first else second
