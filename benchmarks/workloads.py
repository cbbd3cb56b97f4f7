"""The data sets and map shapes that the race and the suites are run on."""

import gzip
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

FASHION_FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
# Raise the number whenever a recipe here, or a map in `reference.py`, changes.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "fastsom", "workloads-1")


class Workload(NamedTuple):
    name: str
    X: np.ndarray
    shape: tuple[int, int]


class Recipe(NamedTuple):
    make: Callable[[], np.ndarray]
    shape: tuple[int, int]
    description: str


def load(name: str, dtype: DTypeLike = np.float32) -> Workload:
    """The workload `name`, generated on first use and then read from the user's cache folder."""
    recipe = RECIPES[name]
    return Workload(name, cached(name, recipe.make).astype(dtype, copy=False), recipe.shape)


def cached(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    """What `make` returns, in float32, computed once for each `name`."""
    path = CACHE / f"{name}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # Renamed when whole, so that another process never reads half a file.
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, np.ascontiguousarray(make(), dtype=np.float32))
        partial.replace(path)
    return np.load(path)


def spaced_rows(X: np.ndarray, n_rows: int) -> np.ndarray:
    """`n_rows` rows spread evenly over `X`; they repeat if `X` has fewer."""
    return X[np.arange(n_rows) * len(X) // n_rows]


def clusters(n_rows: int, n_features: int = 34, seed: int = 0) -> np.ndarray:
    """24 Gaussian clusters of unequal size, each spread in 4 directions, plus noise."""
    rng = np.random.default_rng(seed)
    n_clusters, n_directions = 24, 4
    members = rng.choice(n_clusters, n_rows, p=rng.dirichlet(np.ones(n_clusters)))
    X = rng.normal(scale=0.3, size=(n_rows, n_features))
    for cluster in range(n_clusters):
        rows = np.flatnonzero(members == cluster)
        directions = rng.normal(scale=0.4, size=(n_directions, n_features))
        centre = rng.normal(scale=1.5, size=n_features)
        X[rows] += centre + rng.standard_normal((len(rows), n_directions)) @ directions
    return X


def _iris() -> np.ndarray:
    from sklearn.datasets import load_iris

    return load_iris().data


def _pixels() -> np.ndarray:
    from sklearn.datasets import load_sample_images

    return np.concatenate([image.reshape(-1, 3) for image in load_sample_images().images]) / 255


def _fashion() -> np.ndarray:
    path = FASHION_FOLDER / "train-images-idx3-ubyte.gz"
    if not path.exists():
        raise FileNotFoundError(
            f"{path} is missing. Install Debian's dataset-fashion-mnist, "
            "or set FASHION_MNIST to the folder that holds this file."
        )
    pixels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784) / np.float32(255)


def _fashion_axes() -> np.ndarray:
    centred = _fashion()
    centred -= centred.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-65:-1]
    # The rotation hides the order of the axes, which a search could otherwise exploit.
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((64, 64))).Q
    return centred @ (axes @ rotation).astype(np.float32)


def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((100_000, 48))


RECIPES = {
    "small": Recipe(_iris, (20, 15), "Iris"),
    "exercise": Recipe(
        _fashion_axes, (15, 15), "Fashion-MNIST on its first 64 principal axes, randomly rotated"
    ),
    "colours": Recipe(_pixels, (32, 32), "the pixels of scikit-learn's two sample images"),
    "cells": Recipe(lambda: clusters(480_000), (30, 30), "24 synthetic clusters of unequal size"),
    "images": Recipe(_fashion, (20, 20), "Fashion-MNIST"),
    "big_map": Recipe(lambda: clusters(100_000), (100, 100), "as cells, on a much larger map"),
    "noise": Recipe(_noise, (25, 25), "standard normal: nothing to prune"),
}
NAMES = tuple(RECIPES)
# One is too small and the other too formless for any search to skip work.
CONTROLS = ("small", "noise")
