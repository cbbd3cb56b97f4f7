"""The winner search's kernel: score a tile of rows, then settle close calls by exact distances."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import LANES, PANEL
from fastsom.kernels.core.memory import load, load_line, store
from fastsom.kernels.core.simd import (
    Lanes,
    lane_bits,
    multiply_add,
    splat,
    square_root,
    where,
)
from fastsom.kernels.core.team import Team, add_atomically, scratch
from fastsom.kernels.core.threads import NANOSECONDS_PER_LAUNCH, parallel, thread_count
from fastsom.kernels.core.tiles import load_tile
from fastsom.kernels.metrics.exact import Form
from fastsom.kernels.search import costs
from fastsom.kernels.search.balls import (
    NO_BALLS,
    Balls,
    new_selection,
    select_home_panels,
    select_other_panels,
)
from fastsom.kernels.search.frame import FEATURES_AT_A_TIME, Frame
from fastsom.kernels.search.projection import project_tile
from fastsom.kernels.search.quantization import QuantizedTile, quantize_tile
from fastsom.kernels.search.refine import Exact
from fastsom.kernels.search.rescoring import forget, rescore_candidates, rescore_leaders
from fastsom.kernels.search.scores import (
    SMALLEST,
    Request,
    integer_slack,
    reset,
    score_panels,
    score_slack,
)
from fastsom.kernels.search.workspace import (
    ALL_LANES,
    FARTHEST,
    adopt_leaders,
    new_leaders,
    new_workspace,
    refine,
    report,
    rows_from,
    threshold_for,
)

#: Slots of the counters: tiles with an undecided row, row-unit pairs scored, candidates measured.
UNDECIDED, SCORED, MEASURED = range(3)


class RowOrder(NamedTuple):
    """An order of the rows that puts similar ones together, within chunks of neighbours."""

    rows: np.ndarray  # empty: the rows as they stand
    chunk: int  # a multiple of LANES


AS_THEY_STAND = RowOrder(np.empty(0, np.uint32), 0)


class Found(NamedTuple):
    unit: np.ndarray  # `(rows, 1 or 2)`; -1 for a row with a bad cell, or too far away to score
    distance: np.ndarray  # like `unit`, or with no rows when it is not wanted
    counters: np.ndarray


def empty_winners(n_rows: int, count: int, distances: bool) -> tuple[np.ndarray, np.ndarray]:
    return np.empty((n_rows, count), np.intp), np.empty((n_rows if distances else 0, count))


def sweep(
    X: np.ndarray,
    frame: Frame,
    request: Request,
    distances: bool = False,
    balls: Balls = NO_BALLS,
    order: RowOrder = AS_THEY_STAND,
    into: tuple[np.ndarray, np.ndarray] | None = None,
    exact: Exact | None = None,
) -> Found:
    """The nearest units to the rows of X, which is `frozen` in the codebook's dtype.

    They and their distances go `into` the given arrays, if there are any. Distances are
    measured on `exact`, if X and the frame only stand in for that.
    """
    n_rows, n_features = X.shape
    unit, distance = into or empty_winners(n_rows, 1 + request.runner_up, distances)
    found = Found(unit, distance, np.zeros(3, np.int64))
    row_cost = costs.scoring(
        len(frame.units.ids), frame.units.values.shape[1], frame.units.quantized.bits
    ) * (1 + 2 * request.by_differences)
    tile_cost = LANES * (row_cost + 0.3 * n_features + 5)
    per_task = max(1, min(int(2_000_000 / tile_cost), n_rows // (6 * LANES * thread_count())))
    if order.chunk:  # Threads that shared a chunk would write to the same cache lines.
        per_task = min(order.chunk // LANES, 1 + int(2 * NANOSECONDS_PER_LAUNCH / tile_cost))
    n_tasks = -(-(len(order.rows) or n_rows) // (LANES * per_task))
    exact = exact or Exact(Form(request.norm), X, frame.codebook)
    _sweep(
        n_tasks, per_task * tile_cost, X, exact, order.rows, per_task, frame, balls, request, found
    )
    return found


@parallel
def _sweep(
    team: Team,
    X: np.ndarray,
    exact: Exact,
    order: np.ndarray,
    tiles_per_task: int,
    frame: Frame,
    balls: Balls,
    request: Request,
    found: Found,
) -> None:
    n_rows = order.shape[0] if order.shape[0] else X.shape[0]
    n_axes, n_features = frame.axes.shape
    n_every, n_centre_panels = frame.units.values.shape[0], balls.centres.values.shape[0]
    last = found.unit.shape[1] - 1
    signed_scale = frame.scale if request.by_differences else -frame.scale

    bits, width = frame.units.quantized.bits, frame.units.values.shape[1]
    rescores = (n_axes > 0 or bits == 8) and not request.rough

    work = new_workspace(team, exact, n_every, width)
    tile, squared_lengths, panels, scores, _, leaders, nearest = work
    run = scratch(team, np.float32, (FEATURES_AT_A_TIME, LANES))
    words = scratch(team, np.int32, (frame.units.quantized.words.shape[1], LANES))
    integers = QuantizedTile(words, scratch(team, np.float32, (4, LANES)))
    selection = new_selection(team, n_centre_panels, panels)
    best = new_leaders(team, 0) if rescores else leaders
    undecided = scored = measured = 0

    for task in team:
        start = task * tiles_per_task * LANES
        for first in range(start, min(start + tiles_per_task * LANES, n_rows), LANES):
            if order.shape[0]:
                store(nearest.rows, 0, load(order, first, LANES))
                store(nearest.rows, LANES, load(order, min(first + LANES, n_rows - LANES), LANES))
            else:
                rows_from(first, n_rows, nearest.rows)
            if n_axes:
                squared = project_tile(X, nearest.rows, frame, run, tile)
            else:
                squared = load_tile(X, nearest.rows, frame.centre, signed_scale, 0, width, tile)
            if request.missing:
                squared = _observed_squared_lengths(tile, n_features)
            decidable = squared < FARTHEST
            radius = square_root(squared + SMALLEST)
            if bits:
                quantize_tile(tile, width, bits, integers)

            # With balls, the nearest ones come first, and set a threshold for the others to pass.
            n_done, n_panels = 0, n_every
            if n_centre_panels:
                n_panels = select_home_panels(
                    tile, integers, balls, decidable, request, selection, leaders
                )
            reset(leaders)
            if rescores:
                forget(best)
                store(squared_lengths, 0, squared)
            for turn in range(2):
                score_panels(
                    tile, integers, frame.units, panels, n_done, n_panels, request, scores, leaders
                )
                if rescores:
                    rescore_leaders(X, frame, work, decidable, last, best)
                score = load_line(best.scores, last)
                slack = score_slack(score, radius, frame, request, rescores)
                if bits and not (rescores or request.rough):
                    slack += integer_slack(integers, frame.units, leaders, last)
                threshold = threshold_for(score, slack, decidable)
                if turn or not n_centre_panels:
                    break
                n_done = n_panels
                n_panels = select_other_panels(
                    balls, threshold, radius, frame, request, selection, n_done
                )

            if rescores:
                measured += rescore_candidates(X, frame, work, n_panels, threshold, best)
                threshold = threshold_for(load_line(best.scores, last), slack, decidable)
            if request.rough:
                adopt_leaders(leaders, nearest)
            else:
                ids, wanted = frame.units.ids, found.distance.shape[0] > 0
                measured += refine(work, best, ids, n_panels, threshold, slack, last, wanted)
            report(nearest, decidable, found.unit, found.distance)
            scored += n_panels * PANEL * LANES
            undecided += lane_bits(decidable) != ALL_LANES

    add_atomically(found.counters, UNDECIDED, undecided)
    add_atomically(found.counters, SCORED, scored)
    add_atomically(found.counters, MEASURED, measured)


@inlined
def _observed_squared_lengths(tile: np.ndarray, n_features: int) -> Lanes:
    """Squared lengths over the features that are not NaN; NaN in a lane that has none."""
    total = splat(0, np.float32, LANES)
    unseen = splat(math.nan, np.float32, LANES)
    for j in range(n_features):
        x = load_line(tile, j)
        total = where(x == x, multiply_add(x, x, total), total)
        unseen = where(x == x, 0, unseen)
    return total + unseen
