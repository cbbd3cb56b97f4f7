"""The compiled kernels, on plain arrays. They work in float32 if all input is, else in float64."""

from fastsom.kernels.distances.pairwise import pairwise_distances
from fastsom.kernels.scaling.normalization import normalize_multiplicative, normalize_z_axis
from fastsom.kernels.scaling.ranges import column_ranges, scale_from_range, scale_to_range
from fastsom.kernels.update.step import update_neighborhood
from fastsom.kernels.winners import batch_update, find_two_winners, find_winners

__all__ = [
    "batch_update",
    "column_ranges",
    "find_two_winners",
    "find_winners",
    "normalize_multiplicative",
    "normalize_z_axis",
    "pairwise_distances",
    "scale_from_range",
    "scale_to_range",
    "update_neighborhood",
]
