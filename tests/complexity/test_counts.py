import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsom.complexity import WIDTHS, operation_counts


class Tallied:
    """A number that records each operation done on it."""

    def __init__(self, value, tally):
        self.value, self.tally = value, tally

    def _result(self, kind, value):
        self.tally[kind] += 1
        return Tallied(value, self.tally)

    def __add__(self, other):
        return self._result("additions", self.value + other.value)

    def __sub__(self, other):
        return self._result("additions", self.value - other.value)

    def __mul__(self, other):
        return self._result("multiplications", self.value * other.value)

    def __lt__(self, other):
        return self._result("comparisons", self.value < other.value).value

    def exp(self):
        return self._result("exponentials", math.exp(self.value))


def squared_distance(first, second):
    gaps = [a - b for a, b in zip(first, second, strict=True)]
    squares = [gap * gap for gap in gaps]
    return sum(squares[1:], squares[0])


def neighbourhood(n, winner, sigma, width):
    def inside(down, across):
        return {
            "square": max(abs(down), abs(across)) <= sigma,
            "disc": math.hypot(down, across) <= sigma,
            "gaussian": math.hypot(down, across) <= 3 * sigma,
            "map": True,
        }[width]

    units = product(range(n), repeat=2)
    return [(row, col) for row, col in units if inside(row - winner[0], col - winner[1])]


def plain_step(n, d, sigma, width):
    """One online step whose winner is the central unit; returns the tally of each phase."""
    tally, phases = Counter(), {}

    def numbers(values):
        return [Tallied(value, tally) for value in values]

    def close(phase):
        phases[phase] = +tally
        tally.clear()

    rng = np.random.default_rng(0)
    weights = {unit: numbers(rng.random(d)) for unit in product(range(n), repeat=2)}
    x = weights[n // 2, n // 2]
    winner = min(weights, key=lambda unit: squared_distance(x, weights[unit]))
    close("search")
    rate, factor = numbers([0.5, -1 / (2 * sigma**2)])
    pulls = {
        unit: rate * (factor * squared_distance(numbers(unit), numbers(winner))).exp()
        for unit in neighbourhood(n, winner, sigma, width)
    }
    close("weighting")
    for unit, pull in pulls.items():
        weights[unit] = [w + pull * (a - w) for a, w in zip(x, weights[unit], strict=True)]
    close("update")
    return phases


def test_the_exercise():
    counts = operation_counts(15, 64, 3)
    assert counts.search[:3] == (14_400, 28_575, 224)
    assert counts.update[:2] == (3_136, 6_272)
    assert counts.dearer == "search"
    assert [operation_counts(15, 64, 3, width).units for width in WIDTHS] == [49, 29, 213, 225]


shapes = st.integers(1, 9), st.integers(1, 5)
sigmas = st.integers(1, 48).map(lambda quarters: quarters / 4)
widths = st.sampled_from(list(WIDTHS))


@given(*shapes, sigmas, widths)
def test_formulas_match_a_step_that_counts_itself(n, d, sigma, width):
    counts = operation_counts(n, d, sigma, width)
    for phase, tally in plain_step(n, d, sigma, width).items():
        assert +Counter(getattr(counts, phase)._asdict()) == tally


@given(st.integers(1, 9), sigmas, widths)
def test_mean_units_averages_over_every_winner(n, sigma, width):
    sizes = [len(neighbourhood(n, unit, sigma, width)) for unit in product(range(n), repeat=2)]
    assert operation_counts(n, 1, sigma, width).mean_units == pytest.approx(np.mean(sizes))


@given(st.integers(1, 60), st.integers(1, 800), widths, st.booleans())
def test_the_verdict_flips_at_flip_sigma_and_no_sooner(n, d, width, with_weighting):
    def update_is_dearer(sigma):
        counts = operation_counts(n, d, sigma, width)
        return counts.update.total + with_weighting * counts.weighting.total > counts.search.total

    flip = operation_counts(n, d, 1, width).flip_sigma(with_weighting)
    assert update_is_dearer(flip)
    assert flip == 0 or not update_is_dearer(flip - 1e-6)


def test_counts_are_exact_beyond_64_bits_and_sigma_may_be_huge():
    counts = operation_counts(np.int32(10_000), np.int64(10**12), 1e300)
    assert counts.search.multiplications == counts.update.multiplications == 10**20


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n", 0),
        ("n", 2.5),
        ("n", 10**6),
        ("d", 0),
        ("sigma", -1),
        ("sigma", math.nan),
        ("width", ""),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        operation_counts(**{"n": 15, "d": 64, "sigma": 3, name: value})
