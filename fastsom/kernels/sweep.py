"""The winner search's kernel: score a tile of rows, then settle close calls by exact distances."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.compiler import inlined, subroutine
from fastsom.kernels.cpu import FLOATS, LANES
from fastsom.kernels.frame import Frame, Shortlists, radius_level, sum_error
from fastsom.kernels.memory import CACHE_LINE, load, prefetch, stack_array, store
from fastsom.kernels.metrics import exact_distance
from fastsom.kernels.scores import (
    SMALLEST,
    Leaders,
    Request,
    reduce_tile,
    score_slack,
    score_tile,
    shared_term,
)
from fastsom.kernels.simd import (
    Lanes,
    convert,
    lane_bits,
    lane_max,
    lowest_lane,
    maximum,
    minimum,
    multiply_add,
    splat,
    square_root,
    where,
)
from fastsom.kernels.team import Team, add_atomically, scratch
from fastsom.kernels.threads import NANOSECONDS_PER_LAUNCH, parallel
from fastsom.kernels.tiles import load_tile

#: Slots of the tally: tiles with an undecided row, row-unit pairs scored, and challengers measured.
UNDECIDED, SCORED, MEASURED = range(3)
#: Beyond this squared distance from its pivot, a row's scores could overflow.
_FARTHEST = 1e30


class Tiling(NamedTuple):
    """Rows dealt into tiles, each of which is near one pivot. No tiles means rows in order."""

    rows: np.ndarray  # `(tiles, LANES)`; a short tile repeats a row
    pivot: np.ndarray  # `(tiles,)`; -1 marks an unused tile
    tiles_per_task: int


class Found(NamedTuple):
    unit: np.ndarray  # `(rows, 1 or 2)`; -1 for a row with a bad cell, or too far away to score
    distance: np.ndarray  # like `unit`, or with no rows when it is not wanted
    tally: np.ndarray


class _Contest(NamedTuple):
    """What measuring needs, and the two nearest units measured so far in each lane."""

    metric: int
    X: np.ndarray
    rows: np.ndarray
    codebook: np.ndarray
    units: np.ndarray
    distances: np.ndarray


IN_ORDER = Tiling(np.empty((0, LANES), np.uint32), np.empty(0, np.int32), 0)
#: The time of one multiply-add in one lane of the register tile, on a typical core.
NANOSECONDS_PER_PRODUCT = 0.16 / FLOATS


def scoring_nanoseconds(n_units: float, width: int) -> float:
    """About how long one core takes to score one row against units of `width` values."""
    return n_units * (width + 3) * NANOSECONDS_PER_PRODUCT


def sweep(
    X: np.ndarray,
    frame: Frame,
    lists: Shortlists,
    request: Request,
    distances: bool,
    tiling: Tiling = IN_ORDER,
) -> Found:
    """The nearest units to the rows of X, which has the codebook's dtype and is read-only."""
    count = 1 + request.runner_up
    found = Found(
        np.empty((len(X), count), np.intp),
        np.empty((len(X) if distances else 0, count)),
        np.zeros(3, np.int64),
    )
    tile_cost = LANES * (scoring_nanoseconds(*frame.units.shape) + 0.3 * X.shape[1] + 5)
    tile_cost *= 3 if request.by_gaps else 1
    if tiling is IN_ORDER:
        n_tiles, per_task = -(-len(X) // LANES), 1 + int(20_000 / tile_cost)
    else:  # Threads that shared a chunk would write to the same cache lines of the result.
        n_tiles = len(tiling.pivot)
        per_task = min(tiling.tiles_per_task, 1 + int(2 * NANOSECONDS_PER_LAUNCH / tile_cost))
    tiling = Tiling(tiling.rows, tiling.pivot, per_task)
    _sweep(-(-n_tiles // per_task), per_task * tile_cost, X, tiling, frame, lists, request, found)
    return found


@parallel
def _sweep(
    team: Team,
    X: np.ndarray,
    tiling: Tiling,
    frame: Frame,
    lists: Shortlists,
    request: Request,
    found: Found,
) -> None:
    n_rows, n_features = X.shape
    n_axes = frame.axes.shape[0]
    last = np.int64(request.runner_up)
    wants_distances = found.distance.shape[0] > 0
    n_tiles = tiling.pivot.shape[0] if tiling.pivot.shape[0] else (n_rows + LANES - 1) // LANES
    signed_scale = frame.scale if request.by_gaps else -frame.scale

    tile = scratch(team, np.float32, (n_features + FLOATS, LANES))
    reduced = scratch(team, np.float32, (n_axes + 1, LANES)) if n_axes else tile
    scores = scratch(team, np.float32, (lists.units.shape[1], LANES))
    marks = scratch(team, np.int64, (lists.units.shape[1] + 2,))
    rows = stack_array(np.uint32, (LANES,))
    squared_radii = stack_array(np.float32, (LANES,))
    leaders = Leaders(stack_array(np.float32, (3, LANES)), stack_array(np.int32, (2, LANES)))
    distances = stack_array(np.float64, (2, LANES))
    contest = _Contest(request.metric, X, rows, frame.codebook, leaders.units, distances)
    undecided = scored = measured = 0

    for task in team:
        first_tile = task * tiling.tiles_per_task
        for number in range(first_tile, min(first_tile + tiling.tiles_per_task, n_tiles)):
            pivot = _choose_rows(X, tiling, number, rows)
            if pivot < 0:
                continue
            load_tile(X, rows, lists.pivots, pivot, signed_scale, tile, squared_radii)
            squared = load(squared_radii, 0, LANES)
            if request.missing:
                squared = _observed_squared_radii(tile, n_features)
            decidable = squared < _FARTHEST
            squared = where(decidable, squared, 0)
            radius = square_root(squared + SMALLEST)
            level = radius_level(lane_max(radius) * (1 + sum_error(n_features)))
            length = lists.lengths[pivot, min(level, lists.lengths.shape[1] - 1)]
            scored += length * LANES

            if n_axes:
                reduce_tile(tile, squared, frame.axes, reduced)
            score_tile(reduced, frame.units, lists, pivot, length, request, scores, leaders)
            bar = load(leaders.scores, (last, 0), LANES)
            slack = score_slack(bar, radius, frame, lists, pivot, request)

            if request.rough:
                gap = square_root(maximum(squared + bar * 2, 0))
                store(distances, (0, 0), convert(gap, np.float64) / frame.scale)
            else:
                # In most lanes no other score comes near the leaders', and they stand as they are.
                chasing = load(leaders.scores, (last + 1, 0), LANES)
                close = chasing <= bar + slack
                if request.runner_up:
                    close = close | (bar <= load(leaders.scores, (0, 0), LANES) + slack)
                wanted = decidable if wants_distances or n_axes else decidable & close
                _measure_leaders(contest, lane_bits(wanted), last)
                if n_axes:  # Scores are only lower bounds, so the bar is the leader's true score.
                    gap = convert(load(distances, (last, 0), LANES) * frame.scale, np.float32)
                    bar = gap * gap * 0.5 - shared_term(tile, squared, lists, pivot)
                bar = where(decidable, minimum(bar + slack, 3e38), -math.inf)
                if lane_bits(decidable & (chasing <= bar)):
                    n_marks = _mark(scores, length, bar, lists.units, pivot, leaders, last, marks)
                    measured += _measure_challengers(contest, marks, n_marks)

            undecided += lane_bits(decidable) != (1 << LANES) - 1
            for rank in range(last + 1):
                units = where(decidable, load(leaders.units, (rank, 0), LANES), -1)
                store(leaders.units, (rank, 0), units)
                for lane in range(LANES):
                    found.unit[rows[lane], rank] = leaders.units[rank, lane]
                if wants_distances:
                    for lane in range(LANES):
                        found.distance[rows[lane], rank] = distances[rank, lane]

    add_atomically(found.tally, UNDECIDED, undecided)
    add_atomically(found.tally, SCORED, scored)
    add_atomically(found.tally, MEASURED, measured)


@inlined
def _choose_rows(X: np.ndarray, tiling: Tiling, number: int, rows: np.ndarray) -> int:
    """Put a tile's rows into `rows`, start fetching the next tile's, and return its pivot."""
    if not tiling.pivot.shape[0]:
        for lane in range(LANES):
            rows[lane] = min(number * LANES + lane, X.shape[0] - 1)
        return 0
    store(rows, 0, load(tiling.rows, (number, 0), LANES))
    if number + 1 < tiling.pivot.shape[0] and tiling.pivot[number + 1] >= 0:
        for lane in range(LANES):
            row = tiling.rows[number + 1, lane]
            for j in range(0, min(X.shape[1], 128), CACHE_LINE // 4):
                prefetch(X, (row, j))
    return tiling.pivot[number]


@inlined
def _observed_squared_radii(tile: np.ndarray, n_features: int) -> Lanes:
    """Squared lengths over the features that are not NaN; NaN in a lane that has none."""
    total = splat(0, np.float32, LANES)
    unseen = splat(math.nan, np.float32, LANES)
    for j in range(n_features):
        x = load(tile, (j, 0), LANES)
        total = where(x == x, multiply_add(x, x, total), total)
        unseen = where(x == x, 0, unseen)
    return total + unseen


@subroutine
def _measure_leaders(contest: _Contest, lanes: int, last: int) -> None:
    metric, X, rows, codebook, units, distances = contest
    while lanes:
        lane = lowest_lane(lanes)
        lanes &= lanes - 1
        distances[0, lane] = distances[1, lane] = math.nan
        for rank in range(last + 1):
            unit = np.int64(units[rank, lane])
            distance = exact_distance(metric, X, np.int64(rows[lane]), codebook, unit)
            if rank:
                _challenge(contest, lane, unit, distance)
            else:
                distances[0, lane] = distance


@inlined
def _mark(
    scores: np.ndarray,
    length: int,
    bar: Lanes,
    listed_units: np.ndarray,
    pivot: int,
    leaders: Leaders,
    last: int,
    marks: np.ndarray,
) -> int:
    """List the units, other than the leaders, that score at most `bar` in some lane.

    A mark holds the unit in its upper half and those lanes in its lower half.
    """
    first = load(leaders.units, (0, 0), LANES)
    second = load(leaders.units, (last, 0), LANES)
    count = 0
    for slot in range(length):
        unit = listed_units[pivot, slot]
        lanes = lane_bits(
            (load(scores, (slot, 0), LANES) <= bar) & (first != unit) & (second != unit)
        )
        marks[np.uint64(count)] = np.int64(unit) << 32 | lanes
        count += lanes != 0
    return count


@subroutine
def _measure_challengers(contest: _Contest, marks: np.ndarray, n_marks: int) -> int:
    metric, X, rows, codebook, _, _ = contest
    count = 0
    for i in range(n_marks):
        unit, lanes = marks[i] >> 32, marks[i] & 0xFFFFFFFF
        while lanes:
            lane = lowest_lane(lanes)
            lanes &= lanes - 1
            distance = exact_distance(metric, X, np.int64(rows[lane]), codebook, unit)
            _challenge(contest, lane, unit, distance)
            count += 1
    return count


@inlined
def _challenge(contest: _Contest, lane: int, unit: int, distance: float) -> None:
    """Enter a unit among a lane's two nearest. The lower index wins a tie, and NaN is no rival."""
    units, distances = contest.units, contest.distances
    first, first_distance = units[0, lane], distances[0, lane]
    second, second_distance = units[1, lane], distances[1, lane]
    wins = (distance < first_distance) | (distance == first_distance) & (unit < first)
    trails = (distance > second_distance) | (distance == second_distance) & (unit > second)
    units[0, lane] = unit if wins else first
    distances[0, lane] = distance if wins else first_distance
    units[1, lane] = first if wins else second if trails else unit
    distances[1, lane] = first_distance if wins else second_distance if trails else distance
