"""The means of the units' rows, pooled into a bounded number of nodes."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fastsom.kernels import find_winners
from fastsom.kernels.metrics import Metric
from fastsom.kernels.update.sums import UnitSums
from fastsom.rows.dense import Rows
from fastsom.training.sampling import even_sample

MOST_ROWS = 1 << 15
#: A row this many times as far from its winner as is usual there would drag the mean away.
OUTLIER = 10


class Nodes(NamedTuple):
    means: np.ndarray  # `(nodes, d)`, embedded for the metric
    mass: np.ndarray  # `(nodes,)`: the weight of their rows
    of_unit: np.ndarray  # `(units,)`: a unit without rows has the nearest node


class Assigned(NamedTuple):
    """A bounded set of weighted rows in this process, with their winners and per-unit sums."""

    rows: Rows
    units: np.ndarray
    sums: UnitSums


def assign_rows(rows: Rows, codebook: np.ndarray, metric: Metric) -> Assigned:
    """The rows or a sample of them, less those that have no weight or no winner, and outliers."""
    weights = rows.weights
    if rows.n_rows > MOST_ROWS:
        numbers, weights = draw(rows.n_rows, weights, MOST_ROWS)
    else:
        weights = np.ones(rows.n_rows) if weights is None else weights
        numbers, weights = np.flatnonzero(weights), weights[weights > 0]
    if rows.local:
        rows = rows.subset(numbers, weights)
    else:
        rows = Rows(rows.dense(numbers), rows.dtype, weights, rows.missing)

    units, distances = np.empty(rows.n_rows, np.intp), np.empty(rows.n_rows)
    sums = rows.search(metric).sums(codebook, None, units, distances)
    kept = np.flatnonzero(units >= 0)
    if not len(kept):
        raise ValueError("X has no row with an observed value and a positive weight.")
    kept = kept[~_outliers(units[kept], as_lengths(distances[kept], metric))]
    if len(kept) < rows.n_rows:
        rows = rows.subset(kept, weights[kept])
        sums = rows.search(metric).sums(codebook)
    return Assigned(rows, units[kept], sums)


def _outliers(units: np.ndarray, distances: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(distances, np.median(distances) or distances.max() or 1))
    return logs > np.bincount(units, logs)[units] / np.bincount(units)[units] + np.log(OUTLIER)


def draw(n_rows: int, chances: np.ndarray | None, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers, the same on each call, and how often each came up in `size` draws."""
    numbers = even_sample(n_rows, chances, size, np.random.default_rng(0))
    numbers, counts = np.unique(numbers, return_counts=True)
    return numbers, counts.astype(np.float64)


def as_lengths(distances: np.ndarray, metric: Metric) -> np.ndarray:
    """An angular distance grows as the square of the way between two directions."""
    return np.sqrt(distances) if metric.angular else distances


def find_nodes(sums: UnitSums, codebook: np.ndarray, metric: Metric, most: int) -> Nodes:
    """A node for each unit with rows, or `most` pools of such units."""
    means = sums.means()
    means = metric.embed(np.where(np.isnan(means), codebook, means)).astype(codebook.dtype)
    occupied = np.flatnonzero(sums.mass)
    centres, mass, node = means[occupied], sums.mass[occupied], np.arange(len(occupied))
    if len(occupied) > most:
        centres, mass, node = _pooled(centres, mass, metric, most)
    of_unit = np.empty(len(codebook), np.intp)
    of_unit[occupied] = node
    if (empty := sums.mass == 0).any():
        of_unit[empty] = find_winners(means[empty], centres, metric)[0]
    return Nodes(centres, mass, of_unit)


def _pooled(
    means: np.ndarray, mass: np.ndarray, metric: Metric, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Steps of k-means, before each of which the worst served units become centres too."""
    centres = means[np.linspace(0, len(means) - 1, most // 3).astype(np.intp)]
    for size in (most // 2, 2 * most // 3, 5 * most // 6, most, 0, 0):
        node, distances = find_winners(means, centres, metric)
        node = np.unique(node, return_inverse=True)[1]
        pools = csr_array((mass, (node, np.arange(len(node)))))
        totals = pools.sum(axis=1)
        centres = (pools @ means / totals[:, None]).astype(means.dtype)
        worst_first = np.argsort(-np.sqrt(mass) * as_lengths(distances, metric), kind="stable")
        one_a_pool = np.sort(np.unique(node[worst_first], return_index=True)[1])
        centres = np.vstack([centres, means[worst_first[one_a_pool[: max(size - len(totals), 0)]]]])
    return centres, totals, node
