"""Resamples that stand in for all the rows in the early epochs.

Subsets are drawn by sensitivity sampling: Bachem, Lucic and Krause, "Practical coreset
constructions for machine learning" (2017).
"""

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.distances.radii import radii_from
from fastsom.kernels.metrics import Metric, get_metric
from fastsom.kernels.metrics.exact import L2
from fastsom.kernels.search.searcher import TALL
from fastsom.rows.dense import Rows

#: Chances are worked out for this many rows, or more: a group of 0.05% has 15 members there.
_LEAST_SCREENED = 30_000
_LARGEST_SHUFFLE = 1 << 21
_N_PILES = 32
#: Nothing smaller is divided by, where the largest weight is 1.
_TINY = 1e-200
#: The size of a sample that is fetched from elsewhere.
_MOST_FETCHED_CELLS, _LEAST_FETCHED_ROWS = 1 << 22, 512
_MOST_COPIED_BYTES = 16 << 20
EUCLIDEAN = get_metric("euclidean")


class _Copied(Rows):
    """A subset that is read from a `copy` of its rows, rather than gathered for each epoch."""

    def __init__(self, rows: Rows, copy: np.ndarray) -> None:
        super().__init__(rows.X, rows.dtype, rows.weights, rows.missing, rows.selection)
        self._rows, self._copy = rows, copy

    def _read(self, numbers: np.ndarray | slice) -> np.ndarray:
        return frozen(self._copy[numbers])

    def subset(self, numbers: np.ndarray, weights: np.ndarray | None) -> Rows:
        return self._rows.subset(numbers, weights)

    def reweighted(self, weights: np.ndarray) -> Rows:
        return self._rows.reweighted(weights)


def relative_weights(rows: Rows) -> np.ndarray:
    """How many rows each stands for: its weight over the least, if that makes all of them
    counts, or else over the mean."""
    if rows.weights is None:
        return np.broadcast_to(1.0, rows.n_rows)
    positive = rows.weights[rows.weights > 0]
    least = max(positive.min(), 1e-9 * positive.max())
    return rows.weights / (positive.mean() if (positive / least % 1).any() else least)


def is_plain(rows: Rows) -> bool:
    """Whether the rows are dense, whole, and in this process."""
    return type(rows) is Rows and not rows.missing


def distances_from(points: np.ndarray, rows: Rows, metric: Metric = EUCLIDEAN) -> np.ndarray:
    """`(rows,)`: the distance to the nearest point; NaN for a row with nothing observed."""
    points = np.atleast_2d(points)
    if len(points) == 1 and metric == EUCLIDEAN and is_plain(rows):
        radii, point = np.empty(rows.n_rows), frozen(points, rows.dtype)
        for span in rows.spans():
            radii[span] = radii_from(L2, rows.dense(span), point)
        if np.isfinite(radii.max()):  # Or else the search names the bad cell.
            return radii
    return rows.search(metric).winners(points).distance[:, 0]


