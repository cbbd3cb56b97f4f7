"""The codebook as the sweep sees it: centred, scaled to about 1 and rounded to float32.

Here too are the named tuples that the search's kernels exchange.
"""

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
    float_bits,
    lane_max,
    lane_sum,
    maximum,
    multiply_add,
    splat,
)

#: float32's unit roundoff.
ROUNDOFF = 2.0**-24
#: Radii from 2^-24 to 2^8 of the codebook's spread fall into levels 4% apart.
N_LEVELS = 512


class Frame(NamedTuple):
    codebook: np.ndarray
    scale: float  # a power of two
    #: `(units, d)`: `(codebook - centre) * scale`. With `axes`, each unit's coordinates on them
    #: and then the length of what they leave out.
    units: np.ndarray
    axes: np.ndarray  # `(k, d)`, orthonormal; k is a multiple of PANEL, and may be 0


class Shortlists(NamedTuple):
    """For each pivot, the units that can win a row within a given radius of it."""

    pivots: np.ndarray  # `(pivots, d)`, in the codebook's own coordinates
    units: np.ndarray  # `(pivots, padded units)`, in the order in which they come within reach
    bias: np.ndarray  # beside `units`: half the squared distance to the pivot; padding is inf
    lengths: np.ndarray  # `(pivots, levels)`: how many units a radius of that level needs
    framed: np.ndarray  # `(pivots, d)`: `(pivots - centre) * scale`
    extent: np.ndarray  # `(pivots, 2)`: the distances to the centre and to the second nearest unit


@inlined
def radius_level(radius: float) -> int:
    """Never smaller for a larger radius."""
    return min(max((float_bits(radius) >> 19) - 16 * (127 - 24), 0), N_LEVELS - 1)


@inlined
def sum_error(n_terms: int) -> float:
    """A bound on the relative rounding error of a float32 sum of products, inputs included."""
    return (n_terms + 8) * ROUNDOFF


def frame_codebook(codebook: np.ndarray) -> tuple[Frame, Shortlists]:
    """The frame, and one list of all units with the codebook's centre as its pivot."""
    n_units, n_features = codebook.shape
    n_listed = padded(n_units, PANEL)
    centre = np.empty((1, n_features), codebook.dtype)
    units = np.empty(codebook.shape, np.float32)
    order = np.zeros((1, n_listed), np.int32)
    bias = np.empty((1, n_listed), np.float32)
    scale, clearance = _frame(codebook, centre, units, order, bias)
    lengths = np.array([[n_units]], np.int32)
    framed = np.zeros((1, n_features), np.float32)
    return (
        Frame(codebook, scale, units, np.empty((0, n_features), np.float32)),
        Shortlists(centre, order, bias, lengths, framed, np.array([[0.0, clearance]])),
    )


@kernel
def _frame(
    codebook: np.ndarray,
    centre: np.ndarray,
    units: np.ndarray,
    order: np.ndarray,
    bias: np.ndarray,
) -> tuple[float, float]:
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
    for unit in range(n_units):
        total = splat(0, np.float64, DOUBLES)
        for j in range(0, n_features, DOUBLES):
            w = (doubles_at(codebook, unit, j) - doubles_at(centre, 0, j)) * scale
            store_first(units, (unit, j), convert(w, np.float32), n_features - j)
            total = multiply_add(w, w, total)
        squared = lane_sum(total)
        order[0, unit] = unit
        bias[0, unit] = squared / 2
        second = min(second, max(nearest, squared))
        nearest = min(nearest, squared)
    for slot in range(n_units, bias.shape[1]):
        bias[0, slot] = math.inf
    # A NaN scale sends every row to the exhaustive scan, for a codebook wider than float64.
    return scale if spread < math.inf else math.nan, math.sqrt(second if n_units > 1 else nearest)
