"""RBF networks as scikit-learn estimators."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin

from fastsom.estimators.base import all_or_nothing
from fastsom.estimators.rbf.network import RBFNetwork
from fastsom.estimators.targets import ScoreMixin, checked_classes, checked_targets
from fastsom.kernels.arrays import frozen
from fastsom.storage.state import Saved


class RBFRegressor(ScoreMixin, MultiOutputMixin, RegressorMixin, RBFNetwork):
    """A radial basis function network: `y = sum_j coef_j * basis(|x - center_j|) + intercept`.

    The centres come from X alone. The weights then come from one least-squares solve. The two
    stages are those of Bishop, "Neural Networks for Pattern Recognition" (1995), chapter 5.

    Parameters
    ----------
    n_centers : int
        How many centres "mixture" and "kmeans" place; never more than there are distinct rows.
    centers : "mixture", "kmeans", array of shape (k, d), or SOM
        "mixture" takes five k-means steps, then EM for a spherical Gaussian mixture. Of a SOM, a
        clone is fitted and its units are the centres; a `FrozenEstimator` is used as it is.
    width : "nearest", "max" or number
        Each Gaussian's sigma: the distance to the nearest other centre; the largest distance
        between centres (NETLAB's default, whose `wi` is sigma squared); a constant.
    overlap : "next_nearest", "recluster", "prune" or "min_width"
        For centres within `overlap_distance_` of each other: skip those neighbours; place the
        centres again from larger variances, up to five times, and skip what still overlaps; keep
        one of each group; raise the widths to `min_width`.
    min_width : number, optional
        No width is smaller. With `overlap="min_width"`, the default is `5 * overlap_distance_`.
    basis : "gaussian", "thin_plate" or "r4logr"
        `exp(-r^2 / (2 sigma^2))`, `r^2 log r` or `r^4 log r`. The last two use no width.
    alpha : number
        The ridge penalty on `coef_`. At 0 the weights are the pseudo-inverse's.
    initial_variance : number, optional
        The variance per feature from which EM starts; by default each k-means cluster's own.
    n_init : int
        The number of starts. The one with the lowest final cost is kept.
    max_iter : int
        The most iterations of EM, or of k-means, in each start.
    tol : number
        EM stops when the log-likelihood per row changes by less, and k-means when its inertia
        changes by a smaller share. 0 runs every iteration.
    random_state : int or NumPy generator, optional
        The same seed gives the same bits on one machine, for any `n_jobs`.
    n_jobs : int, optional
        The number of threads; None uses every core.
    verbose : bool
        Whether to show a progress bar.

    Attributes
    ----------
    centers_ : array of shape (k, d)
    widths_ : array of shape (k,)
        Sigma, not the variance.
    coef_ : array of shape (k,) or (outputs, k)
    intercept_ : float or array of shape (outputs,)
    n_iter_ : int
        The iterations of the start that was kept; 0 for given centres.
    history_ : dict of arrays with one entry an iteration
        "negative_log_likelihood" after it, summed over the rows; for k-means, "inertia".
    start_histories_ : tuple of arrays
        The same curve for every start.
    mixture_ : dict or None
        The mixture's "means", "variances" and "weights".
    overlapped_ : boolean array of shape (k,)
        Which centres overlapped another.
    overlap_groups_ : tuple of arrays
        The indices in each overlapping group, as the centres were numbered before any pruning.
    overlap_distance_ : float
        A tenth of the typical radius that holds one centre's share of the rows.
    n_reclusterings_ : int
    som_ : SOM or None
        The map that gave the centres.

    Examples
    --------
    >>> X = np.array([[1.0], [2.0], [3.0]])
    >>> network = RBFRegressor(centers=X).fit(X, [2, 5, 8])
    >>> network.widths_.tolist(), network.predict(X).round(6).tolist()
    ([1.0, 1.0, 1.0], [2.0, 5.0, 8.0])
    """

    saved_state: ClassVar = {"coef_": Saved("*outputs centres"), "intercept_": Saved("*outputs")}

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Train on X, of shape `(n, d)`, and y, of shape `(n,)` or `(n, outputs)`."""
        X = self._training_rows(X)
        y = checked_targets(y, len(X))
        targets = frozen(y.reshape(len(y), -1))
        self._train(X, targets.__getitem__, targets.shape[1])
        if y.ndim == 1:
            self.coef_, self.intercept_ = self.coef_[0], float(self.intercept_[0])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """`(n,)` or `(n, outputs)`, as y was."""
        outputs = self._outputs(X)
        return outputs[:, 0] if np.ndim(self.coef_) == 1 else outputs


class RBFClassifier(ScoreMixin, ClassifierMixin, RBFNetwork):
    """A radial basis function network with one output a class, fitted to targets of 0 and 1.

    It has the parameters and attributes of `RBFRegressor`, and `classes_`. `coef_` has the shape
    `(classes, k)`.

    Examples
    --------
    >>> X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> RBFClassifier().fit(X, ["even", "odd", "odd", "even"]).predict([[0.1, 0.9]]).tolist()
    ['odd']
    """

    saved_state: ClassVar = {
        "classes_": Saved("classes"),
        "coef_": Saved("classes centres"),
        "intercept_": Saved("classes"),
    }

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Train on X, of shape `(n, d)`, and labels of shape `(n,)`."""
        X = self._training_rows(X)
        self.classes_, codes = checked_classes(y, len(X))
        every = np.arange(len(self.classes_))
        self._train(X, lambda span: frozen(codes[span, None] == every, np.float64), len(every))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """`(n, classes)`: the outputs. With two classes, `(n,)`: the second minus the first."""
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: Any) -> np.ndarray:
        """`(n,)`: the class with the largest output."""
        best = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_)[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """`(n, classes)`: the outputs, raised to at least 0 and scaled to sum to 1."""
        outputs = self._outputs(X)
        shares = np.maximum(outputs, 0)
        blank = np.flatnonzero(~shares.any(axis=1))
        shares[blank, outputs[blank].argmax(axis=1)] = 1
        return shares / shares.sum(axis=1, keepdims=True)
