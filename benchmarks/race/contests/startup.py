"""A new process that imports fastsom and fits Iris."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.race import tasks
from benchmarks.race.contest import Call, Contest, Entrant, Target, Task


def run_python(script: str, **environment: str) -> None:
    subprocess.run([sys.executable, "-c", script], env=os.environ | environment, check=True)


def _script(task: Task) -> str:
    return f"import fastsom, numpy; fastsom.SOM({task.shape}).fit(numpy.array({task.X.tolist()}))"


def fastsom_start(task: Task) -> Call:
    return partial(run_python, _script(task))


def fastsom_first_start(task: Task) -> Call:
    def run() -> None:
        with TemporaryDirectory() as cache:
            run_python(_script(task), NUMBA_CACHE_DIR=cache)

    return run


WARM = Contest(
    name="startup",
    title="start-up",
    method="A new process imports fastsom and fits Iris, with the kernels in Numba's cache.",
    task=tasks.untrained,
    ours=[Entrant("fastsom", "fastsom", fastsom_start)],
    rivals=[
        Entrant(
            "`import numba, sklearn.base`",
            "numpy",
            lambda task: partial(run_python, "import numba, sklearn.base"),
        )
    ],
    target=Target(each=1 / 1.7),
    order=70,
    workloads=["small"],
    seconds=3,
)

CONTESTS = [
    WARM,
    replace(
        WARM,
        name="first_startup",
        title="start-up with an empty Numba cache",
        method="The same process, the first time: it compiles the kernels that it needs.",
        ours=[Entrant("fastsom", "fastsom", fastsom_first_start)],
        target=Target(each=1 / 8),
    ),
]
