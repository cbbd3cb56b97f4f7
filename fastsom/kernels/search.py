"""The exact winner search over the blocks of one set of rows, for any metric."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from fastsom.kernels.arrays import check_cells, frozen
from fastsom.kernels.cpu import LANES
from fastsom.kernels.frame import frame_codebook
from fastsom.kernels.metrics import COSINE, EUCLIDEAN
from fastsom.kernels.partition import nearest_patches, sort_rows, spread_rows
from fastsom.kernels.planner import WORTH_PLANNING, Plan, Planner, by_gaps
from fastsom.kernels.scan import scan
from fastsom.kernels.scores import Request
from fastsom.kernels.sphere import onto_sphere
from fastsom.kernels.sweep import UNDECIDED, Found, scoring_nanoseconds, sweep

#: Up to this many rows, measuring every unit is quicker than framing the codebook.
_FEW_ROWS = 3
_NO_UNITS = np.empty(0, np.intp)

Winners = tuple[np.ndarray, np.ndarray]


class Search:
    """Call `aim` with a codebook, then `find` with each block of the rows.

    `take(row_numbers)` gives those rows as a dense array, in the dtype of the blocks and codebook.
    With `missing`, NaN cells are left out of distances. `passes` is how many codebooks will follow
    one another: each one's winners then help to search the next.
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
        #: For each block, the units that won in the last pass; and how many were searched then.
        self._guesses: dict[tuple[int, int], np.ndarray] = {}
        self._n_guessed = 0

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
        index, distance, tally = self._sweep(self._plan, rows, first_row, distances)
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
        request = Request(metric, self._count == 2, missing=missing)
        frame = frame_codebook(codebook)
        large = self._n_rows * scoring_nanoseconds(*codebook.shape) > WORTH_PLANNING
        distinct = _distinct_units(codebook, frame.units.bias, self._count) if large else None
        if distinct is not None:
            self._kept = distinct if self._kept is None else self._kept[distinct]
            frame = frame_codebook(frozen(codebook[distinct]))
        if self._n_guessed != len(frame.codebook):
            self._guesses, self._n_guessed = {}, len(frame.codebook)

        plan = Plan(frame, request)
        plan = by_gaps(plan) if missing or metric != EUCLIDEAN else plan
        if large and self._n_rows > 4 * LANES and math.isfinite(frame.scale):
            self._planner = self._planner or Planner(self._sample, self._n_rows)
            plan = self._planner.plan(plan, bool(self._guesses))
        self._plan = plan

    def _sweep(self, plan: Plan, rows: np.ndarray, first_row: int, distances: bool) -> Found:
        frame, request, partition = plan
        block = first_row, len(rows)
        if partition is None:
            found = sweep(rows, frame, request, distances)
        else:
            n_patches = partition.n_patches
            if block in self._guesses:
                order = sort_rows(self._guesses[block], partition.home, n_patches)
            else:
                nearest = nearest_patches(rows, partition, request).astype(np.int32)
                order = sort_rows(nearest, np.arange(n_patches), n_patches)
            found = sweep(rows, frame, request, distances, partition.patches, order)
        if self._passes > 1 and self._planner:
            self._guesses[block] = found.unit[:, 0].astype(np.int32)
        return found

    def _sample(self, count: int) -> np.ndarray:
        rows = frozen(self._take(spread_rows(self._n_rows, count)))
        return frozen(onto_sphere(rows, self._metric)[0]) if self._angular else rows

    @cached_property
    def _has_gaps(self) -> bool:
        """Whether NaN is common. Rows with a rare one can go to the exhaustive scan."""
        return bool(np.isnan(self._sample(512)).any())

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
