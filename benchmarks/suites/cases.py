"""The one definition of the cases that asv and pytest-benchmark run.

fastsom is imported inside each case, so that an old commit fails only the cases that it lacks.
"""

import math
from functools import partial

import numpy as np

from benchmarks import workloads
from benchmarks.measuring import measure
from benchmarks.race import tasks
from benchmarks.race.contests import online, startup
from benchmarks.reference import N_EPOCHS
from benchmarks.suites.case import Case, Figure, Timed

# With this many steps a call, milliseconds read as microseconds a step.
N_STEPS = 1_000
# Below this, resident memory jitters by more than a regression would change it.
LEAST_MB = 5.0
SIDES = (5, 15, 40, 100)
FEATURES = (3, 64, 784)
# These need no data beyond what scikit-learn ships.
WORKLOADS = ("small", "colours", "cells", "noise")


def winner_search(n: int, d: int) -> Timed:
    from fastsom.complexity import operation_counts, timing

    return Timed(partial(timing.StepLoops(operation_counts(n, d, 0)).search, N_STEPS))


def neighborhood_update(n: int, d: int, sigma: float) -> Timed:
    from fastsom.complexity import operation_counts, timing

    loops = timing.StepLoops(operation_counts(n, d, sigma))
    return Timed(partial(loops.update, N_STEPS), loops.reset)


def pairwise_distances(centres: int, d: int) -> Timed:
    from fastsom.kernels import pairwise_distances

    return Timed(partial(pairwise_distances, workloads.clusters(centres, d).astype(np.float32)))


def normalization(kernel: str, d: int) -> Timed:
    from fastsom import kernels

    X = np.random.default_rng(0).uniform(-1, 1, (4_000_000 // d, d)).astype(np.float32)
    return Timed(partial(getattr(kernels, kernel), X))


def batch_fit(workload: str, n_epochs: int | str, threads: int | str) -> Timed:
    from fastsom import SOM

    _, X, shape = workloads.load(workload)
    som = SOM(shape, n_epochs=n_epochs, random_state=0, n_jobs=_n_jobs(threads))
    return Timed(partial(som.fit, X))


def online_fit(workload: str) -> Timed:
    from fastsom import SOM

    task = online.steps(workload)
    som = SOM(task.shape, method="online", n_steps=len(task.X), random_state=0)
    return Timed(partial(som.fit, task.X))


def predict(workload: str, threads: int | str) -> Timed:
    return _on_trained_map(workload, "predict", threads)


def error_measure(workload: str, measure: str) -> Timed:
    return _on_trained_map(workload, measure, "all")


def rbf_fit(n_centers: int, threads: int | str) -> Timed:
    from fastsom import RBFRegressor

    X = workloads.clusters(20_000, n_features=8)
    network = RBFRegressor(n_centers, random_state=0, n_jobs=_n_jobs(threads))
    return Timed(partial(network.fit, X, np.sin(X[:, 0]) + X[:, 1]))


def new_process(does: str) -> Timed:
    iris = tasks.untrained("small")
    if does == "compile and fit":
        return Timed(startup.fastsom_first_start(iris))
    call = startup.fastsom_start(iris)
    call()  # fills Numba's cache
    return Timed(call if does == "fit" else partial(startup.run_python, does))


def _on_trained_map(workload: str, method: str, threads: int | str) -> Timed:
    from fastsom import SOM

    task = tasks.trained(workload)
    som = SOM.from_weights(task.weights, n_jobs=_n_jobs(threads))
    return Timed(partial(getattr(som, method), task.X))


def _n_jobs(threads: int | str) -> int | None:
    return None if threads == "all" else int(threads)


def _peak_memory(timed: Timed) -> float:
    peak_mb = measure(timed.call).peak_mb
    return math.nan if peak_mb is None else max(peak_mb, LEAST_MB)


_THREADS = (1, "all")
_MEMORY = {"peak_memory": Figure("MB", _peak_memory)}
_OF_A_FIT = _MEMORY | {
    "quantization_error": Figure(
        "distance", lambda timed: float(timed.call().history_["quantization_error"][-1])
    )
}
_NORMALIZATIONS = ("scale_to_range", "normalize_multiplicative", "normalize_z_axis")
_MEASURES = ("quantization_error", "topographic_error")
_PROCESSES = ("import fastsom", "from fastsom import SOM", "fit", "compile and fit")

CASES = [
    Case(winner_search, {"n": SIDES, "d": FEATURES}, quick=(15, 64)),
    Case(neighborhood_update, {"n": SIDES, "d": FEATURES, "sigma": (1, 3, 7)}, quick=(15, 64, 3)),
    Case(pairwise_distances, {"centres": (100, 2_000), "d": FEATURES}, quick=(100, 64)),
    Case(normalization, {"kernel": _NORMALIZATIONS, "d": FEATURES}, quick=("scale_to_range", 64)),
    Case(
        batch_fit,
        {"workload": WORKLOADS, "n_epochs": ("auto", N_EPOCHS), "threads": _THREADS},
        quick=("small", "auto", "all"),
        figures=_OF_A_FIT,
    ),
    Case(online_fit, {"workload": WORKLOADS}, quick=("small",), figures=_OF_A_FIT),
    Case(
        predict, {"workload": WORKLOADS, "threads": _THREADS}, quick=("small", 1), figures=_MEMORY
    ),
    Case(
        error_measure,
        {"workload": WORKLOADS, "measure": _MEASURES},
        quick=("small", "topographic_error"),
    ),
    Case(rbf_fit, {"n_centers": (20, 100), "threads": _THREADS}, quick=(20, "all")),
    Case(new_process, {"does": _PROCESSES}, quick=("fit",), warm_up=False),
]
