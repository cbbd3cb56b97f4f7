"""Points as small integers, whose products are two to four times as quick as those of float32.

Each point has its own scale: a row is `x = s (q + r)` and a unit is `w = t (p + e)`, where `q` and
`p` are whole, and `r` and `e` are what rounding left. By Cauchy-Schwarz,

    x . w  <=  t (s q . p + |x| |e| + s |r| |p|)

so a score with that in place of the product is a lower bound, by at most twice the last two terms.
The scales keep every value in range, and `|q| |p|`, which bounds the sum, below 2^31. Where sums
have only 16 bits, they keep it below 2^15 for the values that each such sum takes.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import LANES, PANEL
from fastsom.kernels.core.integers import BYTE_OFFSET, ROUNDER, WORDS_A_RUN, push_value
from fastsom.kernels.core.memory import load, load_line, store
from fastsom.kernels.core.simd import (
    Lanes,
    absolute,
    lane_count,
    maximum,
    multiply_add,
    splat,
    square_root,
)
from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel

#: Up to this width, rounding adds at most 256 to a length, and float32 sums are off by under 2%.
MOST_QUANTIZED = 1 << 18
_LONGEST = 45_000
_PANELS_PER_TASK = 8
#: In 8 bits, for a row and for a unit: the largest value, and the longest part that one 16-bit sum
#: takes. Rounding adds under 3 to that, and 128 x 255 fits. No pair of products saturates.
_ROW_LIMITS = (63.0, 125.0) if WORDS_A_RUN else (127.0, math.inf)
_UNIT_LIMITS = (127.0, 252.0) if WORDS_A_RUN else (127.0, math.inf)


class Quantized(NamedTuple):
    """The points of some panels, as words. With 0 `bits` there are none, and float32 serves."""

    bits: int
    words: np.ndarray  # `(panels, words, PANEL)`, int32
    scales: np.ndarray  # `t` for each slot
    unit_scales: np.ndarray  # the same, by the number of the point
    #: `(runs, slots)`: what each sum starts from, to take BYTE_OFFSET out again.
    starts: np.ndarray
    residual: float  # the largest `|e|`
    length: float  # the largest `|p|`


class QuantizedTile(NamedTuple):
    words: np.ndarray  # `(words, LANES)`, int32
    measures: np.ndarray  # `(4, LANES)`: each row's `s`, `|x|` and `s |r|`, and a line of room


UNQUANTIZED = Quantized(
    0,
    np.empty((0, 0, PANEL), np.int32),
    np.empty(0, np.float32),
    np.empty(0, np.float32),
    np.empty((0, 0), np.int32),
    0.0,
    0.0,
)


def quantize(values: np.ndarray, ids: np.ndarray, bits: int) -> Quantized:
    """From the `(panels, width, PANEL)` float32 values of packed points, and their ids."""
    n_panels, width, _ = values.shape
    words = np.empty((n_panels, -(-width * bits // 32), PANEL), np.int32)
    measures = np.empty((3, n_panels * PANEL), np.float32)
    n_tasks, cost = -(-n_panels // _PANELS_PER_TASK), _PANELS_PER_TASK * 2 * (width + 10)
    n_runs = -(-words.shape[1] // WORDS_A_RUN) if WORDS_A_RUN else 1
    starts = np.zeros((n_runs, n_panels * PANEL), np.int32)
    _quantize_panels(n_tasks, cost, values, bits, words, starts, measures)
    scales, lengths, residuals = measures
    residual = float((residuals / scales).max())
    length = float((lengths / scales).max()) + residual
    by_id = np.empty(len(ids) + 1, np.float32)
    by_id[ids] = scales  # Padding goes to the spare place.
    return Quantized(bits, words, scales, by_id, starts, residual, length)


@parallel
def _quantize_panels(
    team: Team,
    values: np.ndarray,
    bits: int,
    words: np.ndarray,
    starts: np.ndarray,
    measures: np.ndarray,
) -> None:
    for task in team:
        first = task * _PANELS_PER_TASK
        for panel in range(first, min(first + _PANELS_PER_TASK, values.shape[0])):
            zero = splat(0, np.float32, PANEL)
            found = _quantize_lanes(
                values[panel], values.shape[1], bits, _UNIT_LIMITS, 0, zero, words[panel]
            )
            for line in range(3):
                store(measures, (line, panel * PANEL), found[line])
            if bits == 8 and BYTE_OFFSET:
                _fill_starts(words, panel, starts)


@inlined
def _fill_starts(words: np.ndarray, panel: int, starts: np.ndarray) -> None:
    n_words = words.shape[1]
    length = WORDS_A_RUN or n_words
    for run in range(starts.shape[0]):
        for i in range(PANEL):
            low = high = 0
            for word in range(run * length, min((run + 1) * length, n_words)):
                raised = words[panel, word, i] ^ 0x80808080  # Each byte, plus 128.
                low += 256 - (raised & 255) - (raised >> 8 & 255)
                high += 256 - (raised >> 16 & 255) - (raised >> 24 & 255)
            both = (low * BYTE_OFFSET & 0xFFFF) | (high * BYTE_OFFSET << 16)
            starts[run, panel * PANEL + i] = both if WORDS_A_RUN else (low + high) * BYTE_OFFSET


@inlined
def quantize_tile(tile: np.ndarray, width: int, bits: int, result: QuantizedTile) -> None:
    offset, zero = BYTE_OFFSET if bits == 8 else 0, splat(0, np.float32, LANES)
    found = _quantize_lanes(tile, width, bits, _ROW_LIMITS, offset, zero, result.words)
    for line in range(3):
        store(result.measures, (line, 0), found[line])


@inlined
def product_error(tile: QuantizedTile, units: Quantized) -> Lanes:
    """How far each row's product with a unit can be off, over that unit's scale."""
    length, residual = load_line(tile.measures, 1), load_line(tile.measures, 2)
    return length * units.residual + residual * units.length


@inlined
def _quantize_lanes(
    points: np.ndarray,
    width: int,
    bits: int,
    byte_limits: tuple[float, float],
    offset: int,
    zero: Lanes,
    words: np.ndarray,
) -> tuple[Lanes, Lanes, Lanes]:
    """For a point in each lane: fills its words, and returns its scale, and upper bounds on its
    length and on that of what rounding left."""
    # Pairs of features go to the two halves of a word in turn, and each half has its own sum.
    peak = squared = longest_part = half = other_half = zero
    for j in range(0, width, 2):
        x = load(points, (j, 0), lane_count(zero))
        y = load(points, (j + 1, 0), lane_count(zero)) if j + 1 < width else zero
        peak = maximum(maximum(absolute(x), absolute(y)), peak)
        half, other_half = other_half, half + multiply_add(x, x, y * y)
        longest_part = maximum(other_half, longest_part)
        if WORDS_A_RUN and (j + 2) % (4 * WORDS_A_RUN) == 0:
            squared, half, other_half = squared + half + other_half, zero, zero
    # The small constant stands in for squares that underflow.
    length = square_root(squared + half + other_half + 1e-32) * 1.02
    largest, longest = byte_limits if bits == 8 else (32_000.0, math.inf)
    scale = maximum(peak * (1 / largest), length * (1 / _LONGEST))
    scale = maximum(square_root(longest_part + 1e-32) * (1 / longest), scale)
    inverse, per_word, rounder = 1 / scale, 4 if bits == 8 else 2, ROUNDER + offset
    residual = zero
    for word in range((width + per_word - 1) // per_word):
        values, left_over = splat(0, np.int32, lane_count(zero)), zero
        for j in range(min((word + 1) * per_word, width) - 1, word * per_word - 1, -1):
            x = load(points, (j, 0), lane_count(zero)) * inverse
            rounded = x + rounder
            left = x - (rounded - rounder)
            values, left_over = (
                push_value(values, rounded, bits),
                multiply_add(left, left, left_over),
            )
        store(words, (word, 0), values)
        residual += left_over
    return scale, length, square_root(residual) * scale * 1.02
