"""Seeds: what a map shows of three wheat varieties, and how well it tells them apart."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastsom import SOM, SOMClassifier, plot
from fastsom.datasets import load_seeds
from reports.page import Page

SEEDS = load_seeds()
X, y, VARIETIES = SEEDS.data, SEEDS.target, SEEDS.target_names
SPLITS = StratifiedShuffleSplit(100, train_size=150, test_size=60, random_state=0)
SETTINGS = {
    "shape": [(3, 3), (5, 5), (8, 8), (12, 12)],
    "sigma": [(3, 0.3), (3, 1), (3, 3)],
    "learning_rate": [(0.02, 0.002), (0.1, 0.01), (0.5, 0.05)],
    "n_epochs": [1, 5, 25],
}
MODELS = {
    "SOMClassifier()": SOMClassifier(random_state=0),
    "SOMClassifier(sigma=(4, 0.4))": SOMClassifier(sigma=(4, 0.4), random_state=0),
    "SOMClassifier(supervised=True)": SOMClassifier(supervised=True, random_state=0),
    "5 nearest neighbours": KNeighborsClassifier(5),
    "Linear discriminant": LinearDiscriminantAnalysis(),
}


def standardised(model):
    return make_pipeline(StandardScaler(), model)


def describe(name, value):
    joint = " x " if name == "shape" else " to "
    return joint.join(map(str, value)) if isinstance(value, tuple) else str(value)


def by_variety(rows):
    return " + ".join(map(str, np.bincount(y[rows])))


def the_map(page):
    model = standardised(SOM(topology="hexagonal", random_state=0)).fit(X)
    som, scaled = model[-1], model[0].transform(X)
    page.heading("The map")
    page.text(
        f"A {som.grid_.rows} x {som.grid_.cols} hexagonal map of the standardised rows, trained "
        f"without labels. Its quantization error is {som.quantization_error(scaled):.3f} and its "
        f"topographic error {som.topographic_error(scaled):.3f}."
    )
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
    plot.quantization_error(model, ax=left)
    plot.adjustment(model, ax=right)
    page.figure(figure, "curves", "The error after each epoch, and how far the units moved in it.")

    varieties = (pd.crosstab(som.labels_, y) > 0).sum(axis=1)
    page.figure(
        plot.class_membership(model, X, y, class_names=VARIETIES),
        "membership",
        f"Of the {len(varieties)} units that win kernels, {(varieties > 1).sum()} win more than "
        "one variety.",
    )
    alike = pd.DataFrame(som.weights_.reshape(-1, X.shape[1]), columns=SEEDS.feature_names).corr()
    alike = alike["area"].drop("area").sort_values(key=abs)
    page.figure(
        plot.feature_maps(model, feature_names=SEEDS.feature_names)[0],
        "features",
        f"Each feature in its original units. The map most like area's is {alike.index[-1]}'s "
        f"(correlation {alike.iloc[-1]:.2f}), the least {alike.index[0]}'s ({alike.iloc[0]:.2f}).",
    )
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), layout="compressed")
    plot.u_matrix(model, ax=left)
    plot.u_matrix(model, "interleaved", ax=right)
    page.figure(figure, "u_matrix", "Distances between neighbours, in standard deviations.")


def tuning(page):
    train, test = next(SPLITS.split(X, y))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = standardised(SOMClassifier(method="online", init="random", random_state=0))
    candidates = {f"somclassifier__{name}": values for name, values in SETTINGS.items()}
    search = GridSearchCV(model, candidates, cv=folds).fit(X[train], y[train])
    results = pd.DataFrame(search.cv_results_["params"]).rename(
        columns=lambda it: it.split("__")[1]
    )
    results = results.apply(lambda column: [describe(column.name, it) for it in column])
    accuracy = pd.Series(search.cv_results_["mean_test_score"])

    page.heading("Tuning the classifier")
    page.text(
        f"There are {len(train)} training rows ({by_variety(train)} by variety) and "
        f"{len(test)} test rows ({by_variety(test)}). Each of {len(results)} settings "
        f"of an online map is scored by {folds.n_splits}-fold cross-validation inside the training "
        "rows, scaler included. From a random start, the map learns the features alone."
    )
    figure, axes = plt.subplots(1, 4, figsize=(11, 3.6), sharey=True, layout="constrained")
    effects = {}
    for ax, (name, values) in zip(axes, SETTINGS.items(), strict=True):
        labels = [describe(name, value) for value in values]
        means = accuracy.groupby(results[name]).mean()[labels]
        ax.plot(results[name].map(labels.index), accuracy, "_", color="0.7", markersize=14)
        ax.plot(means.to_numpy(), "o-", color="#0072B2")
        ax.set_xticks(range(len(labels)), [label.replace("to ", "to\n") for label in labels])
        ax.set(xlabel=name, xlim=(-0.5, len(labels) - 0.5))
        effects[name] = np.ptp(means)
    axes[0].set_ylabel("Cross-validated accuracy")
    ranking = ", ".join(
        f"`{it}` {effects[it]:.3f}" for it in sorted(effects, key=effects.get)[::-1]
    )
    page.figure(
        figure,
        "settings",
        "Every setting (grey) and the mean over the other three parameters (blue). From its worst "
        f"value to its best, each moves that mean by: {ranking}.",
    )
    best = results.assign(accuracy=accuracy).nlargest(5, "accuracy")
    page.table(best, "The best settings; the first is used below.")

    right = int((search.predict(X[test]) == y[test]).sum())
    page.figure(
        plot.confusion_matrix(search.best_estimator_, X[test], y[test], class_names=VARIETIES),
        "confusion",
        f"Refitted on all the training rows, it gets {right} of the {len(test)} test rows right: "
        f"an accuracy of {right / len(test):.3f}.",
    )
    return search.best_estimator_[-1]


def accuracies(models, X, y, splits):
    return pd.DataFrame(
        {name: cross_val_score(standardised(it), X, y, cv=splits) for name, it in models.items()}
    )


def spread(page, tuned):
    scores = accuracies({"The setting chosen above": tuned} | MODELS, X, y, SPLITS)
    page.heading(f"The spread over {len(scores)} splits")
    page.text(
        f"One test row is worth {1 / SPLITS.test_size:.3f} of accuracy, so one split says little. "
        "The chosen setting was picked on rows that other splits test on, which may flatter it. "
        "With `supervised=True` the labels shape the map, and its winning unit still predicts."
    )
    figure, ax = plt.subplots(figsize=(8, 3.4), layout="constrained")
    for place, name in enumerate(scores):
        counts = scores[name].value_counts()
        ax.scatter(counts.index, [place] * len(counts), s=12 * counts, color="#56B4E9")
    ax.plot(scores.mean(), range(scores.shape[1]), "|", color="black", markersize=22)
    ax.set_yticks(range(scores.shape[1]), scores.columns)
    ax.set(xlabel="Test accuracy", ylim=(scores.shape[1] - 0.5, -0.5))
    page.figure(figure, "spread", "A circle's area is its number of splits; the bar is the mean.")
    page.table(scores.agg(["mean", "std", "min", "max"]).T.rename_axis("model"), "Test accuracy.")

    splits = StratifiedShuffleSplit(10, test_size=0.3, random_state=0)
    others = {"Wine": load_wine(return_X_y=True), "Digits": load_digits(return_X_y=True)}
    means = {name: accuracies(MODELS, *data, splits).mean() for name, data in others.items()}
    page.heading("The same models on other data")
    page.table(
        pd.DataFrame(means).rename_axis("model"),
        f"Mean accuracy over {splits.n_splits} stratified splits that hold out "
        f"{splits.test_size:.0%} of scikit-learn's Wine and Digits, standardised.",
    )


if __name__ == "__main__":
    page = Page(__file__, "Seeds: seeing and classifying wheat")
    page.text(SEEDS.DESCR)
    the_map(page)
    spread(page, tuning(page))
    page.write()
