"""A map that targets have shaped, and that still takes and shows input units."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from fastsom.estimators.base import all_or_nothing
from fastsom.estimators.inputs import checked_matrix, checked_weights
from fastsom.estimators.parameters import check_parameters
from fastsom.estimators.som import SOM
from fastsom.estimators.supervised.labelled_rows import MOST_ROWS, LabelledRows
from fastsom.estimators.supervised.space import Space, learn_space
from fastsom.estimators.supervised.tuning import tune_units
from fastsom.estimators.supervised.votes import count_votes
from fastsom.kernels.arrays import check_cells, frozen, unmasked, working_dtype
from fastsom.rows.dense import Rows
from fastsom.rows.measures import count_hits
from fastsom.storage.state import Saved
from fastsom.training.outcome import Trained


class SupervisedSOM(SOM):
    """The `som_` of a `SOMClassifier` or `SOMRegressor` with `supervised=True`.

    It takes rows, and holds `weights_`, in input units. Every distance, from the winner search to
    the U-matrix, is measured between the points that `embed` gives.

    >>> from fastsom import SOMClassifier, datasets
    >>> X, y = datasets.load_iris(return_X_y=True)
    >>> SOMClassifier((3, 3), supervised=True).fit(X, y).som_.embed(X).shape
    (150, 7)
    """

    saved_state: ClassVar = {
        "space": Saved({"center": "features", "axes": "features axes"}, "_space", record=Space)
    }
    _space: Space

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `(n, d)` rows and their targets: integer class codes from 0, or floats.

        A row whose code is -1, or that has a NaN among its targets, only trains the map.
        """
        if y is None:
            raise ValueError("A supervised map needs y; fit the estimator that holds it.")
        check_parameters(self)
        warm = self.warm_start and "weights_" in self.__dict__
        start = super()._codebook.reshape(self._weights.shape) if warm else None
        rows, y = self._checked(X, reset=not warm), unmasked(y)
        given = checked_weights(sample_weight, len(rows))
        weights = np.ones(len(rows)) if given is None else given
        categorical = y.dtype.kind != "f"
        known = y >= 0 if categorical else ~np.isnan(y).reshape(len(y), -1).any(axis=1)
        if not weights[known].any():
            raise ValueError("supervised=True needs a row that has some weight and every target.")
        labelled = LabelledRows.gather(rows, y, weights * known)
        space, blank = (
            learn_space(labelled, categorical),
            np.flatnonzero(np.isnan(rows).all(axis=0)),
        )

        # Distinct rows in a fixed order give the same batch map, whatever order they came in.
        if self.method == "batch" and known.all() and len(labelled.rows) < MOST_ROWS:
            points, y, weights = space.embed(labelled.rows).astype(rows.dtype), *labelled[1:]
        else:
            points = space.embed(rows)
        params = self.get_params() | {"init": _embed_start(self.init, space)}
        if self.callback is not None:
            params["callback"] = lambda plain: self.callback(
                copy(self)._restored(plain, space, blank)
            )
        plain = SOM.from_weights(_embed_start(start, space), **params) if warm else SOM(**params)
        plain.fit(points, sample_weight=weights if (weights != 1).any() else None)
        if categorical and len(plain.history_["sigma"]):
            classes = count_votes(plain, y, weights).answers[:-1].argmax(axis=1)
            tuned = tune_units(plain, classes, labelled, space)
            plain.weights_ = tuned.reshape(plain.weights_.shape)

        self.labels_ = self._restored(plain, space, blank).predict(X)
        self.hits_ = count_hits(self.labels_, plain.grid_, given)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Refused: the space is learnt from all the rows at once."""
        raise TypeError("A supervised map learns its space from all the rows at once; use fit.")

    def embed(self, X: Any) -> np.ndarray:
        """`(n, d + k)`: the rows' scaled features, then their scores on the learnt axes."""
        self._check_fitted()
        return self._space.embed(self._checked(X, reset=False))

    def impute(self, X: Any) -> np.ndarray:
        """A copy of X with each NaN replaced from the row's winner."""
        self._check_fitted()
        rows, space = self._checked(X, reset=False, gaps=True), self._space
        points = self._codebook.reshape(*self.grid_.shape, -1)
        points = np.where(np.isin(np.arange(points.shape[2]), self._blank), np.nan, points)
        plain = SOM.from_weights(points, metric=self.metric, missing="ignore", n_jobs=self.n_jobs)
        plain.hits_ = self._hits
        return np.where(np.isnan(rows), space.restore(plain.impute(space.embed(rows))), rows)

    @property
    def _codebook(self) -> np.ndarray:
        units = super()._codebook
        return frozen(self._space.embed(units))

    def _few_winners(self, X: Any, distances: bool = False) -> None:
        """That shortcut would measure in input units."""

    def _rows(self, X: Any, sample_weight: ArrayLike | None = None, sized: bool = False) -> Rows:
        points = self.embed(X)
        dtype = working_dtype(points.dtype, self._weights.dtype)
        weights = checked_weights(sample_weight, len(points))
        return Rows(points, dtype, weights, self.missing == "ignore")

    def _restored(self, plain: SOM, space: Space, blank: np.ndarray) -> Self:
        """This map, after it has taken over the state of a plain one in the learnt space."""
        codebook = space.restore(plain._codebook)
        self._adopt(plain.grid_, Trained(codebook, [], plain.hits_), blank)
        self.history_, self._space = plain.history_, space
        return self

    def _checked(self, X: Any, reset: bool, gaps: bool = False) -> np.ndarray:
        if issparse(X):
            raise TypeError("Sparse X cannot be centred for supervised=True; pass X.toarray().")
        rows = checked_matrix(self, X, reset)
        rows = np.asarray(rows, working_dtype(rows.dtype))
        check_cells("X", rows, nan_ok=gaps or self.missing == "ignore")
        return rows


def _embed_start(init: Any, space: Space) -> Any:
    if isinstance(init, str):
        return init
    start, n_features = unmasked(init).astype(np.float64), len(space.center)
    if start.shape[-1] != n_features:
        raise ValueError(f"init must have {n_features} features, like X; got {start.shape}.")
    return space.embed(start.reshape(-1, n_features)).reshape(*start.shape[:-1], -1)
