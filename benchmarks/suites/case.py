"""What a case of the suites is made of."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks.measuring import Call

QUICK = bool(os.environ.get("FASTSOM_BENCH_QUICK"))


class Timed(NamedTuple):
    call: Call
    reset: Call | None = None  # runs, untimed, before every call of a case that works in place


class Figure(NamedTuple):
    """A number that is tracked beside the time."""

    unit: str
    of: Callable[[Timed], float]


@dataclass(frozen=True)
class Case:
    prepare: Callable[..., Timed]  # takes one value of each parameter, in order
    values: Mapping[str, Sequence[Any]]  # every combination is run
    quick: Sequence[Any]  # the one combination that the quick mode runs
    figures: Mapping[str, Figure] = field(default_factory=dict)
    warm_up: bool = True

    @property
    def name(self) -> str:
        return self.prepare.__name__

    @property
    def grid(self) -> list[list[Any]]:
        return [[value] for value in self.quick] if QUICK else [*map(list, self.values.values())]

    def ready(self, *values: Any) -> Timed:
        """The call, already made once so that its kernels are compiled."""
        timed = self.prepare(*values)
        if self.warm_up:
            timed.call()
        return timed
