"""Does the winner search or the neighbourhood update cost more?"""

from collections.abc import Callable
from functools import partial
from time import thread_time
from timeit import repeat

import numpy as np
import pandas as pd

from benchmarks.race.machine import cpu_name
from benchmarks.workloads import clusters
from fastsom import SOM
from fastsom.complexity import OperationCounts, answer, operation_counts, sweep
from fastsom.complexity.timing import StepLoops, measure
from fastsom.kernels import batch_update
from fastsom.kernels.update.online import units_per_block
from reports.page import Page

BLOCK = units_per_block(np.float32)

N, D, SIGMA = 15, 64, 3
BATCH_ROWS = 50_000


def derivation(page: Page) -> None:
    page.heading("The count")
    page.text(
        "A subtraction counts as an addition. The search needs each unit's squared distance to the "
        "sample: d differences, d squares and d - 1 sums. The square root keeps the order, so it "
        "is never taken. Picking the least takes comparisons, which are reported apart."
    )
    page.formula(
        "search:  N² d multiplications,  N² (2d - 1) additions,  N² - 1 comparisons",
    )
    page.text(
        "The update is `w += h * (x - w)`, with the learning rate folded into h: a difference, a "
        "product and a sum for each feature of each of the U units that move. In the square "
        "around a central winner:"
    )
    page.formula("update:  U d multiplications,  2 U d additions,  U = min(2 floor(sigma) + 1, N)²")
    page.text(
        "Both cost about 3d operations a unit, so the verdict is nearly the share of the map that "
        "moves, whatever d is. The update wins only when it reaches almost every unit:"
    )
    page.formula("3 d U > N² (3d - 1)   ⇔   U > N² (1 - 1 / 3d)")


def other_readings(page: Page, steps: list[OperationCounts]) -> None:
    page.heading("Other readings of “width”")
    page.text(
        "A disc holds about π sigma² units, and a Gaussian cut at 3 sigma nine times as many, "
        "until the map's edge stops them. A Gaussian that is not cut moves the whole map. Its "
        "update then ties with the search in multiplications and has one more addition a unit."
    )
    page.text(
        "The weights are not free. Computed unit by unit, each takes 4 multiplications, 3 "
        "additions and an exponential, whatever d is, so they matter only with few features. A "
        "winner near the border moves fewer units: the unit at offset (i, j) exists for "
        "(N - |i|) (N - |j|) of the N² winners, and the sum over offsets gives the average."
    )
    page.formula("mean U for the square = (2s + 1 - s (s + 1) / N)²,  s = floor(sigma) < N")
    page.table(answer.width_table(steps), answer.WIDTH_TABLE_LEGEND)


def departures(page: Page, base: OperationCounts) -> None:
    page.heading("Where measurement departs from the count, and why")
    page.figure(
        sweep.draw(sweep.sweep(base), base),
        "sweep",
        "The square neighbourhood. The prediction gives every operation the time that one takes "
        f"in the search at N = {N}, d = {D}.",
    )
    page.text(
        f"Whole blocks. The kernels work on {BLOCK} consecutive units at a time, one in each "
        "vector lane. A block costs the same if one of its units moves or all do. A square covers "
        "a short run of each row, so on a wide map it touches a block or two a row and most "
        "lanes idle. That is why the update grows with N though its count does not, and why it "
        "rises with sigma in stairs. The search wastes lanes only on the smallest maps."
    )
    sizes = [(5, D, SIGMA), (N, D, 1), (N, D, SIGMA), (N, D, 7), (50, D, SIGMA), (100, D, SIGMA)]
    sizes += [(N, 3, SIGMA), (N, 16, SIGMA), (N, 784, SIGMA), (100, 784, SIGMA)]
    page.table(
        pd.DataFrame([_lane_costs(operation_counts(*size)) for size in sizes]),
        "Time for each weight in the blocks that are touched, in picoseconds.",
        digits=0,
    )
    page.text(
        "Memory. Each weight is loaded for just one difference and one fused multiply-add, so the "
        "cache sets the pace and the arithmetic waits. The search's time for a weight rises once "
        "the map outgrows the core's own caches. The update must also store what it loads, "
        "but it touches less of the map, which then stays in a nearer cache."
    )
    page.text(
        "Fixed costs. The search's comparisons and the update's weights do not depend on d, and "
        "the kernel looks at every unit's grid distance to decide whether it moves. With few "
        "features these outweigh the update's counted arithmetic."
    )
    page.text(
        "Training fuses the two halves: one sweep applies the last sample's update and measures "
        "the next sample, so each weight is loaded once a step."
    )


