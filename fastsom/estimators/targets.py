"""Checking the classes and the numeric targets that predictors are given."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from fastsom.estimators.inputs import checked_weights, in_memory
from fastsom.kernels.arrays import BadCellError, check_cells, unmasked


class ScoreMixin:
    """Goes before scikit-learn's mixin, whose `score` would read the values under a mask."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy, or a regressor's R squared. No target may be missing."""
        n_rows = len(y := _given(y))
        (checked_classes if is_classifier(self) else checked_targets)(y, n_rows)
        return super().score(X, y, checked_weights(sample_weight, n_rows))  # type: ignore[misc]


def checked_classes(y: Any, n_rows: int, missing_ok: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's index into them; -1 where the class is missing."""
    import pandas as pd

    y = _given(y)
    if isinstance(y, (pd.Series, pd.Categorical)) and pd.isna(y).any():
        y = y.astype(object)  # Or whole numbers would become floats.
    labels = column_or_1d(np.asarray(y), warn=True)
    _check_length(labels, n_rows)
    # Among text, NumPy would spell a list's NaN out.
    absent = pd.isna(np.array(y, object).ravel() if isinstance(y, list) else labels)
    absent |= np.ma.getmask(y).ravel()
    _check_missing(absent, missing_ok)
    known = labels[~absent]
    if absent.any() and known.dtype == object:
        known = pd.Series(known, dtype=object).infer_objects().to_numpy()
    codes = np.full(n_rows, -1)
    if known.dtype.kind in "OU":
        # Sorting every row's text would take longer than training.
        order, found = pd.factorize(known)
        if not all(isinstance(name, str) for name in found):
            raise ValueError("Unknown label type: give y as text alone, or as an array of numbers.")
        classes, ranks = np.unique(found.astype(known.dtype), return_inverse=True)
        codes[~absent] = ranks[order]
    else:
        if known.dtype.kind == "f":
            check_cells("y", np.where(absent, 0, labels).astype(float)[:, None])
        check_classification_targets(known)
        classes, codes[~absent] = np.unique(known, return_inverse=True)
    return classes, codes


def checked_targets(y: Any, n_rows: int, missing_ok: bool = False) -> np.ndarray:
    """`(n,)` or `(n, outputs)` float64, with NaN where a target is missing."""
    y = _given(y)
    y = y.astype(object).where(y.notna(), np.nan) if _has_pandas_gaps(y) else unmasked(y)
    y = check_array(y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y")
    _check_length(y, n_rows)
    check_cells("y", y.reshape(n_rows, -1), nan_ok=missing_ok)
    for absent in np.isnan(y).reshape(n_rows, -1).T:
        _check_missing(absent, missing_ok)
    return y


def _given(y: Any) -> Any:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, (list, tuple)):
        return [None if target is np.ma.masked else target for target in y]
    return in_memory(y)


def _has_pandas_gaps(y: Any) -> bool:
    return hasattr(y, "notna") and not y.notna().all(axis=None)


def _check_length(y: np.ndarray, n_rows: int) -> None:
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")


def _check_missing(absent: np.ndarray, missing_ok: bool) -> None:
    if absent.any() and not missing_ok:
        raise BadCellError("y", int(absent.argmax()), 0, True)
    if absent.all():
        raise ValueError("y is missing in every row; at least one row needs a target.")
