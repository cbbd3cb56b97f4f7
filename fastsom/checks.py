"""Checks of single parameters, with errors that name the parameter and what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np


def refuse(name: str, value: Any, allowed: str) -> NoReturn:
    raise ValueError(f"{name} must be {allowed}; got {value!r}.")


def is_whole(value: Any, minimum: float) -> bool:
    return (
        isinstance(value, (int, Integral)) and not isinstance(value, bool) and int(value) >= minimum
    )


def is_number(value: Any) -> bool:
    return isinstance(value, (float, Real)) and not isinstance(value, bool) and math.isfinite(value)


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        refuse(name, value, "one of " + ", ".join(map(repr, choices)))


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, (bool, np.bool_)):
        refuse(name, value, "True or False")


def check_whole(name: str, value: Any, minimum: int) -> None:
    if not is_whole(value, minimum):
        refuse(name, value, f"a whole number of at least {minimum}")
