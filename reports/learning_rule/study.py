"""The learning rule: what it converges to, derived and then run."""

from fractions import Fraction
from itertools import combinations, pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from fastsom import SOM
from reports.page import Page

INPUTS = np.array([0.5, 1.5, 2, 2.5, 2.75, 3, 3.25, 3.5, 3.75, 4, 4.25, 4.5])
START, FAR_START = (0.5, 1.5, 2.5), (0.5, 1.5, 9.0)
RATE, STEPS = 0.02, 6000
NEURONS = ["w1", "w2", "w3"]


def show(values):
    return "(" + ", ".join(f"{value:.4g}" for value in values) + ")"


def draw_inputs(seed):
    return np.random.default_rng(seed).choice(INPUTS, STEPS)


def train(start, inputs, **settings):
    """A chain after one online step for each input, in order."""
    rule = {"neighborhood": "kronecker", "learning_rate": RATE, "init": np.c_[list(start)]}
    som = SOM((1, len(start)), method="online", n_epochs=1, shuffle=False, **rule | settings)
    return som.fit(inputs[:, None])


def trace(start, inputs, stride=20, sigma=(1, 1), **settings):
    """The weights at the start and after every `stride` steps, indexed by step."""
    path = {0: np.array(start)}
    steps = range(0, len(inputs), stride)
    for step, width in zip(steps, np.geomspace(*sigma, len(steps)), strict=True):
        som = train(path[step], inputs[step : step + stride], sigma=width, **settings)
        path[step + stride] = som.weights_.ravel()
    return pd.DataFrame(path).T


def draw_trace(ax, path, levels, title):
    ax.set_prop_cycle(color=plt.cm.viridis(np.linspace(0, 0.8, path.shape[1])))
    ax.plot(path, linewidth=1.2)
    ax.hlines(levels, 0, path.index[-1], colors="0.3", linestyles="dashed", linewidths=0.8)
    ax.set(xlabel="Step", ylabel="Weight", title=title)


def centroid_solutions():
    """Every split into three runs whose means win just their own run, in exact arithmetic."""
    inputs = [Fraction(x) for x in INPUTS]
    for cuts in combinations(range(1, len(inputs)), 2):
        cells = [inputs[a:b] for a, b in pairwise([0, *cuts, len(inputs)])]
        means = [sum(cell) / len(cell) for cell in cells]
        if all(cells[i][-1] <= (means[i] + means[i + 1]) / 2 < cells[i + 1][0] for i in (0, 1)):
            yield [float(mean) for mean in means]


def three_neurons(page):
    page.heading("Three neurons")
    page.text(
        f"The weights start at {show(START)}, and each input is drawn at random from "
        f"{show(INPUTS)}. Only the nearest neuron learns, the lower one in a tie:"
    )
    page.formula(f"w ← w + {RATE} (x - w)")
    inputs = draw_inputs(0)
    first = trace(START, inputs[:10], stride=1).set_axis(NEURONS, axis=1)
    winners = np.abs(first.to_numpy()[:-1] - inputs[:10, None]).argmin(axis=1)
    first.insert(0, "winner", ["", *(NEURONS[winner] for winner in winners)])
    first.insert(0, "x", [np.nan, *inputs[:10]])
    page.table(first.rename_axis("step"), "The weights after each of the first steps.", digits=4)

    page.text(
        "A neuron's expected step is zero when it stands at the mean of the inputs that it wins, "
        "and it wins those up to half way to its neighbours. Trying every way to cut the inputs "
        "into three runs gives all such centroid solutions."
    )
    page.formula("E[Δw] = rate · P(w wins) · (E[x | w wins] - w) = 0   ⇔   w = E[x | w wins]")
    solutions = np.array(list(centroid_solutions()))

    def nearest(weights):
        return np.linalg.norm(solutions - weights, axis=1).argmin()

    ends = [nearest(train(START, draw_inputs(seed)).weights_.ravel()) for seed in range(200)]
    table = pd.DataFrame(solutions, columns=NEURONS)
    table["mean squared error"] = np.square(INPUTS[:, None, None] - solutions).min(axis=2).mean(0)
    table["runs that end nearest"] = np.bincount(ends, minlength=len(solutions))
    page.table(table, f"The {len(solutions)} solutions, and {len(ends)} runs of {STEPS:,} steps.")

    path = trace(START, inputs)
    late = path.loc[STEPS // 2 :]
    solution = solutions[nearest(late.mean().to_numpy())]
    ax = plt.subplots(figsize=(8, 3.6))[1]
    draw_trace(ax, path, solution, "The long run")
    page.figure(
        ax,
        "long_run",
        f"At a constant rate the weights never settle. In the second half they average "
        f"{show(late.mean().round(2))} with standard deviations {show(late.std().round(2))}; the "
        f"nearest solution (dashed) is {show(solution)}.",
    )


def dead_neuron(page):
    page.heading("A neuron that never wins")
    page.text(
        f"Start at {show(FAR_START)}. A step keeps a weight between its old value and an input, so "
        f"the first two neurons stay within {np.ptp(INPUTS):g} of every input, while the third is "
        f"at least {FAR_START[2] - INPUTS.max():g} away. It never wins, and so never moves. A wide "
        "neighbourhood drags it along with the winner, and shrinks to let each neuron settle. A "
        "start on distinct samples gives every neuron an input to win from the first step."
    )
    inputs, sigma = draw_inputs(1), (2, 0.1)
    on_samples = SOM((1, 3), init="sample", n_epochs=0, random_state=0).fit(INPUTS[:, None])
    shrinking = trace(FAR_START, inputs, sigma=sigma, neighborhood="gaussian")
    paths = {
        "Winner alone": trace(FAR_START, inputs),
        f"Gaussian, sigma {sigma[0]} to {sigma[1]}": shrinking,
        "Start on samples": trace(on_samples.weights_.ravel(), inputs),
    }
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.4), sharey=True, layout="constrained")
    outcomes = {}
    for ax, (title, path) in zip(axes, paths.items(), strict=True):
        draw_trace(ax, path, [INPUTS.min(), INPUTS.max()], title)
        som = SOM.from_weights(path.to_numpy()[-1].reshape(1, 3, 1))
        outcomes[title] = {
            "final weights": show(som.weights_.ravel().round(2)),
            "inputs won": show(som.hits(INPUTS[:, None]).ravel()),
            "quantization error": som.quantization_error(INPUTS[:, None]),
        }
    page.figure(figure, "dead_neuron", "The inputs lie between the dashed lines.")
    page.table(pd.DataFrame.from_dict(outcomes, "index").rename_axis("run"), "After the last step.")


