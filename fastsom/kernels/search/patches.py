"""Patches: groups of similar units, which a tile of rows can rule out from their centre alone.

A unit within rho of a centre c is at least |x - c| - rho from the row x. So once x has a unit at
distance u, it can skip every panel of that patch whose radius rho is less than |x - c| - u.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import LANES, PANEL
from fastsom.kernels.core.memory import load, store
from fastsom.kernels.core.simd import (
    Lanes,
    lane_bits,
    maximum,
    multiply_add,
    splat,
    square_root,
    where,
)
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.distances.metrics import EUCLIDEAN
from fastsom.kernels.search.frame import Frame, Roster, sum_error
from fastsom.kernels.search.scores import (
    SMALLEST,
    Leaders,
    Request,
    centring_blur,
    reset,
    score_panels,
)


class Patches(NamedTuple):
    centres: Roster  # in the same space as the frame's points
    first_panel: np.ndarray  # `(patches + 1,)`: where each patch starts among the frame's panels
    radius: np.ndarray  # for each panel, the farthest that one of its units is from its centre


_NO_POINTS = Roster(
    np.empty((0, 0, PANEL), np.float32), np.empty(0, np.int32), np.empty(0, np.float32)
)
NO_PATCHES = Patches(_NO_POINTS, np.zeros(1, np.int64), np.empty(0, np.float32))


class Selection(NamedTuple):
    """One thread's work space for choosing panels."""

    centre_panels: np.ndarray
    centre_scores: np.ndarray  # `(centres' slots, LANES)`
    patches: np.ndarray
    panels: np.ndarray  # the result


@inlined
def new_selection(team: Team, n_centre_panels: int, panels: np.ndarray) -> Selection:
    centre_panels = scratch(team, np.uint32, (n_centre_panels,))
    for panel in range(n_centre_panels):
        centre_panels[panel] = panel
    n_slots = n_centre_panels * PANEL
    centre_scores = scratch(team, np.float32, (n_slots, LANES))
    return Selection(centre_panels, centre_scores, scratch(team, np.uint32, (n_slots + 1,)), panels)


@inlined
def select_home_panels(
    tile: np.ndarray,
    patches: Patches,
    decidable: Lanes,
    request: Request,
    selection: Selection,
    leaders: Leaders,
) -> int:
    """List the panels of each patch whose centre is nearest to some row; return their number."""
    every, scores = selection.centre_panels, selection.centre_scores
    nearest_only = Request(request.metric, False, request.by_gaps, request.missing, True)
    reset(leaders)
    score_panels(
        tile,
        patches.centres,
        every,
        0,
        every.shape[0],
        nearest_only,
        request.metric,
        scores,
        leaders,
    )
    nearest = where(decidable, load(leaders.scores, (0, 0), LANES), math.nan)
    n_chosen = n_panels = 0
    for patch in range(patches.first_panel.shape[0] - 1):
        selection.patches[np.uint64(n_chosen)] = patch
        n_chosen += lane_bits(load(selection.centre_scores, (patch, 0), LANES) <= nearest) != 0
    for i in range(n_chosen):
        patch = selection.patches[i]
        for panel in range(patches.first_panel[patch], patches.first_panel[patch + 1]):
            selection.panels[np.uint64(n_panels)] = panel
            n_panels += 1
        store(selection.centre_scores, (patch, 0), splat(math.nan, np.float32, LANES))  # Done.
    return n_panels


@inlined
def select_other_panels(
    patches: Patches,
    bar: Lanes,
    radius: Lanes,
    frame: Frame,
    request: Request,
    selection: Selection,
    n_panels: int,
) -> int:
    """Go on to list the panels in which a unit could score `bar` or less; NaN marks idle lanes."""
    n_axes, n_features = frame.axes.shape
    error = sum_error(n_features) * (8 + 8 * math.sqrt(n_axes))
    # A point at distance t scores at most `(quadratic * t + linear) * t + constant`.
    quadratic, linear, constant = 0.0, 0.0, splat(SMALLEST, np.float32, LANES)
    extent = radius + frame.span
    if not request.by_gaps:
        margin = extent * extent * error + SMALLEST
        quadratic, constant = 0.5, margin - radius * radius * 0.5
        limit = square_root(maximum(0, (bar + margin) * 2 + radius * radius))
    elif request.metric == EUCLIDEAN:
        quadratic, limit = 1 + error, square_root(bar) + centring_blur(extent, n_features)
    else:
        linear, limit = 1 + error, bar + centring_blur(extent, n_features)

    n_chosen = 0
    for patch in range(patches.first_panel.shape[0] - 1):
        t = limit + patches.radius[np.uint64(patches.first_panel[patch])]
        highest = multiply_add(multiply_add(t, quadratic, linear), t, constant)
        selection.patches[np.uint64(n_chosen)] = patch
        n_chosen += lane_bits(load(selection.centre_scores, (patch, 0), LANES) <= highest) != 0
    for i in range(n_chosen):
        patch = selection.patches[i]
        score = load(selection.centre_scores, (patch, 0), LANES)
        for panel in range(patches.first_panel[patch], patches.first_panel[patch + 1]):
            t = limit + patches.radius[np.uint64(panel)]
            highest = multiply_add(multiply_add(t, quadratic, linear), t, constant)
            selection.panels[np.uint64(n_panels)] = panel
            n_panels += lane_bits(score <= highest) != 0
    return n_panels
