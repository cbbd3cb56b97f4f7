"""Maps that predict: each unit answers with what its training rows had."""

from fastsom.supervised.estimators import SOMClassifier, SOMRegressor
from fastsom.supervised.shaped_map import SupervisedSOM

__all__ = ["SOMClassifier", "SOMRegressor", "SupervisedSOM"]
