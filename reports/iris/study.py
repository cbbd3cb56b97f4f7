"""Iris: a map unfolds from a random start, and every diagram of a larger one."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone

from fastsom import SOM, plot
from fastsom.datasets import load_iris
from reports.page import Page

IRIS = load_iris(as_frame=True)
X, y, SPECIES = IRIS.data, IRIS.target, IRIS.target_names


def side_by_side(height=4.6):
    return plt.subplots(1, 2, figsize=(10, height), layout="compressed")


def errors(som):
    return {
        "quantization error (cm)": som.quantization_error(X),
        "topographic error": som.topographic_error(X),
    }


def unfolding(page):
    after = SOM(
        (10, 10),
        grid_metric="manhattan",
        method="online",
        init="random",
        n_epochs=750,
        random_state=0,
    ).fit(X)
    before = clone(after).set_params(n_epochs=0).fit(X)
    maps = {"Before training": before, f"After {after.n_epochs} epochs": after}

    page.heading("From a random start")
    page.text(
        f"A {after.grid_.rows} x {after.grid_.cols} map with Manhattan grid distance learns the "
        f"{len(X)} flowers one at a time for {after.n_epochs} epochs, starting from weights drawn "
        "uniformly in each feature's range. The species only colour the figures."
    )
    figure, axes = side_by_side()
    axes[1].sharex(axes[0])
    axes[1].sharey(axes[0])
    for ax, (title, som) in zip(axes, maps.items(), strict=True):
        plot.mesh(som, X, y, class_names=SPECIES, ax=ax).set_title(title)
    page.figure(
        figure,
        "mesh",
        "The mesh on the first two features. The map lives in all four, so parts that lie apart "
        "in petal size can overlap here.",
    )
    table = pd.DataFrame({name: errors(som) for name, som in maps.items()}).T
    page.table(table.rename_axis("map"), "Both errors, on all the flowers.")

    counts = pd.crosstab(after.labels_, SPECIES[y])
    shared = counts[(counts > 0).sum(axis=1) > 1]
    alone = [name for name in SPECIES if not shared[name].any()]
    page.figure(
        plot.samples(after, X, y, class_names=SPECIES),
        "samples",
        f"Each flower at its winning unit. Of the {len(counts)} units that win flowers, "
        f"{len(shared)} win more than one species. Species with units all to themselves: "
        f"{', '.join(alone) or 'none'}.",
    )


def diagrams(page):
    som = SOM((20, 15), random_state=0).fit(X)
    page.heading(f"Every diagram of a {som.grid_.rows} x {som.grid_.cols} map")
    page.text(
        "Batch training with the defaults: "
        + ", ".join(f"{name} {value:.3f}" for name, value in errors(som).items())
        + "."
    )
    figure, (left, right) = side_by_side(3.2)
    plot.quantization_error(som, ax=left)
    plot.adjustment(som, ax=right)
    page.figure(figure, "curves", "The error after each epoch, and how far the units moved in it.")

    figure, (left, right) = side_by_side(6.4)
    plot.class_membership(som, X, y, class_names=SPECIES, ax=left)
    plot.samples(som, X, y, class_names=SPECIES, ax=right)
    page.figure(figure, "classes", "The species on the grid, as pies and flower by flower.")

    figure, axes = plt.subplots(2, 2, figsize=(9, 9.5), layout="compressed")
    for ax, kind in zip(axes.flat, ["unit", "interleaved", "horizontal", "vertical"], strict=True):
        plot.u_matrix(som, kind, ax=ax)
    page.figure(figure, "u_matrix", "Distances between neighbours: a bright ridge is a gap.")
    page.figure(plot.feature_maps(som)[0], "features", "Each feature's weights.")

    clusters = som.cluster("auto")
    figure, (left, right) = side_by_side(5.5)
    plot.hits(som, ax=left)
    plot.clusters(som, clusters, ax=right)
    page.figure(
        figure,
        "clusters",
        f"{np.count_nonzero(som.hits())} of the {som.grid_.n_units} units win a flower, and "
        f'`cluster("auto")` finds {clusters.max() + 1} clusters.',
    )
    members = pd.crosstab(clusters.ravel()[som.labels_], SPECIES[y], rownames=["cluster"])
    page.table(members.rename_axis(columns=None), "The flowers in each cluster.")

    mesh = plot.mesh(som, X, y, features="pca", class_names=SPECIES)
    page.figure(mesh, "principal_axes", "The mesh on the flowers' first two principal axes.")
    caption = f"Each unit's weights from left to right: {', '.join(X.columns)}."
    page.figure(plot.unit_profiles(som), "profiles", caption)


if __name__ == "__main__":
    page = Page(__file__, "Iris: a map unfolds")
    page.text(f"Fisher's Iris data: {X.shape[1]} lengths in centimetres, used as they are.")
    unfolding(page)
    diagrams(page)
    page.write()
