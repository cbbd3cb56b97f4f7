"""The codebook as the sweep sees it: centred, scaled to about 1, in float32, and in panels."""

import math
from typing import Any, NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined, kernel, subroutine
from fastsom.kernels.core.cpu import DOUBLES, FLOATS, LANES, PANEL
from fastsom.kernels.core.memory import (
    doubles_at,
    load,
    load_first,
    stack_array,
    store,
    store_first,
    store_transposed,
)
from fastsom.kernels.core.simd import (
    absolute,
    convert,
    lane_max,
    lane_sum,
    maximum,
    multiply_add,
    splat,
)
from fastsom.kernels.search.quantization import UNQUANTIZED, quantize

#: float32's unit roundoff.
ROUNDOFF = 2.0**-24
#: So much of a tile stays in the first-level cache while it is projected on axes.
FEATURES_AT_A_TIME = 4096 // LANES
#: Panels are filled through a square of this side, which is at least PANEL.
_SIDE = 8


class Packed(NamedTuple):
    """Points to score rows against, in panels of PANEL slots."""

    values: np.ndarray  # `(panels, width, PANEL)`, float32
    ids: np.ndarray  # the number of the point in each slot; -1 for padding
    bias: np.ndarray  # each slot's score before any feature: half its squared length, or inf
    quantized: Any = UNQUANTIZED  # None in a kernel that is compiled without integers


class Frame(NamedTuple):
    codebook: np.ndarray
    centre: np.ndarray  # `(1, d)`
    scale: float  # a power of two
    #: The points are `(codebook - centre) * scale`. With `axes` they are each unit's coordinates
    #: on those, and then the length of what the axes leave out.
    units: Packed
    axes: np.ndarray  # `(k, d)`, orthonormal; k is a multiple of PANEL, and may be 0
    inner_radius: float  # a length that at least two points are within
    outer_radius: float  # the length of the longest
    #: How far a distance between points may be from the true one, if they are rounded directions.
    rounding: float


@inlined
def sum_error(n_terms: int) -> float:
    """A bound on the relative rounding error of a float32 sum of products, inputs included."""
    return (n_terms + 8) * ROUNDOFF


