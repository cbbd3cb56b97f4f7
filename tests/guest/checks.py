"""What a host program may do around fastsom. `python -m tests.guest.checks NAME ...` runs these
in order in one process, and prints the name of each that passes."""

import multiprocessing
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

import joblib
import numba
import numpy as np
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

import fastsom

X = np.random.default_rng(0).normal(size=(20_000, 12))


def fit(seed=0, **params):
    return fastsom.SOM((10, 10), n_epochs=3, init="sample", random_state=seed, **params).fit(X)


@cache
def expected(seed):
    return fit(seed, n_jobs=1)


def assert_fits(seed=0):
    som = fit(seed)
    assert_array_equal(som.weights_, expected(seed).weights_)
    assert_array_equal(expected(0).predict(X), expected(0).labels_)


def assert_fits_in_a_forked_child():
    child = multiprocessing.get_context("fork").Process(target=assert_fits)
    child.start()
    child.join(200)
    child.kill()
    assert child.exitcode == 0, child.exitcode


@numba.njit(parallel=True, cache=True)
def hosts_own_kernel(values):
    for i in numba.prange(len(values)):
        values[i] += 1


def fork_before_the_first_use():
    hosts_own_kernel(np.zeros(100))
    assert "fastsom.kernels" not in sys.modules
    assert_fits_in_a_forked_child()


def fork_after_a_fit():
    assert_fits()
    assert_fits_in_a_forked_child()
    assert_fits()


def python_threads():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(assert_fits, [0, 1, 2] * 6))


def joblib_and_grid_search():
    for backend in "threading", "loky":
        maps = joblib.Parallel(2, backend=backend)(joblib.delayed(fit)(seed) for seed in (0, 1))
        assert_array_equal(maps[1].weights_, expected(1).weights_)
    shapes = {"shape": [(1, 2), (10, 10)]}
    search = GridSearchCV(fastsom.SOM(n_epochs=2), shapes, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(X).best_params_ == {"shape": (10, 10)}


def n_jobs_is_obeyed():
    from fastsom.kernels.core.threads import parallel

    used, launch = set(), parallel._run_on_pool
    parallel._run_on_pool = lambda self, n, *rest: used.add(n) or launch(self, n, *rest)
    try:
        for n_jobs, most in (1, 1), (2, 2), (-2, 3), (None, 4), (99, 4):
            used.clear()
            som = fit(n_jobs=n_jobs)
            som.transform(X), som.topographic_error(X), som.predict(sparse.csr_array(X))
            assert max(used, default=1) == most, (n_jobs, used)
            assert_array_equal(som.weights_, expected(0).weights_)
    finally:
        parallel._run_on_pool = launch


def thread_settings_stay():
    numba.set_num_threads(3)
    before = threadpool_info()
    for n_jobs in None, 1, 2, 4:
        fastsom.SOM((10, 10), n_jobs=n_jobs).fit(X).predict(X)
        assert numba.get_num_threads() == 3
        assert all(pool in threadpool_info() for pool in before)
    numba.set_num_threads(4)


@contextmanager
def ctrl_c_after(seconds):
    """Press Ctrl-C after this much processor time, and check that it could always have been seen
    within half a second. Only the main thread's own time counts, as the machine may be busy."""
    began, looks, over = time.process_time(), [time.thread_time()], threading.Event()

    def look(*_):
        looks.append(time.thread_time())
        if time.process_time() - began > seconds and not over.is_set():
            over.set()
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with suppress(KeyboardInterrupt):
            yield
            over.set()
            raise AssertionError("The call ended before Ctrl-C, or swallowed it.")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    assert np.diff([*looks, time.thread_time()]).max() < 0.5


def ctrl_c():
    many, scattered = np.tile(X, (50, 1)), sparse.csr_array(np.tile(X, (10, 1)))
    weights = np.random.default_rng(1).normal(size=(120, 120, 12))
    for params, method, data in [
        ({"n_epochs": 1000}, "fit", X),
        ({"method": "online"}, "fit", X),
        ({"warm_start": True, "neighborhood": "triangle", "sigma": 99}, "fit", X),
        ({}, "partial_fit", many),
        ({"metric": "manhattan"}, "predict", many),
        ({}, "topographic_error", scattered),
    ]:
        getattr(fastsom.SOM.from_weights(weights[:9, :9], **{**params, "n_epochs": 1}), method)(
            data[:3000]
        )
        som = fastsom.SOM.from_weights(weights, **params)
        before = dict(vars(som))
        with ctrl_c_after(0.7):
            getattr(som, method)(data)
        assert vars(som).keys() == before.keys()
        assert all(vars(som)[name] is value for name, value in before.items())
        assert_array_equal(som.weights_, weights)
    new = fastsom.SOM((50, 50), n_epochs=10_000)
    with ctrl_c_after(0.2):
        new.fit(X)
    assert vars(new).keys() == new.get_params().keys()
    assert_fits()


def ctrl_c_while_compiling():
    normalize = fastsom.kernels.normalize_multiplicative
    with ctrl_c_after(0.1):
        normalize(X)


def one_parallel_kernel():
    lengths = np.linalg.norm(fastsom.kernels.normalize_multiplicative(X.repeat(9, 0)), axis=1)
    assert np.allclose(lengths, 1)
    assert numba.threading_layer()  # Raises unless threads were launched.


if __name__ == "__main__":
    for name in sys.argv[1:]:
        try:
            globals()[name]()
            print(name, flush=True)
        except Exception:
            traceback.print_exc()
