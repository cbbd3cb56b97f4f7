"""The innermost loops of the search, one for each kind of score.

Each scores a tile against some `panels`, and writes a line of `scores` for each slot of those and
a line of `lows` for each panel.
"""

import math
from typing import Any

import numpy as np

from fastsom.kernels.core.compiler import subroutine
from fastsom.kernels.core.cpu import HAS_AVX512, LANES, PANEL
from fastsom.kernels.core.integers import (
    WORDS_A_RUN,
    add_8_bit_products,
    add_16_bit_products,
    sum_halves,
    to_floats,
)
from fastsom.kernels.core.memory import load_line, store_line
from fastsom.kernels.core.panel import (
    add_absolute_differences,
    add_observed_squared_differences,
    add_products,
    keep_largest_differences,
    panel_from,
    spaced,
    zero_panel,
)
from fastsom.kernels.core.simd import (
    minimum,
    multiply_add,
    splat,
)
from fastsom.kernels.search.quantization import Quantized, QuantizedTile, product_error


def _float_scorer(step: Any) -> Any:
    """The loops for one kind of step. With 16 registers, LLVM spills the sums inside the loop
    unless they start from zero and each kind stores its own."""

    def score(
        tile: np.ndarray,
        values: np.ndarray,
        biases: np.ndarray,
        panels: np.ndarray,
        scores: np.ndarray,
        lows: np.ndarray,
    ) -> None:
        width = values.shape[1]
        for turn in range(panels.shape[0]):
            first = np.int64(panels[turn]) * PANEL
            starts = spaced(first * width, 1, PANEL)
            sums = panel_from(biases, first, LANES) if HAS_AVX512 else zero_panel(np.float32, LANES)
            for j in range(width):
                sums = step(sums, load_line(tile, j), values, starts, j * PANEL)
            low = splat(math.inf, np.float32, LANES)
            for i in range(PANEL):
                score = sums[i] if HAS_AVX512 else sums[i] + biases[np.uint64(first + i)]
                store_line(scores, turn * PANEL + i, score)
                low = minimum(score, low)
            store_line(lows, turn, low)

    return subroutine(score)


def _integer_scorer(step: Any, has_starts: bool) -> Any:
    def score(
        tile: QuantizedTile,
        units: Quantized,
        biases: np.ndarray,
        panels: np.ndarray,
        scores: np.ndarray,
        lows: np.ndarray,
    ) -> None:
        n_words, words, measures = units.words.shape[1], tile.words, tile.measures
        # The tile holds minus the rows.
        store_line(measures, 3, product_error(tile, units) * -1)
        for turn in range(panels.shape[0]):
            first = np.int64(panels[turn]) * PANEL
            starts, sums = spaced(first * n_words, 1, PANEL), zero_panel(np.int32, LANES)
            if has_starts:
                sums = panel_from(units.starts, (0, first), LANES)
            for j in range(n_words):
                sums = step(sums, load_line(words, j), units.words, starts, j * PANEL)
            low = splat(math.inf, np.float32, LANES)
            for i in range(PANEL):
                product = multiply_add(
                    to_floats(sums[i]), load_line(measures, 0), load_line(measures, 3)
                )
                unit = np.uint64(first + i)
                score = multiply_add(product, units.scales[unit], biases[unit])
                store_line(scores, turn * PANEL + i, score)
                low = minimum(score, low)
            store_line(lows, turn, low)

    return subroutine(score)


@subroutine
def _score_in_runs(
    tile: QuantizedTile,
    units: Quantized,
    biases: np.ndarray,
    panels: np.ndarray,
    scores: np.ndarray,
    lows: np.ndarray,
) -> None:
    """In 8 bits with sums of 16, which are added to the scores' lines before they can overflow."""
    n_words, words, measures = units.words.shape[1], tile.words, tile.measures
    store_line(measures, 3, product_error(tile, units) * -1)
    for turn in range(panels.shape[0]):
        first, lines = np.int64(panels[turn]) * PANEL, scores[turn * PANEL :]
        starts = spaced(first * n_words, 1, PANEL)
        for i in range(PANEL):
            store_line(lines, i, load_line(measures, 3))
        for run in range(units.starts.shape[0]):
            sums = panel_from(units.starts, (run, first), LANES)
            for j in range(run * WORDS_A_RUN, min((run + 1) * WORDS_A_RUN, n_words)):
                sums = add_8_bit_products(sums, load_line(words, j), units.words, starts, j * PANEL)
            for i in range(PANEL):
                whole = to_floats(sum_halves(sums[i]))
                store_line(
                    lines, i, multiply_add(whole, load_line(measures, 0), load_line(lines, i))
                )
        low = splat(math.inf, np.float32, LANES)
        for i in range(PANEL):
            unit = np.uint64(first + i)
            score = multiply_add(load_line(lines, i), units.scales[unit], biases[unit])
            store_line(lines, i, score)
            low = minimum(score, low)
        store_line(lows, turn, low)


score_in_8_bits = _score_in_runs if WORDS_A_RUN else _integer_scorer(add_8_bit_products, True)
score_in_16_bits = _integer_scorer(add_16_bit_products, False)
score_by_products = _float_scorer(add_products)
score_by_squared_differences = _float_scorer(add_observed_squared_differences)
score_by_absolute_differences = _float_scorer(add_absolute_differences)
score_by_largest_difference = _float_scorer(keep_largest_differences)
