"""The exact winner search over the blocks of one set of rows, for any metric."""

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from fastsom.kernels.arrays import check_cells, frozen
from fastsom.kernels.frame import frame_codebook
from fastsom.kernels.groups import deal_rows
from fastsom.kernels.metrics import COSINE, EUCLIDEAN
from fastsom.kernels.pivots import Pivots, nearest_points
from fastsom.kernels.planner import WORTH_PLANNING, Plan, Planner
from fastsom.kernels.scan import scan
from fastsom.kernels.scores import Request
from fastsom.kernels.sphere import onto_sphere
from fastsom.kernels.sweep import IN_ORDER, UNDECIDED, Tiling, scoring_nanoseconds, sweep
from fastsom.kernels.threads import thread_count

#: Up to this many rows, measuring every unit is quicker than framing the codebook.
_FEW_ROWS = 3
_NO_UNITS = np.empty(0, np.intp)
_GOLDEN_RATIO = 0.6180339887498949

Winners = tuple[np.ndarray, np.ndarray]


def spread_rows(n_rows: int, count: int) -> np.ndarray:
    """`count` sorted row numbers, one from each stretch of the rows, in step with no period."""
    if count >= n_rows:
        return np.arange(n_rows)
    steps = np.arange(count)
    return ((steps + steps * _GOLDEN_RATIO % 1) * (n_rows / count)).astype(np.intp)


