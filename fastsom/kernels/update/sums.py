"""Per-unit sums of the rows that each unit wins: the first half of a batch epoch.

The work is shared out in two ways, and neither changes a bit of the result with the number of
threads. Long runs of rows are cut into fixed parts, whose sums are added in order. Within a part,
each thread owns a range of units and adds their rows in row order.
"""

import numpy as np

from fastsom.kernels.core.compiler import inlined, kernel
from fastsom.kernels.core.cpu import DOUBLES, padded
from fastsom.kernels.core.memory import aligned_zeros, load, load_first, prefetch, store
from fastsom.kernels.core.simd import convert, multiply_add, where
from fastsom.kernels.core.sorting import sort_by_key
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import parallel, thread_count
from fastsom.kernels.core.widths import line_width

_BATCH = 1024
_WIDE = 256
_STEP = 4 * DOUBLES
#: This many make it cheap to clear and merge a part's sums.
_ROWS_PER_UNIT_IN_A_PART = 24
_NO_VALUES = np.empty(0)
_WORTH_SHARING = 50_000
#: Owners have the units from one bound to the next.
_ONE_OWNER = np.array([0, np.iinfo(np.int64).max])


class UnitSums:
    """Weighted float64 totals over the rows that each unit wins.

    The attributes are plain `(units, d)` and `(units,)` arrays. They are views of buffers that are
    padded for this CPU's registers, so sums travel between machines as a `table`.
    """

    def __init__(self, n_units: int, n_features: int, missing: bool = False) -> None:
        width = padded(n_features + 1, DOUBLES)
        #: For this package's kernels: the totals, room for the mass, and then `observed`.
        self.buffer = aligned_zeros((n_units, 2 * width if missing else width))
        #: The mass; the weight of the rows that came with a distance; their weighted distances.
        self.tallies = np.zeros((n_units, 3))
        self.totals, self.mass = self.buffer[:, :n_features], self.tallies[:, 0]
        #: With missing values, the weight on which each feature was observed.
        self.observed = self.buffer[:, width : width + n_features] if missing else None

    @property
    def mean_distance(self) -> float:
        return _mean_distance(self.tallies)

    def means(self) -> np.ndarray:
        """`(units, d)`; NaN where a unit has seen nothing."""
        mass = self.mass[:, None] if self.observed is None else self.observed
        return self.totals / np.where(mass > 0, mass, np.nan)

    def table(self) -> np.ndarray:
        """All the sums, with a line for each unit. Those of two sets of rows add up."""
        return np.hstack(self._parts())

    def add_table(self, table: np.ndarray) -> None:
        for part in self._parts():
            part += table[:, : part.shape[1]]
            table = table[:, part.shape[1] :]

    def add(
        self,
        X: np.ndarray,
        winners: np.ndarray,
        distances: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        """Add each row to its winner's sums. A row whose winner is -1 is left out, and
        `distances` may stop short of the rows."""
        _add(self.buffer, self.tallies, X, winners, distances, weights)

    def _parts(self) -> list[np.ndarray]:
        return [part for part in (self.tallies, self.totals, self.observed) if part is not None]


@kernel
def _mean_distance(tallies: np.ndarray) -> float:
    mass = distance = 0.0
    for unit in range(tallies.shape[0]):
        mass, distance = mass + tallies[unit, 1], distance + tallies[unit, 2]
    return distance / mass


def _add(
    buffer: np.ndarray,
    tallies: np.ndarray,
    X: np.ndarray,
    winners: np.ndarray,
    distances: np.ndarray | None,
    weights: np.ndarray | None,
) -> None:
    n_rows, n_units, sums = len(X), len(tallies), (buffer, tallies)
    values = (
        X,
        winners,
        _NO_VALUES if distances is None else distances,
        _NO_VALUES if weights is None else weights,
    )
    # Very wide sums are taken unit by unit, so that each stays in the nearest cache meanwhile.
    sorted_batch = 16 * _BATCH if X.shape[1] >= _WIDE else None
    cost = n_rows * (2 + 0.15 * X.shape[1])
    if cost < _WORTH_SHARING:
        _add_rows(1, 0, *values, _ONE_OWNER, buffer[None], tallies[None], sorted_batch)
        return
    n_parts = min(max(n_rows // max(_ROWS_PER_UNIT_IN_A_PART * n_units, 4096), 1), 32)
    n_owners = min(-(-thread_count() // n_parts), n_units)
    bounds = _ONE_OWNER
    if n_owners > 1:
        sample = np.sort(winners[:: n_rows // (64 * n_owners) | 1])
        inner = sample[len(sample) * np.arange(1, n_owners) // n_owners].clip(0)
        bounds = np.concatenate([_ONE_OWNER[:1], inner, _ONE_OWNER[1:]])
    # The spare units keep two threads from writing to one cache line.
    parts = [
        total[None] if n_parts == 1 else aligned_zeros((n_parts, n_units + 8, total.shape[1]))
        for total in sums
    ]
    n_tasks = n_parts * n_owners
    _add_rows(n_tasks, cost / n_tasks, *values, bounds, *parts, sorted_batch)
    if n_parts > 1:
        for total, part in zip(sums, parts, strict=True):
            total += part.sum(axis=0)[:n_units]


@parallel
def _add_rows(
    team: Team,
    X: np.ndarray,
    winners: np.ndarray,
    distances: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    part_buffers: np.ndarray,
    part_tallies: np.ndarray,
    sorted_batch: int | None,
) -> None:
    n_rows, n_features = X.shape
    n_parts, n_units, width = part_buffers.shape
    missing, lead = width > n_features + DOUBLES, 1 + 512 // n_features
    batch = _BATCH if sorted_batch is None else sorted_batch
    chosen = scratch(team, np.uint32, (batch + 1,))
    mine = chosen if sorted_batch is None else scratch(team, np.uint32, (batch,))
    places = scratch(team, np.uint32, (n_units,))
    for task in team:
        part, owner = task % n_parts, task // n_parts
        totals, tallies = part_buffers[part], part_tallies[part]
        low, high = bounds[owner], min(bounds[owner + 1], n_units)
        stop = (part + 1) * n_rows // n_parts
        for first in range(part * n_rows // n_parts, stop, batch):
            count = 0
            for candidate in range(first, min(first + batch, stop)):
                chosen[np.uint64(count)] = candidate
                winner = winners[np.uint64(candidate)]
                count += (low <= winner) & (winner < high)
            if sorted_batch is not None:
                sort_by_key(chosen[:count], winners, places[low:high], low, mine)
            # Each winner is read a turn early, so that no load waits for a store's address.
            coming = winners[mine[0]] if count else 0
            for i in range(count):
                row, ahead = mine[np.uint64(i)], mine[np.uint64(min(i + lead, count - 1))]
                unit, coming = np.uint64(coming), winners[mine[np.uint64(min(i + 1, count - 1))]]
                weight = weights[row] if weights.shape[0] else 1.0
                tallies[unit, 0] += weight
                if np.int64(row) < distances.shape[0]:
                    tallies[unit, 1] += weight
                    tallies[unit, 2] += weight * distances[row]
                if missing:
                    _add_observed(X[row], weight, totals[unit])
                else:
                    _add_row(X[row], weight, totals[unit], X[ahead])


@inlined
def _add_row(x: np.ndarray, weight: float, total: np.ndarray, ahead: np.ndarray) -> None:
    n_features, j = x.shape[0], 0
    while j + _STEP <= n_features:
        for line in range(0, _STEP, line_width(x)):
            prefetch(ahead, j + line)
        wide = convert(load(x, j, _STEP), np.float64)
        store(total, j, multiply_add(wide, weight, load(total, j, _STEP)))
        j += _STEP
    prefetch(ahead, j)
    while j < n_features:
        rest = convert(load_first(x, j, DOUBLES, n_features - j), np.float64)
        store(total, j, multiply_add(rest, weight, load(total, j, DOUBLES)))
        j += DOUBLES


@inlined
def _add_observed(x: np.ndarray, weight: float, total: np.ndarray) -> None:
    half = total.shape[0] // 2
    for j in range(0, x.shape[0], DOUBLES):
        some = convert(load_first(x, j, DOUBLES, x.shape[0] - j), np.float64)
        seen = load(total, half + j, DOUBLES)
        store(total, half + j, where(some == some, seen + weight, seen))
        store(total, j, multiply_add(where(some == some, some, 0), weight, load(total, j, DOUBLES)))
