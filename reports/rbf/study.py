"""RBF networks: the starts of the mixture, the choice of widths, and overlapping centres."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ShuffleSplit
from sklearn.preprocessing import StandardScaler

from fastsom import RBFRegressor
from reports.page import Page

CENTRES, ITERATIONS, STARTS, SPLITS = 20, 50, 6, 40
NOISE = 0.1
PEAKS, PEAK_CENTRES = (2, 5, 8), 6
LINE = np.linspace(0, 10, 4001)[:, None]
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#999999"
REMEDIES = ("next_nearest", "recluster", "prune", "min_width")

Data = tuple[np.ndarray, np.ndarray]


def network(n_centers: int = CENTRES, **params: Any) -> RBFRegressor:
    return RBFRegressor(n_centers, max_iter=ITERATIONS, tol=0, **{"random_state": 0, **params})


def chirp(X: np.ndarray) -> np.ndarray:
    return np.sin(10 * np.sqrt(X[:, 0] + 0.1))


def wave(X: np.ndarray) -> np.ndarray:
    return np.sin(0.8 * X[:, 0])


def noisy_chirp(random: np.random.Generator) -> Data:
    """The rows are dense where the function turns quickly."""
    X = 10 * random.uniform(size=(400, 1)) ** 2
    return X, chirp(X) + random.normal(0, NOISE, len(X))


def noisy_wave(random: np.random.Generator) -> Data:
    peaks = [random.normal(at, 0.01, 40) for at in PEAKS]
    X = np.concatenate([random.uniform(0, 10, 300), *peaks])[:, None]
    return X, wave(X) + random.normal(0, NOISE, len(X))


def draw_network(above: Axes, below: Axes, fitted: RBFRegressor, data: Data) -> None:
    """The fit, and under it the bases, with those of overlapping centres in orange."""
    above.scatter(*data, s=5, color=GREY, linewidths=0)
    above.plot(LINE, fitted.predict(LINE), color=BLUE)
    above.set_ylim(-1.6, 1.6)
    for basis, overlapped in zip(fitted.activations(LINE).T, fitted.overlapped_, strict=True):
        below.plot(LINE, basis, color=ORANGE if overlapped else BLUE, linewidth=1)
    below.set(xlabel="x", ylim=(-0.05, 1.05))


def show_starts(page: Page, sets: dict[str, Data]) -> None:
    page.heading("The likelihood of several starts")
    figure, axes = plt.subplots(1, len(sets), figsize=(9, 3.2), layout="constrained")
    finals = {}
    for ax, (name, data) in zip(axes, sets.items(), strict=True):
        fitted = network(n_init=STARTS).fit(*data)
        iterations = np.arange(1, ITERATIONS + 1)
        ax.plot(iterations, np.transpose(fitted.start_histories_), color=GREY, linewidth=1)
        ax.plot(iterations, fitted.history_["negative_log_likelihood"], color=BLUE, linewidth=2)
        ax.set(title=name, xlabel="EM iteration", ylabel="Negative log-likelihood")
        finals[name] = [curve[-1] for curve in fitted.start_histories_]
    page.text(
        "Each start takes five k-means steps from its own seeds, then runs EM. No iteration raises "
        "the negative log-likelihood, but starts settle in different minima, so `n_init` runs "
        "several and keeps the lowest."
    )
    page.figure(figure, "likelihood", f"{STARTS} starts. The one that is kept is blue.")
    table = pd.DataFrame(finals, pd.RangeIndex(1, STARTS + 1, name="start"))
    page.table(table, f"The negative log-likelihood after {ITERATIONS} iterations.", digits=1)


def held_out_errors(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """One row a split and one column a rule. All rules of a split share their centres."""
    rows = []
    for train, test in ShuffleSplit(SPLITS, test_size=0.25, random_state=0).split(X):
        scaled = StandardScaler().fit(X[train]).transform(X)
        nearest = network().fit(scaled[train], y[train])
        models = {
            "nearest centre, one each": nearest,
            "shared: the mean of those": network(width=nearest.widths_.mean()),
            'shared: "max"': network(width="max"),
            "a straight line, for scale": LinearRegression(),
        }
        predictions = {
            name: model.fit(scaled[train], y[train]).predict(scaled[test])
            for name, model in models.items()
        }
        rows.append({name: root_mean_squared_error(y[test], p) for name, p in predictions.items()})
    return pd.DataFrame(rows)


def compare_widths(page: Page, sets: dict[str, Data]) -> None:
    page.heading("One shared width, or a width for each basis")
    data = sets["Noisy function"]
    figure, axes = plt.subplots(2, 2, figsize=(9, 4.2), sharex=True, layout="constrained")
    for column, width in zip(axes.T, ("nearest", "max"), strict=True):
        draw_network(*column, network(width=width).fit(*data), data)
        column[0].set_title(f'width="{width}"')
    axes[0, 0].set_ylabel("y")
    axes[1, 0].set_ylabel("Basis")
    page.figure(figure, "widths", "The fit to the noisy function, and the bases under it.")
    for name, data in sets.items():
        errors = held_out_errors(*data)
        table = pd.DataFrame(
            {
                "mean error": errors.mean(),
                "standard deviation": errors.std(),
                "splits won": errors.idxmin(axis=1)
                .value_counts()
                .reindex(errors.columns, fill_value=0),
            }
        ).rename_axis("width")
        page.table(
            table,
            f"{name}: root mean squared error on the held-out quarter of {SPLITS} random splits. "
            f"The lowest mean: {errors.mean().idxmin()}.",
        )
    page.text(
        "Nearest-centre widths follow the density of the rows, which pays when the function has "
        "detail where the rows are dense. Very wide bases are nearly polynomials of low degree: "
        "they cannot follow such detail, but they suit a target that is close to linear."
    )


def show_overlap(page: Page, data: Data) -> None:
    page.heading("Overlapping centres")
    fits = (network(PEAK_CENTRES, random_state=seed).fit(*data) for seed in range(100))
    plain = next(fitted for fitted in fits if fitted.overlapped_.any())
    pair = plain.centers_[plain.overlap_groups_[0], 0]
    page.text(
        f"These rows are uniform, with narrow peaks at x = {', '.join(map(str, PEAKS))}. One "
        "component can take a peak and another the background around it, with nearly the same "
        f"mean. With {PEAK_CENTRES} centres, that first happens at seed {plain.random_state}: "
        f"centres lie at {' and '.join(f'{x:.3f}' for x in pair)}, within the overlap distance of "
        f"{plain.overlap_distance_:.3f}. Their nearest-centre widths would be needles."
    )
    settings: dict[str, dict[str, Any]] = {
        "no remedy": {"overlap": "min_width", "min_width": 1e-12},
        **{remedy: {"overlap": remedy} for remedy in REMEDIES},
    }
    figure, axes = plt.subplots(len(settings), 2, figsize=(9, 9), sharex=True, layout="constrained")
    rows = {}
    for (fit_ax, bases_ax), (name, params) in zip(axes, settings.items(), strict=True):
        fitted = network(PEAK_CENTRES, random_state=plain.random_state, **params).fit(*data)
        draw_network(fit_ax, bases_ax, fitted, data)
        fit_ax.set(title=f"{name}: fit", ylabel="y")
        bases_ax.set(title=f"{name}: bases")
        for ax in fit_ax, bases_ax:
            ax.set_xlabel("x" if name == REMEDIES[-1] else "")
        rows[name] = {
            "centres": len(fitted.centers_),
            "marked as overlapping": fitted.overlapped_.sum(),
            "re-clusterings": fitted.n_reclusterings_,
            "least width": fitted.widths_.min(),
            "error": root_mean_squared_error(wave(LINE), fitted.predict(LINE)),
        }
    page.figure(figure, "overlap", "The bases of centres that overlapped are orange.")
    page.table(
        pd.DataFrame.from_dict(rows, orient="index").rename_axis("remedy"),
        "The error is the root mean squared distance from the true function on 0 to 10.",
    )


def main() -> None:
    random = np.random.default_rng(0)
    wavy, function = noisy_wave(random), noisy_chirp(random)
    X, y = load_diabetes(return_X_y=True)
    sets = {"Noisy function": function, "Diabetes": (StandardScaler().fit_transform(X), y)}
    page = Page(__file__, "RBF networks")
    page.text(
        f"Networks of {CENTRES} Gaussian bases, with centres from {ITERATIONS} iterations of EM, "
        f"on two sets. The noisy function is `sin(10 sqrt(x + 0.1))` at {len(function[1])} points, "
        f"with noise of standard deviation {NOISE}. Diabetes (Efron, Hastie, Johnstone and "
        f"Tibshirani 2004, from scikit-learn) has {X.shape[1]} standardised measures of {len(X)} "
        "patients, and the progress of the disease a year later."
    )
    show_starts(page, sets)
    compare_widths(page, sets)
    show_overlap(page, wavy)
    page.write()


if __name__ == "__main__":
    main()
