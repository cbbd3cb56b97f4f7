"""The adjusted Rand index on generated data, against k-means and HDBSCAN, and the time taken."""

import argparse
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.clusters import classics
from benchmarks.clusters.kinds import KINDS, generate
from benchmarks.generators import clusters
from benchmarks.measuring import best_time
from fastsom import SOM, SOMClusterer

#: Kinds and seeds. The method's constants were chosen on the first part alone.
PARTS = {
    "tuned": (KINDS | classics.TUNED, (0, 1, 2)),
    "other-seeds": (KINDS | classics.TUNED, (3, 4, 5)),
    "held-aside": (classics.HELD_ASIDE, (0, 1, 2)),
}


def scores(kind: str, seed: int) -> dict[str, float]:
    """Rows of no group are not scored. HDBSCAN's noise counts as one more cluster."""
    X, y = generate(kind, seed)
    count, model = y.max() + 1, SOMClusterer(random_state=0).fit(X)
    found = {
        "fastsom, k given": model.som_.cluster(count, X=X).take(model.som_.labels_),
        "k-means, k given": KMeans(count, n_init=10, random_state=0).fit_predict(X),
        "fastsom, auto": model.labels_,
        "HDBSCAN": HDBSCAN(copy=True).fit_predict(X),
        "HDBSCAN, size 15": HDBSCAN(15, copy=True).fit_predict(X),
    }
    return {name: adjusted_rand_score(y[y >= 0], found[name][y >= 0]) for name in found}


def print_scores(kinds: Iterable[str], seeds: tuple[int, ...]) -> None:
    means = {kind: pd.DataFrame([scores(kind, seed) for seed in seeds]).mean() for kind in kinds}
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


def print_times() -> None:
    X = clusters(1_000_000, 16).astype(np.float32)
    for shape in (10, 10), (30, 30), "auto":
        fits = [partial(kind(shape, random_state=0).fit, X) for kind in (SOM, SOMClusterer)]
        fits[1]()
        plain, whole = (best_time(fit, 2) for fit in fits)
        print(f"A million rows, {shape}: {plain:.3f} s; clusters add {whole / plain - 1:.0%}")
    X = clusters(100_000).astype(np.float32)
    som = SOM((100, 100), random_state=0).fit(X)
    for linkage in "auto", "ward", "average", "graph":
        som.cluster(X=X, linkage=linkage)  # It may compile.
        seconds = best_time(partial(som.cluster, X=X, linkage=linkage), 1)
        print(f"100 x 100 units, linkage {linkage}: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.clusters", description=__doc__)
    parser.add_argument("part", nargs="?", choices=[*PARTS, "times"], default="held-aside")
    part = parser.parse_args().part
    print_times() if part == "times" else print_scores(*PARTS[part])
