"""One quick pass over a matrix: whether its cells are finite, and safe to subtract and square."""

import math

import numpy as np

from fastsom.kernels.core.memory import load_first, prefetch
from fastsom.kernels.core.simd import absolute, lane_bits, lane_sum, splat
from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.core.widths import tile_width
from fastsom.kernels.scaling.ranges import AHEAD

#: Between these magnitudes, the squared gap of two different values neither underflows nor, summed
#: over a billion features, overflows. By the size of the dtype.
_ORDINARY = {4: (1e-11, 1e14), 8: (1e-130, 1e140)}
_CELLS_PER_TASK = 1 << 16


def survey(X: np.ndarray) -> tuple[bool, bool]:
    """Whether all cells of a `frozen` matrix are finite, and whether none is huge or minute."""
    found = np.zeros(2, np.bool_)
    n_tasks = -(-X.size // _CELLS_PER_TASK)
    _survey(n_tasks, 0.02 * X.itemsize * _CELLS_PER_TASK, X.ravel(), *_ORDINARY[X.itemsize], found)
    return not found[0], not found[1]


@parallel
def _survey(team: Team, cells: np.ndarray, least: float, most: float, found: np.ndarray) -> None:
    width = tile_width(cells)
    for task in team:
        stop = min((task + 1) * _CELLS_PER_TASK, cells.shape[0])
        poison = splat(0, cells, width)
        extreme = poison > 0
        for start in range(task * _CELLS_PER_TASK, stop, width):
            prefetch(cells, start + AHEAD * width // 2)
            prefetch(cells, start + (AHEAD + 1) * width // 2)
            size = absolute(load_first(cells, start, width, stop - start))
            poison += size - size
            extreme = extreme | (size > most) | ((size < least) & (size > 0))
        if math.isnan(lane_sum(poison)):
            found[0] = True
        if lane_bits(extreme):
            found[1] = True
