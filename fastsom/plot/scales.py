"""How numbers become colours: limits, a centre, the colour bar, and printed numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import AsinhNorm, Normalize, TwoSlopeNorm
from matplotlib.ticker import FixedLocator, MaxNLocator, StrMethodFormatter

from fastsom.checks import is_number, refuse
from fastsom.plot.lettering import lettering

MOST_PRINTED = 2500


@dataclass(frozen=True)
class ColorScale:
    """What the user asked of a heat map's colours, checked before anything is drawn."""

    cmap: Any = None
    vmin: float | None = None
    vmax: float | None = None
    center: float | None = None
    annotate: bool | str = False

    def __post_init__(self) -> None:
        limits = {name: getattr(self, name) for name in ("vmin", "center", "vmax")}
        given = {name: limit for name, limit in limits.items() if limit is not None}
        for name, limit in given.items():
            if not is_number(limit):
                refuse(name, limit, "a finite number")
        if (np.diff(list(given.values())) <= 0).any():
            raise ValueError(f"The limits must rise, as in vmin < center < vmax; got {given}.")
        self._printed(0.0)  # Refuses a bad format.

    def style(
        self, values: np.ndarray, cmap: str, floor: float | None = None, bend: float | None = None
    ) -> dict[str, Any]:
        """Matplotlib's `cmap` and `norm`. Unless the user says otherwise, colours start at `floor`,
        and are logarithmic from `bend` on if the values span a factor of ten beyond it."""
        known = values[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        if self.center is not None:
            reaches = [abs(it - self.center) for it in (self.vmin, self.vmax) if it is not None]
            reaches = reaches or [max(high - self.center, self.center - low) or 1.0]
            norm = TwoSlopeNorm(self.center, self.center - reaches[0], self.center + reaches[-1])
            return {"cmap": self.cmap or "RdBu_r", "norm": norm}
        pad = max(abs(low), abs(high)) or 1.0
        if is_flat(values):  # One colour, not a picture of the rounding errors.
            low, high = low - pad, high + pad
        low = next(it for it in (self.vmin, floor, low) if it is not None)
        high = self.vmax if self.vmax is not None else high if high > low else low + pad
        low = low if low < high else high - pad
        bent = bend is not None and high > 10 * max(low, bend) and not is_flat(values)
        scale = AsinhNorm(bend or 1, low, high) if bent else Normalize(low, high)
        return {"cmap": self.cmap or cmap, "norm": scale}

    def add_bar(self, ax: Axes, colors: Any, label: str, whole: bool = False) -> Colorbar:
        """The colour bar, with a point at each end that values pass. One value gets one tick."""
        values = np.ma.masked_invalid(colors.get_array()).compressed()
        below = self.vmin is not None and bool((values < self.vmin).any())
        above = self.vmax is not None and bool((values > self.vmax).any())
        bar = colorbar(ax, colors, label, ("neither", "min", "max", "both")[below + 2 * above])
        if is_flat(values) and self.vmin is None and self.vmax is None:
            bar.set_ticks(values[:1].tolist(), labels=[f"{value:.6g}" for value in values[:1]])
        elif isinstance(colors.norm, AsinhNorm):
            even = colors.norm.inverse(np.linspace(0.05, 0.95, 6))
            ticks = {float(f"{tick:.0e}") for tick in even}
            bar.locator, bar.formatter = FixedLocator(sorted(ticks)), StrMethodFormatter("{x:,g}")
            bar.minorticks_off()
        else:
            least = 1 if whole else 2
            bar.locator = MaxNLocator("auto", integer=whole, steps=[1, 2, 5, 10], min_n_ticks=least)
        return bar

    def check_count(self, count: int) -> None:
        if self.annotate and count > MOST_PRINTED:
            raise ValueError(f"annotate prints at most {MOST_PRINTED:,} numbers, not {count:,}.")

    def _printed(self, number: float) -> str:
        if isinstance(self.annotate, str):
            return format(round(number) if self.annotate.endswith("d") else number, self.annotate)
        return f"{number:,.0f}" if 1e3 <= abs(number) + 0.5 < 1e7 else f"{number + 0.0:.3g}"

    def print_numbers(
        self, ax: Axes, places: np.ndarray, numbers: np.ndarray, colors: Any, cell: float
    ) -> None:
        """Each number at its place, black or white on its colour. `cell` is a width in points."""
        if not self.annotate:
            return
        numbers = np.ma.filled(np.ma.masked_invalid(numbers).astype(float), np.nan)
        numbers = (_rounded(numbers) if self.annotate is True else numbers).ravel()
        shown = np.flatnonzero(~np.isnan(numbers))
        texts = [self._printed(number) for number in numbers[shown]]
        size = min(10, 1.25 * cell / max(3, *map(len, texts), 0))
        fills = colors.to_rgba(np.ravel(colors.get_array()))
        light = (fills[:, :3] @ (0.3, 0.6, 0.1) > 0.5) | (fills[:, 3] == 0)
        for index, text in zip(shown, texts, strict=True):
            x, y = places[index]
            ink = "k" if light[index] else "w"
            ax.text(x, y, text, ha="center", va="center", color=ink, size=size, in_layout=False)


def colorbar(ax: Axes, colors: Any, label: str, extend: str = "neither") -> Colorbar:
    box = ax.get_position()
    wide = box.width * ax.figure.bbox.width > 2.5 * box.height * ax.figure.bbox.height
    # A bar's length is limited by its share of the height, of which a chain has little.
    place: dict[str, Any] = {"location": "bottom", "fraction": 0.3, "aspect": 30} if wide else {}
    bar = ax.figure.colorbar(colors, ax=ax, extend=extend, **place)
    bar.set_label(label, **lettering(label))
    bar.outline.set_visible(False)  # type: ignore[operator]
    return bar


def is_flat(values: np.ndarray) -> bool:
    """Whether the values differ by no more than rounding."""
    known = values[np.isfinite(values)].astype(values.dtype if values.dtype.kind == "f" else float)
    return not len(known) or np.ptp(known) <= 64 * np.finfo(known.dtype).eps * np.abs(known).max()


def _rounded(numbers: np.ndarray) -> np.ndarray:
    """To the third digit of the largest in each column, but no coarser than whole numbers."""
    largest = np.fmax.reduce(np.abs(numbers), initial=1e-300)
    scale = 10 ** np.maximum(2 - np.floor(np.log10(largest)), 0)
    return np.rint(numbers * scale) / scale
