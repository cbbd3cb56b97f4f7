"""Grouping rows around pivots, and listing the few units that can win near each pivot.

Let a be the unit nearest to pivot m. A row within r of m is nearer to a than to unit w whenever r
is less than the distance from m to the plane midway between a and w. That distance is w's
*reach*; each pivot lists the units by it, and a tile of rows scores only a prefix of the list.
"""

import math

import numpy as np

from fastsom.kernels.compiler import kernel
from fastsom.kernels.cpu import FLOATS, LANES, PANEL, padded
from fastsom.kernels.frame import N_LEVELS, ROUNDOFF, Frame, Shortlists, radius_level, sum_error
from fastsom.kernels.memory import load, load_first, stack_array, store, store_first
from fastsom.kernels.panel import add_squared_gaps, spaced, zero_panel
from fastsom.kernels.scores import SMALLEST
from fastsom.kernels.simd import minimum, splat, square_root
from fastsom.kernels.sweep import Tiling
from fastsom.kernels.team import Team, scratch
from fastsom.kernels.threads import parallel
from fastsom.kernels.tiles import load_tile

#: Within a group, rows are sorted into this many shells by radius, so that the few far ones do
#: not lengthen the list for every tile.
_SHELLS = 16


def list_units(frame: Frame, everything: Shortlists, pivots: np.ndarray, count: int) -> Shortlists:
    """Shortlists for the `count` nearest units. `everything` is what `frame_codebook` gave."""
    n_pivots, n_units = len(pivots), len(frame.units)
    framed = ((pivots - everything.pivots) * frame.scale).astype(np.float32, copy=False)
    to_pivots = _squared_distances(framed, frame.units)
    every_pivot = np.arange(n_pivots)
    anchors = [to_pivots.argmin(axis=1)]
    if count == 2:
        others = to_pivots.copy()
        others[every_pivot, anchors[0]] = np.inf
        anchors.append(others.argmin(axis=1))
    to_anchors = _squared_distances(frame.units[np.concatenate(anchors)], frame.units)
    extent = np.sqrt(
        np.column_stack([(framed * framed).sum(axis=1), to_pivots[every_pivot, anchors[-1]]]),
        dtype=np.float64,
    )
    shape = n_pivots, padded(n_units, PANEL)
    lists = Shortlists(
        pivots,
        np.empty(shape, np.int32),
        np.empty(shape, np.float32),
        np.empty((n_pivots, N_LEVELS), np.int32),
        framed,
        extent,
    )
    _sort_by_reach(n_pivots, 3 * n_units, to_pivots, np.array(anchors), to_anchors, lists)
    return lists


