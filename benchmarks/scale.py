"""The figures in docs/large-data.md: `python -m benchmarks.scale NAME ...`.

Memory figures are the whole process's, so give `sparse` and `memmap` a run of their own.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse as sp

from fastsom import SOM


def seconds(
    call: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The best of several runs; by default in processor time, summed over the threads."""
    times = []
    for _ in range(repeats):
        began = clock()
        call()
        times.append(clock() - began)
    return min(times)


def clusters(n_rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """`(n_rows, 32)` float32 from 24 Gaussian clusters, and each row's cluster."""
    centres = np.random.default_rng(0).normal(0, 3, (24, 32)).astype(np.float32)
    random = np.random.default_rng([1, seed])
    labels = random.integers(len(centres), size=n_rows)
    return centres[labels] + random.standard_normal((n_rows, 32), np.float32), labels


def missing() -> None:
    """Noise with a fifth of the cells missing. Only the flat PCA start lets a search prune."""
    random = np.random.default_rng(0)
    X = random.standard_normal((100_000, 48), np.float32)
    gappy = np.where(random.random(X.shape) < 0.2, np.float32("nan"), X)
    for metric in "euclidean", "manhattan", "chebyshev", "cosine", "correlation":
        ratios = {}
        for name, params in {
            "predict": {},
            "batch": {"n_epochs": 2, "init": X[:625], "sigma": 0.3},
            "batch from PCA": {"n_epochs": 2},
            "online": {"method": "online", "n_steps": 50_000},
        }.items():
            times = []
            for data, rule in (X, "error"), (gappy, "ignore"):
                som = SOM.from_weights(X[:625].reshape(25, 25, -1), metric=metric, missing=rule)
                call = som.set_params(**params).fit if params else som.predict
                times.append(seconds(partial(call, data)))
            ratios[name] = f"{times[1] / times[0]:.1f}x"
        print(metric, ratios)


def weights() -> None:
    X, labels = clusters(500_000)
    fit = partial(SOM((20, 20), n_epochs=10).fit, X)
    print(f"{seconds(partial(fit, sample_weight=1 + labels)) / seconds(fit):.2f}x with weights")


def sparse() -> None:
    for dtype in np.float32, np.float64:
        X = sp.random_array((100_000, 20_000), density=0.002, format="csr", dtype=dtype, rng=0)
        som = SOM((20, 20), n_epochs=10)
        fit, predict = seconds(partial(som.fit, X), 2), seconds(partial(som.predict, X))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(f"{X.dtype}: fit {fit:.1f} s, predict {predict:.2f} s, peak {peak:.0f} MB")


def stream() -> None:
    X, labels = clusters(100_000)
    reference = SOM((20, 20), random_state=0).fit(X).quantization_error(X)
    for order, rows in {"shuffled": X, "sorted": X[labels.argsort()]}.items():
        for size in 10_000, 1000, 200:
            som, began = SOM((20, 20), random_state=0), time.process_time()
            for chunk in np.split(rows, len(X) // size):
                som.partial_fit(chunk)
            each = (time.process_time() - began) * size / len(X)
            ratio = som.quantization_error(X) / reference
            print(f"{order}, {size} rows a chunk: error {ratio:.3f}x, {each * 1e3:.1f} ms a chunk")


def memmap(n_rows: int = 50_000_000, cap: int = 1_200_000_000) -> None:
    """Needs 6.4 GB in the temporary folder. The cap is on all private, writable memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.f32")
        with path.open("wb") as file:
            for part in range(100):
                clusters(n_rows // 100, part)[0].tofile(file)
        X = np.memmap(path, np.float32, "r", shape=(n_rows, 32))
        som = SOM((20, 20), random_state=0).fit(X[:200_000])
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        fit = seconds(partial(som.fit, X), 1, time.perf_counter)
        del som.labels_
        predict = seconds(partial(som.predict, X), 1, time.perf_counter)
        error = som.history_["quantization_error"][-1]
        print(f"{X.nbytes / 1e9:.1f} GB under a cap of {cap / 1e9:.1f} GB:", end=" ")
        print(f"fit {fit:.1f} s, predict {predict:.1f} s, error {error:.3f}")


def dask() -> None:
    import dask.array as da
    from distributed import Client, LocalCluster

    X = clusters(2_000_000)[0]
    fit = SOM((20, 20), n_epochs=10).fit
    print(f"in memory: {seconds(partial(fit, X)):.2f} s")
    lazy = da.from_array(X, (250_000, 32), name=False)
    print(f"threads: {seconds(partial(fit, lazy)):.2f} s")
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:

        def clock() -> float:
            return time.process_time() + sum(client.run(time.process_time).values())

        def on_workers(rows: np.ndarray, n_chunks: int) -> da.Array:
            parts = client.scatter(np.split(rows, n_chunks))
            shape = len(rows) // n_chunks, 32
            return da.concatenate([da.from_delayed(part, shape, rows.dtype) for part in parts])

        print(f"2 worker processes: {seconds(partial(fit, on_workers(X, 8)), 3, clock):.2f} s")
        overhead = seconds(partial(fit, on_workers(X[:400], 40)), 2, clock) / (40 * 11)
        print(f"{overhead * 1e3:.1f} ms for each chunk and pass")


def growth() -> None:
    """The time for ten times the rows, as a multiple."""
    X = clusters(2_000_000)[0]
    S = sp.random_array((200_000, 2000), density=0.01, format="csr", dtype=np.float32, rng=0)
    for name, call, data in [
        ("default fit", SOM((20, 20)).fit, X),
        ("10 batch epochs", SOM((20, 20), n_epochs=10).fit, X),
        ("1 online epoch", SOM((20, 20), method="online", n_epochs=1).fit, X),
        ("predict", SOM((20, 20)).fit(X).predict, X),
        ("sparse, 3 epochs", SOM((20, 20), n_epochs=3).fit, S),
    ]:
        small, large = (seconds(partial(call, data[: data.shape[0] // k])) for k in (10, 1))
        print(f"{name}: {small:.3f} s, then {large:.3f} s: {large / small:.1f}x")


if __name__ == "__main__":
    studies = {f.__name__: f for f in (missing, weights, sparse, stream, memmap, dask, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=studies)
    for name in parser.parse_args().names:
        studies[name]()
