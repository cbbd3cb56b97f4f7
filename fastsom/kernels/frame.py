"""The codebook as the sweep sees it: centred, scaled to about 1 and rounded to float32."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.compiler import inlined, kernel
from fastsom.kernels.cpu import DOUBLES, PANEL, padded
from fastsom.kernels.memory import store_first
from fastsom.kernels.metrics import doubles_at
from fastsom.kernels.simd import (
    absolute,
    convert,
    lane_max,
    lane_sum,
    maximum,
    multiply_add,
    splat,
)

#: float32's unit roundoff.
ROUNDOFF = 2.0**-24


class Roster(NamedTuple):
    """Points to score rows against. Each PANEL slots in turn make up one panel."""

    points: np.ndarray  # `(points, width)`, float32
    order: np.ndarray  # the point in each slot; padding slots hold 0
    bias: np.ndarray  # each slot's score before any feature; inf for padding


class Frame(NamedTuple):
    codebook: np.ndarray
    centre: np.ndarray  # `(1, d)`
    scale: float  # a power of two
    #: The points are `(codebook - centre) * scale`. With `axes` they are each unit's coordinates
    #: on those, and then the length of what the axes leave out.
    units: Roster
    axes: np.ndarray  # `(k, d)`, orthonormal; k is a multiple of PANEL, and may be 0
    clearance: float  # the length of the second shortest point
    span: float  # the length of the longest


@inlined
def sum_error(n_terms: int) -> float:
    """A bound on the relative rounding error of a float32 sum of products, inputs included."""
    return (n_terms + 8) * ROUNDOFF


def frame_codebook(codebook: np.ndarray) -> Frame:
    """The frame of a `frozen` codebook. Each unit's bias is half its squared length."""
    n_units, n_features = codebook.shape
    n_slots = padded(n_units, PANEL)
    centre = np.empty((1, n_features), codebook.dtype)
    points = np.empty(codebook.shape, np.float32)
    order, bias = np.empty(n_slots, np.int32), np.empty(n_slots, np.float32)
    scale, clearance, span = _frame(codebook, centre, points, order, bias)
    no_axes = np.empty((0, n_features), np.float32)
    return Frame(codebook, centre, scale, Roster(points, order, bias), no_axes, clearance, span)


@kernel
def _frame(
    codebook: np.ndarray,
    centre: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    bias: np.ndarray,
) -> tuple[float, float, float]:
    n_units, n_features = codebook.shape
    # Any centre gives exact winners, so a few units are enough to pick it.
    stride = n_units // 64 | 1
    share = 1 / len(range(0, n_units, stride))
    peak = splat(0, np.float64, DOUBLES)
    for j in range(0, n_features, DOUBLES):
        mean = splat(0, np.float64, DOUBLES)
        for unit in range(0, n_units, stride):
            mean = multiply_add(doubles_at(codebook, unit, j), share, mean)
        store_first(centre, (0, j), convert(mean, centre), n_features - j)
    for unit in range(n_units):
        for j in range(0, n_features, DOUBLES):
            peak = maximum(absolute(doubles_at(codebook, unit, j) - doubles_at(centre, 0, j)), peak)
    spread = lane_max(peak)
    limit = 120 if codebook.itemsize == 4 else 1000
    scale = math.ldexp(1.0, min(max(-math.frexp(spread)[1], -limit), limit))

    nearest = second = math.inf
    farthest = 0.0
    for unit in range(n_units):
        total = splat(0, np.float64, DOUBLES)
        for j in range(0, n_features, DOUBLES):
            w = (doubles_at(codebook, unit, j) - doubles_at(centre, 0, j)) * scale
            store_first(points, (unit, j), convert(w, np.float32), n_features - j)
            total = multiply_add(w, w, total)
        squared = lane_sum(total)
        order[unit] = unit
        bias[unit] = squared / 2
        second = min(second, max(nearest, squared))
        nearest, farthest = min(nearest, squared), max(farthest, squared)
    for slot in range(n_units, bias.shape[0]):
        order[slot], bias[slot] = 0, math.inf
    # A NaN scale sends every row to the exhaustive scan, for a codebook wider than float64.
    scale = scale if spread < math.inf else math.nan
    return scale, math.sqrt(min(second, farthest)), math.sqrt(farthest)
