"""The textbook map and its errors in plain float64 NumPy, so that no entrant judges itself."""

from collections.abc import Iterator

import numpy as np

from benchmarks import workloads

N_EPOCHS = 10


def sigma_range(shape: tuple[int, ...]) -> tuple[float, float]:
    """The width in the first and the last epoch: half the longer side, and 1."""
    return max(shape[:2]) / 2, 1.0


def sigmas(shape: tuple[int, ...]) -> np.ndarray:
    return np.geomspace(*sigma_range(shape), N_EPOCHS)


def start(name: str) -> np.ndarray:
    """`(rows, cols, d)`: the weights that every entrant starts from on this workload."""
    return workloads.cached(f"{name}-start", lambda: principal_plane(*workloads.load(name)[1:]))


def trained(name: str) -> np.ndarray:
    """`(rows, cols, d)`: the map that ten textbook epochs make of `start(name)`."""
    return workloads.cached(f"{name}-trained", lambda: train(workloads.load(name).X, start(name)))


def principal_plane(X: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    variances, axes = np.linalg.eigh(np.cov(X, rowvar=False))
    first, second = (np.sqrt(variances[k]) * axes[:, k] for k in (-1, -2))
    down, across = (np.linspace(-1, 1, side) for side in shape)
    return X.mean(axis=0, dtype=float) + down[:, None, None] * first + across[:, None] * second


def train(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights.astype(float)
    rows, cols, d = weights.shape
    with_ones = np.column_stack([X, np.ones(len(X))])
    for sigma in sigmas(weights.shape):
        winners = np.concatenate([scores.argmin(axis=1) for scores in _score_blocks(X, weights)])
        sums = np.zeros((rows * cols, d + 1))
        np.add.at(sums, winners, with_ones)
        down, across = (_gaussian(side, sigma) for side in (rows, cols))
        smooth = across @ np.tensordot(down, sums.reshape(rows, cols, -1), axes=1)
        total = smooth[..., -1:]
        np.divide(smooth[..., :-1], total, out=weights, where=total >= 1e-20 * len(X))
    return weights


def errors(X: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The quantization error and the topographic error of a rectangular map."""
    best = np.concatenate([_two_best(scores) for scores in _score_blocks(X, weights)])
    row, col = np.divmod(best, weights.shape[1])
    gaps = np.linalg.norm(X - weights[row[:, 0], col[:, 0]], axis=1)
    apart = np.maximum(np.abs(np.diff(row)), np.abs(np.diff(col))) > 1
    return float(gaps.mean(dtype=float)), float(apart.mean())


def wrong_winners(X: np.ndarray, weights: np.ndarray, winners: np.ndarray) -> int:
    """How many of `winners` are further from their row than its nearest unit, beyond rounding."""
    codebook = weights.reshape(-1, X.shape[1]).astype(float)
    best = np.concatenate([scores.argmin(axis=1) for scores in _score_blocks(X, weights)])
    differ = np.flatnonzero(best != winners)
    chosen, nearest = (
        np.linalg.norm(X[differ] - codebook[units[differ]], axis=1) for units in (winners, best)
    )
    tolerance = 1e-5 if X.dtype == np.float32 else 1e-12
    return int(np.count_nonzero(chosen > nearest * (1 + tolerance)))


def _score_blocks(X: np.ndarray, weights: np.ndarray) -> Iterator[np.ndarray]:
    """Half the squared distance to each unit, less a constant for each row."""
    codebook = weights.reshape(-1, X.shape[1]).astype(float)
    factors = np.vstack([-codebook.T, (codebook**2).sum(axis=1) / 2])
    step = max(64, 2**18 // len(codebook))
    for first in range(0, len(X), step):
        block = X[first : first + step]
        yield np.column_stack([block, np.ones(len(block))]) @ factors


def _two_best(scores: np.ndarray) -> np.ndarray:
    best = scores.argmin(axis=1)
    scores[np.arange(len(scores)), best] = np.inf
    return np.column_stack([best, scores.argmin(axis=1)])


def _gaussian(side: int, sigma: float) -> np.ndarray:
    return np.exp(-(np.subtract.outer(np.arange(side), np.arange(side)) ** 2) / (2 * sigma**2))
