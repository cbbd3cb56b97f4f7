"""How much work the default batch training spends on a map. `benchmarks.quality` judges these."""

from typing import NamedTuple

from fastsom.kernels.update.neighborhoods import BUBBLE
from fastsom.rows.dense import Rows
from fastsom.training.epochs import Rule
from fastsom.training.start import Components, counted_rows

#: Up to this product of rows, units and features, a fit takes at most some tenths of a second.
_CHEAP = 5e8
_SMALL_MAP = 30
#: In a round cloud of this many dimensions, late epochs fold the map for a gain of about 1%.
_WIDE_CLOUD = 20


class Effort(NamedTuple):
    n_epochs: int
    #: The share of the epochs that have momentum.
    momentum_until: float
    #: Whether the early epochs see resamples of the rows, and whether those may be subsets.
    resample: bool
    subsets: bool
    #: Whether epochs go on at the last sigma until the map has settled.
    settle: bool
    several_starts: bool

    def refining(self) -> "Effort":
        """For a map that is trained already, which resamples would only disturb."""
        return self._replace(n_epochs=10, resample=False, several_starts=False)


def epoch_work(rows: Rows, n_units: int) -> int:
    """Rows x units x features, with the fixed costs of each row and each unit."""
    return rows.n_rows * (n_units + 32) * (rows.n_features + 8)


def choose_effort(rows: Rows, rule: Rule, pca: Components) -> Effort:
    grid = rule.grid
    work = epoch_work(rows, grid.n_units)
    small = grid.n_units <= _SMALL_MAP
    n_epochs, momentum_until = 20 if work <= _CHEAP else 14, 1.0
    # Each subset would pull the map towards its own chance directions in the cloud, and fold it.
    round_cloud = pca.isotropic and not small
    if round_cloud and rows.n_features >= _WIDE_CLOUD:
        n_epochs, momentum_until = (14, 0.6) if work <= _CHEAP else (9, 0.0)
    if rule.neighborhood == BUBBLE:  # It narrows in jumps, which momentum would overshoot.
        n_epochs, momentum_until = n_epochs * 3 // 2, 0.0
    if small:  # Settling takes the place of late epochs, and starts are tried on subsets.
        n_epochs = n_epochs * 7 // 10
    # With a unit for every row, the start matters little.
    worth_it = small or (pca.solid and work <= _CHEAP)
    several = worth_it and rows.local and counted_rows(rows) > grid.n_units
    return Effort(n_epochs, momentum_until, True, not round_cloud, small, several)