def stationary_states(page):
    page.heading("Stationary states of a chain")
    page.text(
        "With c(x) the winner, a weight is stationary when its expected step vanishes. If h is "
        "constant it cancels, and every weight is the mean of the inputs. If h is the Kronecker "
        "delta, only the unit's own cell counts, from a to b, the midpoints to its neighbours. For "
        "the density p(x) = 2x on [0, 1]:"
    )
    page.formula(
        "E[h(j, c(x)) (x - w_j)] = 0   ⇒   w_j = E[h(j, c(x)) x] / E[h(j, c(x))]",
        "h = 1:   w_j = E[x] = 2/3",
        "h = δ:   w_j = E[x | a < x < b] = (2/3) (b³ - a³) / (b² - a²)",
    )
    start = centroids = np.linspace(0.1, 0.5, 5)
    for _ in range(1000):
        ends = np.r_[0, (centroids[1:] + centroids[:-1]) / 2, 1]
        centroids = 2 / 3 * np.diff(ends**3) / np.diff(ends**2)
    inputs = np.sqrt(np.random.default_rng(0).random(100_000))
    cases = {
        "constant": ({"neighborhood": "bubble", "sigma": (9, 9)}, np.full(len(start), 2 / 3)),
        "Kronecker": ({"neighborhood": "kronecker"}, centroids),
    }
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.4), sharey=True, layout="constrained")
    table = pd.DataFrame(index=pd.RangeIndex(1, len(start) + 1, name="unit"))
    for ax, (name, (settings, derived)) in zip(axes, cases.items(), strict=True):
        path = trace(start, inputs, 250, learning_rate=0.002, **settings)
        draw_trace(ax, path, derived, f"{name.capitalize()} neighbourhood")
        batch = SOM((1, len(start)), init=start[:, None], n_epochs=200, **settings)
        table[f"{name}: derived"] = derived
        table[f"{name}: batch"] = batch.fit(inputs[:, None]).weights_.ravel()
    page.figure(figure, "stationary", "Online training; the derived states are dashed.")
    page.table(table, f"The derived states beside batch training on {len(inputs):,} inputs.")


def hebbian(page):
    page.heading("Hebbian learning with forgetting")
    page.text(
        "Expand the forgetting term as g(y) = g0 + rate · y. An inactive neuron (y = 0) then loses "
        "the share g0 of its weight at every step, whatever it had learnt. One that is active "
        "(y = 1) for a share p of the inputs, of mean m, settles short of m. Only g0 = 0 leaves "
        "inactive neurons alone, and that is the map's rule with y as the neighbourhood."
    )
    page.formula(
        "Δw = rate · y · x - g(y) · w",
        "never active:       w(t) = (1 - g0)^t · w(0)",
        "sometimes active:   E[w] → m · rate · p / (rate · p + g0)",
        "g0 = 0:             Δw = rate · y · (x - w)",
    )
    inputs, start = draw_inputs(2), 3.0
    lowest_input = {"active for x ≥ 3": 3, "active for x ≥ 4.5": 4.5, "never active": np.inf}
    thresholds = np.array(list(lowest_input.values()))
    active = INPUTS[:, None] >= thresholds
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.4), sharey=True, layout="constrained")
    table = pd.DataFrame(index=pd.Index(lowest_input, name="neuron"))
    for ax, g0 in zip(axes, (0, 0.002), strict=True):
        path = [np.full(len(thresholds), start)]
        for x in inputs:
            y = x >= thresholds
            path.append(path[-1] + RATE * y * x - (g0 + RATE * y) * path[-1])
        pull, loss = RATE * INPUTS @ active / len(INPUTS), RATE * active.mean(axis=0) + g0
        derived = np.divide(pull, loss, out=path[0].copy(), where=loss > 0)
        draw_trace(ax, pd.DataFrame(path), derived, f"g0 = {g0}")
        table[f"g0 = {g0}: derived"] = derived
        table[f"g0 = {g0}: simulated"] = np.mean(path[STEPS // 2 :], axis=0)
    axes[0].legend(lowest_input, frameon=False)
    page.figure(figure, "hebbian", f"Three neurons from {start:g}; the derived limits are dashed.")
    page.table(table, f"Simulated values are means over the last {STEPS // 2:,} steps.")


if __name__ == "__main__":
    page = Page(__file__, "The learning rule")
    three_neurons(page)
    dead_neuron(page)
    stationary_states(page)
    hebbian(page)
    page.write()
