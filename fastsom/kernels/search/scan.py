"""The exhaustive search: every unit measured exactly, for a few rows or for awkward ones."""

import numpy as np

from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.distances.metrics import COSINE, any_distance

_UNITS_PER_TASK = 256
_CELLS_AT_A_TIME = 1 << 18


def exact_table(X: np.ndarray, codebook: np.ndarray, metric: int) -> np.ndarray:
    """`(rows, units)` float64 distances, over the features that each row has."""
    table = np.empty((len(X), len(codebook)))
    n_tasks = len(X) * -(-len(codebook) // _UNITS_PER_TASK)
    cost = min(len(codebook), _UNITS_PER_TASK) * (
        3 + X.shape[1] * (0.6 if metric >= COSINE else 0.1)
    )
    _fill_table(n_tasks, cost, X, codebook, metric, table)
    return table


def scan(
    X: np.ndarray, codebook: np.ndarray, metric: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` nearest units of each row and their distances, each `(rows, count)`."""
    index = np.empty((len(X), count), np.intp)
    distance = np.empty((len(X), count))
    step = 1 + _CELLS_AT_A_TIME // len(codebook)
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        table = exact_table(X[rows], codebook, metric)
        if count == 1:
            index[rows, 0], distance[rows, 0] = table.argmin(axis=1), table.min(axis=1)
        else:
            index[rows] = table.argsort(axis=1, kind="stable")[:, :count]
            distance[rows] = np.take_along_axis(table, index[rows], axis=1)
    return index, distance


@parallel
def _fill_table(
    team: Team, X: np.ndarray, codebook: np.ndarray, metric: int, table: np.ndarray
) -> None:
    n_units = codebook.shape[0]
    tasks_per_row = (n_units + _UNITS_PER_TASK - 1) // _UNITS_PER_TASK
    for task in team:
        row, first = task // tasks_per_row, task % tasks_per_row * _UNITS_PER_TASK
        for unit in range(first, min(first + _UNITS_PER_TASK, n_units)):
            table[row, unit] = any_distance(metric, X, row, codebook, unit)
