"""The compiled kernels, on plain arrays. They work in float32 if all input is, else in float64."""

from fastsom.kernels.step import update_neighborhood
from fastsom.kernels.winners import batch_update, find_two_winners, find_winners

__all__ = ["batch_update", "find_two_winners", "find_winners", "update_neighborhood"]
