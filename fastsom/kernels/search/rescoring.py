"""From loose lower bounds to ordinary scores, for the few units that the bounds leave.

On axes or in 8 bits, a row has several candidates. Each is scored again from the row and the unit
themselves, in their own dtype, which is several times quicker than an exact distance.
"""

import math

import numpy as np

from fastsom.kernels.core.compiler import inlined, subroutine
from fastsom.kernels.core.cpu import LANES
from fastsom.kernels.core.memory import load_line, store_line
from fastsom.kernels.core.simd import Lanes, lane_bits, lowest_lane, splat
from fastsom.kernels.metrics.exact import L2, norm_distance, quick_sum
from fastsom.kernels.search.frame import Frame
from fastsom.kernels.search.scores import Leaders, reset
from fastsom.kernels.search.workspace import Workspace, mark_candidates


@inlined
def forget(rescored: Leaders) -> None:
    reset(rescored)
    for rank in range(2):
        store_line(rescored.units, rank, splat(-1, np.int32, LANES))


@inlined
def rescore_leaders(
    X: np.ndarray, frame: Frame, work: Workspace, decidable: Lanes, last: int, rescored: Leaders
) -> None:
    """Enter the units with the lowest bounds into `rescored`, unless they are there already."""
    first, second = load_line(rescored.units, 0), load_line(rescored.units, 1)
    count = 0
    for rank in range(last + 1):
        units = load_line(work.leaders.units, rank)
        scored = load_line(work.leaders.scores, rank) < math.inf
        lanes = lane_bits(decidable & scored & (units != first) & (units != second))
        for lane in range(LANES):
            work.marks[np.uint64(count)] = (
                np.int64(work.leaders.units[rank, lane]) << 32 | 1 << lane
            )
            count += lanes >> lane & 1
    _rescore_marks(X, frame, work, count, rescored)


@inlined
def rescore_candidates(
    X: np.ndarray, frame: Frame, work: Workspace, n_panels: int, threshold: Lanes, rescored: Leaders
) -> int:
    """Enter every other unit whose bound is at most `threshold`. Returns how many pairs that is."""
    count = mark_candidates(work, n_panels, frame.units.ids, threshold, rescored.units, 1)
    return _rescore_marks(X, frame, work, count, rescored)


@inlined
def _rescore_marks(X: np.ndarray, frame: Frame, work: Workspace, count: int, best: Leaders) -> int:
    rows, lengths = work.nearest.rows, work.squared_lengths
    return _rescore(
        X, frame.codebook, frame.scale, rows, lengths, work.marks, count, best.scores, best.units
    )


@subroutine
def _rescore(
    X: np.ndarray,
    codebook: np.ndarray,
    scale: float,
    rows: np.ndarray,
    squared_lengths: np.ndarray,
    marks: np.ndarray,
    count: int,
    scores: np.ndarray,
    units: np.ndarray,
) -> int:
    """Each round takes one lane of every mark, so that no branch depends on how many it has."""
    n_pairs = 0
    while count:
        n_pairs += count
        n_left = 0
        for i in range(count):
            mark = marks[i]
            unit, lane = mark >> 32, np.uint64(lowest_lane(mark))
            marks[np.uint64(n_left)] = mark & mark - 1
            n_left += mark & mark - 1 & 0xFFFFFFFF != 0

            row = np.int64(rows[lane])
            squared = quick_sum(X, row, codebook, unit)
            if 1e-30 < squared < 1e30:
                squared = squared * scale * scale
            else:
                squared = (norm_distance(L2, X, row, codebook, unit) * scale) ** 2
            score = np.float32((squared - squared_lengths[lane]) * 0.5)

            first, second = scores[0, lane], scores[1, lane]
            leader, runner_up = units[0, lane], units[1, lane]
            # Arithmetic, where a choice would be a branch that cannot be foreseen.
            wins, passes = np.int64(score < first), np.int64(score < second)
            units[0, lane] = leader + wins * (unit - leader)
            units[1, lane] = runner_up + passes * (unit - runner_up) + wins * (leader - unit)
            scores[0, lane] = min(score, first)
            scores[1, lane] = min(max(score, first), second)
            scores[2, lane] = min(max(score, second), scores[2, lane])
        count = n_left
    return n_pairs
