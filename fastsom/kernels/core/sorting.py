"""A counting sort of row numbers, for use inside kernels."""

import numpy as np

from fastsom.kernels.core.compiler import inlined


@inlined
def sort_by_key(
    rows: np.ndarray, keys: np.ndarray, places: np.ndarray, lowest: int, result: np.ndarray
) -> None:
    """Put `rows` into `result` in the order of `keys[row]`, keeping equal keys in their order.

    `places` is work space, with one entry for each key from `lowest` up.
    """
    for key in range(places.shape[0]):
        places[key] = 0
    for i in range(rows.shape[0]):
        places[np.uint64(keys[rows[i]] - lowest)] += 1
    total = 0
    for key in range(places.shape[0]):
        places[key], total = total, total + places[key]
    for i in range(rows.shape[0]):
        place = np.uint64(keys[rows[i]] - lowest)
        result[places[place]] = rows[i]
        places[place] += 1