@inlined
def frame_error(frame: Frame) -> float:
    """`sum_error` for the sums over a row's features. On axes, all of them are taken in parts."""
    n_axes, n_features = frame.axes.shape
    return sum_error(
        min(n_features, FEATURES_AT_A_TIME + n_features // 16) if n_axes else n_features
    )


def frame_codebook(codebook: np.ndarray, rounding: float = 0.0) -> Frame:
    """The frame of a `frozen` codebook."""
    n_units, n_features = codebook.shape
    centre = np.empty((1, n_features), codebook.dtype)
    units = _empty_panels(-(-n_units // PANEL), n_features)
    scale, inner_radius, outer_radius = _frame(codebook, centre, units)
    no_axes = np.empty((0, n_features), np.float32)
    return Frame(
        codebook, centre, scale, units, no_axes, inner_radius, outer_radius, rounding * scale
    )


def points_of(frame: Frame) -> np.ndarray:
    """`(units, width)`: the points of a frame whose slots are in the units' order."""
    values = frame.units.values
    return values.transpose(0, 2, 1).reshape(-1, values.shape[1])[: len(frame.codebook)]


def pack_points(points: np.ndarray, ids: np.ndarray | None = None) -> Packed:
    """Panels of `frozen` float32 points: all in order, or in the slots that `ids` gives."""
    packed = _empty_panels(-(-len(points if ids is None else ids) // PANEL), points.shape[1])
    if ids is not None:
        packed.ids[:] = ids
    _pack(points, np.zeros((1, points.shape[1]), np.float32), ids is None, packed)
    return packed


def unbiased(packed: Packed) -> Packed:
    """For scores by differences, which start from zero."""
    return packed._replace(bias=np.where(packed.ids < 0, packed.bias, 0))


def in_integers(packed: Packed, bits: int) -> Packed:
    """The same points, to be scored in integers of 8 or 16 bits; or in float32, for 0."""
    return packed._replace(
        quantized=quantize(packed.values, packed.ids, bits) if bits else UNQUANTIZED
    )


def _empty_panels(n_panels: int, width: int) -> Packed:
    n_slots = n_panels * PANEL
    values = np.empty((n_panels, width, PANEL), np.float32)
    return Packed(values, np.empty(n_slots, np.int32), np.empty(n_slots, np.float32))


@kernel
def _frame(codebook: np.ndarray, centre: np.ndarray, units: Packed) -> tuple[float, float, float]:
    return fill_frame(codebook, centre, units)


@kernel
def _pack(points: np.ndarray, origin: np.ndarray, in_order: bool, packed: Packed) -> None:
    _fill_panels(points, origin, 1.0, in_order, packed)


@subroutine
def fill_frame(
    codebook: np.ndarray, centre: np.ndarray, units: Packed
) -> tuple[float, float, float]:
    """Fill `centre` and `units`, and return the frame's scale, inner_radius and outer_radius."""
    n_units, n_features = codebook.shape
    stride = n_units // 32 | 1  # Any centre gives exact winners, so a few units can pick it.
    share = 1 / ((n_units + stride - 1) // stride)
    peak = splat(0, np.float64, DOUBLES)
    for j in range(0, n_features, DOUBLES):
        mean = splat(0, np.float64, DOUBLES)
        for unit in range(0, n_units, stride):
            mean = multiply_add(doubles_at(codebook, unit, j), share, mean)
        store_first(centre, (0, j), convert(mean, centre), n_features - j)
    for first in range(0, n_units, 64):  # In runs, so that the inner loop is a long one.
        for j in range(0, n_features, DOUBLES):
            middle = doubles_at(centre, 0, j)
            for unit in range(first, min(first + 64, n_units)):
                peak = maximum(absolute(doubles_at(codebook, unit, j) - middle), peak)
    spread = lane_max(peak)
    limit = 120 if codebook.itemsize == 4 else 1000
    scale = math.ldexp(1.0, min(max(-math.frexp(spread)[1], -limit), limit))

    _fill_panels(codebook, centre, scale, True, units)
    least = second = np.float32(math.inf)
    for unit in range(0, n_units, stride):
        bias = units.bias[unit]
        if bias < second:
            least, second = (bias, least) if bias < least else (least, bias)
    highest = total = splat(0, np.float32, FLOATS)
    for unit in range(0, n_units, FLOATS):
        some = load_first(units.bias, unit, FLOATS, n_units - unit)
        highest, total = maximum(some, highest), total + some
    most = lane_max(highest)
    # A NaN scale sends every row to the exhaustive scan, for a codebook wider than float64.
    # Weights that are not finite give one too.
    scale = scale if spread + lane_sum(total) < math.inf else math.nan
    return scale, math.sqrt(2.0 * (second if n_units > 1 else most)), math.sqrt(2.0 * most)


@subroutine
def _fill_panels(
    points: np.ndarray, origin: np.ndarray, scale: float, in_order: bool, packed: Packed
) -> None:
    values, ids, bias, _ = packed
    n_features = values.shape[1]
    square, turned = (
        stack_array(np.float32, (_SIDE, _SIDE)),
        stack_array(np.float32, (_SIDE, _SIDE)),
    )
    squares = stack_array(np.float64, (PANEL, _SIDE))
    for i in range(_SIDE):
        store(square, (i, 0), splat(0, np.float32, _SIDE))
    for panel in range(values.shape[0]):
        first = panel * PANEL
        for i in range(PANEL):
            if in_order:
                ids[first + i] = first + i if first + i < points.shape[0] else -1
            store(squares, (i, 0), splat(0, np.float64, _SIDE))
        for j in range(0, n_features, _SIDE):
            left = n_features - j
            middle = convert(load_first(origin, (0, j), _SIDE, left), np.float64)
            for i in range(PANEL):
                w = load_first(points, (max(ids[np.uint64(first + i)], 0), j), _SIDE, left)
                offset = (convert(w, np.float64) - middle) * scale
                store(square, (i, 0), convert(offset, np.float32))
                store(squares, (i, 0), multiply_add(offset, offset, load(squares, (i, 0), _SIDE)))
            store_transposed(turned, (0, 0), square, _SIDE)
            for k in range(min(left, _SIDE)):
                store(values, (panel, j + k, 0), load(turned, (k, 0), PANEL))
        for i in range(PANEL):
            half = lane_sum(load(squares, (i, 0), _SIDE)) * 0.5
            bias[first + i] = half if ids[first + i] >= 0 else math.inf
