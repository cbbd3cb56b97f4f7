"""Checking the tables, sample weights and seeds that estimators are given."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from fastsom.checks import is_whole, refuse


def checked_matrix(estimator: Any, X: Any, reset: bool) -> Any:
    """X as a matrix of numbers, after scikit-learn's checks of its shape and column names.

    A numeric array keeps its dtype and is not copied. Cells are not checked here: kernels find
    NaN and infinities as they go, which saves a pass over the data.
    """
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    numeric = isinstance(X, np.ndarray) and X.dtype.kind in "fiub"
    # scikit-learn's checks take longer than a small search, so a plain array skips them.
    plain = numeric and type(X) is np.ndarray and X.ndim == 2 and X.size
    if plain and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if estimator.n_features_in_ == X.shape[1]:
            return X
    dtype = None if numeric else [np.float64, np.float32]
    try:
        return validate_data(estimator, X, reset=reset, dtype=dtype, ensure_all_finite=False)
    except ValueError as error:
        if "could not convert string" in str(error):
            _refuse_first_text_cell(X)
        raise


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """One finite, non-negative float64 for each row, in a new array."""
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have the shape ({n_rows},); got {weights.shape}.")
    good = (weights >= 0) & (weights < np.inf)
    if not good.all():
        row = int(good.argmin())
        refuse(f"sample_weight in row {row}", float(weights[row]), "finite and not negative")
    if not weights.any():
        raise ValueError(
            "sample_weight is zero for every row; at least one weight must be positive."
        )
    return weights


def make_generator(random_state: Any) -> np.random.Generator:
    """A generator for a `random_state` parameter. NumPy's global one is never used."""
    check_seed(random_state)
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    return np.random.default_rng(random_state)


def check_seed(random_state: Any) -> None:
    generators = np.random.Generator, np.random.RandomState
    if not (
        random_state is None or is_whole(random_state, 0) or isinstance(random_state, generators)
    ):
        refuse("random_state", random_state, "None, a whole number from 0, or a NumPy generator")


def _refuse_first_text_cell(X: Any) -> None:
    cells = np.asarray(X, dtype=object)
    if cells.ndim != 2:
        return
    for (row, col), cell in np.ndenumerate(cells):
        try:
            float(cell if isinstance(cell, (str, bytes)) else 0)
        except ValueError:
            name = f", named {X.columns[col]!r}" if hasattr(X, "columns") else ""
            raise ValueError(
                f"X has the text {cell!r} in row {row}, column {col} (counted from 0{name}); "
                "every cell must be a number."
            ) from None
