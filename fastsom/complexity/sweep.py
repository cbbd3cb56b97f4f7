"""Counted against measured cost, as the side, the features and sigma change in turn."""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from fastsom.complexity.counts import OperationCounts
from fastsom.complexity.timing import can_time, measure

SWEEPS: dict[str, tuple[Any, ...]] = {
    "n": (5, 7, 10, 15, 20, 30, 50, 70, 100),
    "d": (3, 8, 16, 32, 64, 128, 256, 784),
    "sigma": (0.5, 1, 2, 3, 5, 7, 10),
}
_AXIS_LABELS = {"n": "map side N", "d": "features d", "sigma": "sigma"}
_COLOURS = {"search": "C0", "update": "C1"}


def sweep(base: OperationCounts) -> pd.DataFrame:
    """Time `base`, and then each of its `n`, `d` and `sigma` over the values in `SWEEPS`.

    There is a row for each `parameter`, `value` and `phase`, with its `operations` and its
    `measured` and `predicted` seconds. The prediction gives every operation the time that one
    takes in the search at `base`.
    """
    at_base = measure(base)
    rows = []
    for parameter, values in SWEEPS.items():
        for value in sorted({*values, getattr(base, parameter)}):
            counts = replace(base, **{parameter: value})
            if can_time(counts):
                for phase, seconds in (at_base if counts == base else measure(counts)).items():
                    rows.append((parameter, value, phase, getattr(counts, phase).total, seconds))
    table = pd.DataFrame(rows, columns=["parameter", "value", "phase", "operations", "measured"])
    return table.assign(predicted=table["operations"] * at_base["search"] / base.search.total)


def draw(table: pd.DataFrame, base: OperationCounts) -> Figure:
    """Times above, and the update's cost as a share of the search's below."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    panels = figure.subplots(2, len(SWEEPS), sharex="col", sharey="row", height_ratios=(3, 2))
    for (above, below), parameter in zip(panels.T, SWEEPS, strict=True):
        rows = table[table["parameter"] == parameter].set_index(["phase", "value"])
        times = rows[["predicted", "measured"]] * 1e6
        for phase, colour in _COLOURS.items():
            _draw_pair(above, times.loc[phase], colour, phase)
        _draw_pair(below, times.loc["update"] / times.loc["search"], "C2", "ratio")
        below.axhline(1, color="0.4", linewidth=0.8)
        below.set_xlabel(_AXIS_LABELS[parameter])
        below.set_xticks(SWEEPS[parameter], [f"{value:g}" for value in SWEEPS[parameter]])
        below.xaxis.set_minor_locator(NullLocator())
        others = [name for name in SWEEPS if name != parameter]
        above.set_title(", ".join(f"{name} = {getattr(base, name):g}" for name in others))
    for ax, label in zip(panels[:, 0], ("microseconds a step", "update / search"), strict=True):
        ax.set_ylabel(label)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.legend(frameon=False, fontsize="small")
    return figure


def _draw_pair(ax: Axes, values: pd.DataFrame, colour: str, name: str) -> None:
    ax.loglog(values["predicted"], "--", color=colour, label=f"{name}, predicted")
    ax.loglog(values["measured"], "o-", color=colour, markersize=4, label=f"{name}, measured")
    ax.spines[["top", "right"]].set_visible(False)
