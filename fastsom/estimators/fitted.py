"""What a trained map answers, for any form of data."""

from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastsom.checks import check_choice
from fastsom.estimators.base import SaveMixin
from fastsom.estimators.inputs import all_finite, checked_rows
from fastsom.grid import Grid, shared_grid
from fastsom.kernels.arrays import unmasked
from fastsom.kernels.core.threads import thread_limit
from fastsom.kernels.metrics import get_metric
from fastsom.kernels.search.few import few_winners
from fastsom.kernels.snapshots import snapshot
from fastsom.rows.dense import Rows, Task
from fastsom.rows.measures import Query, u_matrix
from fastsom.storage.state import Saved
from fastsom.training.epochs import per_weight


def blank_features(weights: np.ndarray) -> np.ndarray:
    """The features that are NaN in every unit, unless that is all of them."""
    if all_finite(weights[0, 0]) or np.isnan(weights[0, 0]).all():
        return Rows.blank
    return np.flatnonzero(np.isnan(weights).all(axis=(0, 1)))


def check_weights(weights: np.ndarray, name: str = "weights_") -> None:
    """Refuse `(rows, cols, d)` weights that are not all finite."""
    if not all_finite(weights):
        row, col, feature = np.argwhere(~np.isfinite(weights))[0]
        raise ValueError(
            f"{name} has {weights[row, col, feature]} in unit ({row}, {col}), feature {feature} "
            "(counted from 0); every weight must be a finite number. With missing='ignore', a "
            "feature may be NaN in every unit."
        )


