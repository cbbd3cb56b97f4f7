"""Leading principal axes by subspace iteration, for the PCA start and the search's lower bound."""

import math
from functools import lru_cache

import numpy as np

from fastsom.kernels.compiler import inlined, kernel
from fastsom.kernels.cpu import DOUBLES
from fastsom.kernels.matmul import matmul
from fastsom.kernels.memory import store_first
from fastsom.kernels.metrics import doubles_at
from fastsom.kernels.simd import lane_sum, multiply_add, splat


def leading_axes(
    centred: np.ndarray, n_axes: int, n_iterations: int, guess: np.ndarray | None = None
) -> np.ndarray:
    """`(n_axes, d)`: orthonormal rows, the earlier ones nearer to the directions of most spread.

    Rows beyond the rank of `centred`, which is float64, are zero. `guess` is an earlier result.
    """
    axes = _fixed_noise(n_axes, centred.shape[1])
    if guess is not None:
        axes = 1e-3 * axes  # A little noise stands in for the axes that the guess lacks.
        axes[: len(guess)] += guess[:n_axes]
    for _ in range(n_iterations):
        coordinates = matmul(centred, np.ascontiguousarray(axes.T))
        axes = matmul(coordinates, centred, transpose_a=True)
        _orthonormalize(axes)
    return axes


@lru_cache(maxsize=8)
def _fixed_noise(n_axes: int, n_features: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((n_axes, n_features)) / math.sqrt(n_features)


@kernel
def _orthonormalize(axes: np.ndarray) -> None:
    """Modified Gram-Schmidt in place. What is left of a row after heavy cancellation is mostly
    rounding error, so such a row becomes zero."""
    n_features = axes.shape[1]
    for axis in range(axes.shape[0]):
        before = _dot(axes, axis, axis)
        for step in range(2 * axis):  # Twice over, which makes the rows orthogonal to rounding.
            earlier = step % axis
            overlap = _dot(axes, axis, earlier)
            for j in range(0, n_features, DOUBLES):
                rest = doubles_at(axes, axis, j) - doubles_at(axes, earlier, j) * overlap
                store_first(axes, (axis, j), rest, n_features - j)
        after = _dot(axes, axis, axis)
        shrink = 1 / math.sqrt(after) if after > 1e-26 * before else 0.0
        for j in range(0, n_features, DOUBLES):
            store_first(axes, (axis, j), doubles_at(axes, axis, j) * shrink, n_features - j)


@inlined
def _dot(axes: np.ndarray, first: int, second: int) -> float:
    total = splat(0, np.float64, DOUBLES)
    for j in range(0, axes.shape[1], DOUBLES):
        total = multiply_add(doubles_at(axes, first, j), doubles_at(axes, second, j), total)
    return lane_sum(total)
