"""A few thousand rows, known only by their distances to the nodes."""

from typing import NamedTuple

import numpy as np

from fastsom.estimators.clustering.nodes import Nodes, as_lengths, draw
from fastsom.kernels.metrics import Metric
from fastsom.rows.dense import Rows

#: Copies of a row are no further evidence, but for bringing the number of rows up to this.
ENOUGH_ROWS = 100
#: In typical distances. Anything farther is as good as this, and powers of it do not overflow.
FARTHEST = 1e9


class Sample(NamedTuple):
    distances: np.ndarray  # `(rows, nodes)`, float32, scaled so that a typical step is 1
    node: np.ndarray  # `(rows,)`: that of each row's winner
    weights: np.ndarray  # `(rows,)`, 1 on average unless the rows are few and have copies
    sizes: np.ndarray  # `(nodes,)`: how many rows went into each mean


def measure_sample(
    rows: Rows, units: np.ndarray, nodes: Nodes, metric: Metric, size: int
) -> Sample:
    """`rows` have weights and the winners `units`. Half of the draws are shared equally among
    the nodes, so that a small group is seen too."""
    assert rows.weights is not None
    node, weights, n_rows = nodes.of_unit[units], rows.weights, rows.n_rows
    total = weights.sum()
    if n_rows > size:
        boost = 1 + total / (len(nodes.mass) * nodes.mass[node])
        by_node = np.argsort(node.astype(np.min_scalar_type(len(nodes.mass))), kind="stable")
        drawn, counts = draw(n_rows, (weights * boost)[by_node], size)
        numbers = by_node[drawn]
        rows, node, weights = rows.subset(numbers, None), node[numbers], counts / boost[numbers]

    table = as_lengths(rows.distances(nodes.means, metric), metric)
    some = table[:: 1 + len(table) // 256]
    step = np.median(np.partition(some, 1)[:, 1]) or table.max() or 1
    table = np.minimum(table, FARTHEST * float(step), out=table) / step
    fingerprints = node + 1j * table.sum(axis=1, dtype=np.float64)
    _, first, twin = np.unique(fingerprints, return_index=True, return_inverse=True)
    count = max(len(first), min(total, ENOUGH_ROWS))
    return Sample(
        table[first].astype(np.float32, copy=False),
        node[first],
        np.bincount(twin, weights) * (count / weights.sum()),
        nodes.mass / total * count * n_rows / rows.n_rows,
    )
