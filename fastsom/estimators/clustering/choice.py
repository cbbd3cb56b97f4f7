"""Clusters of a map's units from the rows that they win: which linkage, and how many."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fastsom.estimators.blas import one_blas_thread
from fastsom.estimators.clustering.linkages import Linkage, average_linkage, graph_linkages
from fastsom.estimators.clustering.nodes import assign_rows, find_nodes
from fastsom.estimators.clustering.normality import is_one_normal_cloud
from fastsom.estimators.clustering.sample import measure_sample
from fastsom.estimators.clustering.separation import Criterion, Separation
from fastsom.estimators.clustering.ward import check_count, cluster_units
from fastsom.grid import Grid
from fastsom.kernels import pairwise_distances
from fastsom.kernels.metrics import Metric
from fastsom.rows.dense import Rows

LINKAGES = ("auto", "ward", "average", "graph")
MOST_NODES = 256
#: Average linkage into a given number needs no eigenvectors and no criterion.
MOST_NODES_FOR_AVERAGE = 1024
NODES_PER_CLUSTER = 4
#: The numbers of clusters from which the search starts.
FIRST_COUNTS = (*range(2, 9), 10, 12, 14, 16, 19, 22, 26, 31, 37, 44, 53, 64, 76, 91, 108, 128)
#: From this number on, and once it has beaten chance, the search ends at a score below 0.
ALWAYS_TRIED = 12
#: This many clusters have few rows each, so a larger sample judges any valleys in doubt.
MANY, SAMPLE_SIZES = 32, (4096, 16_384)
#: Rows without groups seldom score this much.
CHANCE = 0.4
#: The first graph is right most often, so another linkage has to score this much more.
MARGIN = 0.05
#: Or, unless all its valleys are deep, this over the root of the number of rows: among few rows,
#: a speck and a valley by chance are easy to find.
NOISE_MARGIN = 4
#: A long group is cheap to cut, so the graph may need this many more clusters to part all groups.
SPARE = 10


def cluster_by_rows(
    rows: Rows,
    codebook: np.ndarray,
    grid: Grid,
    metric: Metric,
    n_clusters: int | Literal["auto"],
    linkage: str,
) -> NDArray[np.intp]:
    """The cluster of each unit, `(rows, cols)`, numbered in order of first appearance."""
    check_count(n_clusters, grid)
    count = None if n_clusters == "auto" else int(n_clusters)
    most = MOST_NODES_FOR_AVERAGE if count and linkage == "average" else MOST_NODES
    rows, units, sums = assign_rows(rows, codebook, metric)
    codebook = codebook.astype(rows.dtype, copy=False)
    nodes = find_nodes(sums, codebook, metric, max(most, NODES_PER_CLUSTER * (count or 1)))
    if count == 1 or len(nodes.mass) < (count or 2):
        # There is nothing to part, or units without rows have to be clusters too.
        return cluster_units(codebook, sums.mass, grid, count or 1, metric)

    between = pairwise_distances(nodes.means, None, metric).astype(np.float64)
    if count and linkage == "average":
        labels = average_linkage(between)(count)
    else:
        for size in SAMPLE_SIZES:
            sample = measure_sample(rows, units, nodes, metric, size)
            with one_blas_thread():
                linkages = [] if linkage == "average" else graph_linkages(sample, between)
                linkages += [] if linkage == "graph" else [average_linkage(between)]
                labels, found = _best_labels(linkages, Criterion(sample), count, len(between))
                if not count and found.lower_bound < CHANCE and is_one_normal_cloud(sample, labels):
                    return np.zeros(grid.shape, np.intp)
            if count or found.deep or labels.max() + 1 < MANY or rows.n_rows <= size:
                break
    _, first, labels = np.unique(labels[nodes.of_unit], return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels].reshape(grid.shape)


def _best_labels(
    linkages: list[Linkage], criterion: Criterion, count: int | None, n_nodes: int
) -> tuple[np.ndarray, Separation]:
    """The first linkage's clusters, unless another's are clearly better."""

    @cache
    def tried(linkage: Linkage, count: int) -> tuple[np.ndarray, Separation]:
        labels = linkage(count)
        return labels, criterion(labels)

    def lower_bound(linkage: Linkage, count: int) -> float:
        return tried(linkage, count)[1].lower_bound

    first, *others = linkages
    if count is not None:
        others.append(partial(_merged, first, criterion, n_nodes))
    else:
        start = _best_count(partial(lower_bound, first), n_nodes)
        tops = [(each, _climb(partial(lower_bound, each), start, n_nodes)) for each in linkages]
        count = max(tops, key=lambda top: lower_bound(*top))[1]
    chosen = first
    best, doubt = tried(first, count)[1].measured, NOISE_MARGIN / criterion.n_rows**0.5
    for other in others:
        separation = tried(other, count)[1]
        sure = separation.deep and other in linkages  # Merging has picked its valleys for depth.
        score = separation.measured - (MARGIN if sure else doubt)
        if score > best:
            chosen, best = other, score
    return tried(chosen, count)


def _merged(linkage: Linkage, criterion: Criterion, n_nodes: int, count: int) -> np.ndarray:
    """Too many clusters, merged across the shallowest valleys, if that leaves only deep ones.

    Otherwise the merging tends to leave specks beside one large cluster.
    """
    labels = linkage(min(count + SPARE, n_nodes))
    while True:
        separation = criterion(labels)
        if len(separation.depths) == count:
            return labels if separation.deep else linkage(count)
        depths = np.nan_to_num(separation.depths, nan=1)
        np.fill_diagonal(depths, np.inf)
        one, other = np.unravel_index(depths.argmin(), depths.shape)
        labels = np.unique(np.where(labels == one, other, labels), return_inverse=True)[1]


def _best_count(score: Callable[[int], float], most: int) -> int:
    """The best of `FIRST_COUNTS`, after the gaps beside the best are halved until none is left."""
    counts = []
    for count in sorted({min(it, most) for it in FIRST_COUNTS}):
        counts.append(count)
        if count >= ALWAYS_TRIED and score(count) < 0 and max(map(score, counts)) > CHANCE:
            break
    if max(map(score, counts)) < CHANCE:  # The more clusters, the more valleys by chance.
        counts = [count for count in counts if count <= ALWAYS_TRIED]
    while True:
        best = max(counts, key=score)
        halfway = {sum(pair) // 2 for pair in pairwise(counts) if best in pair}
        if halfway <= set(counts):
            return best
        counts = sorted(halfway.union(counts))


def _climb(score: Callable[[int], float], count: int, most: int) -> int:
    """Step to the best count near this one, while there is a better one."""
    reach = 1 + count // 8  # Among many clusters, one count can score low by a single bad cut.
    while True:
        best = max(count, *range(max(count - reach, 2), min(count + reach, most) + 1), key=score)
        if best == count:
            return count
        count = best
