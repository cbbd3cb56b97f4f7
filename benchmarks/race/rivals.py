"""Other libraries' maps, each built with the task's weights and the textbook schedule.

Where a library has no parameter for its start or its schedule, the attribute is set directly.
"""

from typing import Any

import numpy as np

from benchmarks import reference
from benchmarks.race.contest import Task

BLOCK_SIZES = (256, 1024, 8192)


def fastersom_map(task: Task, batch_size: int) -> Any:
    from fastersom import SOM

    first, beyond = _open_ended_schedule(task)
    return SOM.from_weights(
        task.weights,
        *task.shape,
        n_epochs=reference.N_EPOCHS,
        sigma_initial=first,
        sigma_final=beyond,
        batch_size=batch_size,
        device="cpu",
    )


def python_som_map(task: Task) -> Any:
    from python_som import SOM

    som = SOM(
        *task.shape,
        input_len=task.X.shape[1],
        neighborhood_radius=reference.sigma_range(task.shape)[0],
        neighborhood_radius_decay=_decay_to_one,
        random_seed=0,
    )
    som._weights = task.weights.copy()
    return som


def xpysom_map(task: Task, batch_size: int) -> Any:
    from xpysom import XPySom

    first, beyond = _open_ended_schedule(task)
    som = XPySom(
        *task.weights.shape, sigma=first, sigmaN=beyond, std_coeff=1, n_parallel=batch_size, xp=np
    )
    som._weights = task.weights.copy()
    return som


def somoclu_map(task: Task, n_epochs: int) -> Any:
    from somoclu import Somoclu

    rows, cols = task.shape
    som = Somoclu(cols, rows, task.weights.astype(np.float32), compactsupport=False, std_coeff=1)
    first, beyond = _open_ended_schedule(task)
    som.train(task.X, n_epochs, radius0=first, radiusN=beyond, radiuscooling="exponential")
    return som


def minisom_map(task: Task, **params: Any) -> Any:
    from minisom import MiniSom

    som = MiniSom(*task.weights.shape, sigma=reference.sigma_range(task.shape)[0], **params)
    som._weights = task.weights.copy()
    som._sigma_decay_function = _decay_to_one
    return som


def _decay_to_one(first: float, step: int, n_steps: int) -> float:
    return first ** (1 - step / (n_steps - 1))


def _open_ended_schedule(task: Task) -> tuple[float, float]:
    """For libraries whose final width is that of the epoch after the last."""
    first = reference.sigma_range(task.shape)[0]
    return first, _decay_to_one(first, reference.N_EPOCHS, reference.N_EPOCHS)
