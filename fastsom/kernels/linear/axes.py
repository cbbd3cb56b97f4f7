"""Leading principal axes by subspace iteration, for the PCA start and the search's lower bound."""

import math
from functools import lru_cache

import numpy as np

from fastsom.kernels.core.compiler import inlined, kernel
from fastsom.kernels.core.cpu import DOUBLES
from fastsom.kernels.core.memory import load_first, store_first
from fastsom.kernels.core.simd import lane_sum, multiply_add, splat
from fastsom.kernels.linear.matmul import matmul

_WIDE = 4 * DOUBLES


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
        before = after = _dot(axes, axis, axis)
        for _ in range(2):  # A second round makes up for what cancellation spoilt in the first.
            length = after
            for earlier in range(axis):
                overlap = _dot(axes, axis, earlier)
                for j in range(0, n_features, _WIDE):
                    left = n_features - j
                    along = load_first(axes, (earlier, j), _WIDE, left)
                    rest = multiply_add(along, -overlap, load_first(axes, (axis, j), _WIDE, left))
                    store_first(axes, (axis, j), rest, left)
            after = _dot(axes, axis, axis)
            if after > 1e-4 * length:
                break
        shrink = 1 / math.sqrt(after) if after > 1e-26 * before else 0.0
        for j in range(n_features):
            axes[axis, j] *= shrink


@inlined
def _dot(axes: np.ndarray, first: int, second: int) -> float:
    total = splat(0, np.float64, _WIDE)
    for j in range(0, axes.shape[1], _WIDE):
        left = axes.shape[1] - j
        a, b = load_first(axes, (first, j), _WIDE, left), load_first(axes, (second, j), _WIDE, left)
        total = multiply_add(a, b, total)
    return lane_sum(total)
