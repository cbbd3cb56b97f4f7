"""Epochs at the last sigma, until a small map no longer moves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.distances.pairs import mean_shift
from fastsom.kernels.search.partition import spread_rows
from fastsom.kernels.search.passes import RowSearch
from fastsom.kernels.search.span import Span
from fastsom.rows.dense import Rows
from fastsom.training import repairs
from fastsom.training.batch import MOMENTUM, BatchMap
from fastsom.training.borders import BorderSearch
from fastsom.training.epochs import Epoch, Rule, best_of
from fastsom.training.sampling import EUCLIDEAN, distances_from, is_plain
from fastsom.training.screening import Screened
from fastsom.training.start import within_range

#: A map has settled when its units move by less than this share of the distance between them.
_SETTLED, _MOST_EPOCHS = 1e-4, 300
#: Once they move by less than this share, few rows that are far from a border will cross one.
_SLOW = 3e-3
#: Rows with this many features for each unit are wide.
_WIDE = 8
_MOST_PROJECTED_CELLS = 1 << 19
_ROWS_FOR_SPACING, _RESOLVED = 16, 1e-5
#: A split must cut the rows' scatter about their units' means to this share.
_CLEARLY_LESS = 0.9


def is_wide(screened: Screened, rule: Rule) -> bool:
    """Whether a map settles sooner on a projection of the rows."""
    rows = screened.inliers
    wide = rows.n_features >= _WIDE * rule.grid.n_units > _WIDE
    # The projection is held in memory, so it must be small, or under 1% of the rows' size.
    small = rows.n_rows * rule.grid.n_units <= _MOST_PROJECTED_CELLS
    small |= rows.n_features > 100 * rule.grid.n_units
    if not (wide and small and is_plain(rows) and rule.metric == EUCLIDEAN):
        return False
    # Beside groups that lie very far apart, a projection has no digits left for those within them.
    some = Rows(rows.dense(spread_rows(rows.n_rows, _ROWS_FOR_SPACING)), rows.dtype)
    spacings = np.array([distances_from(row, some) for row in some.X])
    return bool(spacings.min(where=spacings > 0, initial=np.inf) > _RESOLVED * screened.radii.max())


def _is_within(share: float, before: np.ndarray, after: np.ndarray) -> bool:
    return mean_shift(before, after) <= share * mean_shift(after, frozen(after[::-1]))


class Settling(NamedTuple):
    rows: Rows
    search: RowSearch
    rule: Rule
    sigmas: list[float]
    wide: bool

    def epochs(
        self, batch: BatchMap, other_starts: Sequence[np.ndarray], *winners: np.ndarray
    ) -> Iterator[Epoch]:
        """On wide rows, maps from the `other_starts` compete with that of `batch`.

        Each epoch fills the `winners`, as `RowSearch.sums` does.
        """
        for starts in (other_starts, ()) if self.wide else ():  # The first round turns the span.
            settled = self._settled_in_span(batch.means(self.sigmas[-1]), starts)
            yield self._leap(batch, settled, *winners)
        yield from self._until_still(batch, *winners)
        if self.wide or not self.rows.local:
            return
        if (repaired := self._repaired(batch.codebook)) is not batch.codebook:
            yield self._leap(batch, repaired, *winners)

    def _until_still(self, batch: BatchMap, *winners: np.ndarray) -> Iterator[Epoch]:
        """On many rows, each of the last epochs stands for a run of them on the borders."""
        rows, search, rule, sigmas, _ = self
        if not BorderSearch.pays(rows, rule.grid.n_units):
            yield from self._until(_SETTLED, batch, search, *winners)
            return
        n_left = _MOST_EPOCHS
        for epoch in self._until(_SLOW, batch, search, *winners):
            n_left -= 1
            yield epoch
        while n_left > 0:
            if _is_within(_SETTLED, batch.codebook, batch.means(sigmas[-1])):
                return
            borders = BorderSearch(rows, search, rule.metric, batch.codebook, batch.sums)
            ahead = BatchMap(batch.codebook, rule, borders)
            n_left -= sum(1 for _ in self._until(_SETTLED, ahead, borders))
            yield self._leap(batch, ahead.codebook, *winners)

    def _until(
        self, share: float, batch: BatchMap, search: RowSearch, *winners: np.ndarray
    ) -> Iterator[Epoch]:
        for done in range(_MOST_EPOCHS):
            before = batch.codebook
            batch.update(self.sigmas[-1], MOMENTUM if done else 0.0)
            yield batch.end_epoch(search, None, *winners)
            if _is_within(share, before, batch.codebook):
                return

    def _leap(self, batch: BatchMap, codebook: np.ndarray, *winners: np.ndarray) -> Epoch:
        batch.update(self.sigmas[-1])
        batch.move(dict(enumerate(codebook)))
        return batch.end_epoch(self.search, None, *winners)

    def _settled(self, codebook: np.ndarray, sigmas_first: Sequence[float] = ()) -> np.ndarray:
        batch = BatchMap(codebook, self.rule, self.search)
        for done, sigma in enumerate(sigmas_first):
            batch.update(sigma, MOMENTUM if done else 0.0)
            batch.end_epoch(self.search)
        for _ in self._until_still(batch):
            pass
        return batch.codebook

    def _settled_in_span(self, codebook: np.ndarray, starts: Sequence[np.ndarray]) -> np.ndarray:
        """The best of the map and those from the `starts`, settled in the span of its units.

        A row has the same winner as its projection there, which has fewer features than there are
        units. And nearly all of the way that a map has left to go lies in that span.
        """
        rows, span = self.rows, Span(codebook)
        points = np.concatenate([span.coordinates(rows.dense(part)) for part in rows.spans()])
        flat, project = Rows(points, rows.dtype, rows.weights), span.coordinates
        narrow = self._replace(rows=flat, search=flat.search(self.rule.metric, _MOST_EPOCHS))
        maps = [narrow._settled(project(codebook))]
        maps += [narrow._settled(project(start), self.sigmas) for start in starts]
        best = narrow._repaired(maps[best_of(maps, flat, narrow.search, self.rule)])
        return within_range(span.points(best), rows.dtype)

    def _repaired(self, codebook: np.ndarray) -> np.ndarray:
        """A settled map after each of the `repairs` that leaves it better, once settled anew."""
        rows, search, rule, *_ = self
        while len(empty := np.flatnonzero(search.sums(codebook).mass == 0)):
            new = self._settled(repairs.split(codebook, rows, search, rule.grid, empty))
            after, before = (repairs.scatter(it, rows, search)[1].sum() for it in (new, codebook))
            if not after < _CLEARLY_LESS * before:
                break
            codebook = new
        while (moved := repairs.reordered(codebook, rows, search, rule.grid)) is not None:
            if not best_of([codebook, new := self._settled(moved)], rows, search, rule):
                break
            codebook = new
        return codebook
