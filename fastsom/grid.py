"""The grid: the one source of unit positions, grid distances and adjacency."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsom.checks import check_choice, check_flag, check_whole, refuse

TOPOLOGIES = ("rectangular", "hexagonal")
GRID_METRICS = ("euclidean", "manhattan", "chebyshev")


@dataclass(frozen=True)
class Grid:
    """`rows` x `cols` units, numbered `row * cols + col`.

    Rectangular units stand at `(x, y) = (col, row)`, hexagonal ones at
    `(col + 0.5 * (row % 2), row * sqrt(3) / 2)`.

    >>> Grid(2, 2).edges.tolist()
    [[0, 1], [0, 2], [1, 3], [2, 3]]
    """

    rows: int
    cols: int
    topology: str = "rectangular"
    toroidal: bool = False
    metric: str = "euclidean"

    def __post_init__(self) -> None:
        check_whole("rows", self.rows, 1)
        check_whole("cols", self.cols, 1)
        check_choice("topology", self.topology, TOPOLOGIES)
        check_flag("toroidal", self.toroidal)
        check_choice("grid_metric", self.metric, GRID_METRICS)
        if self.hexagonal and self.metric != "euclidean":
            refuse("grid_metric", self.metric, "'euclidean' on a hexagonal grid")
        if self.hexagonal and self.toroidal and self.rows % 2:
            refuse("shape", self.shape, "an even number of rows on a hexagonal torus")

    @property
    def shape(self) -> tuple[int, int]:
        """`(rows, cols)`."""
        return self.rows, self.cols

    @property
    def n_units(self) -> int:
        """`rows * cols`."""
        return self.rows * self.cols

    @property
    def hexagonal(self) -> bool:
        """Whether that is the topology."""
        return self.topology == "hexagonal"

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        """`(units, 2)`: the `(x, y)` of each unit."""
        row, col = np.divmod(np.arange(self.n_units), self.cols)
        return np.column_stack([col + self._shift(row), row * np.sqrt(self._row_height_squared)])

    @cached_property
    def squared_offsets(self) -> NDArray[np.float64]:
        """`(2, 2 * rows - 1, 2 * cols - 1)`: every squared grid distance, exactly.

        Entry `[row % 2, rows - 1 + down, cols - 1 + right]` is for the step from a unit in `row`
        to the unit `down` rows and `right` columns further.
        """
        parity = np.arange(2)[:, None]
        across = self.squared_gaps_across[
            parity, (parity + np.arange(1 - self.rows, self.rows)) % 2
        ]
        down = self.squared_gaps_down[:, None]
        if self.metric == "manhattan":
            return (np.sqrt(across) + np.sqrt(down)) ** 2
        return np.maximum(across, down) if self.metric == "chebyshev" else across + down

    @cached_property
    def squared_gaps_across(self) -> NDArray[np.float64]:
        """`(2, 2, 2 * cols - 1)`: squared x gaps, at `[row % 2, other % 2, cols - 1 + right]`."""
        shift = self._shift(np.arange(2))
        gaps = np.arange(1 - self.cols, self.cols) + shift[:, None] - shift[:, None, None]
        return self._wrapped(gaps, self.cols) ** 2

    @cached_property
    def squared_gaps_down(self) -> NDArray[np.float64]:
        """`(2 * rows - 1,)`: squared gaps in y, at `[rows - 1 + down]`."""
        gaps = self._wrapped(np.arange(1.0 - self.rows, self.rows), self.rows)
        return self._row_height_squared * gaps**2

    def squared_distances(self, first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
        """Exact squared grid distances between units; the arguments broadcast."""
        return self.squared_offsets[self._offset_index(first, second)]

    def adjacent(self, first: ArrayLike, second: ArrayLike) -> NDArray[np.bool_]:
        """Whether units touch: 8 around on a rectangular grid, 6 on a hexagonal one."""
        squared = self._euclidean.squared_distances(first, second)
        return (squared > 0) & (squared <= (1 if self.hexagonal else 2))

    def coordinates(self, units: np.ndarray) -> NDArray[np.intp]:
        """`(n, 2)`: the `(row, col)` of each unit; -1, for no unit, gives `(-1, -1)`."""
        table = np.indices(self.shape).reshape(2, -1).T
        return np.vstack([table, [-1, -1]]).take(units, axis=0)

    @cached_property
    def touching(self) -> NDArray[np.int32]:
        """`(units, 8)`: the units adjacent to each, in no order, with -1 for the places left."""
        unit = np.arange(self.n_units)[:, None]
        row = unit // self.cols + np.array([-1, -1, -1, 0, 0, 1, 1, 1])
        col = unit % self.cols + np.array([-1, 0, 1, -1, 1, -1, 0, 1])
        # Always wrapping is safe: on a flat grid the distance test drops the wrapped pairs.
        other = row % self.rows * self.cols + col % self.cols
        return np.where(self.adjacent(unit, other), other, -1).astype(np.int32)

    @cached_property
    def edges(self) -> NDArray[np.intp]:
        """`(m, 2)`: each pair of units that share an edge, once, the lower index first."""
        unit, other = np.arange(self.n_units)[:, None], self.touching
        shared = (other > unit) & (self._euclidean.squared_distances(unit, other.clip(0)) == 1)
        keys = unit * self.n_units + other
        return np.column_stack(np.divmod(np.unique(keys[shared]), self.n_units))

    @cached_property
    def standard_positions(self) -> NDArray[np.float64]:
        """`positions` with mean 0 and deviation 1 in x and in y; 0 along a side of one unit."""
        centred = self.positions - self.positions.mean(axis=0)
        spread = np.array([self.cols > 1, self.rows > 1])
        return np.divide(centred, centred.std(axis=0), out=np.zeros_like(centred), where=spread)

    @cached_property
    def _euclidean(self) -> "Grid":
        return replace(self, metric="euclidean")

    @property
    def _row_height_squared(self) -> float:
        return 0.75 if self.hexagonal else 1.0

    def _shift(self, row: np.ndarray) -> np.ndarray:
        return (0.5 if self.hexagonal else 0.0) * (row % 2)

    def _offset_index(self, first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, ...]:
        row, col = np.divmod(first, self.cols)
        other_row, other_col = np.divmod(second, self.cols)
        return row % 2, other_row - row + self.rows - 1, other_col - col + self.cols - 1

    def _wrapped(self, gaps: np.ndarray, period: int) -> np.ndarray:
        gaps = np.abs(gaps)
        return np.minimum(gaps, period - gaps) if self.toroidal else gaps


def shared_grid(rows: int, cols: int, topology: str, toroidal: bool, metric: str) -> Grid:
    """A `Grid`, or a recent equal one, which has its tables ready."""
    return _first_equal(Grid(rows, cols, topology, toroidal, metric))


@lru_cache(maxsize=8)
def _first_equal(grid: Grid) -> Grid:
    return grid
