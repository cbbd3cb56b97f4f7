"""Runs contests, with one process for each library and one process at work at a time."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import Any

from benchmarks.measuring import wait_until_idle
from benchmarks.race import machine, timing
from benchmarks.race.contest import Contest, Entrant, Result
from benchmarks.race.standings import Heat

# A rival runs on all rows if its estimate is this close to the best one, or this short.
CONTENDER_RATIO = 1.5
QUICK_SECONDS = 0.5


class Runner:
    def __init__(self) -> None:
        self._processes: dict[str, ProcessPoolExecutor] = {}
        self._scouted: dict[tuple[Any, str, Entrant], Result] = {}
        self._raced: dict[tuple[Any, str, Entrant], Result] = {}

    def close(self) -> None:
        for process in self._processes.values():
            process.shutdown(cancel_futures=True)

    def describe_machine(self) -> dict[str, Any]:
        return self._process("numpy").submit(machine.describe).result()

    def run(self, contest: Contest, workload: str) -> Heat:
        task = contest.task(workload)  # fills the cache folder before anyone is timed
        wait_until_idle()
        results = {entrant.name: self._race(contest, workload, entrant) for entrant in contest.ours}
        rivals = self._race_rivals(contest, workload, contest.rivals)
        results |= rivals
        if contest.floor:
            results[contest.floor.name] = self._race(contest, workload, contest.floor)

        finishers = [
            name for name, result in rivals.items() if result.seconds and not result.subset
        ]
        fastest = min(finishers, key=lambda name: rivals[name].seconds or 0, default=None)
        ours = results[contest.ours[0].name]
        return Heat(
            contest.name,
            workload,
            size=[*task.X.shape, *task.shape],
            flop=contest.flop(task) if contest.flop else None,
            fastest_rival=fastest,
            checks=contest.checks(task, ours, results[fastest]) if fastest and ours.seconds else {},
            results=results,
        )

    def _race_rivals(
        self, contest: Contest, workload: str, rivals: Sequence[Entrant]
    ) -> dict[str, Result]:
        results = {}
        for rival in rivals:
            key = contest.task, workload, rival
            if key not in self._scouted:
                self._scouted[key] = self._ask(rival, timing.scout, contest.name, workload)
            results[rival.name] = self._scouted[key]
        best = float("inf")
        for rival in sorted(rivals, key=lambda rival: results[rival.name].seconds or 0):
            estimate = results[rival.name]
            if estimate.seconds is None:
                continue
            if not estimate.subset or estimate.seconds < max(CONTENDER_RATIO * best, QUICK_SECONDS):
                results[rival.name] = self._race(contest, workload, rival, estimate)
                best = min(best, results[rival.name].seconds or best)
        return results

    def _race(
        self, contest: Contest, workload: str, entrant: Entrant, scouted: Result | None = None
    ) -> Result:
        key = contest.task, workload, entrant
        if key not in self._raced:
            setting = scouted.setting if scouted else entrant.settings[0]
            self._raced[key] = self._ask(
                entrant, timing.race, contest.name, workload, setting=setting, warm=bool(scouted)
            )
        return self._raced[key]

    def _ask(
        self, entrant: Entrant, job: Callable[..., Result], *heat: str, **options: Any
    ) -> Result:
        if machine.installed_version(entrant.library) is None:
            return Result(absent="missing")
        try:
            return (
                self._process(entrant.library).submit(job, *heat, entrant.name, **options).result()
            )
        except Exception as error:
            if entrant.library == "fastsom":
                raise  # the race can go on without a rival, but not without us
            if isinstance(error, BrokenProcessPool):
                del self._processes[entrant.library]
            print(f"{entrant.name} failed on {' '.join(heat)}: {error!r}", file=sys.stderr)
            return Result(absent="failed")

    def _process(self, library: str) -> ProcessPoolExecutor:
        if library not in self._processes:
            self._processes[library] = ProcessPoolExecutor(1, get_context("spawn"), _silence)
        return self._processes[library]


def _silence() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    warnings.simplefilter("ignore")
