"""What a stream carries from chunk to chunk. A file keeps only its `unit_means`."""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.search.partition import spread_rows
from fastsom.kernels.update.sums import UnitSums
from fastsom.rows.dense import Rows
from fastsom.training.outcome import Trained
from fastsom.training.screening import Reach, reach_of, screen
from fastsom.training.summary import Summary, summarize, weights_of
from fastsom.training.trainer import Trainer

_MOST_OUTLIERS = 32


class Stream(NamedTuple):
    #: The map as the last chunk left it, by which an edit of its weights is noticed.
    codebook: np.ndarray
    #: A summary of the rows up to the last refining, and then each chunk since.
    parts: tuple[Summary, ...]
    #: The `UnitSums.table` of the parts, and their mean distance at the last refining.
    sums: np.ndarray
    error: float
    #: Points and weights that count in no sum, but wait in case they are the first of a new group.
    outliers: tuple[np.ndarray, np.ndarray]
    reach: Reach
    weight_at_trial: float
    error_at_trial: float
    seed: int

    @classmethod
    def after(cls, trainer: Trainer, trained: Trained, random: np.random.Generator) -> "Stream":
        """The stream of the trainer's rows, as if the map had just been reordered."""
        rows = trainer.rows
        units, distances = np.empty(rows.n_rows, np.intp), np.empty(rows.n_rows)
        inliers = screen(rows).inliers if trainer.settings.auto_length else rows
        sums = inliers.search(trainer.rule.metric).sums(trained.codebook, None, units, distances)
        summary = summarize(inliers, units, distances, sums, random)
        return cls(
            codebook=trained.codebook.copy(),
            parts=(summary,),
            sums=sums.table(),
            error=sums.mean_distance,
            outliers=_outliers(rows, inliers),
            reach=reach_of(Rows(summary.points, rows.dtype, None, rows.missing)),
            weight_at_trial=float(trained.hits.sum()),
            error_at_trial=sums.mean_distance,
            seed=int(random.integers(2**63)),
        )

    @property
    def whole(self) -> Summary:
        return Summary(*map(np.concatenate, zip(*self.parts, strict=True)))

    @property
    def has_gaps(self) -> bool:
        """Whether its rows were allowed missing values."""
        return self.sums.shape[1] > len(self.reach.centre) + 3

    def unit_sums(self) -> UnitSums:
        sums = UnitSums(len(self.sums), len(self.reach.centre), self.has_gaps)
        sums.add_table(self.sums)
        return sums

    def points(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Weighted points for all the rows so far."""
        (points, weights, units, distances), sums = self.whole, self.unit_sums()
        rows = Rows(points, points.dtype, weights, self.has_gaps)
        summary = summarize(rows, units, distances, sums, random)
        points, weights = map(np.concatenate, zip(summary[:2], self.outliers, strict=True))
        return points, weights


def _outliers(rows: Rows, inliers: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Some of the rows that have no weight among the `inliers`, with the weight of them all."""
    lost = weights_of(rows) - weights_of(inliers)
    far = np.flatnonzero(lost)
    some = far[spread_rows(len(far), _MOST_OUTLIERS)]
    return rows.dense(some), lost[some] * (lost.sum() / (lost[some].sum() or 1))
