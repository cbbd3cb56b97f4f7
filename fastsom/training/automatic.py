"""The default batch training: the map of some fifty textbook epochs, for the cost of a few.

Plain epochs creep towards their fixed point, so these have momentum. They keep any symmetry that
the rows have, so the early ones see a random resample, which is also smaller. And they end in the
optimum nearest to their start, so several are tried where those optima differ much.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from fastsom.rows.dense import Rows
from fastsom.training.batch import MOMENTUM, BatchMap
from fastsom.training.effort import Effort
from fastsom.training.epochs import Epoch, Rule, best_of
from fastsom.training.rare_groups import rare_groups
from fastsom.training.sampling import nested_subsets, perturbed
from fastsom.training.screening import Screened
from fastsom.training.settling import Settling, is_wide
from fastsom.training.start import Components, within_range

#: A unit averages over about 4 pi sigma^2 units, so this gives it some 300 rows.
_ROWS_PER_UNIT = 24
_LEAST_SUBSET = 512
#: These last epochs see the rows as they are, unless a subset will do.
_UNPERTURBED_EPOCHS = 3
#: After this share of the epochs, only the best start goes on.
_TRIAL = 0.55
#: So early, a smaller lead over the first start says little.
_LEAD = 0.02


class AutomaticTraining:
    """One epoch for each sigma, and more if the `effort` is to settle.

    Without the rows' `pca`, no epoch sees a resample.
    """

    def __init__(
        self,
        screened: Screened,
        pca: Components | None,
        rule: Rule,
        effort: Effort,
        sigmas: list[float],
        random: np.random.Generator,
    ) -> None:
        self._screened, self._rule, self._effort, self._sigmas = screened, rule, effort, sigmas
        self._wide = effort.settle and is_wide(screened, rule)
        early = self._resamples(pca, random) if pca else []
        #: The rows of each epoch, and then those for the labels.
        self._sets = sets = [
            *early,
            *[screened.inliers] * (len(sigmas) - len(early)),
            screened.rows,
        ]
        self._searches = {rows: rows.search(rule.metric, sets.count(rows)) for rows in set(sets)}

    def epochs(self, starts: list[np.ndarray]) -> Iterator[Epoch]:
        """The epochs from the start that does best in the first few."""
        if self._wide or len(starts) == 1:
            return self._epochs(*starts)
        runs, length = [self._epochs(start) for start in starts], int(_TRIAL * len(self._sigmas))
        heads, rows = [list(islice(run, length)) for run in runs], self._sets[length]
        maps = [head[-1].codebook for head in heads]
        best = best_of(maps, rows, self._searches[rows], self._rule, _LEAD)
        return chain(heads[best], runs[best])

    def _epochs(self, codebook: np.ndarray, *other_starts: np.ndarray) -> Iterator[Epoch]:
        (rows, inliers, sample, *_), metric = self._screened, self._rule.metric
        sets, searches, sigmas = self._sets, self._searches, self._sigmas
        batch = BatchMap(codebook, self._rule, searches[sets[0]])
        # The labels and distances of the search before the last update, unless those are too many.
        known = sample is rows and len(sigmas) > 1
        winners = (np.empty(rows.n_rows, np.intp), np.empty(rows.n_rows)) if known else ()

        for done, sigma in enumerate(sigmas[:-1], start=1):
            # The first move is no trend yet, and the last has no time to mend an overshoot.
            share = 0.5 if done == len(sigmas) - 1 else 1
            pushed = 1 < done < self._effort.momentum_until * len(sigmas)
            batch.update(sigma, share * MOMENTUM if pushed else 0.0)
            if sets[done] is inliers:
                yield batch.end_epoch(searches[inliers], None, *winners)
            else:  # Subsets report the error on the rows of the first, which they all share.
                is_subset = sets[done].n_rows < sample.n_rows
                yield batch.end_epoch(searches[sets[done]], sets[0].n_rows if is_subset else None)
        if self._effort.settle:
            settling = Settling(inliers, searches[inliers], self._rule, sigmas, self._wide)
            yield from settling.epochs(batch, other_starts, *winners)

        if not winners:
            unit, distance = sample.search(metric).winners(batch.codebook)
            winners = unit[:, 0], distance[:, 0]
        # Outliers can be a group too; but by its angle, one could join ordinary rows.
        sample = self._screened.sample_inliers if metric.angular else sample
        centres = rare_groups(batch.codebook, sample, winners[0], winners[1], self._rule)
        del winners
        batch.update(sigmas[-1])
        batch.move(centres)
        yield batch.end_training(rows, searches[rows])._replace(detached=tuple(centres))

    def _resamples(self, pca: Components, random: np.random.Generator) -> list[Rows]:
        """Subsets while under half of the rows will do, and then all with perturbed weights."""
        screened, sigmas, sets = self._screened, self._sigmas, []
        sample = screened.sample_inliers
        wanted = _ROWS_PER_UNIT * self._rule.grid.n_units / np.maximum(sigmas[:-1], 0.3) ** 2
        # The history's error is read from the first subset, so on large data that can be larger.
        least = min(max(_LEAST_SUBSET, sample.n_rows // 64), 8 * _LEAST_SUBSET)
        wanted = np.maximum.accumulate(np.maximum(wanted, least))
        sizes = wanted[wanted < sample.n_rows / 2].astype(int).tolist()
        if sizes and self._effort.subsets:
            if self._effort.settle:  # Such a map's units are compared one by one between fits.
                random = np.random.default_rng(0)
            sets = nested_subsets(sample, screened.radii, sizes, random)

        n_early = len(sigmas) - _UNPERTURBED_EPOCHS
        if sample.n_rows < screened.rows.n_rows:
            n_early = min(n_early, int((wanted <= sample.n_rows).sum()))
        if n_early > len(sets):
            scale = float(pca.deviations[0]) or 1.0
            askew = np.sin(np.arange(1, 1 + sample.n_features)) / sample.n_features**0.5
            point = within_range(pca.mean + scale * askew, sample.dtype)
            sets += [perturbed(sample, point, scale)] * (n_early - len(sets))
        return sets
