"""Radial basis function networks: mixture centres, a width for each basis, one linear solve."""

from fastsom.rbf.estimators import RBFClassifier, RBFRegressor

__all__ = ["RBFClassifier", "RBFRegressor"]
