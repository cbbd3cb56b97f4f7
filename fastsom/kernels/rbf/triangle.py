"""The QR factorization of an RBF design that is never held whole.

Blocks of `[design | targets]` are folded into a triangle `[R | Q'targets]` by Householder
reflections. R has the design's own singular values; the normal equations would square their
spread, and wide bases leave no digits for that.

A number of triangles that depends on the shapes alone take rows side by side and are then merged in
order, so the result is the same to the bit for any number of threads.
"""

import math
from collections.abc import Callable

import numpy as np

from fastsom.kernels.core.compiler import kernel, subroutine
from fastsom.kernels.core.cpu import DOUBLES, padded
from fastsom.kernels.core.memory import load, stack_array, store
from fastsom.kernels.core.simd import multiply_add, splat, where
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import NANOSECONDS_PER_LAUNCH, parallel
from fastsom.kernels.rbf.bases import Layer, fill_design
from fastsom.kernels.rbf.centre_gaps import BLOCK, Points, clear, row_cost

#: Columns reflected at a time: a whole number of strips, and enough sums to hide their latency.
_WIDE = 4 * DOUBLES
_MOST_TRIANGLES = 32
_TRIANGLE_BYTES = 48 << 20
_TARGET_BYTES = 16 << 20
#: A column with a smaller sum of squares is rounding error, which may not be squared again.
_NEGLIGIBLE = 1e-250


def design_triangle(
    points: Points, layer: Layer, targets: Callable[[slice], np.ndarray], n_outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """R, `(columns, columns)`, and `Q'targets`, `(columns, outputs)`.

    `targets` gives those of some rows, as a `frozen` float64 matrix.
    """
    n_rows, size = len(points.X), layer.n_columns
    # An odd number of cache lines in a row keeps a column out of a single cache set.
    width = padded(size + n_outputs, _WIDE) + DOUBLES
    # Merging a triangle costs as much as `size` rows.
    worthwhile = min(n_rows // (4 * size + 400), _MOST_TRIANGLES)
    n_triangles = max(1, min(worthwhile, max(2, _TRIANGLE_BYTES // (8 * size * width))))
    triangles = np.zeros((n_triangles, size, width))
    cost = row_cost(layer.strips) + 0.04 * size * width
    most = min(NANOSECONDS_PER_LAUNCH / cost, _TARGET_BYTES / (8 * n_outputs * n_triangles))
    per_task = padded(int(min(most, n_rows / n_triangles)) + 1, BLOCK)
    for start in range(0, n_rows, per_task * n_triangles):
        span = slice(start, start + per_task * n_triangles)
        some = points._replace(X=points.X[span])
        _fold_rows(n_triangles, cost * per_task, some, targets(span), per_task, layer, triangles)
    for other in triangles[1:]:
        for first in range(0, size, BLOCK):
            _merge(triangles[0], other[first : first + BLOCK])
    return triangles[0, :, :size], triangles[0, :, size : size + n_outputs]


@parallel
def _fold_rows(
    team: Team,
    points: Points,
    targets: np.ndarray,
    rows_per_task: int,
    layer: Layer,
    triangles: np.ndarray,
) -> None:
    n_rows, d = points.X.shape
    block = scratch(team, np.float64, (BLOCK, (d // DOUBLES + 1) * DOUBLES))
    design = scratch(team, np.float64, (BLOCK, triangles.shape[2]))
    clear(design)
    for task in team:
        stop = min((task + 1) * rows_per_task, n_rows)
        for first in range(task * rows_per_task, stop, BLOCK):
            count = min(BLOCK, stop - first)
            fill_design(points, first, count, layer, block, design)
            for row in range(count):
                for output in range(targets.shape[1]):
                    design[row, layer.n_columns + output] = targets[first + row, output]
            _fold(triangles[task], design, count)


@kernel
def _merge(triangle: np.ndarray, rows: np.ndarray) -> None:
    _fold(triangle, rows, rows.shape[0])


@subroutine
def _fold(triangle: np.ndarray, rows: np.ndarray, count: int) -> None:
    """Make `triangle` that of itself and `count` <= BLOCK more rows, which are overwritten."""
    size, width = triangle.shape
    column = stack_array(np.float64, (BLOCK,))
    numbers = stack_array(np.float64, (_WIDE,))
    for lane in range(_WIDE):
        numbers[lane] = lane
    for pivot in range(size):
        squared = 0.0
        for row in range(count):
            column[row] = rows[row, pivot]
            squared += column[row] * column[row]
        if squared < _NEGLIGIBLE:
            continue
        # The reflection is I - v v' / (head * length), with v = (head, column).
        corner = triangle[pivot, pivot]
        length = math.copysign(math.sqrt(corner * corner + squared), corner)
        head = corner + length
        for first in range((pivot + 1) // _WIDE * _WIDE, width - DOUBLES, _WIDE):
            top = load(triangle, (pivot, first), _WIDE)
            even, odd = top * head, splat(0, np.float64, _WIDE)
            for row in range(0, count - 1, 2):
                even = multiply_add(load(rows, (row, first), _WIDE), column[row], even)
                odd = multiply_add(load(rows, (row + 1, first), _WIDE), column[row + 1], odd)
            if count % 2:
                even = multiply_add(load(rows, (count - 1, first), _WIDE), column[count - 1], even)
            later = load(numbers, 0, _WIDE) > pivot - first
            step = where(later, (even + odd) * (-1 / (head * length)), 0)
            store(triangle, (pivot, first), multiply_add(step, head, top))
            for row in range(count):
                reflected = multiply_add(step, column[row], load(rows, (row, first), _WIDE))
                store(rows, (row, first), reflected)
        triangle[pivot, pivot] = -length
