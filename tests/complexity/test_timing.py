import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fastsom.complexity import WIDTHS, operation_counts, sweep
from fastsom.complexity.timing import StepLoops


@given(st.integers(1, 20), st.integers(0, 60), st.sampled_from(list(WIDTHS)))
def test_the_timed_update_moves_the_units_that_were_counted(n, quarters, width):
    counts = operation_counts(n, 5, quarters / 4, width)
    loops = StepLoops(counts)
    before = loops.codebook
    loops.update(3)
    assert (loops.codebook != before).any(axis=1).sum() == counts.units
    loops.reset()
    np.testing.assert_array_equal(loops.codebook, before)


def test_the_timed_search_finds_the_winners():
    loops = StepLoops(operation_counts(15, 64, 3))
    np.testing.assert_array_equal(loops.search(40), cdist(loops.X, loops.codebook).argmin(axis=1))


def test_a_map_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="n=900, d=784"):
        StepLoops(operation_counts(900, 784, 3))


def test_a_clock_that_follows_the_count_matches_the_prediction(monkeypatch):
    def clock(counts):
        return {"search": counts.search.total * 1e-9, "update": counts.update.total * 1e-9}

    monkeypatch.setattr(sweep, "measure", clock)
    base = operation_counts(12, 20_000, 3)
    table = sweep.sweep(base)
    np.testing.assert_allclose(table["predicted"], table["measured"])
    sides = set(table.loc[table["parameter"] == "n", "value"])
    assert 12 in sides
    assert 100 not in sides  # too large to time

    by_side = sweep.draw(table, base).axes[0]
    predicted_search = by_side.lines[0]
    np.testing.assert_allclose(
        predicted_search.get_ydata(), predicted_search.get_xdata() ** 2 * (3 * 20_000 - 1) / 1e3
    )
