"""The classifier and the regressor."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import _safe_indexing, gen_batches
from sklearn.utils.validation import check_is_fitted

from fastsom.checks import check_flag, is_auto
from fastsom.estimators.base import SaveMixin, all_or_nothing
from fastsom.estimators.inputs import all_finite, checked_rows
from fastsom.estimators.map_parameters import MapParameters
from fastsom.estimators.som import SOM
from fastsom.estimators.supervised.supervised_som import SupervisedSOM
from fastsom.estimators.supervised.votes import count_votes
from fastsom.estimators.targets import ScoreMixin, checked_classes, checked_targets
from fastsom.kernels.arrays import frozen, unmasked
from fastsom.kernels.core.threads import thread_limit
from fastsom.rows.dense import Rows
from fastsom.storage.state import Saved, check_state


class Fallback(NamedTuple):
    """What answers for a row that has no winner, or whose winner is `tied`: see `Votes`."""

    overall: np.ndarray
    has_rows: np.ndarray
    tied: np.ndarray


@dataclass(eq=False, repr=False, kw_only=True)
class _MapPredictor(SaveMixin, MapParameters):
    saved_state: ClassVar = {
        "som_": Saved("rows cols features"),
        "fallback": Saved(
            {"overall": "*outputs", "has_rows": "rows cols", "tied": "rows cols"},
            "_fallback",
            record=Fallback,
        ),
    }

    supervised: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse &= not self.supervised
        return tags

    def _fit_map(self, X: Any, y: np.ndarray, rows: Rows) -> np.ndarray:
        """Train the map and count its votes; returns the units' answers."""
        check_flag("supervised", self.supervised)
        # Moving the units to the borders between classes works best from a smooth map.
        tuned = self.supervised and y.dtype.kind != "f"
        sigma = "narrow" if is_auto(self.sigma) and not tuned else self.sigma
        som = self._map_to_fit(SupervisedSOM if self.supervised else SOM, sigma=sigma)
        with thread_limit(som.n_jobs):
            self.som_: SOM = som.fit(X, y, rows.weights)
            weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
            answers, has_rows, tied = count_votes(som, y, weights, pooled=True)
        shape = som.grid_.shape
        if y.dtype.kind == "f":
            answers = answers.reshape(-1, *y.shape[1:])
        self._fallback = Fallback(answers[-1], has_rows.reshape(shape), tied[:-1].reshape(shape))
        return answers[:-1].reshape(*shape, *answers.shape[1:])

    def _answers(self, name: str) -> np.ndarray:
        """The attribute `name`, which users may edit, with a row a unit and one for unit -1."""
        if "som_" not in self.__dict__:
            check_is_fitted(self, "som_")
        check_state(self)
        answers, overall = unmasked(getattr(self, name)), self._fallback.overall
        if not all_finite(answers):
            raise ValueError(f"{name} must hold finite numbers.")
        return np.concatenate([*answers, [overall]])

    def _deciding_units(self, X: Any) -> np.ndarray:
        """Each row's winner or, if that is tied, the unit with rows that is nearest to the row."""
        (_, has_rows, tied), units = self._fallback, np.asarray(self.som_.predict(X))
        undecided = np.flatnonzero(np.append(tied, False)[units])
        if len(undecided):
            labelled, rows = np.flatnonzero(has_rows), X.tocsr() if hasattr(X, "tocsr") else X
            for batch in gen_batches(len(undecided), 1024):
                distances = np.asarray(self.som_.transform(_safe_indexing(rows, undecided[batch])))
                units[undecided[batch]] = labelled[distances[:, labelled].argmin(axis=1)]
        return units


class SOMClassifier(ScoreMixin, ClassifierMixin, _MapPredictor):
    """A map whose units vote: a row gets the most probable class of its winner.

    A unit's probabilities come from its training rows and, as far as that helps, from those of the
    units nearest to it. A unit without rows answers as the nearest unit with rows does. If two are
    equally near it, the unit with rows that is nearest to the row itself answers.

    Parameters
    ----------
    supervised : bool
        False trains the map on the features alone. True lets the classes choose the space in which
        distances are measured, and then move the units at the borders between classes.

    The other parameters are `SOM`'s, but `sigma="auto"` is the map's "narrow" unless `supervised`.
    With `missing="ignore"`, a row whose class is missing trains the map and does not vote.

    Attributes
    ----------
    som_ : SOM
        The map. It takes rows, and holds `weights_`, in input units, supervised or not.
    classes_ : array of shape (k,)
    unit_shares_ : array of shape (rows, cols, k)
        Each unit's class probabilities.
    unit_labels_ : array of shape (rows, cols)
        Each unit's most probable class; read-only.

    Examples
    --------
    >>> model = SOMClassifier((1, 2)).fit([[0], [1], [2], [9], [10]], ["a", "a", "b", "b", "b"])
    >>> model.predict([[1], [8]]).tolist(), model.predict_proba([[1]]).round(2).tolist()
    (['a', 'b'], [[0.65, 0.35]])
    """

    saved_state: ClassVar = {
        "classes_": Saved("*outputs"),
        "unit_shares_": Saved("rows cols *outputs"),
    }

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `(n, d)` rows and their `(n,)` classes."""
        rows = checked_rows(self, X, sample_weight, reset=True, sized=True)
        self.classes_, codes = checked_classes(y, rows.n_rows, rows.missing)
        self.unit_shares_ = self._fit_map(X, codes, rows)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """`(n,)`: the class with the largest entry in `predict_proba`."""
        best = self._answers("unit_shares_").argmax(axis=1)
        return np.asarray(self.classes_)[best][self._deciding_units(X)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """`(n, k)`: the class probabilities of each row's winner, in the order of `classes_`."""
        return self._answers("unit_shares_")[self._deciding_units(X)]

    @property
    def unit_labels_(self) -> np.ndarray:
        """`(rows, cols)`: the class that each unit predicts."""
        best = self._answers("unit_shares_")[:-1].argmax(axis=1)
        return frozen(np.asarray(self.classes_)[best].reshape(self.som_.grid_.shape))


class SOMRegressor(ScoreMixin, MultiOutputMixin, RegressorMixin, _MapPredictor):
    """A map that predicts, for a row, the mean target of its winner's training rows.

    It is `SOMClassifier` with means for votes. `unit_labels_` holds the means, as `(rows, cols)`
    or `(rows, cols, outputs)`. `supervised=True` lets the targets choose the map's space.

    >>> SOMRegressor((1, 2)).fit([[0], [1], [9], [10]], [1, 2, 5, 7]).predict([[0], [8]]).tolist()
    [1.5, 6.0]
    """

    saved_state: ClassVar = {"unit_labels_": Saved("rows cols *outputs")}

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `(n, d)` rows and their `(n,)` or `(n, outputs)` targets."""
        rows = checked_rows(self, X, sample_weight, reset=True, sized=True)
        y = checked_targets(y, rows.n_rows, rows.missing)
        self.unit_labels_ = self._fit_map(X, y, rows)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """`(n,)` or `(n, outputs)`: the mean target of each row's winner."""
        return self._answers("unit_labels_")[self._deciding_units(X)]
