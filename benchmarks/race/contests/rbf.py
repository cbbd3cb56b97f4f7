"""Fitting an RBF network, against the same three steps from scikit-learn, SciPy and NumPy."""

import warnings
from typing import Any

import numpy as np

from benchmarks.race import tasks
from benchmarks.race.contest import Call, Contest, Entrant, Figures, Result, Target, Task

CENTRES = {"small": 20, "exercise": 100}
ITERATIONS = 20
JUDGED_ROWS = 5_000
UNEXPLAINED = "unexplained variance"


def _targets(X: np.ndarray) -> np.ndarray:
    """A smooth function of the first two features."""
    first, second = ((X[:, :2] - X[:, :2].mean(axis=0)) / X[:, :2].std(axis=0)).T
    return np.sin(first, dtype=float) + 0.5 * second


def _ours(task: Task) -> Call:
    from fastsom import RBFRegressor

    network = RBFRegressor(CENTRES[task.workload], max_iter=ITERATIONS, tol=0, random_state=0)
    y = _targets(task.X)
    return lambda: network.fit(task.X, y).predict


def _rival(task: Task, init_params: str) -> Call:
    from scipy.spatial.distance import cdist
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    warnings.simplefilter("ignore", ConvergenceWarning)
    y = _targets(task.X)
    mixture = GaussianMixture(
        CENTRES[task.workload],
        covariance_type="spherical",
        max_iter=ITERATIONS,
        tol=0,
        init_params=init_params,
        random_state=0,
    )

    def fit() -> Any:
        centres = mixture.fit(task.X).means_
        variances = np.partition(cdist(centres, centres, "sqeuclidean"), 1)[:, 1]

        def design(X: np.ndarray) -> np.ndarray:
            bases = np.exp(cdist(X, centres, "sqeuclidean") * (-0.5 / variances))
            return np.column_stack([bases, np.ones(len(X))])

        weights = np.linalg.lstsq(design(task.X), y)[0]
        return lambda X: design(X) @ weights

    return fit


def _predictions(predict: Any, task: Task) -> np.ndarray:
    return predict(task.X[:JUDGED_ROWS])


def _judge(task: Task, predictions: np.ndarray) -> Figures:
    y = _targets(task.X)[:JUDGED_ROWS]
    return {UNEXPLAINED: float(np.mean((predictions - y) ** 2) / y.var())}


def _checks(task: Task, ours: Result, rival: Result) -> dict[str, bool]:
    as_good = ours.figures[UNEXPLAINED] <= rival.figures[UNEXPLAINED] + 0.05
    return {"unexplained variance at most 0.05 higher": as_good, **tasks.memory_check(task, ours)}


_STARTS = [{"init_params": "random_from_data"}, {"init_params": "kmeans"}]

CONTESTS = [
    Contest(
        "rbf",
        "`RBFRegressor.fit`",
        f"{ITERATIONS} iterations of EM with {CENTRES['exercise']} centres ({CENTRES['small']} on "
        "small), nearest-centre widths and the least-squares solve. The rival is scikit-learn's "
        "spherical `GaussianMixture`, `cdist` and `lstsq`, from the quicker of a k-means start and "
        "a start on random rows, which costs it nothing. Our time includes a k-means start.",
        tasks.untrained,
        ours=[Entrant("fastsom", "fastsom", _ours, read=_predictions)],
        rivals=[Entrant("scikit-learn", "scikit-learn", _rival, _STARTS, read=_predictions)],
        target=Target(each=5, controls=1),
        order=40,
        workloads=list(CENTRES),
        judge=_judge,
        checks=_checks,
    )
]
