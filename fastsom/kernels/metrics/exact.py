"""The exact distance between one row and one unit, for the metrics that are norms.

Distances here are computed in float64 by direct subtraction, and they have the last word on
every close call in the search. Features that the row lacks (NaN) are left out.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined, subroutine
from fastsom.kernels.core.cpu import DOUBLES
from fastsom.kernels.core.memory import doubles_at, load, load_first
from fastsom.kernels.core.simd import (
    Lanes,
    absolute,
    convert,
    folded,
    lane_max,
    lane_sum,
    maximum,
    multiply_add,
    splat,
    where,
)
from fastsom.kernels.core.widths import block_width, register_width
from fastsom.kernels.metrics.angles import angular_distance

#: The norms: the root of the sum of squares, the sum of magnitudes, and the largest magnitude.
L2, L1, LMAX = range(3)

_WIDE = 4 * DOUBLES
#: Between these, a sum of squares has neither underflowed nor overflowed.
LEAST_SQUARE, MOST_SQUARE = 1e-280, 1e300


class Form(NamedTuple):
    """A distance as a norm of the difference between two points."""

    norm: int
    #: Each point is first scaled to length 1, and the distance is half the squared L2 norm.
    angular: bool = False
    #: Before that, each point's mean is taken out.
    centred: bool = False


@inlined
def exact_distance(form: Form, X: np.ndarray, row: int, codebook: np.ndarray, unit: int) -> float:
    if form.angular:
        return angular_distance(form.centred, X, row, codebook, unit)
    return norm_distance(form.norm, X, row, codebook, unit)


@inlined
def norm_distance(norm: int, X: np.ndarray, row: int, codebook: np.ndarray, unit: int) -> float:
    if norm == L2:
        squared = lane_sum(squared_differences(X, row, codebook, unit))
        if LEAST_SQUARE < squared < MOST_SQUARE:
            return math.sqrt(squared)
    return _careful_distance(norm, X, row, codebook, unit)


@inlined
def squared_differences(X: np.ndarray, row: int, codebook: np.ndarray, unit: int) -> Lanes:
    """A register of float64 parts of their sum."""
    n_features, total = X.shape[1], splat(0, np.float64, DOUBLES)
    start = n_features - n_features % _WIDE
    if start:
        wide = splat(0, np.float64, _WIDE)
        for j in range(0, start, _WIDE):
            differences = convert(load(X, (row, j), _WIDE), np.float64)
            differences -= convert(load(codebook, (unit, j), _WIDE), np.float64)
            wide = multiply_add(differences, differences, wide)
        total = folded(wide, DOUBLES)
    while start < n_features:
        difference = doubles_at(X, row, start) - doubles_at(codebook, unit, start)
        total = multiply_add(difference, difference, total)
        start += DOUBLES
    return total


@inlined
def quick_sum(X: np.ndarray, row: int, codebook: np.ndarray, unit: int) -> float:
    """The sum of the squared differences in the arrays' own dtype, with no care for its range."""
    n_features, width, wide = X.shape[1], register_width(X), block_width(X)
    start, total = n_features - n_features % wide, splat(0, X, width)
    if start:
        totals = splat(0, X, wide)
        for j in range(0, start, wide):
            difference = load(X, (row, j), wide) - load(codebook, (unit, j), wide)
            totals = multiply_add(difference, difference, totals)
        total = folded(totals, width)
    while start < n_features:
        left = n_features - start
        x, w = (
            load_first(X, (row, start), width, left),
            load_first(codebook, (unit, start), width, left),
        )
        total = multiply_add(x - w, x - w, total)
        start += width
    return np.float64(lane_sum(total))


@subroutine
def _careful_distance(norm: int, X: np.ndarray, row: int, codebook: np.ndarray, unit: int) -> float:
    """Skips missing features, and rescales so that no square overflows or underflows."""
    scale = 1.0
    for _ in range(2):
        total = largest = splat(0, np.float64, DOUBLES)
        for j in range(0, X.shape[1], DOUBLES):
            x = doubles_at(X, row, j)
            difference = where(x == x, absolute(x - doubles_at(codebook, unit, j)) * scale, 0)
            total += difference * difference if norm == L2 else difference
            largest = maximum(difference, largest)
        peak = lane_max(largest)
        if norm != L2 or peak == 0:
            return peak if norm == LMAX else lane_sum(total)
        if safe_scale(peak) == 1 or scale != 1:
            return math.sqrt(lane_sum(total)) / scale
        scale = safe_scale(peak)
    return math.inf


@inlined
def safe_scale(peak: float) -> float:
    """A power of two after which values up to `peak` can be squared and summed in float64."""
    return 2.0**-600 if peak > 1e140 else 2.0**600 if peak < 1e-140 else 1.0
