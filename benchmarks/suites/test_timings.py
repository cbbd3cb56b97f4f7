"""The cases as pytest-benchmark tests. asv imports this file too, so it does not import pytest."""

from itertools import product

from benchmarks.suites.cases import CASES

ROUNDS_IN_PLACE = 5


def pytest_generate_tests(metafunc):
    runs = [(case, values) for case in CASES for values in product(*case.grid)]
    names = ["-".join([case.name, *map(str, values)]) for case, values in runs]
    metafunc.parametrize(("case", "values"), runs, ids=names)


def test_time(benchmark, case, values):
    timed = case.ready(*values)
    benchmark.group = case.name
    benchmark.extra_info.update({name: figure.of(timed) for name, figure in case.figures.items()})
    if timed.reset:
        benchmark.pedantic(timed.call, setup=timed.reset, rounds=ROUNDS_IN_PLACE)
    else:
        benchmark(timed.call)