class Search:
    """Call `aim` with a codebook, then `find` with each block of the rows.

    `take(row_numbers)` gives those rows as a dense array, in the dtype of the blocks and codebook.
    With `missing`, NaN cells are left out of distances. `passes` is how many codebooks will follow
    one another: work on the rows alone is then done once.
    """

    def __init__(
        self,
        take: Callable[[np.ndarray], np.ndarray],
        n_rows: int,
        metric: int,
        missing: bool = False,
        passes: int = 1,
    ) -> None:
        self._take, self._n_rows = take, n_rows
        self._metric, self._missing, self._passes = metric, missing, passes
        self._angular = metric >= COSINE
        self._planner: Planner | None = None
        self._tilings: dict[Hashable, Tiling] = {}

    def aim(self, codebook: np.ndarray, count: int = 1) -> None:
        """Search `codebook` for the `count` (1 or 2) nearest units from now on."""
        self._codebook = searched = frozen(codebook)
        self._count = count
        self._plan: Plan | None = None
        #: The units that the plan searches, where they are not all; and those with no direction.
        self._kept: np.ndarray | None = None
        self._aimless = _NO_UNITS
        if self._n_rows <= _FEW_ROWS:
            return
        if self._angular:
            searched, aimless = onto_sphere(searched, self._metric)
            if aimless.any():
                self._kept, self._aimless = np.flatnonzero(~aimless), np.flatnonzero(aimless)
                searched = searched[self._kept]
        if len(searched) >= count:
            self._make_plan(frozen(searched) if self._angular else searched)

    def find(self, block: np.ndarray, first_row: int = 0, distances: bool = True) -> Winners:
        """Nearest units and their distances, each `(rows, count)`, for a `frozen` block.

        A row with nothing observed gets unit -1 at distance NaN. Without `distances`, the second
        array may be empty.
        """
        if self._plan is None:
            return self._scan(block, np.arange(first_row, first_row + len(block)))
        distances = distances or len(self._aimless) > 0
        rows, aimless_rows = block, None
        if self._angular:
            rows, aimless_rows = onto_sphere(block, self._metric)
            rows = frozen(rows)
        frame, lists, pivots = self._plan
        tiling = self._tiling(rows, first_row, pivots) if pivots else IN_ORDER
        index, distance, tally = sweep(rows, frame, lists, self._request, distances, tiling)
        undecided = index[:, 0] < 0 if tally[UNDECIDED] else None

        if self._kept is not None:
            index = self._kept[index]
        if self._angular:
            distance = np.minimum(0.5 * distance * distance, 2.0)
            if len(self._aimless):
                index, distance = self._admit_aimless_units(index, distance)
        if undecided is not None:
            if aimless_rows is not None:
                index[aimless_rows] = np.arange(self._count)
                distance[aimless_rows[: len(distance)]] = 1.0
                undecided &= ~aimless_rows
            numbers = np.flatnonzero(undecided)
            index[numbers], exact = self._scan(frozen(block[numbers]), first_row + numbers)
            if distances:
                distance[numbers] = exact
        return index, distance

    def _make_plan(self, codebook: np.ndarray) -> None:
        metric = EUCLIDEAN if self._angular else self._metric
        missing = self._missing and not self._angular and self._has_gaps
        by_gaps = missing or metric != EUCLIDEAN
        self._request = Request(metric, self._count == 2, by_gaps, missing)
        frame, lists = frame_codebook(codebook)
        if self._n_rows * scoring_nanoseconds(*codebook.shape) > WORTH_PLANNING:
            distinct = _distinct_units(codebook, lists.bias[0], self._count)
            if distinct is not None:
                self._kept = distinct if self._kept is None else self._kept[distinct]
                frame, lists = frame_codebook(frozen(codebook[distinct]))
            if not by_gaps and frame.scale == frame.scale:
                self._planner = self._planner or Planner(self._sample, self._n_rows, self._passes)
                self._plan = self._planner.plan(frame, lists, self._request)
                return
        if by_gaps:
            lists.bias[:, : len(frame.units)] = 0
        self._plan = Plan(frame, lists, None)

    def _sample(self, count: int) -> np.ndarray:
        rows = frozen(self._take(spread_rows(self._n_rows, count)))
        return frozen(onto_sphere(rows, self._metric)[0]) if self._angular else rows

    @cached_property
    def _has_gaps(self) -> bool:
        """Whether NaN is common. Rows with a rare one can go to the exhaustive scan."""
        return bool(np.isnan(self._sample(512)).any())

    def _tiling(self, rows: np.ndarray, first_row: int, pivots: Pivots) -> Tiling:
        key = first_row, len(rows)
        if key in self._tilings:
            return self._tilings[key]
        # Small chunks stay in the cache and share out well; large ones fill their tiles better.
        threads = thread_count()
        n_chunks = threads * max(1, round(len(rows) / (threads * 256 * len(pivots.points))))
        nearest, radius = nearest_points(rows, pivots.points)
        tiling = deal_rows(nearest, radius, pivots.typical_radius, -(-len(rows) // n_chunks))
        if self._passes > 1:
            self._tilings[key] = tiling
        return tiling

    def _scan(self, rows: np.ndarray, row_numbers: np.ndarray) -> Winners:
        check_cells("X", rows, row_numbers, nan_ok=self._missing)
        if not self._missing:
            return scan(rows, self._codebook, self._metric, self._count)
        index = np.full((len(rows), self._count), -1)
        distance = np.full(index.shape, np.nan)
        seen = ~np.isnan(rows).all(axis=1)
        index[seen], distance[seen] = scan(
            frozen(rows[seen]), self._codebook, self._metric, self._count
        )
        return index, distance

    def _admit_aimless_units(self, index: np.ndarray, distance: np.ndarray) -> Winners:
        """A unit with no direction is at distance 1 from every row."""
        extra = np.tile(self._aimless[: self._count], (len(index), 1))
        index, distance = np.hstack([index, extra]), np.hstack([distance, np.ones(extra.shape)])
        order = np.lexsort((index, distance))[:, : self._count]
        return np.take_along_axis(index, order, 1), np.take_along_axis(distance, order, 1)


def _distinct_units(codebook: np.ndarray, keys: np.ndarray, copies: int) -> np.ndarray | None:
    """The first `copies` of each set of equal units, or None if few are equal.

    Equal units tie for every row, and each tie would be measured. They have equal `keys`.
    """
    keys = np.sort(keys[: len(codebook)])
    if np.count_nonzero(keys[1:] == keys[:-1]) < 1 + len(codebook) // 50:
        return None
    as_bytes = codebook.view(f"V{codebook.shape[1] * codebook.itemsize}")[:, 0]
    order = as_bytes.argsort(kind="stable")
    in_order = as_bytes[order]
    surplus = order[copies:][in_order[copies:] == in_order[:-copies]]
    return np.delete(np.arange(len(codebook)), surplus) if len(surplus) else None
