"""Batch training: each epoch is one search, per-unit sums, and a smoothing of the sums.

This is the batch map of Kohonen, "Essentials of the self-organizing map" (2013).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.distances.pairs import mean_shift
from fastsom.kernels.search.passes import RowSearch
from fastsom.kernels.search.searcher import TALL
from fastsom.kernels.update.momentum import extrapolate
from fastsom.kernels.update.smoothing import smoothed_means
from fastsom.rows.dense import Rows
from fastsom.training.epochs import Epoch, Rule, check_observed, mean_distance

MOMENTUM = 0.9


class BatchMap:
    """A codebook in training. The search that ends one epoch also gives the sums for the next."""

    def __init__(self, codebook: np.ndarray, rule: Rule, search: RowSearch) -> None:
        self.codebook = self._means = frozen(codebook)
        self._rule, self.sums = rule, search.sums(self.codebook)

    def means(self, sigma: float) -> np.ndarray:
        """Where a plain update would put the units."""
        grid, neighborhood, _ = self._rule
        return frozen(smoothed_means(self.sums, self.codebook, grid, neighborhood, sigma))

    def update(self, sigma: float, momentum: float = 0.0) -> None:
        """Move the units to their smoothed means, and with Nesterov's `momentum` beyond them."""
        self._before, self._sigma, earlier = self.codebook, sigma, self._means
        self.codebook = self._means = means = self.means(sigma)
        mass = self.sums.mass
        del self.sums  # On wide data, they are the largest thing in memory.
        if momentum:
            ahead = np.empty_like(means)
            extrapolate(means, earlier, mass, momentum, ahead)
            self.codebook = frozen(ahead)

    def move(self, places: dict[int, np.ndarray]) -> None:
        """Put some units elsewhere."""
        if places:
            codebook = self.codebook.copy()
            codebook[list(places)] = list(places.values())
            self.codebook = frozen(codebook)

    def end_epoch(self, search: RowSearch, *options: Any) -> Epoch:
        """Search the rows of the next epoch, with the `options` of `RowSearch.sums`."""
        self.sums = search.sums(self.codebook, *options)
        return self._epoch(self.sums.mean_distance, None, self.sums.mass)

    def end_training(self, rows: Rows, search: RowSearch) -> Epoch:
        """Find every row's winner, and keep as much of that as there is room for."""
        if not rows.local:
            return self.end_epoch(search)
        if rows.n_rows > TALL:
            labels = np.empty(rows.n_rows, np.intp)
            sums = search.sums(self.codebook, labels=labels)
            check_observed(sums.mass.sum())
            return self._epoch(sums.mean_distance, labels)
        winners = search.winners(self.codebook)
        return self._epoch(mean_distance(rows, winners), winners.unit[:, 0])

    def _epoch(self, error: float, labels: Any, mass: Any = None) -> Epoch:
        adjustment = mean_shift(self._before, self.codebook)
        return Epoch(self.codebook, error, adjustment, self._sigma, labels, mass)


def textbook_epochs(
    rows: Rows, codebook: np.ndarray, rule: Rule, sigmas: list[float]
) -> Iterator[Epoch]:
    """One epoch on every row for each sigma."""
    search = rows.search(rule.metric, passes=len(sigmas) + 1)
    batch = BatchMap(codebook, rule, search)
    for sigma in sigmas[:-1]:
        batch.update(sigma)
        yield batch.end_epoch(search)
    batch.update(sigmas[-1])
    yield batch.end_training(rows, search)
