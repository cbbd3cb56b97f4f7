"""The schedule of `partial_fit`.

Most chunks are only added to each unit's running sums, as in MacQueen's k-means (1967), which
costs as much as the chunk. Now and then a few epochs on a summary of all the rows refine the map.
More rarely it is also reordered on trial, from a wide sigma, and kept if that is clearly better.
"""

import numpy as np

from fastsom.grid import Grid
from fastsom.kernels.arrays import frozen
from fastsom.kernels.distances.pairs import mean_shift
from fastsom.kernels.update.smoothing import smoothed_means
from fastsom.rows.dense import Rows
from fastsom.rows.measures import count_hits
from fastsom.training.effort import Effort
from fastsom.training.epochs import disorder, mean_distance
from fastsom.training.outcome import Trained, run_epochs
from fastsom.training.settings import Settings
from fastsom.training.stream_state import Stream
from fastsom.training.summary import Summary, points_behind, summary_size, weights_of
from fastsom.training.trainer import Plan, Trainer

_REFINING_EPOCHS, _TRIAL_EPOCHS = 3, 14
#: An automatic online plan makes at most this many passes, however few the rows are.
_MOST_ONLINE_EPOCHS = 40
#: Each is due when the stream's weight, or the error, has grown by this factor since the last.
_GROWTH_FOR_REFINING, _STRAIN_FOR_REFINING = 2.0, 1.02
_GROWTH_FOR_TRIAL, _STRAIN_FOR_TRIAL = 8.0, 1.03
#: Refining is also due when this many chunks wait, or this many times the summary's size in rows.
_MOST_RECENT_CHUNKS, _MOST_RECENT_SIZES = 128, 4
#: A trial replaces the refined map if its error times its `disorder` falls to this share.
_CLEARLY_BETTER = 0.99
#: An automatic shape is made for at least this many rows, as more are to come.
_LEAST_ROWS_FOR_SHAPE = 100


def first_chunk(
    settings: Settings, rows: Rows, random: np.random.Generator
) -> tuple[Grid, Trained, Stream]:
    """Train a new map on the first chunk of a stream."""
    grid = None
    if rows.weights is None and rows.n_rows < _LEAST_ROWS_FOR_SHAPE:
        copies = np.full(rows.n_rows, _LEAST_ROWS_FOR_SHAPE / rows.n_rows)
        grid = Trainer(settings, rows.subset(np.arange(rows.n_rows), copies), random).grid
    trainer = Trainer(settings, rows, random, grid)
    trained = _train(trainer, trainer.first_codebook, _plain_steps(trainer) or _ordering(trainer))
    return trainer.grid, trained, Stream.after(trainer, trained, random)


def next_chunk(
    settings: Settings,
    rows: Rows,
    random: np.random.Generator,
    grid: Grid,
    before: Trained,
    past: Stream | np.ndarray | None,
    blank: np.ndarray,
) -> tuple[Trained, Stream]:
    """Go on from a fitted map, which has never seen the `blank` features.

    The `past` is its stream, or the `unit_means` that were saved of that, or None after `fit`.
    """
    stream, means = (past, None) if isinstance(past, Stream) else (None, past)
    if stream and not rows.missing and stream.has_gaps:
        stream = None  # Gaps are no longer allowed, so its points cannot serve.
    codebook = frozen(before.codebook, rows.dtype)
    alone = Trainer(settings, rows, random, grid)
    if stream and _may_add(alone, before, stream, blank) and (added := _add(alone, before, stream)):
        return added
    peak = rows.peak()  # Refuses a bad cell while rows have the numbers that the caller knows.
    if stream is None:
        sigma = before.last_sigma or alone.sigma_after(None).end
        points, weights = points_behind(before, means, alone.rule, sigma)
        points[:, blank] = np.nan
    else:
        points, weights = stream.points(random)
    joined = rows.after(points, weights)
    if type(rows) is Rows and rows.n_rows <= len(points):  # One copy serves every pass.
        cells = np.vstack([points, rows.dense(slice(None))], dtype=rows.dtype)
        joined = Rows(cells, rows.dtype, joined.weights, rows.missing)
    trainer = Trainer(settings, joined, random, grid)

    if steps := _plain_steps(alone):
        unobserved = rows.missing and not peak and np.isnan(rows.feature_ranges(np.nan)).all()
        moved = _train(alone, codebook, steps._replace(length=0) if unobserved else steps)
        trained = _train(trainer, moved.codebook, steps._replace(length=0))
        trained = trained._replace(history=moved.history)
    else:
        trained = _train(trainer, codebook, _refining(trainer))
    after = Stream.after(trainer, trained, random)
    if stream and not _trial_is_due(stream, after):
        least = min(stream.error_at_trial, after.error)
        after = after._replace(weight_at_trial=stream.weight_at_trial, error_at_trial=least)
    elif trained.history and not steps:
        trial = _train(trainer, trainer.first_codebook, _reordering(trainer))
        other = Stream.after(trainer, trial, random)
        new, old = (disorder(it.codebook, joined, trainer.rule) for it in (trial, trained))
        if new * other.error < _CLEARLY_BETTER * old * after.error:
            trained, after = trial, other
    return trained._replace(labels=trained.labels[-rows.n_rows :].copy()), after


