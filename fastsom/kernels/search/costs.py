"""About how long the steps of a search take on one core, in nanoseconds for one row.

They steer the planner and the number of threads, and so can never change a winner. The constants
are what `python -m benchmarks.calibrate` printed on a Zen 3 core. Only their ratios matter, and
those of vector work follow the width of the registers.
"""

from fastsom.kernels.core.cpu import FLOATS
from fastsom.kernels.core.integers import WORDS_A_RUN

#: One float32 multiply-add for a row and a unit; or those of one word of integers.
PRODUCT = 0.16 / FLOATS
#: Storing and ranking a unit's score costs as much as this many products: in float32, in integers.
RANKING, RANKING_INTEGERS = 4.6, 12.4
#: Each of these is a fixed part, and a part for each feature.
QUANTIZING = 110 * PRODUCT, 8 * PRODUCT
REFINING = 19.0, 0.056
SORTING = 3.5, 0.072
#: Deciding whether to enter one ball.
CHOOSING = 20 * PRODUCT
#: A tile of sorted rows needs about as many units as this many unrelated rows would.
ROWS_IN_EFFECT = 1.6
#: Not for a row: what one step of planning spends in Python, while other cores wait.
PLANNING_STEP = 490_000


def scoring(n_units: float, width: int, bits: int = 0) -> float:
    """Against units of `width` values, in float32 or in integers of so many `bits`."""
    if bits == 8 and WORDS_A_RUN:  # Each run's sums are widened, and the scores stored twice.
        return n_units * (-(-width // 4) * (1 + 3 / WORDS_A_RUN) + 1.5 * RANKING_INTEGERS) * PRODUCT
    if bits:
        return n_units * (-(-width * bits // 32) + RANKING_INTEGERS) * PRODUCT
    return n_units * (width + RANKING) * PRODUCT


def for_features(parts: tuple[float, float], n_features: int) -> float:
    return parts[0] + parts[1] * n_features
