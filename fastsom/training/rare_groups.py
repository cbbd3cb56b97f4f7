"""Units for small groups of rows that lie apart from the others.

Smoothing holds a unit near its heavier neighbours, so a light group pulls it only part of the
way, or shares it with other rows. As in Fritzke's LBG-U (1997), one jump does what epochs cannot.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.metrics import Metric
from fastsom.kernels.search.partition import spread_rows
from fastsom.kernels.update.sums import UnitSums
from fastsom.rows.dense import Rows
from fastsom.training.epochs import Rule
from fastsom.training.sampling import distances_from, relative_weights

#: Fewer rows are outliers rather than a group, and should stay far from every unit.
_LEAST_ROWS = 2.5
_MOST_SHARE, _NEGLIGIBLE = 0.05, 1e-4
#: This many of the units that serve their rows worst are looked at, by this many of those rows.
_N_CANDIDATES, _N_ROWS = 8, 64
#: As shares of the error: what a jump must gain, and what all jumps may cost the other rows.
_LEAST_GAIN, _MOST_COST = 1e-4, 0.02
#: The squared distances within a group are below this share of those to its winners.
_COMPACT = 0.7
#: The rows halfway between a group and its unit weigh less than this share of the group.
_SEPARATE = 0.2


def rare_groups(
    codebook: np.ndarray, rows: Rows, labels: np.ndarray, distances: np.ndarray, rule: Rule
) -> dict[int, np.ndarray]:
    """The centre of each such group, by the unit that should move there."""
    n_units, weights = len(codebook), relative_weights(rows)
    some = spread_rows(rows.n_rows, 1024)
    some = some[(labels[some] >= 0) & (weights[some] > 0)]
    if n_units == 1 or not len(some):
        return {}
    some = some[distances[some].argsort()]
    ranks = np.cumsum(weights[some])
    median, high = distances[some[ranks.searchsorted([ranks[-1] / 2, ranks[-1] * 0.98])]].tolist()
    cutoff, mass = min(3 * median, high), float(weights.sum())
    far = np.flatnonzero((distances > cutoff) & (distances < np.inf))
    far = far[weights[far] > 0]
    if _count(weights[far]) <= _LEAST_ROWS:
        return {}
    error = median * mass
    losses = np.bincount(labels[far], weights[far] * (distances[far] - cutoff), n_units)
    worst = np.flatnonzero(losses > max(_LEAST_GAIN * error, cutoff))
    worst = worst[np.argsort(-losses[worst], kind="stable")[:_N_CANDIDATES]]
    farthest = far[np.argpartition(-distances[far], min(_N_ROWS, len(far) - 1))[:_N_ROWS]]
    # The search starts from the far rows of one unit; or, for a group off the face of the sheet,
    # which has many winners, from the farthest of all.
    seeds = [far[labels[far] == unit] for unit in worst]
    seeds.append(farthest[np.argsort(-distances[farthest])[: _N_ROWS // 4]])

    served = _Served(rows, weights, labels, distances, rule.metric)
    centres: dict[int, np.ndarray] = {}
    budget, taken = _MOST_COST * error, np.zeros(rows.n_rows, bool)
    for seed in seeds:
        seed = seed[spread_rows(len(seed), _N_ROWS)]
        pool = np.union1d(seed, farthest)
        centre = served.mean(seed, weights[seed] * (distances[seed] - cutoff), codebook)
        group = pool[served.after(centre, pool) < distances[pool]]
        rare = _count(weights[group]) > _LEAST_ROWS and weights[group].sum() < _MOST_SHARE * mass
        if not rare or taken[group].any():
            continue
        centre = served.mean(group, weights[group], codebook)
        if not served.is_compact(group, centre):
            continue
        unit = int(np.bincount(labels[group], weights[group]).argmax())
        is_won = labels == unit
        is_won[group] = False
        won = np.concatenate([group, np.flatnonzero(is_won)])
        if unit in centres or not served.is_separate(group, centre, won):
            continue
        neighbours = rule.grid.touching[unit]
        then = served.after(np.vstack([codebook[neighbours[neighbours >= 0]], centre]), won)
        if (cost := (weights[won] * (then - distances[won])).sum()) < budget:
            centres[unit], taken[group], budget = centre, True, budget - max(cost, 0)
    return centres


def _count(weights: np.ndarray) -> float:
    """How many rows these are. One among the heavy points of a stream's summary is still one."""
    return float(np.maximum(weights, weights > _NEGLIGIBLE).sum())


class _Served(NamedTuple):
    """Rows, and how far each is from its winner."""

    rows: Rows
    weights: np.ndarray
    labels: np.ndarray
    distances: np.ndarray
    metric: Metric

    def mean(self, numbers: np.ndarray, weights: np.ndarray, codebook: np.ndarray) -> np.ndarray:
        """A winner stands in for a feature that none of these rows has."""
        sums = UnitSums(1, self.rows.n_features, self.rows.missing)
        shares = weights / weights.sum()
        sums.add(self.rows.dense(numbers), np.zeros(len(numbers), np.intp), weights=shares)
        return np.where(np.isnan(mean := sums.means()[0]), codebook[self.labels[numbers[0]]], mean)

    def after(self, units: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The distances of some rows to the nearest of one or more `units`."""
        return distances_from(units, self.rows.subset(numbers, None), self.metric)

    def is_compact(self, group: np.ndarray, centre: np.ndarray) -> bool:
        before, within = self._squares(group, centre, group) * self.weights[group]
        # A few rows are near their own mean by chance, above all in many dimensions.
        return within.sum() < _COMPACT * before.sum() * (
            1 - _LEAST_ROWS / _count(self.weights[group])
        )

    def is_separate(self, group: np.ndarray, centre: np.ndarray, won: np.ndarray) -> bool:
        """Whether a group is more than the tail of its unit's rows. `won` has it, then those."""
        gains = np.subtract(*self._squares(won, centre, group))
        usual = np.average(gains[: len(group)], weights=self.weights[group])
        place, weights = gains / usual, self.weights[won]  # -1 at the unit, 1 at the centre
        return weights[abs(place) < 0.25].sum() < _SEPARATE * weights[place > 0.25].sum()

    def _squares(self, numbers: np.ndarray, centre: np.ndarray, group: np.ndarray) -> np.ndarray:
        """Squared distances to the winners and to `centre`, on the scale of the group's."""
        both = np.array([self.distances[numbers], self.after(centre, numbers)])
        both = np.minimum(both / self.distances[group].max(), 1e6)
        return both if self.metric.angular else both**2  # 1 - cos is half a squared chord.
