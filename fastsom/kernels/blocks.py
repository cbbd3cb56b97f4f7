"""A matrix read block by block, so that no whole copy is made, whatever its dtype or layout."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.memory import load_column, prefetch, stack_array, store
from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.distances.magnitudes import count_observed
from fastsom.kernels.metrics import Metric

#: A block is read up to three times in a row, so it should stay in the last-level cache. Its size
#: shapes the rounding of sums, and so must not depend on the number of threads.
_BLOCK_BYTES = 16 << 20
#: What the search keeps for each row of a block.
_BYTES_PER_ROW = 32
_ROWS_PER_TASK, _COLUMNS = 256, 8


class Blocks:
    """The rows of a matrix, or those of them in `selection`, to be read as `dtype`.

    `weights` has one float64 for each row of the set. With `missing`, NaN marks a missing cell.
    """

    #: Features that the map has never seen. They read as NaN, and no distance is scaled for them.
    blank = np.empty(0, np.intp)

    def __init__(
        self,
        X: Any,
        dtype: np.dtype,
        weights: np.ndarray | None = None,
        missing: bool = False,
        selection: np.ndarray | None = None,
    ) -> None:
        self.X, self.dtype, self.weights, self.missing = X, dtype, weights, missing
        self.selection = selection
        self.n_rows: int = X.shape[0] if selection is None else len(selection)
        self.n_features: int = X.shape[1]

    def source_rows(self, numbers: Any) -> Any:
        """Where these rows of the set are in the matrix."""
        return numbers if self.selection is None else self.selection[numbers]

    def dense(self, numbers: np.ndarray | slice) -> np.ndarray:
        """Some rows, as kernels take them."""
        if not len(self.blank):
            return self._read(numbers)
        block = self._read(numbers).copy()
        block[:, self.blank] = np.nan
        return frozen(block)

    def _read(self, numbers: np.ndarray | slice) -> np.ndarray:
        X, where = self.X, self.source_rows(numbers)
        if isinstance(X, np.ndarray):
            if X.flags.c_contiguous and isinstance(where, np.ndarray):
                return frozen(X.take(where, axis=0), self.dtype)  # Several times as quick.
            if X.flags.fnc and X.flags.aligned and X.dtype == self.dtype and X.size > 100_000:
                return _from_columns(X, where)
        return frozen(X[where], self.dtype)

    def spans(self) -> Iterator[slice]:
        """The set cut into equal blocks."""
        size = self.n_rows * (self.n_features * self.dtype.itemsize + _BYTES_PER_ROW)
        n_blocks = 1 + size // _BLOCK_BYTES
        step = max(1, -(-self.n_rows // n_blocks))
        return (slice(start, start + step) for start in range(0, self.n_rows, step))

    def allow_for_missing(self, distances: np.ndarray, block: np.ndarray, metric: Metric) -> None:
        """Scale up the distances, a line for each row of `block`, for the cells that it lacks."""
        if self.missing and metric.growth and len(distances):
            self._scale_up(distances, count_observed(block), metric)

    def _scale_up(self, distances: np.ndarray, n_observed: np.ndarray, metric: Metric) -> None:
        n_counted = self.n_features - len(self.blank)
        if n_observed.min() < n_counted:
            shares = np.arange(n_counted + 1).clip(1) / n_counted
            with np.errstate(over="ignore"):
                distances *= (shares**-metric.growth).take(n_observed)[:, None]


def _from_columns(X: np.ndarray, where: np.ndarray | slice) -> np.ndarray:
    """Rows of a matrix that is stored column by column, as a data frame's is."""
    numbers = np.arange(*where.indices(len(X))) if isinstance(where, slice) else where % len(X)
    block = np.empty((len(numbers), X.shape[1]), X.dtype)
    n_tasks, cost = -(-len(numbers) // _ROWS_PER_TASK), _ROWS_PER_TASK * X.shape[1]
    _gather(n_tasks, cost, frozen(X.T), frozen(numbers, np.intp), block)
    return frozen(block)


@parallel
def _gather(team: Team, columns: np.ndarray, numbers: np.ndarray, block: np.ndarray) -> None:
    """A few columns at a time, so that whole cache lines are written."""
    some, whole = stack_array(np.uint32, (_COLUMNS,)), len(columns) - len(columns) % _COLUMNS
    for task in team:
        first = task * _ROWS_PER_TASK
        wanted, lines = numbers[first : first + _ROWS_PER_TASK], block[first:]
        for j in range(0, whole, _COLUMNS):
            for k in range(_COLUMNS):
                some[k] = j + k
            for i in range(len(wanted)):
                prefetch(columns, (j + _COLUMNS + i % _COLUMNS, wanted[i]))
                store(lines, (i, j), load_column(columns, some, 0, wanted[i], _COLUMNS))
        for j in range(whole, len(columns)):
            for i in range(len(wanted)):
                lines[i, j] = columns[j, np.uint64(wanted[i])]