def _squared_distances(points: np.ndarray, units: np.ndarray) -> np.ndarray:
    table = np.empty((len(points), len(units)), np.float32)
    origin = np.zeros((1, units.shape[1]), np.float32)
    cost = 0.02 * LANES * points.size + 5 * units.shape[1]
    _fill_squared_distances(-(-len(units) // LANES), cost, points, units, origin, table)
    return table


@parallel
def _fill_squared_distances(
    team: Team, points: np.ndarray, units: np.ndarray, origin: np.ndarray, table: np.ndarray
) -> None:
    n_points, n_features = points.shape
    tile = scratch(team, np.float32, (n_features + FLOATS, LANES))
    rows = stack_array(np.uint32, (LANES,))
    unused = stack_array(np.float32, (LANES,))
    for task in team:
        first = task * LANES
        for lane in range(LANES):
            rows[lane] = min(first + lane, units.shape[0] - 1)
        load_tile(units, rows, origin, np.int64(0), 1.0, tile, unused)
        for point in range(0, n_points, PANEL):
            starts = spaced(point * n_features, n_features, n_points - point)
            sums = zero_panel(np.float32, LANES)
            for j in range(n_features):
                sums = add_squared_gaps(sums, load(tile, (j, 0), LANES), points, starts, j)
            for i in range(PANEL):
                if point + i < n_points:
                    store_first(table, (point + i, first), sums[i], units.shape[0] - first)


@parallel
def _sort_by_reach(
    team: Team,
    to_pivots: np.ndarray,
    anchors: np.ndarray,
    to_anchors: np.ndarray,
    lists: Shortlists,
) -> None:
    n_pivots, n_units = to_pivots.shape
    error = 2 * sum_error(lists.framed.shape[1])
    reaches = scratch(team, np.float32, (n_units + FLOATS,))
    levels = scratch(team, np.uint32, (n_units,))
    for pivot in team:
        for unit in range(0, n_units, FLOATS):
            far = square_root(load_first(to_pivots, (pivot, unit), FLOATS, n_units - unit))
            # Rounding may have moved any of the three distances by this much.
            blur = far * error + (4 * ROUNDOFF * lists.extent[pivot, 0] + math.sqrt(SMALLEST))
            reach = splat(math.inf, np.float32, FLOATS)
            for rank in range(anchors.shape[0]):
                near = math.sqrt(to_pivots[pivot, anchors[rank, pivot]])
                row = rank * n_pivots + pivot
                apart = square_root(load_first(to_anchors, (row, unit), FLOATS, n_units - unit))
                reach = minimum((far - near - blur * 2) * (far + near) / (apart + blur * 2), reach)
            store(reaches, unit, reach * 0.5)

        # A counting sort, after which `ends[level]` counts the units up to that level.
        ends = lists.lengths[pivot]
        for level in range(N_LEVELS):
            ends[level] = 0
        for unit in range(n_units):
            levels[unit] = radius_level(reaches[unit])
        for unit in range(n_units):
            ends[levels[unit]] += 1
        total = 0
        for level in range(N_LEVELS):
            ends[level], total = total, total + ends[level]
        for unit in range(n_units):
            place = np.uint32(ends[levels[unit]])
            ends[levels[unit]] = place + 1
            lists.units[pivot, place] = unit
            lists.bias[pivot, place] = to_pivots[pivot, unit] * np.float32(0.5)
        for slot in range(n_units, lists.units.shape[1]):
            lists.units[pivot, slot] = 0
            lists.bias[pivot, slot] = math.inf


@kernel
def mean_length(lengths: np.ndarray, nearest: np.ndarray, radius: np.ndarray) -> float:
    """The mean number of units listed for rows at these radii from these pivots."""
    total = 0
    for row in range(nearest.shape[0]):
        total += lengths[nearest[row], radius_level(radius[row])]
    return total / nearest.shape[0]


def deal_rows(
    nearest: np.ndarray, radius: np.ndarray, typical_radius: np.ndarray, rows_per_chunk: int
) -> Tiling:
    """Deal rows into tiles by their `nearest` pivot, one chunk of neighbouring rows at a time."""
    n_chunks = -(-len(nearest) // rows_per_chunk)
    tiles_per_chunk = rows_per_chunk // LANES + len(typical_radius) + 1
    n_tiles = n_chunks * tiles_per_chunk
    tiling = Tiling(
        np.empty((n_tiles, LANES), np.uint32), np.empty(n_tiles, np.int32), tiles_per_chunk
    )
    _deal(n_chunks, 3 * rows_per_chunk, nearest, radius, typical_radius, rows_per_chunk, tiling)
    return tiling


@parallel
def _deal(
    team: Team,
    nearest: np.ndarray,
    radius: np.ndarray,
    typical_radius: np.ndarray,
    rows_per_chunk: int,
    tiling: Tiling,
) -> None:
    n_pivots = typical_radius.shape[0]
    keys = scratch(team, np.uint32, (rows_per_chunk,))
    slots = scratch(team, np.uint32, (n_pivots * _SHELLS,))
    shells_per_radius = scratch(team, np.float64, (n_pivots,))
    for pivot in range(n_pivots):
        shells_per_radius[pivot] = 0.4 * _SHELLS / typical_radius[pivot]
    for chunk in team:
        first = chunk * rows_per_chunk
        n_rows = min(rows_per_chunk, nearest.shape[0] - first)
        for key in range(slots.shape[0]):
            slots[key] = 0
        for i in range(n_rows):
            row = np.uint64(first + i)
            group = np.uint32(max(nearest[row], 0))
            shell = radius[row] * shells_per_radius[group]
            keys[i] = group * _SHELLS + np.uint32(shell if shell < _SHELLS - 1 else _SHELLS - 1)
            slots[keys[i]] += 1

        tile = chunk * tiling.tiles_per_task
        for pivot in range(n_pivots):
            slot = tile * LANES
            for key in range(pivot * _SHELLS, (pivot + 1) * _SHELLS):
                slots[key], slot = slot, slot + slots[key]
            while tile * LANES < slot:
                tiling.pivot[tile] = pivot
                tile += 1
        for unused in range(tile, (chunk + 1) * tiling.tiles_per_task):
            tiling.pivot[unused] = -1

        for i in range(n_rows):
            slot = slots[keys[i]]
            slots[keys[i]] = slot + 1
            tiling.rows[slot // LANES, slot % LANES] = first + i
        for pivot in range(n_pivots):
            end = np.int64(slots[(pivot + 1) * _SHELLS - 1])
            if end % LANES:
                for lane in range(end % LANES, LANES):
                    tiling.rows[end // LANES, lane] = tiling.rows[end // LANES, 0]
