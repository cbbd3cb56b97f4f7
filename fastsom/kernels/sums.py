"""Per-unit sums of the rows that each unit wins: the first half of a batch epoch.

Each thread owns a range of units and adds their rows in row order. So no partial sums need
merging, and the result is the same to the bit for any number of threads or blocks.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.cpu import DOUBLES, padded
from fastsom.kernels.memory import CACHE_LINE, load, prefetch, stack_array, store
from fastsom.kernels.metrics import doubles_at
from fastsom.kernels.simd import multiply_add, where
from fastsom.kernels.team import Team
from fastsom.kernels.threads import parallel, thread_count

_BATCH = 1024
_NO_VALUES = np.empty(0)


class UnitSums(NamedTuple):
    """Weighted float64 totals over the rows that each unit wins. Those of two blocks add up."""

    #: `(units, width)`: the d sums, then room up to whole registers. With missing values there
    #: are two such halves, and the second holds the weight on which each feature was observed.
    moments: np.ndarray
    #: `(units, 3)`: the weight of the rows; that of the rows with a distance; their distances.
    tallies: np.ndarray

    @classmethod
    def zeros(cls, n_units: int, n_features: int, missing: bool = False) -> "UnitSums":
        width = padded(n_features + 1, DOUBLES) * (2 if missing else 1)
        return cls(np.zeros((n_units, width)), np.zeros((n_units, 3)))

    @property
    def mass(self) -> np.ndarray:
        return self.tallies[:, 0]

    @property
    def mean_distance(self) -> float:
        _, mass, distance = self.tallies.sum(axis=0).tolist()
        return distance / mass if mass else float("nan")


def add_rows(
    sums: UnitSums,
    X: np.ndarray,
    winners: np.ndarray,
    distances: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> None:
    """Add each row to its winner's sums. A row whose winner is -1 is left out, and
    `distances` may stop short of the rows."""
    n_units = len(sums.tallies)
    cost = len(X) * (2 + 0.15 * X.shape[1])
    n_owners = min(thread_count(), n_units) if cost > 100_000 else 1
    bounds = np.zeros(n_owners + 1, np.int64)
    bounds[-1] = n_units
    if n_owners > 1:
        sample = np.sort(winners[:: len(X) // (64 * n_owners) | 1])
        bounds[1:-1] = sample[len(sample) * np.arange(1, n_owners) // n_owners].clip(0)
    distances = _NO_VALUES if distances is None else distances
    weights = _NO_VALUES if weights is None else weights
    _add_rows(n_owners, cost / n_owners, X, winners, distances, weights, bounds, *sums)


@parallel
def _add_rows(
    team: Team,
    X: np.ndarray,
    winners: np.ndarray,
    distances: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    moments: np.ndarray,
    tallies: np.ndarray,
) -> None:
    n_rows, n_features = X.shape
    missing = moments.shape[1] > n_features + DOUBLES
    half = moments.shape[1] // 2
    mine = stack_array(np.uint64, (_BATCH,))
    for owner in team:
        low, high = bounds[owner], bounds[owner + 1]
        for first in range(0, n_rows, _BATCH):
            count = 0
            for candidate in range(first, min(first + _BATCH, n_rows)):
                mine[np.uint64(count)] = candidate
                winner = winners[np.uint64(candidate)]
                count += (low <= winner) & (winner < high)
            for i in range(count):
                if n_features > DOUBLES:
                    for j in range(0, min(n_features, 64), CACHE_LINE // 4):
                        prefetch(X, (mine[min(i + 12, count - 1)], j))
                row = mine[i]
                unit = np.uint64(winners[row])
                weight = weights[row] if weights.shape[0] else 1.0
                tallies[unit, 0] += weight
                if np.int64(row) < distances.shape[0]:
                    tallies[unit, 1] += weight
                    tallies[unit, 2] += weight * distances[row]
                for j in range(0, n_features, DOUBLES):
                    x = doubles_at(X, np.int64(row), j)
                    if missing:
                        seen = load(moments, (unit, half + j), DOUBLES)
                        store(moments, (unit, half + j), where(x == x, seen + weight, seen))
                        x = where(x == x, x, 0)
                    store(
                        moments,
                        (unit, j),
                        multiply_add(x, weight, load(moments, (unit, j), DOUBLES)),
                    )
