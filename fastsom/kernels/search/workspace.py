"""The steps that every sweep takes for a tile of rows, and one thread's space for them."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import FLOATS, LANES, PANEL
from fastsom.kernels.core.memory import load_line, stack_array, store_line
from fastsom.kernels.core.simd import Lanes, lane_bits, lowest_lane, minimum, where
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.search.refine import (
    Exact,
    Nearest,
    measure_candidates,
    measure_leaders,
)
from fastsom.kernels.search.scores import MASK_BITS, Leaders, lines_passing

#: Beyond this squared length in the frame, a row's scores could overflow.
FARTHEST = 1e30
ALL_LANES = (1 << LANES) - 1


class Workspace(NamedTuple):
    tile: np.ndarray
    squared_lengths: np.ndarray
    panels: np.ndarray  # the panels to score; all of them, unless balls choose
    scores: np.ndarray  # a line for each slot of those
    marks: np.ndarray
    leaders: Leaders
    nearest: Nearest


@inlined
def new_workspace(team: Team, exact: Exact, n_panels: int, width: int) -> Workspace:
    panels = scratch(team, np.uint32, (n_panels + 1,))
    for panel in range(n_panels):
        panels[panel] = panel
    rows = scratch(team, np.uint32, (2 * LANES,))
    units, distances = scratch(team, np.int32, (2, LANES)), scratch(team, np.float64, (2, LANES))
    return Workspace(
        scratch(team, np.float32, (max(width, FLOATS), LANES)),
        scratch(team, np.float32, (LANES,)),
        panels,
        scratch(team, np.float32, (n_panels * PANEL, LANES)),
        scratch(team, np.int64, (n_panels * PANEL + 2 * LANES + 1,)),
        new_leaders(team, n_panels),
        Nearest(exact, rows, units, distances),
    )


@inlined
def new_leaders(team: Team, n_panels: int) -> Leaders:
    return Leaders(
        scratch(team, np.float32, (3, LANES)),
        scratch(team, np.int32, (2, LANES)),
        scratch(team, np.float32, (n_panels, LANES)),
    )


@inlined
def rows_from(first: int, n_rows: int, rows: np.ndarray) -> None:
    """Put a tile's rows and the next one's into `rows`. Past the end, the last repeats."""
    for lane in range(2 * LANES):
        rows[lane] = first + lane if first + lane < n_rows else n_rows - 1


@inlined
def threshold_for(score: Lanes, slack: Lanes, decidable: Lanes) -> Lanes:
    """The highest score that a winner can have. Nothing passes NaN, and padding passes nothing."""
    return where(decidable, minimum(score + slack, 3e38), math.nan)


@inlined
def adopt_leaders(leaders: Leaders, nearest: Nearest) -> None:
    store_line(nearest.units, 0, load_line(leaders.units, 0))
    store_line(nearest.units, 1, load_line(leaders.units, 1))


@inlined
def refine(
    work: Workspace,
    leaders: Leaders,
    ids: np.ndarray,
    n_panels: int,
    threshold: Lanes,
    slack: Lanes,
    last: int,
    distances: bool,
) -> int:
    """Make `leaders` the nearest units. Measure them where `distances` are wanted, or the scores
    leave a doubt, and then every unit that passes the threshold there.

    Returns the number of those. In most tiles no other score comes near the leaders'.
    """
    scores = leaders.scores
    adopt_leaders(leaders, work.nearest)
    chased = load_line(scores, last + 1) <= threshold
    level = load_line(scores, 1) <= load_line(scores, 0) + slack
    decidable = threshold == threshold
    unmeasured = lane_bits(decidable) if distances else lane_bits(chased | level & decidable)
    if unmeasured:
        measure_leaders(work.nearest, unmeasured, last)
    if not lane_bits(chased):
        return 0
    threshold = where(chased, threshold, math.nan)
    n_marks = mark_candidates(work, n_panels, ids, threshold, work.nearest.units, last)
    return measure_candidates(work.nearest, work.marks, n_marks)


@inlined
def mark_candidates(
    work: Workspace, n_panels: int, ids: np.ndarray, threshold: Lanes, known: np.ndarray, last: int
) -> int:
    """List the units other than `known[: last + 1]` that score at most `threshold` in some lane,
    and count them. A mark holds the unit in its upper half, and those lanes in its lower half."""
    first, second = load_line(known, 0), load_line(known, last)
    marks, count = stack_array(np.int64, (PANEL,)), 0
    for base in range(0, n_panels, MASK_BITS):
        passing = lines_passing(work.leaders.lows, base, n_panels, threshold)
        while passing:
            turn, passing = base + lowest_lane(passing), passing & passing - 1
            for i in range(PANEL):
                unit = ids[np.uint64(work.panels[np.uint64(turn)] * PANEL + i)]
                passes = load_line(work.scores, turn * PANEL + i) <= threshold
                marks[i] = np.int64(unit) << 32 | lane_bits(
                    passes & (first != unit) & (second != unit)
                )
            for i in range(PANEL):
                work.marks[np.uint64(count)] = marks[i]
                count += marks[i] & ALL_LANES != 0
    return count


@inlined
def report(nearest: Nearest, decidable: Lanes, unit: np.ndarray, distance: np.ndarray) -> None:
    """Write a tile's winners, -1 where undecided, and their distances if there is room."""
    _, rows, units, distances = nearest
    for rank in range(unit.shape[1]):
        store_line(units, rank, where(decidable, load_line(units, rank), -1))
        for lane in range(LANES):
            unit[rows[lane], rank] = units[rank, lane]
        if distance.shape[0]:
            for lane in range(LANES):
                distance[rows[lane], rank] = distances[rank, lane]
