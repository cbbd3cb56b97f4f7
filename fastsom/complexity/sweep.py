"""Counted against measured cost, as the side, the features and sigma change in turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from fastsom.complexity.counts import OperationCounts
from fastsom.complexity.timing import can_time, measure

SWEEPS: dict[str, tuple[Any, ...]] = {
    "n": (5, 7, 10, 15, 25, 50, 100),
    "d": (3, 8, 16, 32, 64, 128, 256, 784),
    "sigma": (0.5, 1, 2, 3, 5, 7, 10),
}
PANEL_INCHES = (3.9, 4.6)
COLOURS = {"search": "#0072B2", "update": "#D55E00"}
SYMBOLS = {"n": "N", "d": "d", "sigma": "sigma"}
_AXIS_LABELS = {"n": "map side N", "d": "features d", "sigma": "neighbourhood width sigma"}


def sweep(
    base: OperationCounts,
    values: Mapping[str, Sequence[Any]] | None = None,
    clock: Callable[[OperationCounts], dict[str, float]] = measure,
) -> pd.DataFrame:
    """Time `base`, and then each of its `n`, `d` and `sigma` over `values`, by default `SWEEPS`.

    There is a row for each `parameter`, `value` and `phase`, with its `operations` and its
    `measured` and `predicted` seconds. The prediction gives every operation the time that one
    takes in the search at `base`. `clock` may look the times up instead of measuring them.

    >>> from fastsom.complexity import operation_counts
    >>> sweep(operation_counts(15, 64, 3), {"sigma": [1]})["operations"].tolist()
    [42975, 1728, 42975, 9408]
    """
    clock = cache(clock)
    per_operation = clock(base)["search"] / base.search.total
    rows = []
    for parameter, others in (values or SWEEPS).items():
        for value in sorted({*others, getattr(base, parameter)}):
            counts = replace(base, **{parameter: value})
            if can_time(counts):
                for phase, seconds in clock(counts).items():
                    rows.append((parameter, value, phase, getattr(counts, phase).total, seconds))
    table = pd.DataFrame(rows, columns=["parameter", "value", "phase", "operations", "measured"])
    return table.assign(predicted=table["operations"] * per_operation)


def draw(table: pd.DataFrame, base: OperationCounts) -> Figure:
    """A panel for each parameter in a table from `sweep`.

    >>> from fastsom.complexity import operation_counts
    >>> base = operation_counts(15, 64, 3)
    >>> draw(sweep(base, {"d": [3]}), base).axes[0].get_title()
    'N = 15, sigma = 3'
    """
    groups = table.groupby("parameter", sort=False)
    width, height = PANEL_INCHES
    figure = Figure(figsize=(width * len(groups), height), layout="constrained")
    panels = figure.subfigures(1, len(groups), squeeze=False)[0]
    for panel, (parameter, rows) in zip(panels, groups, strict=True):
        _draw_panel(panel, rows, base, str(parameter))
    return figure


def _draw_panel(
    panel: FigureBase, rows: pd.DataFrame, base: OperationCounts, parameter: str
) -> None:
    """Times and counts above, and how many times dearer the search is below."""
    above, below = panel.subplots(2, sharex=True, height_ratios=(5, 2))
    times = rows.set_index(["phase", "value"])[["predicted", "measured"]]
    curves = [(above, times.loc[phase], colour, phase) for phase, colour in COLOURS.items()]
    curves.append((below, times.loc["search"] / times.loc["update"], "0.2", "ratio"))
    here = getattr(base, parameter)
    for ax, curve, colour, name in curves:
        ax.loglog(curve["measured"].dropna(), "o-", c=colour, ms=4, label=f"{name}, measured")
        ax.loglog(curve["predicted"].dropna(), "--", c=colour, label=f"{name}, counted")
        ax.plot(here, curve["measured"][here], "o", c=colour, ms=10, fillstyle="none")
    for ax in above, below:
        ax.axvline(here, color="0.85", zorder=0)
        ax.minorticks_off()
        ax.margins(y=0.12)

    per_operation = (rows["predicted"] / rows["operations"]).iloc[0]
    counted = above.secondary_yaxis(
        "right", functions=(lambda time: time / per_operation, lambda count: count * per_operation)
    )
    counted.set_ylabel("counted operations")
    counted.yaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
    others = (f"{SYMBOLS[name]} = {getattr(base, name):g}" for name in SWEEPS if name != parameter)
    above.set(title=", ".join(others), ylabel="time of one step")
    above.yaxis.set_major_formatter(EngFormatter("s"))
    below.axhline(1, color="0.5", linewidth=0.8)
    below.set(xlabel=_AXIS_LABELS[parameter], ylabel="search / update")
    below.yaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=9))
    below.yaxis.set_major_formatter("{x:g}")
    ticks = rows["value"].unique()
    below.set_xticks(ticks, [f"{value:g}" for value in ticks], size="small")
    panel.legend(
        handles=above.get_legend_handles_labels()[0],
        loc="outside lower center",
        ncols=2,
        frameon=False,
        columnspacing=1,
    )
