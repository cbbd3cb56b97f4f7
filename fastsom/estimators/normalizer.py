"""Kohonen's input normalizations, and what each of them loses."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fastsom import kernels
from fastsom.checks import check_choice, is_number, refuse
from fastsom.estimators.base import SaveMixin, all_or_nothing
from fastsom.estimators.inputs import checked_matrix
from fastsom.kernels.arrays import as_matrix, unmasked
from fastsom.storage.state import Saved, check_state

METHODS = ("range", "multiplicative", "z_axis")
NEIGHBORS_TRIED = 16


def _is_invertible(normalizer: "KohonenNormalizer") -> bool:
    if normalizer.method == "multiplicative":
        raise AttributeError(
            "Multiplicative normalization drops a row's length: it has no inverse."
        )
    return True


def _likely_partners(directions: np.ndarray, lengths: np.ndarray, tolerance: float) -> np.ndarray:
    """`(n, k)`: the rows nearest in direction that could merge with each row; else the row itself.

    As `|x - y|^2 = (|x| - |y|)^2 + |x| |y| |x/|x| - y/|y||^2`, only close directions can.
    """
    from scipy.spatial import KDTree

    slack = 1 - (tolerance * lengths.max()) ** 2
    reach = tolerance * np.ptp(lengths) / np.sqrt(slack) + 1e-9 if slack > 0 else np.inf
    # A tree splits along its axes, and prunes far more along the principal ones.
    turned = directions @ np.linalg.svd(directions, full_matrices=False)[2].T
    found = KDTree(turned).query(turned, NEIGHBORS_TRIED + 1, distance_upper_bound=reach)[1]
    return np.where(found < len(directions), found, np.arange(len(directions))[:, None])


class KohonenNormalizer(SaveMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scales each column from its learnt range to [-1, 1], then makes each row's length 1.

    Parameters
    ----------
    method : "z_axis", "multiplicative" or "range"
        For a scaled row `x` of `d` features, "z_axis" gives `x / sqrt(d)` and the synthetic input
        `sqrt(1 - |x|^2 / d)`; a new row with `|x|^2 > d` gets `x / |x|` and 0. "multiplicative"
        gives `x / |x|`, and leaves a row of zeros alone. "range" stops after the scaling.
    missing : "error" or "ignore"
        With "ignore" a NaN stays a NaN, and adds nothing to its row's length.
    n_jobs : int, optional
        The number of threads; None uses every core.

    Attributes
    ----------
    data_min_, data_max_ : arrays of shape (d,)
        A constant column scales to 0.

    Examples
    --------
    >>> KohonenNormalizer().fit_transform([[0], [8], [10]]).round(6).tolist()
    [[-1.0, 0.0], [0.6, 0.8], [1.0, 0.0]]
    """

    saved_state: ClassVar = {"data_min_": Saved("features"), "data_max_": Saved("features")}

    def __init__(
        self, method: str = "z_axis", *, missing: str = "error", n_jobs: int | None = None
    ) -> None:
        self.method = method
        self.missing = missing
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the range of each column of X, of shape `(n, d)`."""
        self._check_parameters()
        X = checked_matrix(self, X, reset=True)
        if self.missing == "ignore":
            observed = np.nan_to_num(np.fmin.reduce(X), posinf=0, neginf=0)
            X = np.where(np.isnan(X), observed, X)
        self.data_min_, self.data_max_ = kernels.column_ranges(X, n_jobs=self.n_jobs)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """`(n, d)`, or `(n, d + 1)` for "z_axis"."""
        scaled, gaps = self._scaled(X)
        if self.method == "z_axis":
            scaled = kernels.normalize_z_axis(scaled, n_jobs=self.n_jobs)
        elif self.method == "multiplicative":
            scaled = kernels.normalize_multiplicative(scaled, n_jobs=self.n_jobs)
        scaled[gaps] = np.nan
        return scaled

    @available_if(_is_invertible)
    def inverse_transform(self, X: Any) -> np.ndarray:
        """`(n, d)` in the original units, from normalized rows or from a map's weights.

        It is exact, but for "z_axis" rows with `|x|^2 > d`, which come back nearer to the centre.
        """
        check_is_fitted(self)
        self._check_parameters()
        rows, n_features = as_matrix("X", X), self.n_features_in_
        expected = n_features + (self.method == "z_axis")
        if rows.shape[1] != expected:
            raise ValueError(f"X has {rows.shape[1]} columns, but normalized rows have {expected}.")
        if self.method == "z_axis":
            rows = rows[:, :-1] * n_features**0.5
        original, gaps = self._apply(kernels.scale_from_range, rows)
        original[gaps] = np.nan
        return original

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The input's names, and "synthetic" after them for "z_axis"."""
        names = super().get_feature_names_out(input_features)
        synthetic = "synthetic"
        while synthetic in names:
            synthetic += "_"
        return np.append(names, synthetic) if self.method == "z_axis" else names

    def merged_rows(self, X: Any, tolerance: float = 0.05) -> np.ndarray:
        """`(m, 2)`: pairs of row numbers that multiplicative normalization all but merges.

        Their distance after it is at most `tolerance` times their distance in [-1, 1]. Each row
        brings its best partner among the 16 nearest in direction; the most shrunken pair is first.

        >>> X = [[-1, -1], [0.3, 0.4], [0.6, 0.8], [1, -1], [-1, 1]]
        >>> KohonenNormalizer().fit(X).merged_rows(X).tolist()
        [[1, 2]]
        """
        if not is_number(tolerance) or tolerance < 0:
            refuse("tolerance", tolerance, "a number of at least 0")
        points, numbers = np.unique(self._scaled(X)[0].astype(float), axis=0, return_index=True)
        directions = kernels.normalize_multiplicative(points)
        others = _likely_partners(directions, np.linalg.norm(points, axis=1), tolerance)
        before, after = (
            np.column_stack([np.linalg.norm(rows - rows[other], axis=1) for other in others.T])
            for rows in (points, directions)
        )
        after[after < 1e-14] = 0  # Rounding must not hide an exact merger.
        shrinkage = np.divide(after, before, out=np.full_like(after, np.inf), where=before > 0)
        rows, best = np.arange(len(points)), shrinkage.argmin(axis=1)
        pairs = np.sort(numbers[np.column_stack([rows, others[rows, best]])], axis=1)
        pairs, first = np.unique(pairs, axis=0, return_index=True)
        left = shrinkage[rows, best][first]
        return pairs[np.argsort(left, kind="stable")[: np.count_nonzero(left <= tolerance)]]

    def synthetic_share(self, X: Any) -> np.ndarray:
        """`(n,)`: the synthetic input's share of each row's squared length, under "z_axis"."""
        return np.square(kernels.normalize_z_axis(self._scaled(X)[0], n_jobs=self.n_jobs)[:, -1])

    def swamped_rows(self, X: Any, share: float = 0.9) -> np.ndarray:
        """The numbers of the rows whose `synthetic_share` is at least `share`.

        >>> X = [[-1.0], [0.1], [1.0]]
        >>> KohonenNormalizer().fit(X).swamped_rows(X).tolist()
        [1]
        """
        if not is_number(share) or not 0 <= share <= 1:
            refuse("share", share, "a number from 0 to 1")
        return np.flatnonzero(self.synthetic_share(X) >= share)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _check_parameters(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("missing", self.missing, ("error", "ignore"))

    def _scaled(self, X: Any) -> tuple[np.ndarray, Any]:
        check_is_fitted(self)
        self._check_parameters()
        return self._apply(kernels.scale_to_range, checked_matrix(self, X, reset=False))

    def _apply(self, scale: Callable[..., np.ndarray], X: np.ndarray) -> tuple[np.ndarray, Any]:
        """The kernel's result, with zeros for missing cells, and an index of those cells."""
        check_state(self)
        ranges = unmasked([self.data_min_, self.data_max_])
        gaps: Any = slice(0)
        if self.missing == "ignore":
            gaps = np.nonzero(np.isnan(X))
            X = X.copy()
            X[gaps] = ranges[0, gaps[1]]
        result = scale(X, ranges, n_jobs=self.n_jobs)
        result[gaps] = 0
        return result, gaps