def _lane_costs(counts: OperationCounts) -> dict[str, float]:
    loops = StepLoops(counts)
    before = loops.codebook
    loops.update(1)
    moved = np.flatnonzero((loops.codebook != before).any(axis=1))
    lanes = {
        "search": -(-(counts.n**2) // BLOCK) * BLOCK,
        "update": len(np.unique(moved // BLOCK)) * BLOCK,
    }
    times = measure(counts)
    return {
        "N": counts.n,
        "d": counts.d,
        "sigma": counts.sigma,
        "map, kB": before.nbytes / 1e3,
        "units moved": counts.units,
        "lanes updated": lanes["update"],
        **{f"{phase}, ps": times[phase] / lanes[phase] / counts.d * 1e12 for phase in lanes},
    }


def batch_and_pruning(page: Page) -> None:
    page.heading("What batch training and pruning change")
    page.text(
        "A batch epoch holds the weights still while it searches. Each sample is only added to its "
        "winner's sum, and the neighbourhood is applied once, to those sums. A Gaussian separates "
        "into a pass down the map and a pass across it. For M samples:"
    )
    page.formula(
        "search:  M N² (3d - 1) operations",
        "update:  M (d + 1) additions for the sums,  about 4 N³ (d + 1) operations to smooth them",
    )
    page.text(
        "So for each sample the update shrinks to about d additions, at any sigma, and the search "
        "is nearly all that is left. The search gets cheaper too. Many samples share each loaded "
        "weight, so it runs as a matrix product, at one multiplication and one addition a weight. "
        "And bounds rule out most units unmeasured, without changing any winner. That needs "
        "structure: on noise they rule out little."
    )
    data = {
        "noise": np.random.default_rng(0).standard_normal((BATCH_ROWS, D), np.float32),
        "clusters": clusters(BATCH_ROWS, D).astype(np.float32),
    }
    page.table(
        pd.DataFrame([_row_costs(name, X, n) for n in (N, 60) for name, X in data.items()]),
        f"Nanoseconds for each of {BATCH_ROWS:,} samples on a trained map, d = {D}, one core. "
        "The epoch includes its search.",
        digits=0,
    )


def _row_costs(name: str, X: np.ndarray, n: int) -> dict[str, object]:
    som = SOM((n, n), random_state=0, n_jobs=1).fit(X)
    calls = {
        "batch search": partial(som.predict, X),
        "batch epoch": partial(batch_update, X, som.weights_, SIGMA, n_jobs=1),
    }
    single = measure(operation_counts(n, D, SIGMA))
    return {
        "data": name,
        "N": n,
        **{f"single {phase}": seconds * 1e9 for phase, seconds in single.items()},
        **{title: _cpu_seconds(call) / len(X) * 1e9 for title, call in calls.items()},
    }


def _cpu_seconds(call: Callable[[], object]) -> float:
    """These calls are too long to escape other programs, so the wall clock would count those."""
    return min(repeat(call, timer=thread_time, repeat=5, number=2)) / 2


def main() -> None:
    steps = answer.readings(N, D, SIGMA)
    times = [measure(step) for step in steps]
    page = Page(__file__, "Does the search or the update cost more?")
    page.text(
        "A map has N x N units of d features, compared by Euclidean distance. One online step "
        "finds the winner and updates a neighbourhood of width sigma. "
        f"Take N = {N}, d = {D} and sigma = {SIGMA}. {answer.verdict(steps[0], times[0])}"
    )
    page.table(
        answer.cost_table(steps, times),
        f"The times are of fastsom's float32 kernels on one core ({cpu_name()}), the best "
        "of several compiled loops. `fastsom complexity` prints them for your machine.",
    )
    derivation(page)
    other_readings(page, steps)
    departures(page, steps[0])
    batch_and_pruning(page)
    page.write()


if __name__ == "__main__":
    main()
