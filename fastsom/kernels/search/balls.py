"""Balls: groups of similar units, which a tile of rows can rule out from their centre alone.

A unit within rho of a centre c is at least |x - c| - rho from the row x. So once x has a unit at
distance u, it can skip every panel of that ball whose radius rho is less than |x - c| - u.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import LANES, PANEL
from fastsom.kernels.core.memory import load_line, store_line
from fastsom.kernels.core.simd import (
    Lanes,
    lane_bits,
    lowest_lane,
    maximum,
    multiply_add,
    splat,
    square_root,
    where,
)
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.metrics.exact import (
    L2,
)
from fastsom.kernels.search.frame import Frame, Packed, frame_error
from fastsom.kernels.search.quantization import QuantizedTile
from fastsom.kernels.search.scores import (
    MASK_BITS,
    SMALLEST,
    Leaders,
    Request,
    centring_error,
    lines_passing,
    reset,
    score_panels,
)


class Balls(NamedTuple):
    centres: Packed  # in the same space as the frame's points
    first_panel: np.ndarray  # `(balls + 1,)`: where each ball starts among the frame's panels
    radius: np.ndarray  # for each panel, the farthest that one of its units is from its centre


_NO_POINTS = Packed(
    np.empty((0, 0, PANEL), np.float32), np.empty(0, np.int32), np.empty(0, np.float32)
)
NO_BALLS = Balls(_NO_POINTS, np.zeros(1, np.int64), np.empty(0, np.float32))


class Selection(NamedTuple):
    """One thread's work space for choosing panels."""

    centre_panels: np.ndarray
    centre_scores: np.ndarray  # `(centres' slots, LANES)`
    panels: np.ndarray  # the result


@inlined
def new_selection(team: Team, n_centre_panels: int, panels: np.ndarray) -> Selection:
    centre_panels = scratch(team, np.uint32, (n_centre_panels,))
    for panel in range(n_centre_panels):
        centre_panels[panel] = panel
    centre_scores = scratch(team, np.float32, (n_centre_panels * PANEL, LANES))
    return Selection(centre_panels, centre_scores, panels)


@inlined
def select_home_panels(
    tile: np.ndarray,
    integers: QuantizedTile,
    balls: Balls,
    decidable: Lanes,
    request: Request,
    selection: Selection,
    leaders: Leaders,
) -> int:
    """List the panels of each ball whose centre is nearest to some row; return their number."""
    every, scores = selection.centre_panels, selection.centre_scores
    nearest_only = Request(request.norm, False, request.by_differences, request.missing, True)
    reset(leaders)
    score_panels(
        tile, integers, balls.centres, every, 0, every.shape[0], nearest_only, scores, leaders
    )
    least = where(decidable, load_line(leaders.scores, 0), math.nan)
    n_balls, n_panels = balls.first_panel.shape[0] - 1, 0
    for base in range(0, n_balls, MASK_BITS):
        chosen = lines_passing(scores, base, n_balls, least)
        while chosen:
            ball, chosen = base + lowest_lane(chosen), chosen & chosen - 1
            for panel in range(balls.first_panel[ball], balls.first_panel[ball + 1]):
                selection.panels[np.uint64(n_panels)] = panel
                n_panels += 1
            store_line(scores, ball, splat(math.nan, np.float32, LANES))  # Done.
    return n_panels


@inlined
def select_other_panels(
    balls: Balls,
    threshold: Lanes,
    radius: Lanes,
    frame: Frame,
    request: Request,
    selection: Selection,
    n_panels: int,
) -> int:
    """Also list the panels in which a unit could score `threshold` or less; NaN lanes are idle."""
    n_axes, n_features = frame.axes.shape
    error = frame_error(frame) * (8 + 8 * math.sqrt(n_axes))
    # A point at distance t scores at most `(quadratic * t + linear) * t + constant`.
    quadratic, linear, constant = 0.0, 0.0, splat(SMALLEST, np.float32, LANES)
    extent = radius + frame.outer_radius
    if not request.by_differences:
        margin = extent * extent * error + SMALLEST
        quadratic, constant = 0.5, margin - radius * radius * 0.5
        limit = square_root(maximum(0, (threshold + margin) * 2 + radius * radius))
    elif request.norm == L2:
        quadratic, limit = 1 + error, square_root(threshold) + centring_error(extent, n_features)
    else:
        linear, limit = 1 + error, threshold + centring_error(extent, n_features)

    n_balls, reach = balls.first_panel.shape[0] - 1, (limit, quadratic, linear, constant)
    for base in range(0, n_balls, MASK_BITS):
        chosen = 0
        for ball in range(base, min(base + MASK_BITS, n_balls)):
            rho = balls.radius[np.uint64(balls.first_panel[np.uint64(ball)])]
            chosen |= _reaches(load_line(selection.centre_scores, ball), rho, reach) << (
                ball - base
            )
        while chosen:
            ball, chosen = base + lowest_lane(chosen), chosen & chosen - 1
            first, score = balls.first_panel[ball], load_line(selection.centre_scores, ball)
            count = 0  # The radii fall, so it is the first panels that pass.
            for panel in range(first, balls.first_panel[ball + 1]):
                selection.panels[np.uint64(n_panels + panel - first)] = panel
                count += _reaches(score, balls.radius[np.uint64(panel)], reach)
            n_panels += count
    return n_panels


@inlined
def _reaches(centre_score: Lanes, rho: float, reach: tuple) -> bool:
    limit, quadratic, linear, constant = reach
    t = limit + rho
    highest = multiply_add(multiply_add(t, quadratic, linear), t, constant)
    return lane_bits(centre_score <= highest) != 0
