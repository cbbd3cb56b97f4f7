"""The hardware and the software that a race ran on."""

import os
import platform
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

import fastsom
from benchmarks.measuring import best_time, wait_until_idle

_TUNING_PREFIXES = ("OMP_", "OPENBLAS_", "MKL_", "NUMBA_NUM_THREADS", "NUMBA_THREADING")


def installed_version(library: str) -> str | None:
    if library == "fastsom":
        return fastsom.__version__
    try:
        return version(library)
    except PackageNotFoundError:
        return None


def cpu_name() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def describe() -> dict[str, Any]:
    from joblib import cpu_count
    from threadpoolctl import threadpool_info

    blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {
        "date": date.today().isoformat(),
        "cpu": cpu_name(),
        "cores": cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        "blas": [
            f"{pool['internal_api']} {pool['version']}, {pool.get('architecture')} kernels"
            for pool in blas
        ],
        "environment": {k: v for k, v in os.environ.items() if k.startswith(_TUNING_PREFIXES)},
        "gflops": _matrix_product_rate() / 1e9,
    }


def _matrix_product_rate(side: int = 2048) -> float:
    matrix = np.random.default_rng(0).random((side, side), np.float32)
    product = np.empty_like(matrix)
    seconds = best_time(lambda: np.matmul(matrix, matrix, out=product), 0.5)
    wait_until_idle()
    return 2 * side**3 / seconds