def shuffled(numbers: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """`count` of the numbers, in a random order.

    One shuffle of many millions would not see Ctrl-C for seconds. Dealing them onto random piles
    and shuffling each pile gives every order the same chance, too.
    """
    if len(numbers) <= _LARGEST_SHUFFLE or count <= len(numbers) // 50:
        return random.choice(numbers, count, replace=False)
    pile = random.integers(_N_PILES, size=len(numbers), dtype=np.uint8)
    return np.concatenate([random.permutation(numbers[pile == p]) for p in range(_N_PILES)])[:count]


def systematic_sample(cumulative: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Row numbers drawn in proportion to their chances, one from each equal stretch of those."""
    marks = (np.arange(size) + random.random(size)) * (cumulative[-1] / size)
    return cumulative.searchsorted(np.minimum(marks, cumulative[-1] * (1 - 1e-15)), side="right")


def even_sample(
    n_rows: int, weights: np.ndarray | None, size: int, random: np.random.Generator
) -> np.ndarray:
    if weights is not None:
        return systematic_sample(np.cumsum(weights), size, random)
    marks = (np.arange(size) + random.random(size)) * (n_rows / size)
    return np.minimum(marks.astype(np.intp), n_rows - 1)


def _thinned(
    distance: np.ndarray, weights: np.ndarray | None, size: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    """An even sample and its weights, and with it every row that is far beyond all in the sample.

    Such a row would drag units away in the last epoch, with no time left for the map to mend.
    """
    numbers = even_sample(len(distance), weights, size, random)
    extreme = np.flatnonzero(distance > 2 * np.fmax.reduce(distance[numbers]))
    if not len(extreme):
        return numbers, None
    own = np.ones(len(extreme)) if weights is None else weights[extreme]
    each = (len(distance) if weights is None else weights.sum()) / size
    return np.concatenate([numbers, extreme]), np.concatenate([np.ones(size), own / each])


def local_sample(rows: Rows) -> Rows:
    """The rows; or, if they are elsewhere or very many, an even sample in this process."""
    if rows.local and rows.n_rows <= TALL:
        return rows
    size = TALL // 4
    if not rows.local:
        size = min(max(_MOST_FETCHED_CELLS // rows.n_features, _LEAST_FETCHED_ROWS), size)
    if rows.n_rows <= size:
        return Rows(rows.dense(slice(None)), rows.dtype, rows.weights, rows.missing)
    numbers = even_sample(rows.n_rows, rows.weights, size, np.random.default_rng(0))
    if rows.local:
        return rows.subset(numbers, None)
    return Rows(rows.dense(numbers), rows.dtype, None, rows.missing)


def nested_subsets(
    rows: Rows, radii: np.ndarray, sizes: list[int], random: np.random.Generator
) -> list[Rows]:
    """Subsets of the ascending `sizes`. Each begins with the rows of the one before.

    A row's chance grows with its distance from the centre, which `radii` holds, and its weight
    falls to match. So a small, far group is always there, and has its true share of the weight.
    """
    weights = None if rows.weights is None else rows.weights / rows.weights.max()
    n_screened = max(_LEAST_SCREENED, 2 * sizes[-1])
    if rows.n_rows > 1.5 * n_screened:
        numbers, weights = _thinned(radii, weights, n_screened, random)
        rows, radii = rows.subset(numbers, None), radii[numbers]
    if weights is None:
        weights = np.ones(rows.n_rows)

    sensitivity = np.square(radii * (1 / max(radii.max(), 1e-300)))
    sensitivity *= 1 / max((weights * sensitivity).sum(), _TINY)
    sensitivity += 2.5 / weights.sum()
    cumulative = np.cumsum(weights * sensitivity)
    tiers = [systematic_sample(cumulative, size, random) for size in np.diff([0, *sizes]) if size]
    pool = np.concatenate(tiers)
    subsets = {size: rows.subset(pool[:size], 1 / sensitivity[pool[:size]]) for size in set(sizes)}
    if copied := [size for size in subsets if _can_copy(subsets[size])]:
        copy = subsets[max(copied)].dense(slice(None))
        subsets |= {size: _Copied(subsets[size], copy[:size]) for size in copied}
    return [subsets[size] for size in sizes]


def gathered(subset: Rows) -> Rows:
    """The same rows, for many passes."""
    return _Copied(subset, subset.dense(slice(None))) if _can_copy(subset) else subset


def _can_copy(rows: Rows) -> bool:
    n_bytes = rows.n_rows * rows.n_features * rows.dtype.itemsize
    on_disk = isinstance(getattr(rows.X, "base", None), np.memmap)
    return type(rows) is Rows and n_bytes <= _MOST_COPIED_BYTES and not on_disk


def perturbed(rows: Rows, point: np.ndarray, scale: float) -> Rows:
    """The rows, each with its weight times a factor between 0.3 and 1.7.

    The factor is as good as random, but follows from the row's distance to `point`, in units of
    `scale`. So the order of the rows does not matter, and k copies are still a weight of k.
    """
    phases = np.fmin(distances_from(point, rows), 1e6 * scale) / scale * 997
    return rows.reweighted(relative_weights(rows) * (1 + 0.7 * np.sin(phases)))
