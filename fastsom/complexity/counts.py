"""The arithmetic of one online step on an N x N map, counted."""

from bisect import bisect_left
from dataclasses import dataclass
from math import floor, isqrt, sqrt
from typing import NamedTuple

from fastsom.checks import check_choice, check_whole, is_number, refuse

# The readings of "a neighbourhood of width sigma".
WIDTHS = {
    "square": "square of half-side sigma",
    "disc": "disc of radius sigma",
    "gaussian": "Gaussian cut at 3 sigma",
    "map": "whole map",
}
LARGEST_SIDE = 100_000
_RADIUS_IN_SIGMAS = {"square": 1, "disc": 1, "gaussian": 3}


class Operations(NamedTuple):
    """A count of operations, in which a subtraction is an addition.

    >>> Operations(multiplications=2, additions=3, comparisons=1).total
    5
    """

    multiplications: int
    additions: int
    comparisons: int = 0
    exponentials: int = 0

    @property
    def total(self) -> int:
        """Multiplications plus additions; the other two are reported apart."""
        return self.multiplications + self.additions


@dataclass(frozen=True)
class OperationCounts:
    """What `operation_counts` returns. The winner is the central unit unless said otherwise.

    >>> operation_counts(15, 64, 3).search.multiplications
    14400
    """

    n: int
    d: int
    sigma: float
    width: str

    @property
    def search(self) -> Operations:
        """For each unit, d differences, d squares and d - 1 sums; no square root is needed."""
        units = self.n**2
        return Operations(units * self.d, units * (2 * self.d - 1), comparisons=units - 1)

    @property
    def units(self) -> int:
        """How many units move."""
        return self._units_within(self._squared_radius)

    @property
    def update(self) -> Operations:
        """`w += h * (x - w)` for each unit that moves, given its `h`."""
        return Operations(self.units * self.d, self.units * 2 * self.d)

    @property
    def weighting(self) -> Operations:
        """`h = rate * exp(c * ((row - r) ** 2 + (col - k) ** 2))` for each unit that moves."""
        return Operations(4 * self.units, 3 * self.units, exponentials=self.units)

    @property
    def mean_units(self) -> float:
        """How many units move on average over all winners, since the border cuts some off."""
        n = self.n
        pairs = sum(
            (n - abs(down)) * (n * (2 * across + 1) - across * (across + 1))
            for down, across in self._half_rows(self._squared_radius).items()
        )
        return pairs / n**2

    @property
    def dearer(self) -> str:
        """`"update"` if it takes more multiplications plus additions, else `"search"`."""
        return "update" if self.update.total > self.search.total else "search"

    def flip_sigma(self, with_weighting: bool = False) -> float:
        """The smallest sigma at which the update is dearer than the search.

        >>> operation_counts(15, 64, 3).flip_sigma()
        7.0
        """
        if self.width == "map":
            return 0.0
        per_unit = (self.update.total + with_weighting * self.weighting.total) // self.units
        needed = self.search.total // per_unit + 1
        squared_radius = bisect_left(range(2 * self.n**2), needed, key=self._units_within)
        return sqrt(squared_radius) / _RADIUS_IN_SIGMAS[self.width]

    @property
    def radius(self) -> float:
        """How far the neighbourhood reaches; `2 n` stands for anything beyond the map."""
        whole_map = 2.0 * self.n
        if self.width == "map":
            return whole_map
        return min(self.sigma * _RADIUS_IN_SIGMAS[self.width], whole_map)

    @property
    def _squared_radius(self) -> int:
        # The slack lets a rounded square root reach the units at exactly that distance.
        return floor(self.radius**2 * (1 + 1e-14))

    def _half_rows(self, squared_radius: int) -> dict[int, int]:
        """For each row offset in the neighbourhood, the largest column offset."""
        reach = min(isqrt(squared_radius), self.n - 1)
        return {
            down: reach if self.width == "square" else min(reach, isqrt(squared_radius - down**2))
            for down in range(-reach, reach + 1)
        }

    def _units_within(self, squared_radius: int) -> int:
        before, after = self.n // 2, (self.n - 1) // 2
        return sum(
            min(across, before) + 1 + min(across, after)
            for down, across in self._half_rows(squared_radius).items()
            if -before <= down <= after
        )


def operation_counts(n: int, d: int, sigma: float, width: str = "square") -> OperationCounts:
    """Count one online step on an `n` x `n` map of `d` features, under Euclidean distance.

    The search takes `n^2 d` multiplications and `n^2 (2d - 1)` additions. The update takes `d`
    multiplications and `2d` additions for each unit in the neighbourhood. By default that is the
    square of `min(2 floor(sigma) + 1, n)^2` units; `WIDTHS` lists the other values of `width`.

    >>> counts = operation_counts(15, 64, 3)
    >>> counts.search.multiplications, counts.search.additions
    (14400, 28575)
    >>> counts.update.multiplications, counts.update.additions
    (3136, 6272)
    >>> counts.dearer, operation_counts(15, 64, 3, width="map").dearer
    ('search', 'update')
    """
    check_whole("n", n, 1)
    if n > LARGEST_SIDE:
        refuse("n", n, f"at most {LARGEST_SIDE:,}, as it is the map's side and not its size")
    check_whole("d", d, 1)
    if not is_number(sigma) or sigma < 0:
        refuse("sigma", sigma, "a finite number of at least 0")
    check_choice("width", width, WIDTHS)
    return OperationCounts(int(n), int(d), float(sigma), width)
