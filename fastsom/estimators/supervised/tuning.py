"""Moves labelled units so that the borders between them follow the borders between classes.

The rule is robust soft learning vector quantization (Seo and Obermayer, 2003). With `p` the softmax
of `-|x - w|^2 / (2 T)` over all units and `q` the same over the units of the row's class, unit `j`
moves along `(q_j - p_j) (x - w_j)`: rows deep inside their own class move nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from fastsom.estimators.blas import one_blas_thread
from fastsom.estimators.som import SOM
from fastsom.estimators.supervised.labelled_rows import LabelledRows, first_as_good_as_best
from fastsom.estimators.supervised.space import Space
from fastsom.kernels import find_winners

# T, in mean squared distances between neighbouring units. Soft gives the smoothest borders.
SOFTNESS = (4.0, 2.0, 1.0, 0.5)
STEPS = 30
RATE = 0.5
PAIRS_A_STEP = 2**19


@one_blas_thread()
def tune_units(
    som: SOM, unit_classes: np.ndarray, labelled: LabelledRows, space: Space
) -> np.ndarray:
    """The smoothest tuned codebook of a map in `space` that errs as little as any, tuned or not."""
    codebook = som._codebook
    usable = np.isin(labelled.targets, unit_classes) & ~np.isnan(labelled.rows).any(axis=1)
    steps = np.diff(codebook[som.grid_.edges], axis=1)
    if not usable.any() or not steps.any():
        return codebook
    # Rows of other classes push a unit away, but never to values that no row could have.
    seen = np.vstack([labelled.rows[usable], space.restore(codebook)])
    low, high = seen.min(axis=0), seen.max(axis=0)

    def confine(units: np.ndarray) -> np.ndarray:
        return space.embed(np.clip(space.restore(units), low, high))

    rows, classes, weights = (part[usable] for part in labelled)
    embedded = LabelledRows(space.embed(rows), classes, weights / weights.mean())
    spacing = np.square(steps, dtype=np.float64).sum() / len(steps)
    tuned = (_descend(codebook, unit_classes, embedded, it * spacing, confine) for it in SOFTNESS)
    candidates = [*tuned, codebook]
    points = embedded.rows.astype(codebook.dtype)
    winners = np.array([find_winners(points, units, som.metric)[0] for units in candidates])
    wrong = (unit_classes[winners] != classes).astype(np.float64)
    return candidates[first_as_good_as_best(wrong, weights)]


def _descend(
    codebook: np.ndarray,
    unit_classes: np.ndarray,
    labelled: LabelledRows,
    temperature: float,
    confine: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    # float32 is far quicker, and fine enough unless the units crowd: the space has a variance of 1.
    dtype: Any = np.float32 if temperature > 1e-4 else np.float64
    units, n_rows = codebook.astype(np.float64), len(labelled.rows)
    size = min(n_rows, max(256, PAIRS_A_STEP // len(units)))
    for step in range(STEPS):
        batch = np.arange(step * size, (step + 1) * size) % n_rows
        rows, weights = labelled.rows[batch].astype(dtype), labelled.weights[batch].astype(dtype)
        own = labelled.targets[batch, None] == unit_classes
        points = units.astype(dtype)
        closeness = (rows @ points.T - np.square(points).sum(axis=1) / 2) / dtype(temperature)
        among_all = softmax(closeness, axis=1)
        among_own = softmax(np.where(own, closeness, -np.inf), axis=1)
        pull = (among_own - among_all) * weights[:, None]
        moves = pull.T @ rows - pull.sum(axis=0)[:, None] * units
        units = confine(units + RATE * moves / (1 + weights @ among_all)[:, None])
    return units.astype(codebook.dtype)
