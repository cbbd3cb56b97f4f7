"""One pass of EM for a spherical Gaussian mixture, or of k-means: shares and their sums, fused.

The rows are cut into tasks by the shapes alone, and the tasks' sums are added in order. So the
result is the same to the bit for any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import subroutine
from fastsom.kernels.core.cpu import DOUBLES, padded
from fastsom.kernels.core.memory import load, load_first, store, store_first
from fastsom.kernels.core.simd import (
    exponential,
    lane_max,
    lane_sum,
    lowest_lane,
    maximum,
    multiply_add,
    splat,
    where,
)
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.rbf.centre_gaps import (
    BLOCK,
    STRIP,
    Points,
    clear,
    in_strips,
    measure_block,
    row_cost,
)

#: A share is dropped below exp of this times the row's largest, which is float64's rounding.
_NEGLIGIBLE = -36.0
#: Features summed at a time.
_WIDE = 8 * DOUBLES
_NANOSECONDS_PER_TASK = 200_000
#: The sums of as many tasks as fit in this are held at once.
_BYTES_AT_A_TIME = 16 << 20
_FEWEST_TASKS_AT_A_TIME = 8


class MixtureSums(NamedTuple):
    """Sums over the rows, each weighted by the share that a component takes of the row."""

    #: `(k, d)`: of the rows.
    moments: np.ndarray
    #: `(k,)`: of ones.
    mass: np.ndarray
    #: `(k,)`: of the squared distances to the component's mean.
    scatter: np.ndarray
    #: Of the logarithm of each row's total density.
    log_likelihood: float


def soft_sums(
    points: Points, means: np.ndarray, variances: np.ndarray, weights: np.ndarray
) -> MixtureSums:
    """Each row is shared among the components in proportion to their weighted densities."""
    log_peaks = np.log(weights) - 0.5 * means.shape[1] * np.log(2 * math.pi * variances)
    return _sums(points, means, -0.5 / variances, log_peaks, _NEGLIGIBLE)


def hard_sums(points: Points, means: np.ndarray) -> MixtureSums:
    """Each row goes to its nearest mean; equally near ones share it."""
    return _sums(points, means, -1.0, 0.0, 0.0)


def _sums(
    points: Points,
    means: np.ndarray,
    slopes: np.ndarray | float,
    log_peaks: np.ndarray | float,
    cutoff: float,
) -> MixtureSums:
    (k, d), n_rows = means.shape, len(points.X)
    strips = in_strips(means)
    lines = np.zeros((2, len(strips) * STRIP))
    lines[0, :k], lines[1, :k], lines[1, k:] = slopes, log_peaks, -math.inf
    cost = 1.5 * row_cost(strips)
    per_task = padded(max(int(_NANOSECONDS_PER_TASK / cost), 16 * BLOCK), BLOCK)
    moments, tallies = np.zeros((k, d)), np.zeros((3, lines.shape[1]))
    at_a_time = _BYTES_AT_A_TIME // (moments.nbytes + tallies.nbytes)
    step = per_task * max(_FEWEST_TASKS_AT_A_TIME, at_a_time)
    for start in range(0, n_rows, step):
        some = points._replace(X=points.X[start : start + step])
        n_tasks = -(-len(some.X) // per_task)
        parts = np.empty((n_tasks, k, d)), np.zeros((n_tasks, *tallies.shape))
        _add_shares(n_tasks, cost * per_task, some, per_task, strips, lines, cutoff, *parts)
        moments += parts[0].sum(axis=0)
        tallies += parts[1].sum(axis=0)
    return MixtureSums(moments, tallies[0, :k], tallies[1, :k], float(tallies[2, 0]))


@parallel
def _add_shares(
    team: Team,
    points: Points,
    rows_per_task: int,
    strips: np.ndarray,
    lines: np.ndarray,
    cutoff: float,
    moments: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """The rows of a task's `tallies` are the mass, the scatter and the log-likelihood."""
    n_rows, d = points.X.shape
    n_lanes = lines.shape[1]
    block = scratch(team, np.float64, (BLOCK, (d + _WIDE - 1) // _WIDE * _WIDE))
    squared = scratch(team, np.float64, (BLOCK, n_lanes))
    shares = scratch(team, np.float64, (BLOCK, n_lanes))
    totals = scratch(team, np.float64, (2, BLOCK))
    takers = scratch(team, np.float64, (n_lanes,))
    clear(block)
    for task in team:
        clear(moments[task])
        stop = min((task + 1) * rows_per_task, n_rows)
        for first in range(task * rows_per_task, stop, BLOCK):
            count = min(BLOCK, stop - first)
            measure_block(points, first, count, strips, block, squared)
            tallies[task, 2, 0] += _densities(squared, count, lines, cutoff, shares, totals)
            for lane in range(0, n_lanes, STRIP):
                mass = load(tallies, (task, 0, lane), STRIP)
                scatter = load(tallies, (task, 1, lane), STRIP)
                bits = splat(0, np.float64, STRIP)
                for row in range(count):
                    share = load(shares, (row, lane), STRIP) * totals[1, row]
                    store(shares, (row, lane), share)
                    mass += share
                    scatter = multiply_add(share, load(squared, (row, lane), STRIP), scatter)
                    bits = where(share > 0, bits + (1 << row), bits)
                store(tallies, (task, 0, lane), mass)
                store(tallies, (task, 1, lane), scatter)
                store(takers, lane, bits)
            _add_moments(block, shares, takers, moments[task])


@subroutine
def _densities(
    squared: np.ndarray,
    count: int,
    lines: np.ndarray,
    cutoff: float,
    densities: np.ndarray,
    totals: np.ndarray,
) -> float:
    """Set each density relative to its row's largest, and `totals[1, row]` to 1 over their sum.

    A log-density is `lines[0] * squared + lines[1]`. Return the block's log-likelihood.
    """
    for row in range(count):
        largest = splat(-math.inf, np.float64, STRIP)
        for lane in range(0, lines.shape[1], STRIP):
            slope, peak = load(lines, (0, lane), STRIP), load(lines, (1, lane), STRIP)
            log_density = multiply_add(load(squared, (row, lane), STRIP), slope, peak)
            store(densities, (row, lane), log_density)
            largest = maximum(log_density, largest)
        totals[0, row] = lane_max(largest)
    log_peaks, product = 0.0, 1.0
    for row in range(count):
        sums = splat(0, np.float64, STRIP)
        for lane in range(0, lines.shape[1], STRIP):
            gap = load(densities, (row, lane), STRIP) - totals[0, row]
            density = splat(1, np.float64, STRIP) if cutoff == 0 else exponential(gap)
            density = where(gap < cutoff, 0, density)
            store(densities, (row, lane), density)
            sums += density
        total = lane_sum(sums)
        totals[1, row] = 1 / total
        log_peaks += totals[0, row]
        product *= total  # Each is from 1 to k, so one logarithm serves the block.
    return log_peaks + math.log(product)


@subroutine
def _add_moments(
    block: np.ndarray, shares: np.ndarray, takers: np.ndarray, moments: np.ndarray
) -> None:
    """Add only the rows of which a component takes a share: on many features, few of them.

    `takers[component]` is a whole number with one bit for each such row.
    """
    n_components, n_features = moments.shape
    for j in range(0, n_features, _WIDE):
        for component in range(n_components):
            bits = np.int64(takers[component])
            if bits:
                sums = load_first(moments, (component, j), _WIDE, n_features - j)
                while bits:
                    row = lowest_lane(bits)
                    share = shares[np.uint64(row), component]
                    sums = multiply_add(load(block, (row, j), _WIDE), share, sums)
                    bits &= bits - 1
                store_first(moments, (component, j), sums, n_features - j)
