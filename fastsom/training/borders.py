"""Late epochs on the rows near a border between units, which are all that can change the sums.

The other rows keep their winners while units move little, so their sums are carried along.
"""

from typing import Any

import numpy as np

from fastsom.kernels.metrics import Metric
from fastsom.kernels.search.passes import RowSearch
from fastsom.kernels.search.searcher import TALL
from fastsom.kernels.update.sums import UnitSums
from fastsom.rows.dense import Rows
from fastsom.training.effort import epoch_work
from fastsom.training.sampling import gathered

#: The share of the rows, those whose winner has the least lead, that may change unit.
_SHARE = 0.125
#: In rows, and in `epoch_work`: below either, an epoch is mostly overhead.
_LEAST_ROWS, _LEAST_WORK = 2000, 2e7


class BorderSearch(RowSearch):
    """Its sums are those of all the rows, were only the ones near a border of `codebook` to move.

    `sums` are those that `search` gives for `codebook`.
    """

    def __init__(
        self, rows: Rows, search: RowSearch, metric: Metric, codebook: np.ndarray, sums: UnitSums
    ) -> None:
        unit, distance = search.winners(codebook, 2)
        with np.errstate(invalid="ignore"):
            leads = distance[:, 1] - distance[:, 0]
        count = int(_SHARE * rows.n_rows)
        near = np.sort(leads.argpartition(count)[:count])
        weights = None if rows.weights is None else rows.weights[near]
        super().__init__(border := gathered(rows.subset(near, weights)), metric)
        self._near = border.search(metric, passes=2)
        self._others = sums.table() - self._near.sums(codebook).table()
        unit[near] = -1  # A unit with no other rows must not keep the rounding error.
        self._others[np.bincount(unit[:, 0] + 1, rows.weights, len(codebook) + 1)[1:] == 0] = 0

    @staticmethod
    def pays(rows: Rows, n_units: int) -> bool:
        many = _LEAST_ROWS <= rows.n_rows <= TALL and epoch_work(rows, n_units) >= _LEAST_WORK
        return many and rows.local and n_units > 1

    def sums(self, codebook: np.ndarray, *options: Any) -> UnitSums:
        sums = self._near.sums(codebook, *options)
        sums.add_table(self._others)
        return sums
