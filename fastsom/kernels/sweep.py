"""The winner search's kernel: score a tile of rows, then settle close calls by exact distances."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.compiler import inlined
from fastsom.kernels.cpu import FLOATS, LANES, PANEL
from fastsom.kernels.frame import Frame
from fastsom.kernels.memory import CACHE_LINE, load, prefetch, stack_array, store
from fastsom.kernels.patches import (
    NO_PATCHES,
    Patches,
    Selection,
    select_home_panels,
    select_other_panels,
)
from fastsom.kernels.scores import (
    SMALLEST,
    Leaders,
    Request,
    reduce_tile,
    reset,
    score_panels,
    score_slack,
)
from fastsom.kernels.settle import Contest, mark_challengers, measure_challengers, measure_leaders
from fastsom.kernels.simd import (
    Lanes,
    convert,
    lane_bits,
    minimum,
    multiply_add,
    splat,
    square_root,
    where,
)
from fastsom.kernels.team import Team, add_atomically, scratch
from fastsom.kernels.threads import NANOSECONDS_PER_LAUNCH, parallel
from fastsom.kernels.tiles import load_tile

#: Slots of the tally: tiles with an undecided row, row-unit pairs scored, challengers measured.
UNDECIDED, SCORED, MEASURED = range(3)
#: The time of one multiply-add in one lane of the register tile, on a typical core.
NANOSECONDS_PER_PRODUCT = 0.16 / FLOATS
#: Beyond this squared length in the frame, a row's scores could overflow.
_FARTHEST = 1e30


class RowOrder(NamedTuple):
    """An order of the rows that puts similar ones together, within chunks of neighbours."""

    rows: np.ndarray  # empty: the rows as they stand
    chunk: int  # a multiple of LANES


AS_THEY_STAND = RowOrder(np.empty(0, np.uint32), 0)


class Found(NamedTuple):
    unit: np.ndarray  # `(rows, 1 or 2)`; -1 for a row with a bad cell, or too far away to score
    distance: np.ndarray  # like `unit`, or with no rows when it is not wanted
    tally: np.ndarray


def scoring_nanoseconds(n_units: float, width: int) -> float:
    """About how long one core takes to score one row against units of `width` values."""
    return n_units * (width + 3) * NANOSECONDS_PER_PRODUCT


def sweep(
    X: np.ndarray,
    frame: Frame,
    request: Request,
    distances: bool = False,
    patches: Patches = NO_PATCHES,
    order: RowOrder = AS_THEY_STAND,
) -> Found:
    """The nearest units to the rows of X, which is `frozen` in the codebook's dtype."""
    n_rows, n_features = X.shape
    count = 1 + request.runner_up
    found = Found(
        np.empty((n_rows, count), np.intp),
        np.empty((n_rows if distances else 0, count)),
        np.zeros(3, np.int64),
    )
    row_cost = scoring_nanoseconds(*frame.units.points.shape) * (1 + 2 * request.by_gaps)
    tile_cost = LANES * (row_cost + 0.3 * n_features + 5)
    per_task = 1 + int(40_000 / tile_cost)
    if order.chunk:  # Threads that shared a chunk would write to the same cache lines.
        per_task = min(order.chunk // LANES, 1 + int(2 * NANOSECONDS_PER_LAUNCH / tile_cost))
    n_tasks = -(-(len(order.rows) or n_rows) // (LANES * per_task))
    _sweep(n_tasks, per_task * tile_cost, X, order.rows, per_task, frame, patches, request, found)
    return found


@parallel
def _sweep(
    team: Team,
    X: np.ndarray,
    order: np.ndarray,
    tiles_per_task: int,
    frame: Frame,
    patches: Patches,
    request: Request,
    found: Found,
) -> None:
    n_rows = order.shape[0] if order.shape[0] else X.shape[0]
    n_axes, n_features = frame.axes.shape
    n_slots, n_centre_slots = frame.units.order.shape[0], patches.centres.order.shape[0]
    last = 1 if request.runner_up else 0
    wants_distances = found.distance.shape[0] > 0
    signed_scale = frame.scale if request.by_gaps else -frame.scale

    whole = scratch(team, np.float32, (n_features + FLOATS, LANES))
    tile = scratch(team, np.float32, (n_axes + 1, LANES)) if n_axes else whole
    scores = scratch(team, np.float32, (n_slots, LANES))
    marks = scratch(team, np.int64, (n_slots + 1,))
    every_panel = scratch(team, np.uint32, (n_slots // PANEL,))
    for panel in range(n_slots // PANEL):
        every_panel[panel] = panel
    selection = Selection(
        scratch(team, np.float32, (n_centre_slots, LANES)),
        scratch(team, np.uint32, (n_centre_slots + 1,)),
        scratch(team, np.uint32, (n_slots // PANEL + 1,)) if n_centre_slots else every_panel,
    )
    rows = stack_array(np.uint32, (LANES,))
    squared_lengths = stack_array(np.float32, (LANES,))
    leaders = Leaders(stack_array(np.float32, (3, LANES)), stack_array(np.int32, (2, LANES)))
    units, distances = stack_array(np.int32, (2, LANES)), stack_array(np.float64, (2, LANES))
    contest = Contest(request.metric, X, frame.codebook, rows, units, distances)
    undecided = scored = measured = 0

    for task in team:
        start = task * tiles_per_task * LANES
        for first in range(start, min(start + tiles_per_task * LANES, n_rows), LANES):
            _choose_rows(X, order, first, n_rows, rows)
            load_tile(X, rows, frame.centre, np.int64(0), signed_scale, whole, squared_lengths)
            squared = load(squared_lengths, 0, LANES)
            if request.missing:
                squared = _observed_squared_lengths(whole, n_features)
            decidable = squared < _FARTHEST
            radius = square_root(squared + SMALLEST)
            if n_axes:
                reduce_tile(whole, squared, frame.axes, tile)

            # With patches, the nearest ones come first, and set a bar for the others to beat.
            n_done, n_panels = 0, n_slots // PANEL
            if n_centre_slots:
                reset(leaders)
                score_panels(
                    tile,
                    patches.centres,
                    every_panel,
                    np.int64(0),
                    n_centre_slots // PANEL,
                    request,
                    selection.centre_scores,
                    leaders,
                )
                nearest = where(decidable, load(leaders.scores, (0, 0), LANES), math.nan)
                n_panels = select_home_panels(patches, nearest, selection)
            reset(leaders)
            for round in range(2):
                score_panels(
                    tile,
                    frame.units,
                    selection.panels,
                    np.int64(n_done),
                    n_panels,
                    request,
                    scores,
                    leaders,
                )
                bar = load(leaders.scores, (last, 0), LANES)
                slack = score_slack(bar, radius, frame, request)
                if n_axes and not request.rough:
                    # Scores are only lower bounds here, so the bar is the leader's true score.
                    _measure_new_leaders(contest, leaders, decidable, last, round == 0)
                    gap = convert(load(distances, (last, 0), LANES) * frame.scale, np.float32)
                    bar = (gap * gap - squared) * 0.5
                    bar = where(load(leaders.scores, (last, 0), LANES) < math.inf, bar, math.inf)
                bar = where(decidable, minimum(bar + slack, 3e38), math.nan)
                if round or not n_centre_slots:
                    break
                n_done = n_panels
                n_panels = select_other_panels(
                    patches, bar, radius, frame, request, selection, n_done
                )
            scored += n_panels * PANEL * LANES

            # In most lanes no other score comes near the leaders', and they stand as they are.
            chased = lane_bits(load(leaders.scores, (last + 1, 0), LANES) <= bar)
            if request.rough or not n_axes:
                store(units, (0, 0), load(leaders.units, (0, 0), LANES))
                store(units, (1, 0), load(leaders.units, (1, 0), LANES))
                level = (
                    load(leaders.scores, (1, 0), LANES)
                    <= load(leaders.scores, (0, 0), LANES) + slack
                )
                wanted = lane_bits(decidable) & (
                    -1 if wants_distances else chased | lane_bits(level)
                )
                if wanted and not request.rough:
                    measure_leaders(contest, wanted, np.int64(last))
            if chased and not request.rough:
                n_marks = mark_challengers(
                    scores, selection.panels, n_panels, frame.units.order, bar, marks
                )
                measured += measure_challengers(contest, marks, n_marks, np.int64(last))

            undecided += lane_bits(decidable) != (1 << LANES) - 1
            for rank in range(last + 1):
                store(units, (rank, 0), where(decidable, load(units, (rank, 0), LANES), -1))
                for lane in range(LANES):
                    found.unit[rows[lane], rank] = units[rank, lane]
                if wants_distances:
                    for lane in range(LANES):
                        found.distance[rows[lane], rank] = distances[rank, lane]

    add_atomically(found.tally, UNDECIDED, undecided)
    add_atomically(found.tally, SCORED, scored)
    add_atomically(found.tally, MEASURED, measured)


@inlined
def _choose_rows(
    X: np.ndarray, order: np.ndarray, first: int, n_rows: int, rows: np.ndarray
) -> None:
    """Put a tile's rows into `rows`; a short tile repeats the last. Start fetching the next."""
    if not order.shape[0]:
        for lane in range(LANES):
            rows[lane] = min(first + lane, n_rows - 1)
        return
    store(rows, 0, load(order, first, LANES))
    if X.shape[1] > 8:
        for place in range(first + LANES, min(first + 2 * LANES, n_rows)):
            row = order[np.uint64(place)]
            for j in range(0, min(X.shape[1], 128) + 15, CACHE_LINE // 4):
                prefetch(X, (row, j))


@inlined
def _observed_squared_lengths(tile: np.ndarray, n_features: int) -> Lanes:
    """Squared lengths over the features that are not NaN; NaN in a lane that has none."""
    total = splat(0, np.float32, LANES)
    unseen = splat(math.nan, np.float32, LANES)
    for j in range(n_features):
        x = load(tile, (j, 0), LANES)
        total = where(x == x, multiply_add(x, x, total), total)
        unseen = where(x == x, 0, unseen)
    return total + unseen


@inlined
def _measure_new_leaders(
    contest: Contest, leaders: Leaders, decidable: Lanes, last: int, afresh: bool
) -> None:
    """Copy the leaders into the contest and measure them, in the lanes where they changed."""
    first, second = load(leaders.units, (0, 0), LANES), load(leaders.units, (1, 0), LANES)
    changed = decidable
    if not (afresh or last):
        changed = decidable & (first != load(contest.units, (0, 0), LANES))
    store(contest.units, (0, 0), first)
    store(contest.units, (1, 0), second)
    measure_leaders(contest, lane_bits(changed), np.int64(last))
