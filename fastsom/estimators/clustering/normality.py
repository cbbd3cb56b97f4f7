"""Whether there is anything to part: the test of G-means (Hamerly and Elkan, 2003)."""

import numpy as np
from scipy.special import log_ndtr

from fastsom.estimators.clustering.sample import ENOUGH_ROWS, Sample

#: Of the Anderson-Darling statistic with a fitted mean and variance, at the level of 0.5%.
CRITICAL = 1.159


def is_one_normal_cloud(sample: Sample, labels: np.ndarray) -> bool:
    """Whether the rows pass for normal along the line from their mean to each cluster's.

    Too few distinct rows would pass whatever they are, and so never do.
    """
    shares = sample.weights / sample.weights.sum()
    if shares @ shares > 1 / ENOUGH_ROWS:
        return False
    # A difference between squared distances is a projection, so no coordinates are needed.
    squares, sizes = np.square(sample.distances), sample.sizes
    members = (labels == np.arange(labels.max() + 1)[:, None]) * sizes
    contrasts = members / members.sum(axis=1)[:, None] - sizes / sizes.sum()
    projections = (squares @ it.astype(squares.dtype) for it in contrasts)
    return all(_anderson_darling(it, shares) < CRITICAL for it in projections)


def _anderson_darling(values: np.ndarray, shares: np.ndarray) -> float:
    """For values with weights that add up to 1. SciPy's takes none."""
    order = values.argsort()
    values, shares = values[order] - shares @ values, shares[order]
    values /= np.sqrt(shares @ np.square(values)) or 1
    below = shares.cumsum() - shares / 2
    fit = shares @ (below * log_ndtr(values) + (1 - below) * log_ndtr(-values))
    return (-1 - 2 * fit) / (shares @ shares)
