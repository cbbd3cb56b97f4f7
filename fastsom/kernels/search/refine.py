"""Settling what the scores leave open, by exact distances."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined, subroutine
from fastsom.kernels.core.cpu import DOUBLES, LANES
from fastsom.kernels.core.memory import row_sums, stack_array, store
from fastsom.kernels.core.simd import lane_bits, lowest_lane, splat, square_root
from fastsom.kernels.metrics.exact import (
    L2,
    LEAST_SQUARE,
    MOST_SQUARE,
    Form,
    exact_distance,
    squared_differences,
)


class Exact(NamedTuple):
    """What close calls are measured on. Under an angular form, directions are scored instead."""

    form: Form
    X: np.ndarray
    codebook: np.ndarray


class Nearest(NamedTuple):
    """The row in each lane of a tile, and the two nearest units measured for it so far."""

    exact: Exact
    rows: np.ndarray
    units: np.ndarray  # `(2, LANES)`
    distances: np.ndarray  # `(2, LANES)`


@subroutine
def measure_leaders(nearest: Nearest, lanes: int, last: int) -> None:
    """Measure `units[: last + 1]` in these lanes, and put them in order."""
    (form, X, codebook), rows, units, distances = nearest
    if form.norm == L2 and not (form.angular or last) and lanes == (1 << LANES) - 1:
        lanes = _measure_all(nearest)
    while lanes:
        lane = np.uint64(lowest_lane(lanes))
        lanes &= lanes - 1
        distances[1, lane] = math.nan
        for rank in range(last + 1):
            unit = np.int64(units[rank, lane])
            distance = exact_distance(form, X, np.int64(rows[lane]), codebook, unit)
            if rank:
                insert_nearest(nearest, lane, unit, distance)
            else:
                distances[0, lane] = distance


@inlined
def _measure_all(nearest: Nearest) -> int:
    """`norm_distance` to the bit, with the last steps taken for a register of rows at once.
    Returns the lanes that need more care."""
    (_, X, codebook), rows, units, distances = nearest
    parts, ordinary = stack_array(np.float64, (DOUBLES, DOUBLES)), 0
    for first in range(0, LANES, DOUBLES):
        for i in range(DOUBLES):
            row, unit = np.int64(rows[first + i]), np.int64(np.uint32(units[0, first + i]))
            store(parts, (i, 0), squared_differences(X, row, codebook, unit))
        squared = row_sums(parts, DOUBLES)
        store(distances, (0, first), square_root(squared))
        store(distances, (1, first), splat(math.nan, np.float64, DOUBLES))
        ordinary |= lane_bits((squared > LEAST_SQUARE) & (squared < MOST_SQUARE)) << first
    return ~ordinary & ((1 << LANES) - 1)


@subroutine
def measure_candidates(nearest: Nearest, marks: np.ndarray, n_marks: int) -> int:
    """Measure the marked units, and return how many pairs that was."""
    (form, X, codebook), rows, _, _ = nearest
    count = 0
    for i in range(n_marks):
        unit, lanes = marks[i] >> 32, marks[i] & 0xFFFFFFFF
        while lanes:
            lane = np.uint64(lowest_lane(lanes))
            lanes &= lanes - 1
            distance = exact_distance(form, X, np.int64(rows[lane]), codebook, unit)
            insert_nearest(nearest, lane, unit, distance)
            count += 1
    return count


@inlined
def insert_nearest(nearest: Nearest, lane: np.uint64, unit: int, distance: float) -> None:
    """Enter a unit among a lane's two nearest. The lower index wins a tie, and NaN is no rival."""
    units, distances = nearest.units, nearest.distances
    first, first_distance = units[0, lane], distances[0, lane]
    second, second_distance = units[1, lane], distances[1, lane]
    wins = (distance < first_distance) | (distance == first_distance) & (unit < first)
    trails = (distance > second_distance) | (distance == second_distance) & (unit > second)
    units[0, lane] = unit if wins else first
    distances[0, lane] = distance if wins else first_distance
    units[1, lane] = first if wins else second if trails else unit
    distances[1, lane] = first_distance if wins else second_distance if trails else distance
