"""Scoring a tile of rows against a list of units in float32, and how far the scores can be off.

With the row x and the unit w both measured from the codebook's centre, the Euclidean score is

    |w|^2 / 2 - x . w

which is half the squared distance plus a term that is the same for all units. With axes in the
frame, the dot product gives way to an upper bound on it, so that the score is a lower bound.
Scores "by differences" are the metric's own sum over the features. docs/search.md has the bounds.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import LANES, PANEL
from fastsom.kernels.core.integers import (
    HAS_8_BITS,
    HAS_16_BITS,
)
from fastsom.kernels.core.memory import load, load_line, stack_array, store_line
from fastsom.kernels.core.panel import (
    panel_from,
)
from fastsom.kernels.core.simd import (
    Lanes,
    lane_bits,
    lowest_lane,
    maximum,
    minimum,
    splat,
    square_root,
    where,
)
from fastsom.kernels.metrics.exact import (
    L1,
    L2,
)
from fastsom.kernels.search import scorers
from fastsom.kernels.search.frame import ROUNDOFF, Frame, Packed, frame_error
from fastsom.kernels.search.quantization import QuantizedTile, product_error

#: Below this, squares have lost bits to underflow.
SMALLEST = 1e-32
#: Lines are chosen in masks, short of the sign bit. In a list, the place of each entry would depend
#: on the last comparison, and many CPUs hold back all loads until that place is known.
MASK_BITS = 63


class Request(NamedTuple):
    norm: int
    runner_up: bool = False  # find the second best unit too
    by_differences: bool = False  # for Manhattan, Chebyshev and missing values
    missing: bool = False  # skip NaN cells; otherwise their rows are left undecided
    rough: bool = False  # trust the scores: near winners are enough for sorting rows


class Leaders(NamedTuple):
    """In each lane, the three lowest scores, and the units with the first two."""

    scores: np.ndarray  # `(3, LANES)`
    units: np.ndarray  # `(2, LANES)`
    lows: np.ndarray  # `(panels, LANES)`: the lowest score in each panel scored


@inlined
def reset(leaders: Leaders) -> None:
    for rank in range(3):
        store_line(leaders.scores, rank, splat(math.inf, np.float32, LANES))
    for rank in range(2):
        store_line(leaders.units, rank, splat(0, np.int32, LANES))


@inlined
def lines_passing(lines: np.ndarray, base: int, stop: int, threshold: Lanes) -> int:
    """A mask of the lines from `base` that are at most `threshold` in some lane."""
    mask = 0
    for line in range(base, min(base + MASK_BITS, stop)):
        mask |= (lane_bits(load_line(lines, line) <= threshold) != 0) << (line - base)
    return mask


@inlined
def score_panels(
    tile: np.ndarray,
    integers: QuantizedTile | None,
    packed: Packed,
    panels: np.ndarray,
    first: int,
    stop: int,
    request: Request,
    scores: np.ndarray,
    leaders: Leaders,
) -> None:
    """Score `panels[first:stop]` into the matching stretch of `scores`, and update `leaders`.

    The last of each kind of leader is kept only for a runner-up.
    `integers` is the tile in as many bits as `packed` has. None leaves all but the loop for float32
    products out of the compiled code.
    """
    turns, lows = panels[first:stop], leaders.lows[first:stop]
    lines = scores[first * PANEL :]
    if integers is None:
        scorers.score_by_products(tile, packed.values, packed.bias, turns, lines, lows)
    elif HAS_8_BITS and packed.quantized.bits == 8:
        scorers.score_in_8_bits(integers, packed.quantized, packed.bias, turns, lines, lows)
    elif HAS_16_BITS and packed.quantized.bits == 16:
        scorers.score_in_16_bits(integers, packed.quantized, packed.bias, turns, lines, lows)
    elif not request.by_differences:
        scorers.score_by_products(tile, packed.values, packed.bias, turns, lines, lows)
    elif request.norm == L2:
        scorers.score_by_squared_differences(tile, packed.values, packed.bias, turns, lines, lows)
    elif request.norm == L1:
        scorers.score_by_absolute_differences(tile, packed.values, packed.bias, turns, lines, lows)
    else:
        scorers.score_by_largest_difference(tile, packed.values, packed.bias, turns, lines, lows)
    lowest, next_lowest = load_line(leaders.scores, 0), load_line(leaders.scores, 1)
    for turn in range(first, stop):
        low = load_line(leaders.lows, turn)
        lowest, next_lowest = minimum(low, lowest), minimum(maximum(low, lowest), next_lowest)

    # Ranking costs as much as several features, so only panels that hold a leader get it. Of the
    # others, just the lowest score matters: it may be the one that chases the leaders.
    threshold = next_lowest if request.runner_up else lowest
    chaser = splat(math.inf, np.float32, LANES)
    for base in range(first, stop, MASK_BITS):
        chosen = 0
        for turn in range(base, min(base + MASK_BITS, stop)):
            low = load_line(leaders.lows, turn)
            chosen |= (lane_bits(low <= threshold) != 0) << (turn - base)
            chaser = where(low > threshold, minimum(low, chaser), chaser)
        while chosen:
            turn, chosen = base + lowest_lane(chosen), chosen & chosen - 1
            ids = panel_from(packed.ids, panels[np.uint64(turn)] * PANEL, LANES)
            _rank_panel(leaders, scores, turn * PANEL, ids, request.runner_up)
    place = 2 if request.runner_up else 1
    store_line(leaders.scores, place, minimum(chaser, load_line(leaders.scores, place)))


@inlined
def _rank_panel(
    leaders: Leaders, scores: np.ndarray, line: int, ids: tuple, runner_up: bool
) -> None:
    best, best_unit = load_line(leaders.scores, 0), load_line(leaders.units, 0)
    if runner_up:
        second, third = load_line(leaders.scores, 1), load_line(leaders.scores, 2)
        second_unit = load_line(leaders.units, 1)
        for i in range(PANEL):
            score = load_line(scores, line + i)
            second_unit = where(score < second, ids[i], second_unit)
            second_unit = where(score < best, best_unit, second_unit)
            best_unit = where(score < best, ids[i], best_unit)
            third = minimum(maximum(score, second), third)
            second = minimum(maximum(score, best), second)
            best = minimum(score, best)
        store_line(leaders.scores, 1, second)
        store_line(leaders.scores, 2, third)
        store_line(leaders.units, 1, second_unit)
    else:
        second = load_line(leaders.scores, 1)
        for i in range(PANEL):
            score = load_line(scores, line + i)
            best_unit = where(score <= best, ids[i], best_unit)
            second = minimum(maximum(score, best), second)
            best = minimum(score, best)
        store_line(leaders.scores, 1, second)
    store_line(leaders.scores, 0, best)
    store_line(leaders.units, 0, best_unit)


@inlined
def score_slack(
    score: Lanes, radius: Lanes, frame: Frame, request: Request, rescores: bool
) -> Lanes:
    """How much more than `score` a unit can score, and yet be as near as the one that scored it.

    `radius` is each row's length in the frame.
    """
    n_axes, n_features = frame.axes.shape
    error = frame_error(frame)
    if request.by_differences:
        drift = centring_error(radius, n_features) + 2 * frame.rounding
        if request.norm == L2:
            drift *= drift + square_root(score) * 3
        return score * (4 * error) + drift + SMALLEST
    # No unit farther than this from the centre can be among the two nearest.
    reach = minimum(radius * 2 + (frame.inner_radius + 2 * frame.rounding), frame.outer_radius)
    slack = (radius * (2 + 2 * math.sqrt(n_axes)) + reach) * reach * error + SMALLEST
    slack += (radius + (frame.outer_radius + frame.rounding)) * (2 * frame.rounding)
    # A rescored unit's score comes from a distance, less the row's own squared length.
    return slack + radius * radius * (2 * error) if rescores else slack


@inlined
def integer_slack(tile: QuantizedTile, packed: Packed, leaders: Leaders, last: int) -> Lanes:
    """How far the leaders' integer scores can be below their float32 ones."""
    scales, largest = packed.quantized.unit_scales, stack_array(np.float32, (LANES,))
    for lane in range(LANES):
        first, second = max(leaders.units[0, lane], 0), max(leaders.units[last, lane], 0)
        largest[lane] = max(scales[np.uint64(first)], scales[np.uint64(second)])
    return product_error(tile, packed.quantized) * load(largest, 0, LANES) * 2


@inlined
def centring_error(length: Lanes, n_features: int) -> Lanes:
    """Framing moves a point by a roundoff of its length. This bounds that in any of the norms."""
    return length * (8 * ROUNDOFF * math.sqrt(n_features))
