"""Choosing how to search, from what each shortcut does on a few of the rows.

Any or all of three may pay. Axes (`projection.py`) score units in a few dimensions, integers
(`quantization.py`) in fewer bits, and balls (`balls.py`) leave out most units altogether. No choice
made here can change a winner.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastsom.kernels.core.cpu import LANES, PANEL, padded
from fastsom.kernels.core.integers import INTEGER_BITS
from fastsom.kernels.search import costs
from fastsom.kernels.search.frame import Frame, in_integers, unbiased
from fastsom.kernels.search.partition import Partition, partition_units, spread_rows
from fastsom.kernels.search.projection import UNITS_FOR_AXES, Projection
from fastsom.kernels.search.quantization import MOST_QUANTIZED
from fastsom.kernels.search.scores import Request
from fastsom.kernels.search.sweep import AS_THEY_STAND, MEASURED, SCORED, RowOrder, sweep

#: A plain search that is shorter than two steps of planning gets none.
WORTH_PLANNING = 2 * costs.PLANNING_STEP
#: A shortcut is tried only if at best it leaves at most this share of the time.
_PROMISING = 0.8
#: Axes that leave less than this share are not compared with integers and balls on all features.
_CLEARLY_BETTER = 0.5
_CANDIDATES_IN_8_BITS = 4
_AXIS_COUNTS = sorted({padded(count, PANEL) for count in (6, 12, 24, 30, 48, 72)})
#: A tile scores every ball's centre, and then a few balls' units: about sqrt(units) of each.
_BALLS_PER_SIDE = 1.5
_TRIAL_ROWS = 2 * LANES
_TRIAL_TILES = 24
#: A tile that repeats one row shows how many units that row alone needs.
EACH_ROW_ALONE = RowOrder(
    np.arange(0, _TRIAL_ROWS, _TRIAL_ROWS // 8, dtype=np.uint32).repeat(LANES), 0
)


class Plan(NamedTuple):
    frame: Frame
    request: Request
    partition: Partition | None = None
    sorts_rows: bool = False


class _Option(NamedTuple):
    """A plan, and its estimated nanoseconds for a row."""

    plan: Plan
    scoring: float  # in proportion to the units scored
    fixed: float
    refining: float = 0.0  # of the candidates, as a trial counted them

    @property
    def cost(self) -> float:
        return self.scoring + self.fixed + self.refining


class Planner:
    """Plans searches of one set of rows; `take(row_numbers)` gives some of them."""

    def __init__(self, take: Callable[[np.ndarray], np.ndarray], n_rows: int) -> None:
        self._take, self._n_rows = take, n_rows
        #: How many rows a plan will serve, in this call and later ones.
        self.n_expected = n_rows
        self._last_axes: np.ndarray | None = None
        self._last_count = 2 * PANEL
        self._fewest_axes: float = 0  # Infinite once the map has outgrown its axes.
        self._last_home: np.ndarray | None = None
        self._may_be_in_order = True

    def plan(self, plain: Plan, have_guesses: bool) -> Plan:
        """With `have_guesses`, earlier winners can sort the rows, which saves a rough search."""
        options = [full := self._unpruned(plain)]
        if not full.plan.request.by_differences and self._fewest_axes < math.inf:
            at_best = {bits: it.cost for bits, it in (self._in_integers(full) | {0: full}).items()}
            spare = _CANDIDATES_IN_8_BITS * _refining(plain)
            likely = min(cost + spare * (bits == 8) for bits, cost in at_best.items())
            if on_axes := self._with_axes(plain, likely):
                clear = on_axes.cost < _CLEARLY_BETTER * min(at_best.values())
                options = [on_axes] if clear else [full, on_axes]
        options = [self._with_integers(option) for option in options]
        best = min(options, key=lambda option: option.cost)
        for option in reversed(options):
            best = self._with_balls(option, best, have_guesses)
        # As training goes on, a map needs no fewer axes, and its balls change little.
        frame, request, partition, _ = best.plan
        self._last_home = partition.home if partition else None
        if len(frame.axes) or (self._fewest_axes and not request.by_differences):
            self._fewest_axes = len(frame.axes) or math.inf
        return best.plan

    @cached_property
    def _trial_rows(self) -> np.ndarray:
        numbers = np.resize(spread_rows(self._n_rows, _TRIAL_ROWS), _TRIAL_ROWS)
        return self._take(numbers.reshape(-1, 2).T.ravel())  # Each half is spread out too.

    @cached_property
    def _trial_tiles(self) -> np.ndarray:
        """Runs of neighbouring rows. In an image or a time series those are alike already."""
        starts = spread_rows(self._n_rows - LANES, _TRIAL_TILES)
        return self._take((starts[:, None] + np.arange(LANES)).ravel())

    def _tried(self, option: _Option) -> _Option:
        rows = self._trial_rows[: _TRIAL_ROWS if self.n_expected > 10_000 else LANES]
        candidates = sweep(rows, *option.plan[:2]).counters[MEASURED] / len(rows)
        return option._replace(refining=candidates * _refining(option.plan))

    def _unpruned(self, plain: Plan) -> _Option:
        option = _Option(plain, costs.scoring(*plain.frame.codebook.shape), 0.0)
        if not plain.request.by_differences:
            # Far-apart groups of units swamp the dot product's digits. Differences keep theirs.
            option = self._tried(option)
            if option.refining < 1.5 * option.scoring:
                return option
        return _Option(by_differences(plain), 2 * option.scoring, 0.0)

    def _with_integers(self, option: _Option) -> _Option:
        (frame, request, *_), best = option.plan, option
        for bits, hope in sorted(self._in_integers(option).items(), key=lambda it: it[1].cost):
            if hope.cost < best.cost:
                plan = Plan(frame._replace(units=in_integers(frame.units, bits)), request)
                best = min(best, self._tried(hope._replace(plan=plan)), key=lambda it: it.cost)
        return best

    def _in_integers(self, option: _Option) -> dict[int, _Option]:
        """What each number of bits would cost, were it to leave no more candidates."""
        frame, request = option.plan[:2]
        n_units, width = len(frame.codebook), frame.units.values.shape[1]
        if request.by_differences or width > MOST_QUANTIZED:
            return {}
        quantizing = costs.for_features(costs.QUANTIZING, width)
        setup = (costs.PLANNING_STEP / 3 + 2 * n_units * quantizing) / self.n_expected
        # In 8 bits, as on axes, each row's leaders are scored again.
        leaders = 0.0 if len(frame.axes) else _leaders(option.plan)
        return {
            bits: option._replace(
                scoring=costs.scoring(n_units, width, bits),
                fixed=option.fixed + quantizing + setup + leaders * (bits == 8),
            )
            for bits in INTEGER_BITS
        }

    def _with_axes(self, plain: Plan, cost_without: float) -> _Option | None:
        frame, request = plain[:2]
        n_units, n_features = frame.codebook.shape

        def in_float32(n_axes: int, plan: Plan = plain) -> _Option:
            fixed = costs.scoring(n_axes, n_features) + _leaders(plain)
            return _Option(plan, costs.scoring(n_units, n_axes + 1), fixed)

        def at_best(n_axes: int) -> float:
            scoring = min(
                costs.scoring(n_units, n_axes + 1, bits) for bits in [0, *INTEGER_BITS[-1:]]
            )
            return scoring + in_float32(n_axes).fixed

        def setup(n_axes: int) -> float:
            products = (n_units + 4 * min(n_units, UNITS_FOR_AXES)) * n_features * n_axes
            return (costs.PLANNING_STEP + 4 * products * costs.PRODUCT) / self.n_expected

        counts = [n for n in _AXIS_COUNTS if at_best(n) + setup(n) < _PROMISING * cost_without]
        counts = [n for n in counts if n >= self._fewest_axes]
        # From one epoch to the next the need grows slowly, so start near the last choice.
        modest = [n for n in counts if n <= self._last_count + 2 * PANEL] or counts[:1]
        best, least = None, math.inf
        for tried in filter(None, (modest, counts[len(modest) :])):
            projection = Projection(frame, tried[-1], self._last_axes)
            self._last_axes = projection.axes
            # Fewer axes are cheaper but leave more candidates: go down while that can pay.
            for n_axes in reversed(tried):
                option = self._tried(in_float32(n_axes, Plan(projection.frame(n_axes), request)))
                if at_best(n_axes) + option.refining > least:
                    break
                best, least, self._last_count = option, at_best(n_axes) + option.refining, n_axes
                if at_best(tried[0]) + option.refining > min(least, cost_without):
                    break
            # More axes can save only the candidates' time, and seldom more than nine tenths of it.
            if best is None or self._last_count < tried[-1]:
                break
            hope = at_best(counts[min(len(modest), len(counts) - 1)]) + best.refining / 10
            if hope + setup(counts[-1]) > _PROMISING * min(least, cost_without):
                break
        return best if least < cost_without else None

    def _with_balls(self, option: _Option, best: _Option, have_guesses: bool) -> _Option:
        frame, request = option.plan[:2]
        n_units, n_features = frame.codebook.shape
        n_balls = min(_BALLS_PER_SIDE * math.sqrt(n_units), self._n_rows / (4 * LANES))
        n_balls = int(n_balls) // PANEL * PANEL
        per_unit = option.scoring / n_units
        centres = n_balls * (per_unit + costs.CHOOSING)
        fixed = option.fixed + option.refining + centres
        sorting = costs.for_features(costs.SORTING, n_features)
        if not have_guesses:  # The rough search reads and projects each row once more.
            sorting += sorting + centres + costs.scoring(len(frame.axes), n_features)
        setup = (costs.PLANNING_STEP + n_units * (100 + 2 * centres)) / self.n_expected
        if not n_balls or fixed + sorting + setup + 3 * n_balls * per_unit > _PROMISING * best.cost:
            return best

        partition = partition_units(frame, request, n_balls, self._last_home)
        all_slots = per_unit * len(partition.frame.units.ids)
        alone = share_scored(self._trial_rows, partition, request, EACH_ROW_ALONE)
        plan = Plan(partition.frame, request, partition, sorts_rows=True)
        share = 1 - (1 - alone) ** costs.ROWS_IN_EFFECT
        options = [best, _Option(plan, all_slots * share, fixed + sorting)]
        if self._may_be_in_order and sorting > 0.1 * options[1].cost:
            share = share_scored(self._trial_tiles, partition, request, AS_THEY_STAND)
            self._may_be_in_order = share < 0.5
            options += [_Option(plan._replace(sorts_rows=False), all_slots * share, fixed)]
        return min(options, key=lambda option: option.cost)


def share_scored(
    rows: np.ndarray, partition: Partition, request: Request, order: RowOrder
) -> float:
    """The share of the units that the balls leave to be scored."""
    counters = sweep(rows, partition.frame, request, False, partition.balls, order).counters
    return counters[SCORED] / ((len(order.rows) or len(rows)) * len(partition.frame.units.ids))


def by_differences(plan: Plan) -> Plan:
    """The same search, scored by the metric's own sum."""
    units = unbiased(plan.frame.units)
    return Plan(plan.frame._replace(units=units), plan.request._replace(by_differences=True))


def _refining(plan: Plan) -> float:
    return costs.for_features(costs.REFINING, plan.frame.codebook.shape[1])


def _leaders(plan: Plan) -> float:
    return _refining(plan) * (1 + plan.request.runner_up)
