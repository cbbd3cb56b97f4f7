"""Small serial kernels over pairs of units, for the measures of a map."""

import numpy as np

from fastsom.kernels.core.compiler import kernel
from fastsom.kernels.core.memory import load
from fastsom.kernels.core.simd import lane_bits
from fastsom.kernels.distances.metrics import EUCLIDEAN, any_distance, exact_distance


@kernel
def mean_shift(before: np.ndarray, after: np.ndarray) -> float:
    """The mean Euclidean distance between the matching rows of two `frozen` codebooks."""
    total = 0.0
    for unit in range(before.shape[0]):
        total += exact_distance(EUCLIDEAN, before, unit, after, unit) / before.shape[0]
    return total


@kernel
def paired_distances(codebook: np.ndarray, pairs: np.ndarray, metric: int) -> np.ndarray:
    """The distance between the two units in each row of `pairs`."""
    distances = np.empty(pairs.shape[0])
    for i in range(pairs.shape[0]):
        distances[i] = any_distance(metric, codebook, pairs[i, 0], codebook, pairs[i, 1])
    return distances


@kernel
def count_apart(
    pairs: np.ndarray, touching: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The weight of the pairs whose second unit is not among `touching[first]`, and of all pairs.

    Empty `weights` count 1 each, and a pair that starts with -1 is left out.
    """
    apart = total = 0.0
    for i in range(pairs.shape[0]):
        first, second = pairs[i, 0], pairs[i, 1]
        if first >= 0:
            weight = weights[i] if weights.shape[0] else 1.0
            touches = lane_bits(load(touching, (first, 0), 8) == second) != 0
            apart += 0.0 if touches else weight
            total += weight
    return apart, total
