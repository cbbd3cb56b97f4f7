"""The exact winner search over the blocks of one set of rows, for any metric."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from fastsom.kernels.arrays import check_cells, frozen
from fastsom.kernels.blocks import Blocks
from fastsom.kernels.distances.scan import scan
from fastsom.kernels.metrics import Metric
from fastsom.kernels.metrics.exact import Form
from fastsom.kernels.metrics.sphere import onto_sphere
from fastsom.kernels.search import costs
from fastsom.kernels.search.balls import NO_BALLS
from fastsom.kernels.search.masked import MaskedSearch
from fastsom.kernels.search.partition import sort_by_guess, sort_by_nearest_ball, spread_rows
from fastsom.kernels.search.planner import WORTH_PLANNING, Planner
from fastsom.kernels.search.preparation import Prepared, prepare
from fastsom.kernels.search.refine import Exact
from fastsom.kernels.search.sweep import AS_THEY_STAND, UNDECIDED, sweep
from fastsom.kernels.snapshots import memo_of

#: Up to this many rows, measuring every unit is quicker than framing the codebook.
_FEW_ROWS = 3
#: Beyond this many rows, as little as possible is kept for all of them at once.
TALL = 1 << 22
#: However few its rows, a call counts as this many towards a new plan.
_LEAST_ROWS_A_CALL = 64
#: In nanoseconds of plain scoring: beside this, planning costs next to nothing.
_LARGE = 100 * WORTH_PLANNING

Winners = tuple[np.ndarray, np.ndarray]


class Search:
    """Call `set_codebook`, then `find` with each block of the rows.

    `passes` is how many codebooks will follow one another: each one's winners then help to search
    the next.
    """

    def __init__(self, rows: Blocks, metric: Metric, passes: int = 1) -> None:
        self._rows, self._metric, self._passes = rows, metric, passes
        #: For each block, the units that won in the last pass; and how many were searched then.
        self._guesses: dict[int, np.ndarray] = {}
        self._n_guessed = 0

    def set_codebook(self, codebook: np.ndarray, count: int = 1) -> None:
        """Search `codebook` for the `count` (1 or 2) nearest units from now on."""
        rows, form, memo = self._rows, self._metric.form, memo_of(codebook)
        self._count = count
        self._prepared: Prepared | None = None
        self._masked: MaskedSearch | None = None
        if memo is None or codebook.dtype == rows.dtype:
            self._codebook = frozen(codebook, rows.dtype)
        elif (converted := memo.get(rows.dtype)) is not None:
            self._codebook = converted
        else:
            self._codebook = memo[rows.dtype] = frozen(codebook, rows.dtype)
        if form is None or (memo is None and rows.n_rows <= _FEW_ROWS):
            return
        self._form = form
        if form.angular and self._has_missing:
            self._masked = MaskedSearch(self._codebook, form)
        else:
            self._prepared = self._prepare(rows.n_rows) if memo is None else self._recall(memo)
        if self._prepared and self._n_guessed != len(self._prepared.units):
            self._guesses, self._n_guessed = {}, len(self._prepared.units)

    def find(
        self, block: np.ndarray, first_row: int, unit: np.ndarray, distance: np.ndarray
    ) -> None:
        """Fill `unit` and `distance`, as `empty_winners` makes them, for a `frozen` block.

        A row with nothing observed gets unit -1 at distance NaN.
        """
        undecided: Any = slice(None)
        if self._masked:
            self._masked.fill(block, unit, distance)
            undecided = unit[:, 0] < 0
        elif self._prepared:
            search = self._sweep_directions if self._form.angular else self._sweep
            undecided = search(self._prepared, block, first_row, unit, distance)
        if undecided is not None:
            numbers = np.arange(len(block))[undecided]
            unit[undecided], exact = self._scan(frozen(block[undecided]), first_row + numbers)
            if len(distance):
                distance[undecided] = exact

    def _prepare(self, n_expected: int) -> Prepared | None:
        planner = self._planner
        planner.n_expected = n_expected
        details = self._form, self._count, self._has_missing
        return prepare(self._codebook, *details, planner, bool(self._guesses))

    def _recall(self, memo: dict[Any, Any]) -> Prepared | None:
        """From earlier calls of this kind. As their rows add up, a better plan is worth making."""
        rows = self._rows
        size_class = min(rows.n_rows, 1 << 14).bit_length() // 3
        key = self._form, self._count, self._has_missing, rows.dtype, size_class
        prepared, n_planned, n_seen = memo.get(key, (None, 0, 0))
        n_seen += max(rows.n_rows, _LEAST_ROWS_A_CALL)
        # A large call plans for itself: its rows may be unlike the earlier ones.
        if n_seen >= 4 * n_planned or rows.n_rows * costs.scoring(*self._codebook.shape) > _LARGE:
            prepared, n_planned = self._prepare(n_seen), n_seen
        memo[key] = prepared, n_planned, n_seen
        return prepared

    @cached_property
    def _planner(self) -> Planner:
        return Planner(partial(_as_swept, self._rows, self._form), self._rows.n_rows)

    def _sweep(
        self,
        prepared: Prepared,
        block: np.ndarray,
        first_row: int,
        unit: np.ndarray,
        distance: np.ndarray,
        directions: np.ndarray | None = None,
    ) -> np.ndarray | None:
        """Returns which rows are left undecided, if any are."""
        rows, exact = (
            block if directions is None else directions,
            Exact(self._form, block, prepared.units),
        )
        frame, request, partition, sorts_rows = prepared.plan
        order = AS_THEY_STAND
        if partition and sorts_rows:
            if first_row in self._guesses:
                guesses = self._guesses[first_row].astype(np.intp, copy=False)
                order = sort_by_guess(guesses, partition)
            else:
                order = sort_by_nearest_ball(rows, partition, request)
        balls = partition.balls if partition else NO_BALLS
        found = sweep(rows, frame, request, False, balls, order, (unit, distance), exact)
        if self._passes > 1:
            kind = np.min_scalar_type(-len(frame.codebook)) if self._rows.n_rows > TALL else np.intp
            # Where units are left out, `unit` is about to be renumbered.
            self._guesses[first_row] = unit[:, 0].astype(kind, copy=prepared.numbers is not None)
        undecided = unit[:, 0] < 0 if found.counters[UNDECIDED] else None
        if prepared.numbers is not None:
            unit[:] = prepared.numbers[unit]
        return undecided

    def _sweep_directions(
        self,
        prepared: Prepared,
        rows: np.ndarray,
        first_row: int,
        unit: np.ndarray,
        distance: np.ndarray,
    ) -> np.ndarray | None:
        directions, zero_rows = onto_sphere(rows, self._form)
        if len(prepared.zero_units) and not len(distance):
            distance = np.empty(unit.shape)
        undecided = self._sweep(prepared, rows, first_row, unit, distance, frozen(directions))
        if len(prepared.zero_units):
            unit[:], distance[:] = self._admit_zero_units(prepared.zero_units, unit, distance)
        if undecided is None:
            return None
        unit[zero_rows] = np.arange(self._count)
        distance[zero_rows[: len(distance)]] = 1.0
        return undecided & ~zero_rows

    @cached_property
    def _has_missing(self) -> bool:
        """Whether NaN is common. Rows with a rare one can go to the exhaustive scan."""
        return self._rows.missing and bool(
            np.isnan(self._rows.dense(spread_rows(self._rows.n_rows, 512))).any()
        )

    def _scan(self, rows: np.ndarray, row_numbers: np.ndarray) -> Winners:
        check_cells("X", rows, row_numbers, nan_ok=self._rows.missing)
        if not self._rows.missing:
            return scan(rows, self._codebook, self._metric, self._count)
        index = np.full((len(rows), self._count), -1)
        distance = np.full(index.shape, np.nan)
        seen = ~np.isnan(rows).all(axis=1)
        index[seen], distance[seen] = scan(
            frozen(rows[seen]), self._codebook, self._metric, self._count
        )
        return index, distance

    def _admit_zero_units(
        self, units: np.ndarray, index: np.ndarray, distance: np.ndarray
    ) -> Winners:
        """A unit with no direction is at distance 1 from every row."""
        extra = np.tile(units[: self._count], (len(index), 1))
        index, distance = np.hstack([index, extra]), np.hstack([distance, np.ones(extra.shape)])
        order = np.lexsort((index, distance))[:, : self._count]
        return np.take_along_axis(index, order, 1), np.take_along_axis(distance, order, 1)


def _as_swept(rows: Blocks, form: Form, numbers: np.ndarray) -> np.ndarray:
    some = frozen(rows.dense(numbers))
    return frozen(onto_sphere(some, form)[0]) if form.angular else some