class FittedMap(SaveMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """The methods of `SOM` that leave it as it is."""

    saved_state: ClassVar = {
        "weights_": Saved("rows cols features"),
        "hits_": Saved("rows cols"),
        "grid": Saved(attribute="_grid_kind"),
        "history_": Saved(),
        "labels_": Saved("samples", optional=True),
        # What a user, or the command line, may note on a trained map.
        "unit_labels_": Saved("rows cols", optional=True),
        "unit_clusters_": Saved("rows cols", optional=True),
        "metadata_": Saved(optional=True),
    }

    metric: Any
    missing: str
    n_jobs: int | None
    n_features_in_: int
    weights_: np.ndarray
    hits_: np.ndarray
    history_: dict[str, np.ndarray]
    #: The grid's topology, whether it is toroidal, and its metric.
    _grid_kind: tuple[str, bool, str]

    def predict(self, X: Any) -> np.ndarray:
        """`(n,)`: each row's winning unit, as `row * cols + col`."""
        if few := self._few_winners(X):
            return few[0]
        return self._per_row(self._query.units, self._rows(X), np.intp)

    def winners(self, X: Any) -> np.ndarray:
        """`(n, 2)`: each row's winning unit as `(row, col)`, an index into `weights_`."""
        if few := self._few_winners(X):
            return self.grid_.coordinates(few[0])
        task = partial(self._query.coordinates, self.grid_)
        return self._per_row(task, self._rows(X), np.intp, 2)

    def winner_distances(self, X: Any) -> np.ndarray:
        """`(n,)`: each row's distance to its winner."""
        if few := self._few_winners(X, distances=True):
            return few[1].astype(X.dtype, copy=False)
        rows = self._rows(X)
        return self._per_row(self._query.winner_distances, rows, rows.dtype)

    def transform(self, X: Any) -> np.ndarray:
        """`(n, units)`: each row's distance to every unit."""
        rows = self._rows(X)
        return self._per_row(self._query.all_distances, rows, rows.dtype, self._n_features_out)

    def quantization_error(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """The mean distance, not squared, from a row to its winner."""
        rows = self._rows(X, sample_weight)
        return per_weight(*self._total(self._query.distance_totals, rows, 2))

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """The negative quantization error, so that higher is better."""
        return -self.quantization_error(X, sample_weight)

    def topographic_error(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose two nearest units do not touch on the grid; 0 with one unit."""
        task = partial(self._query.weight_apart, self.grid_)
        return per_weight(*self._total(task, self._rows(X, sample_weight), 2))

    def u_matrix(self) -> np.ndarray:
        """`(rows, cols)`: each unit's mean distance to the units that share an edge with it."""
        return u_matrix(self._codebook, self.grid_, get_metric(self.metric))

    def hits(self, X: Any = None) -> np.ndarray:
        """`(rows, cols)`: how many rows each unit wins. Without X, a copy of `hits_`."""
        grid = self.grid_
        if X is None:
            return self._hits.copy()
        hits = self._total(partial(self._query.hits, grid), self._rows(X), grid.n_units)
        return hits.reshape(grid.shape).astype(np.intp, copy=False)

    def cluster(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        X: Any = None,
        linkage: str = "auto",
        sample_weight: ArrayLike | None = None,
    ) -> np.ndarray:
        """`(rows, cols)`: each unit's cluster, numbered in order of first appearance.

        `linkage` is "ward" (compact clusters that are connected on the grid), "average" (of the
        means of the units' rows) or "graph" (by how many rows lie between units). "auto", for
        either choice, keeps the clusters that the rows of X show to be best separated. Without X
        there is only Ward's method, in which units count by their training hits.

        >>> from fastsom import SOM
        >>> X = [[0.0], [1.0], [8.0], [9.0]]
        >>> SOM((1, 4)).fit(X).cluster(2, X=X).tolist()
        [[0, 0, 1, 1]]
        """
        from fastsom.estimators.clustering import LINKAGES, cluster_by_rows, cluster_units

        grid, codebook, metric = self.grid_, self._codebook, get_metric(self.metric)
        check_choice("linkage", linkage, LINKAGES)
        if X is None:
            if linkage not in ("auto", "ward") or sample_weight is not None:
                asked = f"linkage={linkage!r}" if sample_weight is None else "sample_weight"
                raise ValueError(f"{asked} needs the rows; pass them as X.")
            hits = self._hits
        else:
            rows = self._rows(X, sample_weight, sized=True)
            if linkage != "ward":
                with thread_limit(self.n_jobs):
                    return cluster_by_rows(rows, codebook, grid, metric, n_clusters, linkage)
            hits = self._total(partial(self._query.hits, grid), rows, grid.n_units)
        errors = self.history_["quantization_error"]
        error = errors[-1] if len(errors) else None
        return cluster_units(codebook, hits, grid, n_clusters, metric, error)

    def impute(self, X: Any) -> np.ndarray:
        """A copy of X with each NaN replaced from the row's winner, whatever `missing` is.

        A row with nothing observed gets the mean of the units, weighted by their hits.
        """
        rows = self._rows(X)
        rows.missing = True
        average = np.average(self._codebook, axis=0, weights=self._hits.ravel())
        task = partial(self._query.imputed, average)
        return self._per_row(task, rows, rows.dtype, rows.n_features)

    @property
    def grid_(self) -> Grid:
        """The units' positions, grid distances and adjacency."""
        rows, cols, _ = self._weights.shape
        return shared_grid(rows, cols, *self._grid_kind)

    @property
    def _weights(self) -> np.ndarray:
        """`weights_`, which may have been edited, as floats of a shape that kernels can trust."""
        self._check_fitted()
        weights = unmasked(self.weights_)
        if weights.ndim != 3 or weights.shape[2] != self.n_features_in_ or not weights.size:
            raise ValueError(
                f"weights_ must have the shape (rows, cols, {self.n_features_in_}); got "
                f"{weights.shape}. SOM.from_weights makes a map of other weights."
            )
        if weights.dtype.char in "fd" and weights.dtype.isnative:
            return weights
        return weights.astype(np.float64, casting="same_kind")

    @property
    def _blank(self) -> np.ndarray:
        """The features that no training row had."""
        return blank_features(self._weights) if self.missing == "ignore" else Rows.blank

    @property
    def _codebook(self) -> np.ndarray:
        """`(units, d)` finite weights. Blank features hold values that change no distance."""
        weights = self._weights
        if self.missing == "ignore" and len(blank := self._blank):
            form, weights = get_metric(self.metric).form, weights.copy()
            centred = form is not None and form.centred
            weights[:, :, blank] = np.nanmean(weights, axis=2, keepdims=True) if centred else 0
        return snapshot(weights, check_weights)

    @property
    def _hits(self) -> np.ndarray:
        """`hits_`, which may have been edited, or left behind by an edit of `weights_`."""
        shape, hits = self.grid_.shape, unmasked(self.hits_)
        if hits.shape != shape or not (hits.min() >= 0 and 0 < hits.sum() < np.inf):
            raise ValueError(
                f"hits_ must have the shape {shape} of the map, and finite counts from 0, not all "
                "0. SOM.from_weights makes a map of other weights."
            )
        return hits

    @property
    def _query(self) -> Query:
        return Query(self._codebook, get_metric(self.metric), self._blank)

    @property
    def _n_features_out(self) -> int:
        return self.grid_.n_units

    def _check_fitted(self) -> None:
        if "weights_" not in self.__dict__:
            check_is_fitted(self, "weights_")

    def _few_winners(self, X: Any, distances: bool = False) -> tuple[np.ndarray, np.ndarray] | None:
        """A plain small call would spend most of its time on checks. None leaves it to those."""
        state = self.__dict__
        weights: Any = state.get("weights_")
        plain = type(X) is type(weights) is np.ndarray and "feature_names_in_" not in state
        if not plain or self.metric != "euclidean" or X.shape[1:] != (self.n_features_in_,):
            return None
        if self.n_jobs is None:
            return few_winners(X, weights, distances)
        with thread_limit(self.n_jobs):
            return few_winners(X, weights, distances)

    def _rows(self, X: Any, sample_weight: ArrayLike | None = None, sized: bool = False) -> Rows:
        self._check_fitted()
        dtype = getattr(self.weights_, "dtype", np.float64)
        return checked_rows(self, X, sample_weight, False, dtype, sized)

    def _per_row(self, task: Task, rows: Rows, dtype: Any, width: int | None = None) -> Any:
        if self.n_jobs is None:  # Entering a context is a twentieth of a small call.
            return rows.per_row(task, dtype, width)
        with thread_limit(self.n_jobs):
            return rows.per_row(task, dtype, width)

    def _total(self, task: Task, rows: Rows, size: int) -> Any:
        with thread_limit(self.n_jobs):
            return rows.total(task, size)
