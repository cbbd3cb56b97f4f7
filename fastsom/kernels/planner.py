"""Choosing how to prune a search, from what each bound does on a sample of the rows.

There are two bounds, and either or both may pay. Shortlists (`fastsom.kernels.groups`) leave out
the units far from a group of rows. Axes (`fastsom.kernels.scores`) score the remaining units in a
few dimensions. No choice made here can change a winner.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.cpu import LANES, PANEL, padded
from fastsom.kernels.frame import Frame, Shortlists
from fastsom.kernels.groups import list_units, mean_length
from fastsom.kernels.pivots import ROWS_PER_PIVOT, Pivots, choose_pivots
from fastsom.kernels.reduction import UNITS_FOR_AXES, Reduction
from fastsom.kernels.scores import Request
from fastsom.kernels.sweep import MEASURED, NANOSECONDS_PER_PRODUCT, scoring_nanoseconds, sweep

#: A plain search shorter than this is over before planning could pay.
WORTH_PLANNING = 1_000_000
_AXIS_COUNTS = sorted({padded(count, PANEL) for count in (6, 12, 24, 30, 48, 72)})
_TRIAL_ROWS = 64


class Plan(NamedTuple):
    frame: Frame
    lists: Shortlists
    pivots: Pivots | None  # None: the rows stay in order


class Planner:
    """Plans for one set of rows. It keeps its pivots, and its last axes as the next guess.

    `sample(m)` gives about m rows from all over the set, as the sweep takes them. `passes` is how
    often the rows will be searched.
    """

    def __init__(self, sample: Callable[[int], np.ndarray], n_rows: int, passes: int) -> None:
        self._sample = sample
        self._n_rows = n_rows
        self._passes = passes
        self._pivots: Pivots | None = None
        self._axes: np.ndarray | None = None
        self._trial: np.ndarray | None = None

    def plan(self, frame: Frame, everything: Shortlists, request: Request) -> Plan:
        plan = self._with_shortlists(Plan(frame, everything, None), request)
        length = self._length if plan.pivots else len(frame.units)
        return plan._replace(frame=self._with_axes(frame, everything, request, length))

    def _with_shortlists(self, plain: Plan, request: Request) -> Plan:
        n_units, n_features = plain.frame.units.shape
        if self._pivots is None:
            wanted = math.sqrt(n_units) * (1.5 if self._passes == 1 else 3)
            n_pivots = int(min(wanted, self._n_rows / (12 * LANES), 256)) // PANEL * PANEL
            if n_pivots < PANEL or n_units < 4 * n_pivots / self._passes:
                return plain
            sample = self._near(plain, self._sample(ROWS_PER_PIVOT * n_pivots))
            if len(sample) < 2 * n_pivots:
                return plain
            self._pivots = choose_pivots(sample, n_pivots)
        pivots = self._pivots
        if len(self._near(plain, pivots.points)) < len(pivots.points):
            return plain
        lists = list_units(plain.frame, plain.lists, pivots.points, 1 + request.runner_up)
        # A tile goes by its farthest row, and the sample lies a little nearer than other rows.
        radius = pivots.radius * (1.15 * plain.frame.scale)
        self._length = mean_length(lists.lengths, pivots.nearest, radius) + PANEL / 2
        gathering = 2 + 0.1 * n_features
        grouping = scoring_nanoseconds(len(pivots.points), n_features) + 2 * gathering
        width = min(n_features, 32)  # Axes would make the units that are left out cheaper.
        saving = scoring_nanoseconds(n_units - 1.1 * self._length, width)
        worthwhile = saving > gathering + grouping / self._passes
        return Plan(plain.frame, lists, pivots) if worthwhile else plain

    def _with_axes(
        self, frame: Frame, everything: Shortlists, request: Request, length: float
    ) -> Frame:
        n_units, n_features = frame.units.shape
        measuring = 6 + 0.07 * n_features

        def cost_without_challengers(n_axes: int) -> float:
            scoring = scoring_nanoseconds(n_axes, n_features) + scoring_nanoseconds(
                length, n_axes + 4
            )
            return scoring + measuring * (1 + request.runner_up)

        def setup(n_axes: int) -> float:
            products = (n_units + 5 * min(n_units, UNITS_FOR_AXES)) * n_features * n_axes
            return (100_000 + 3 * products * NANOSECONDS_PER_PRODUCT) / self._n_rows

        best, lowest = frame, scoring_nanoseconds(length, n_features)
        counts = [n for n in _AXIS_COUNTS if cost_without_challengers(n) + setup(n) < 0.8 * lowest]
        if not counts:
            return frame
        if self._trial is None:
            self._trial = self._sample(_TRIAL_ROWS)
        reduction = Reduction(frame, counts[-1], self._axes)
        self._axes = reduction.axes
        # Fewer axes are cheaper but leave more challengers to measure: go down while it pays.
        last_cost = math.inf
        for n_axes in reversed(counts):
            reduced = reduction.frame(n_axes)
            found = sweep(self._trial, reduced, everything, request, distances=False)
            challenging = 1.5 * measuring * found.tally[MEASURED] / len(self._trial)
            cost = cost_without_challengers(n_axes) + challenging
            if cost < lowest:
                best, lowest = reduced, cost
            if cost > last_cost or challenging > lowest - cost_without_challengers(counts[0]):
                break
            last_cost = cost
        return best

    @staticmethod
    def _near(plan: Plan, rows: np.ndarray) -> np.ndarray:
        """The rows that are finite, and near enough to the codebook to be squared in its frame."""
        with np.errstate(over="ignore", invalid="ignore"):
            near = np.abs(rows - plan.lists.pivots) < np.float64(1e12) / plan.frame.scale
        return rows if near.all() else frozen(rows[near.all(axis=1)])
