"""Scoring a tile of rows against a list of units in float32, and how far the scores can be off.

For rows x near a pivot m, the Euclidean score of unit w is

    |w - m|^2 / 2 - (x - m) . (w - centre)

which is half the squared distance plus a term that is the same for all units. With axes in the
frame, the dot product gives way to an upper bound on it, so that the score is a lower bound.
Scores "by gaps" are the metric's own sum over the features. docs/search.md derives the bounds.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.compiler import inlined, subroutine
from fastsom.kernels.cpu import LANES, PANEL
from fastsom.kernels.frame import ROUNDOFF, Frame, Shortlists, sum_error
from fastsom.kernels.memory import load, store
from fastsom.kernels.metrics import EUCLIDEAN, MANHATTAN
from fastsom.kernels.panel import (
    add_absolute_gaps,
    add_observed_squared_gaps,
    add_products,
    keep_largest_gaps,
    listed,
    panel_from,
    spaced,
    zero_panel,
)
from fastsom.kernels.simd import Lanes, maximum, minimum, multiply_add, splat, square_root, where

#: Below this, squares have lost bits to underflow.
SMALLEST = 1e-32


class Request(NamedTuple):
    metric: int
    runner_up: bool = False  # find the second best unit too
    by_gaps: bool = False  # for Manhattan, Chebyshev and missing values
    missing: bool = False  # skip NaN cells; otherwise their rows are left undecided
    rough: bool = False  # trust the scores: near winners are enough for grouping rows


class Leaders(NamedTuple):
    """In each lane, the three lowest scores, and the units with the first two."""

    scores: np.ndarray  # `(3, LANES)`
    units: np.ndarray  # `(2, LANES)`


@subroutine
def score_tile(
    tile: np.ndarray,
    units: np.ndarray,
    lists: Shortlists,
    pivot: int,
    length: int,
    request: Request,
    scores: np.ndarray,
    leaders: Leaders,
) -> None:
    """Fill `scores[:length]` and `leaders`; the last of each kind only for a runner-up."""
    width = units.shape[1]
    best = second = third = splat(math.inf, np.float32, LANES)
    best_unit = second_unit = splat(0, np.int32, LANES)
    for slot in range(0, length, PANEL):
        starts = listed(lists.units, (pivot, slot), width)
        sums = panel_from(lists.bias, (pivot, slot), LANES)
        if not request.by_gaps:
            for j in range(width):
                sums = add_products(sums, load(tile, (j, 0), LANES), units, starts, j)
        elif request.metric == EUCLIDEAN:
            for j in range(width):
                sums = add_observed_squared_gaps(sums, load(tile, (j, 0), LANES), units, starts, j)
        elif request.metric == MANHATTAN:
            for j in range(width):
                sums = add_absolute_gaps(sums, load(tile, (j, 0), LANES), units, starts, j)
        else:
            for j in range(width):
                sums = keep_largest_gaps(sums, load(tile, (j, 0), LANES), units, starts, j)

        names = panel_from(lists.units, (pivot, slot), LANES)
        if request.runner_up:
            for i in range(PANEL):
                score = sums[i]
                store(scores, (slot + i, 0), score)
                second_unit = where(score < second, names[i], second_unit)
                second_unit = where(score < best, best_unit, second_unit)
                best_unit = where(score < best, names[i], best_unit)
                third = minimum(maximum(score, second), third)
                second = minimum(maximum(score, best), second)
                best = minimum(score, best)
        else:
            for i in range(PANEL):
                score = sums[i]
                store(scores, (slot + i, 0), score)
                best_unit = where(score <= best, names[i], best_unit)
                second = minimum(maximum(score, best), second)
                best = minimum(score, best)
    store(leaders.scores, (0, 0), best)
    store(leaders.scores, (1, 0), second)
    store(leaders.scores, (2, 0), third)
    store(leaders.units, (0, 0), best_unit)
    store(leaders.units, (1, 0), second_unit)


@inlined
def reduce_tile(tile: np.ndarray, squared: Lanes, axes: np.ndarray, reduced: np.ndarray) -> None:
    """Each row's coordinates on the axes, then an upper bound on the length of the rest."""
    n_axes, n_features = axes.shape
    rest = squared * (1 + (2 + 2 * math.sqrt(n_axes)) * sum_error(n_features))
    for axis in range(0, n_axes, PANEL):
        starts = spaced(axis * n_features, n_features, PANEL)
        sums = zero_panel(np.float32, LANES)
        for j in range(n_features):
            sums = add_products(sums, load(tile, (j, 0), LANES), axes, starts, j)
        for i in range(PANEL):
            store(reduced, (axis + i, 0), sums[i])
            rest -= sums[i] * sums[i]
    store(reduced, (n_axes, 0), square_root(maximum(rest, 0) + SMALLEST) * -1)


@inlined
def score_slack(
    score: Lanes, radius: Lanes, frame: Frame, lists: Shortlists, pivot: int, request: Request
) -> Lanes:
    """How much more than `score` a unit can score, and yet be as near as the one that scored it."""
    n_axes, n_features = frame.axes.shape
    error = sum_error(n_features)
    if request.by_gaps:
        # Centring moves a row and a unit by a roundoff of their lengths, in any of the norms.
        blur = radius * (8 * ROUNDOFF * math.sqrt(n_features))
        if request.metric == EUCLIDEAN:
            blur *= blur + square_root(score) * 3
        return score * (4 * error) + blur + SMALLEST
    # No unit farther than `reach` from the pivot can be among the two nearest.
    reach = radius * 2 + lists.extent[pivot, 1]
    length = reach + lists.extent[pivot, 0]
    sums = (radius * length * (2 + 2 * math.sqrt(n_axes)) + reach * reach) * error
    return sums + length * reach * (8 * ROUNDOFF) + SMALLEST


@inlined
def shared_term(tile: np.ndarray, squared: Lanes, lists: Shortlists, pivot: int) -> Lanes:
    """Half the squared distance minus the Euclidean score. The tile holds `pivot - row`."""
    term = squared * 0.5
    if lists.extent[pivot, 0] > 0:
        for j in range(lists.framed.shape[1]):
            term = multiply_add(load(tile, (j, 0), LANES), -lists.framed[pivot, j], term)
    return term
