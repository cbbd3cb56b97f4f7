"""The real rows that stand for each unit."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from fastsom.checks import check_whole
from fastsom.estimators.som import SOM
from fastsom.estimators.supervised import SupervisedSOM
from fastsom.inspection.alignment import index_of, is_table, named_frame
from fastsom.inspection.view import ModelView, plain_map

_DISTANCES_AT_ONCE = 1 << 22


def exemplars(model: Any, X: Any, k: int = 1) -> pd.DataFrame:
    """The `k` rows nearest to each unit: `unit`, `rank` from 1, `distance`, and the row itself.

    The index is that of X. All rows compete, so a unit that wins none still gets its nearest, and
    a row can stand for several units; but a row needs at least half as many numbers observed as the
    fullest. Texts are in `text`; sparse rows give only their index.

    >>> from fastsom import SOM
    >>> X = pd.DataFrame({"age": [21.0, 30.0, 58.0]}, index=["Ann", "Bob", "Cy"])
    >>> exemplars(SOM((1, 2), init=[[20.0], [60.0]], n_epochs=0).fit(X), X)
         unit  rank  distance   age
    Ann     0     1       1.0  21.0
    Cy      1     1       2.0  58.0
    """
    check_whole("k", k, 1)
    view = ModelView(model)
    rows = view.prepare(X)
    numbers, distances = nearest_rows(view.som, rows, k)
    unit, rank = np.indices(numbers.shape).reshape(2, -1)
    found = pd.DataFrame({"unit": unit, "rank": rank + 1, "distance": distances.ravel()})
    if not issparse(X):
        cells = named_frame(view, X) if is_table(X) else pd.DataFrame({"text": list(X)})
        cells = cells.iloc[numbers.ravel()].reset_index(drop=True)
        cells.columns = [f"{name} (X)" if name in found else name for name in cells.columns]
        found = pd.concat([found, cells], axis=1)
    return found.set_axis(index_of(X, np.shape(rows)[0])[numbers.ravel()])


def nearest_rows(som: SOM, rows: Any, k: int) -> tuple[np.ndarray, np.ndarray]:
    """`(units, k)` numbers of prepared rows, nearest first, and their distances.

    No row is nearer to a unit than to its own winner. So rows are taken in the order of that
    distance, and a unit is done as soon as it has k rows nearer than the next one's winner.
    """
    eligible = _mostly_observed(rows)
    if isinstance(som, SupervisedSOM):  # It measures its distances in a learnt space.
        rows = som.embed(rows)
    rows = rows.tocsr() if issparse(rows) else np.asarray(rows)
    pending = np.arange(som.grid_.n_units)
    least = plain_map(som).winner_distances(rows)
    waiting = eligible[np.argsort(least[eligible], kind="stable")]
    shape = len(pending), min(k, len(waiting))
    numbers, distances = np.zeros(shape, np.intp), np.full(shape, np.inf, least.dtype)
    size = 64 * k  # Blocks start small, while there is no bound to sift equal rows by.
    while len(waiting) and len(pending):
        size = min(2 * size, 1 + _DISTANCES_AT_ONCE // max(len(pending), 64))
        block, waiting = waiting[:size], waiting[size:]
        table = plain_map(som, pending).transform(rows[block])
        numbers[pending], distances[pending] = _merged(
            numbers[pending], distances[pending], block, table
        )
        pending = pending[distances[pending, -1] > least[block[-1]]]
    return numbers, distances


def _mostly_observed(rows: Any) -> np.ndarray:
    """A row with one or two cells observed would be the nearest to every unit that shares them."""
    if issparse(rows):
        cells = rows.tocoo()
        gaps = np.bincount(cells.row[np.isnan(cells.data)], minlength=rows.shape[0])
    else:
        gaps = pd.isna(np.asarray(rows)).sum(axis=1)
    observed = np.shape(rows)[1] - gaps
    return np.flatnonzero(2 * observed >= max(observed.max(), 1))


def _merged(
    numbers: np.ndarray, distances: np.ndarray, block: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `(units, k)` nearest so far, after the rows `block` with their `(rows, units)` table."""
    (n_units, k), limit = numbers.shape, distances[:, -1]
    if len(some := table[::8]) >= k:  # The k-th of some rows spares sorting most of the others.
        limit = np.minimum(limit, np.nextafter(np.partition(some, k - 1, axis=0)[k - 1], np.inf))
    row, column = np.divmod(np.flatnonzero(table < limit), n_units)
    units = np.append(np.arange(n_units).repeat(k), column)
    numbers, distances = np.append(numbers, block[row]), np.append(distances, table[row, column])
    order = np.lexsort([distances, units])
    best = order[units[order].searchsorted(np.arange(n_units))[:, None] + np.arange(k)]
    return numbers[best], distances[best]