def _trial_is_due(before: Stream, now: Stream) -> bool:
    # The error collapses when rows that dragged the map away turn out to be outliers.
    strained = (
        not before.error_at_trial / 2 <= now.error <= _STRAIN_FOR_TRIAL * before.error_at_trial
    )
    return strained or now.weight_at_trial >= _GROWTH_FOR_TRIAL * before.weight_at_trial


def _may_add(trainer: Trainer, before: Trained, stream: Stream, blank: np.ndarray) -> bool:
    """Whether the settings, and the room that is left, allow an update from the running sums."""
    sigma = trainer.settings.sigma
    if _is_frozen(trainer.settings) or (sigma and sigma.end != before.last_sigma):
        return False
    now, then = before.codebook, stream.codebook
    if now.shape != then.shape or np.delete((now != then).any(axis=0), blank).any():
        return False
    n_recent = trainer.rows.n_rows + sum(len(part.points) for part in stream.parts[1:])
    room = _MOST_RECENT_SIZES * summary_size(*before.codebook.shape)
    return n_recent < room and len(stream.parts) <= _MOST_RECENT_CHUNKS


def _add(trainer: Trainer, before: Trained, stream: Stream) -> tuple[Trained, Stream] | None:
    """One update from the running sums; None if the chunk changes those too much for that."""
    rows, (grid, neighborhood, metric), sigma = trainer.rows, trainer.rule, before.last_sigma
    sums = stream.unit_sums()
    if sigma is None or rows.missing != stream.has_gaps or not stream.reach.holds(rows):
        return None
    search, codebook = rows.search(metric, passes=2), frozen(before.codebook, rows.dtype)
    unit, distance = search.winners(codebook)
    weights = weights_of(rows)
    if not len(kept := np.flatnonzero((unit[:, 0] >= 0) & (weights > 0))):
        return None
    part = Summary(rows.dense(kept), weights[kept], unit[kept, 0], distance[kept, 0])
    sums.add(part.points, part.units, part.distances, part.weights)
    grown = sums.mass.sum() >= _GROWTH_FOR_REFINING * stream.parts[0].weights.sum()
    if grown or not sums.mean_distance <= _STRAIN_FOR_REFINING * stream.error:
        return None

    hits = before.hits + count_hits(part.units, grid, part.weights)
    if steps := _plain_steps(trainer):
        trained = _train(trainer, codebook, steps)._replace(hits=hits)
    else:
        updated = smoothed_means(sums, codebook, grid, neighborhood, sigma)
        detached = list(before.detached)  # They stay on their rare groups until the map is refined.
        updated[detached] = codebook[detached]
        winners = search.winners(updated := frozen(updated))
        history = [[mean_distance(rows, winners), mean_shift(codebook, updated), sigma]]
        trained = Trained(updated, history, hits, winners.unit[:, 0], before.detached)
    parts, seed = (*stream.parts, part), stream.seed + 1
    return trained, stream._replace(
        codebook=trained.codebook, parts=parts, sums=sums.table(), seed=seed
    )


def _plain_steps(trainer: Trainer) -> Plan | None:
    """With a constant sigma and rate, online training is a streaming rule as it stands."""
    if not (trainer.settings.online and trainer.settings.sigma):
        return None
    plan = trainer.plan()
    if any(s and s.start != s.end for s in (plan.sigma, plan.learning_rate)):
        return None
    return plan._replace(length=trainer.epoch_length) if trainer.settings.auto_length else plan


def _ordering(trainer: Trainer) -> Plan:
    plan = trainer.plan()
    if trainer.settings.online and trainer.settings.auto_length:
        return plan._replace(length=min(plan.length, _MOST_ONLINE_EPOCHS * trainer.epoch_length))
    return plan


def _reordering(trainer: Trainer) -> Plan:
    plan = _ordering(trainer)
    if not plan.effort:
        return plan
    effort = plan.effort._replace(several_starts=False)
    return plan._replace(length=min(plan.length, _TRIAL_EPOCHS), effort=effort)


def _refining(trainer: Trainer) -> Plan:
    """Batch epochs, for either method. They lead to where online steps settle, and online steps
    to the summary's heavy points would be too long to settle."""
    sigma = trainer.sigma_after(None)
    length = 0 if _is_frozen(trainer.settings) else _REFINING_EPOCHS
    effort = Effort(length, 0, False, False, False, False) if trainer.settings.auto_length else None
    return Plan(sigma._replace(start=sigma.end), length, None, effort)


def _is_frozen(settings: Settings) -> bool:
    return (settings.n_epochs if settings.n_steps is None else settings.n_steps) == 0


def _train(trainer: Trainer, codebook: np.ndarray, plan: Plan) -> Trained:
    return run_epochs(trainer.rows, trainer.rule, codebook, trainer.epochs(codebook, plan))
