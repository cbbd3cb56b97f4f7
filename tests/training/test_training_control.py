"""Streams, warm starts, early stopping and callbacks."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from fastsom import SOM, load
from fastsom.rows.dense import Rows
from fastsom.training.summary import summary_size
from tests.storage import models

X, CLASSES = make_blobs(6000, 4, centers=6, random_state=0)
METHODS = pytest.mark.parametrize("method", ["batch", "online"])


def new_map(**params):
    return SOM(**{"shape": (7, 8), "random_state": 0, **params})


def feed(som, data, cuts):
    for chunk in np.split(data, cuts):
        som.partial_fit(chunk)
    return som


def assert_as_good(som, reference, data=X, slack=1.05):
    assert som.quantization_error(data) < slack * reference.quantization_error(data)
    assert som.topographic_error(data) < reference.topographic_error(data) + 0.1


@METHODS
@pytest.mark.parametrize(
    "cuts",
    [[], range(500, 6000, 500), [1, 2, 5, 3000], range(30, 6000, 30)],
    ids=["one", "even", "tiny first", "small"],
)
def test_a_shuffled_stream_is_as_good_as_fit(method, cuts):
    som = feed(new_map(method=method), X, cuts)
    assert_as_good(som, new_map(method=method).fit(X))
    assert som.hits_.sum() == pytest.approx(len(X))
    assert_array_equal(som.labels_, som.predict(np.split(X, cuts)[-1]))


def test_a_stream_of_single_rows():
    assert_as_good(feed(new_map(), X[:300], 300), new_map().fit(X[:300]), X[:300])


@METHODS
@pytest.mark.parametrize("n_chunks", [6, 100])
def test_a_sorted_stream_keeps_every_class(method, n_chunks):
    som = feed(new_map(method=method), X[CLASSES.argsort()], n_chunks)
    fitted = new_map(method=method).fit(X)
    assert_as_good(som, fitted)
    for label in range(6):
        assert_as_good(som, fitted, X[label == CLASSES], slack=1.15)


def test_a_stream_that_begins_with_equal_rows():
    som = new_map().partial_fit(np.tile(X[0], (5000, 1)))
    both = np.vstack([np.tile(X[0], (5000, 1)), X])
    assert_as_good(feed(som, X, 6), new_map().fit(both), both, slack=1.1)


def test_the_summary_is_bounded_and_keeps_the_weighted_mean():
    som, weights = new_map(shape=(1, 1)), np.arange(len(X)) % 4
    for _ in range(3):
        for part in np.split(np.arange(len(X)), 4):
            som.partial_fit(X[part], sample_weight=weights[part])
            assert len(vars(som)["_stream"].parts[0].points) <= 2 * summary_size(1, 4)
    assert_allclose(som.weights_[0, 0], np.average(X, axis=0, weights=weights))


def test_a_stream_with_missing_values():
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    gappy[:1000, 2] = np.nan
    som = feed(new_map(missing="ignore"), gappy, 6).partial_fit(np.full((1, 4), np.nan))
    assert som.labels_.tolist() == [-1]
    assert_as_good(som, new_map(missing="ignore").fit(gappy))


@METHODS
def test_a_stream_goes_on_the_same_from_a_pickle(method):
    som = feed(new_map(method=method), X[:5000], 2)
    resumed = pickle.loads(pickle.dumps(som))
    assert_array_equal(feed(resumed, X + 1, 3).weights_, feed(som, X + 1, 3).weights_)


@pytest.mark.parametrize("weight", [None, 1e-4])
@pytest.mark.parametrize("rows", [X, X[CLASSES.argsort()]], ids=["shuffled", "sorted"])
def test_a_stream_may_be_saved_and_loaded_after_every_chunk(rows, weight, tmp_path):
    som = new_map()
    for chunk in np.split(rows, 15):
        som.partial_fit(chunk, sample_weight=weight).save(tmp_path / "map.npz")
        som = load(tmp_path / "map.npz")
    assert_as_good(som, new_map().fit(X))
    assert som.hits_.sum() == pytest.approx(len(X) * (weight or 1))


def saved_rows(som, rows, path):
    """How many of the rows have a line in the map's file that is much nearer than any other row."""
    som.save(path)
    with np.load(path) as archive:
        d = rows.shape[1]
        lines = np.vstack([it.reshape(-1, d) for it in archive.values() if it.shape[-1:] == (d,)])
    apart = cdist(rows, rows) + np.diag(np.full(len(rows), np.inf))
    return int((np.nanmin(cdist(rows, lines), axis=1) < apart.min(axis=1) / 2).sum())


@METHODS
@pytest.mark.parametrize("n_values", [2, 1000])
@pytest.mark.parametrize(("n_rows", "cuts"), [(200, []), (1000, 10), (1020, [1000, 1001])])
def test_a_saved_stream_holds_no_row(n_rows, cuts, n_values, method, tmp_path):
    rows = np.random.default_rng(0).integers(n_values, size=(n_rows, 60))
    assert saved_rows(feed(new_map(method=method), rows, cuts), rows, tmp_path / "map.npz") == 0


def test_a_saved_mean_pools_at_least_four_rows():
    rows = np.array([[0, 1], [2, np.nan], [4, 5], [6, 7], [99, 0], [100, 1], [101, 2]])
    som = SOM((1, 2), missing="ignore", init=rows[[0, 4]], n_epochs=0).partial_fit(rows)
    assert_array_equal(som._stream, [[[3, np.nan], [np.nan, np.nan]]])


def test_a_stream_of_format_1_is_saved_without_its_rows(tmp_path):
    path = Path(models.__file__).parent / "saved_models/version_1/stream.npz"
    load(path).save(tmp_path / "map.npz")
    for source, has_rows in (path, True), (tmp_path / "map.npz", False):
        with np.load(source) as archive:
            lines = np.vstack(
                [it.reshape(-1, 7) for it in archive.values() if it.ndim > 1 and it.shape[-1] == 7]
            )
        assert (cdist(models.X, lines) < 1e-6).any() == has_rows


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("value", [-9999, 9.97e36])
@pytest.mark.parametrize("where", [[1], [3000, 5999]], ids=["first chunk", "later"])
def test_absurd_cells_do_not_move_a_stream(where, value, metric):
    rows = X.astype(np.float32)
    clean, rows[where, 2] = np.delete(rows, where, axis=0), value
    som = feed(new_map(metric=metric), rows, [5, *range(500, 6000, 500)])
    assert np.abs(som.weights_).max() < np.abs(clean).max()
    assert_as_good(som, new_map(metric=metric).fit(clean), clean)
    assert som.hits_.sum() == pytest.approx(len(X))


def test_a_long_stream_may_have_many_absurd_cells():
    rows = np.tile(X, (15, 1))
    rows[::1500, 0] = np.geomspace(1e6, 1e30, 60)
    assert_as_good(feed(new_map(), rows, 30), new_map().fit(X), X[1:1500], slack=1.03)


def test_far_rows_that_keep_coming_are_a_group_after_all():
    far = X[:600] + 1000
    som = feed(feed(new_map(), X, 3), far, [1, 2, 10, 100])
    assert_as_good(som, new_map().fit(np.vstack([X, far])), far, slack=1.3)


@pytest.mark.parametrize("params", [{}, {"method": "online", "sigma": 1, "learning_rate": 0.01}])
def test_most_chunks_search_only_their_own_rows(params, monkeypatch):
    som, searched, search = feed(new_map(**params), X[:5000], 2), [], Rows.search
    monkeypatch.setattr(
        Rows, "search", lambda rows, *a, **k: searched.append(rows.n_rows) or search(rows, *a, **k)
    )
    before = som.weights_
    feed(som, X[5000:5500], 5)
    assert set(searched) == {100}
    assert (som.weights_ != before).any()
    assert som.hits_.sum() == pytest.approx(5500)


@pytest.mark.parametrize("shift", [10, 100])
@pytest.mark.parametrize("n_fitted", [0, 29_500])
def test_a_stream_keeps_a_unit_on_a_rare_group(n_fitted, shift):
    rows = np.random.default_rng(0).normal(size=(30_000, 5))
    rows[::1500, 0] += shift
    som = new_map().fit(rows[:n_fitted]) if n_fitted else new_map()
    units = feed(som, rows[n_fitted:], (len(rows) - n_fitted) // 500).predict(rows)
    assert not set(units[::1500]) & set(np.delete(units, np.s_[::1500]))
    assert som.winner_distances(rows[::1500]).mean() < 3


def test_a_feature_that_fit_never_saw_is_learnt_from_the_stream_alone():
    som = new_map(missing="ignore").fit(np.column_stack([X, np.full(len(X), np.nan)]))
    som.partial_fit(np.column_stack([X[:500], np.full(500, 7.0)]))
    assert_allclose(som.weights_[:, :, 4], 7)


def test_constant_online_parameters_take_plain_steps():
    params = {"method": "online", "sigma": 1, "learning_rate": 0.1, "shuffle": False}
    params["init"] = X[:56]
    whole = new_map(n_epochs=1, **params).fit(X[:500])
    assert_allclose(feed(new_map(**params), X[:500], [1, 200, 490, 495]).weights_, whole.weights_)


def test_a_stream_goes_on_from_edited_weights(tmp_path):
    som = feed(new_map(shape="auto"), X, [1000, 5900])
    som.weights_ = som.weights_[::-1].copy()
    winners = som.winners(X)
    assert np.abs(som.partial_fit(X[:5]).winners(X) - winners).mean() < 0.2
    som.weights_, som.hits_ = som.weights_[:5].copy(), som.hits_[:5]
    som.save(tmp_path / "map.npz")
    assert som.partial_fit(X[:5]).hits_.sum() == pytest.approx(len(X) + 10)


def test_a_loaded_stream_goes_on_from_fewer_units(tmp_path):
    feed(new_map(shape="auto"), X, 3).save(tmp_path / "map.npz")
    som = load(tmp_path / "map.npz")
    som.weights_, som.hits_ = som.weights_[:2], som.hits_[:2]
    assert som.partial_fit(X[:500]).hits_.shape[0] == 2


def test_earlier_gaps_are_not_held_against_a_whole_chunk():
    gappy = np.where(np.arange(len(X))[:, None] % 7 == np.arange(4), np.nan, X)
    som = new_map(missing="ignore").partial_fit(gappy).set_params(missing="error")
    assert_as_good(som.partial_fit(X), new_map().fit(X))


@pytest.mark.filterwarnings("error")
def test_a_loaded_stream_may_have_a_unit_at_the_end_of_float32(tmp_path):
    rows = np.random.default_rng(0).normal(size=(1200, 5)).astype(np.float32)
    rows[::200] = 3e38
    feed(new_map(shape=(4, 5)), rows, 6).save(tmp_path / "map.npz")
    assert np.isfinite(load(tmp_path / "map.npz").partial_fit(rows[1:200]).weights_).all()


def test_a_blank_feature_is_no_edit_of_a_stream(monkeypatch):
    rows = np.column_stack([X, np.full(len(X), np.nan)])
    som = feed(new_map(metric="correlation", missing="ignore"), rows[:5000], 2)
    monkeypatch.setattr(Rows, "after", None)  # Only refining joins the chunk to the summary.
    assert som.partial_fit(rows[5000:5020]).hits_.sum() == pytest.approx(5020)


def test_a_stream_recovers_from_an_early_burst_of_absurd_cells():
    rows = np.tile(X, (5, 1))
    rows[1000:1020, 1] = 1e37
    assert_as_good(feed(new_map(), rows, 60), new_map().fit(X), slack=1.03)


def test_a_bad_chunk_is_named_and_changes_nothing():
    som, bad = new_map().partial_fit(X[:100]), X[:5].copy()
    before, bad[2, 1] = dict(vars(som)), np.nan
    with pytest.raises(ValueError, match="row 2, column 1"):
        som.partial_fit(bad)
    with pytest.raises(ValueError, match="3 features"):
        som.partial_fit(X[:, :3])
    assert all(vars(som)[name] is value for name, value in before.items())


def test_fit_forgets_a_stream():
    som = new_map().partial_fit(X + 100).fit(X).partial_fit(X[:10])
    assert som.hits_.sum() == pytest.approx(len(X) + 10)


@METHODS
@pytest.mark.parametrize("way", ["warm_start", "few rows", "one class", "all rows"])
def test_going_on_refines_and_does_not_scramble(method, way):
    before, som = (new_map(method=method, init="random", warm_start=True).fit(X) for _ in "ab")
    if way == "warm_start":
        som.fit(X)
    else:
        som.partial_fit({"few rows": X[:3], "one class": X[CLASSES == 0][:100]}.get(way, X))
    assert_as_good(som, before, slack=1.01)
    steps_moved = np.abs(som.winners(X) - before.winners(X)).max(axis=1)
    assert steps_moved.mean() < 1  # About 3 on a scrambled map.


def test_a_fitted_map_makes_room_for_a_new_class():
    som = new_map().fit(X[CLASSES < 3]).partial_fit(X[CLASSES >= 3])
    assert_as_good(som, new_map().fit(X), slack=1.1)


def test_a_warm_start_runs_a_given_schedule_from_the_fitted_weights():
    som = new_map(warm_start=True, n_epochs=3).fit(X)
    expected = new_map(init=som.weights_, n_epochs=3, sigma=(2, 1)).fit(X)
    assert_array_equal(som.set_params(sigma=(2, 1)).fit(X).weights_, expected.weights_)
    with pytest.raises(ValueError, match=r"shape must be \(7, 8\)"):
        som.set_params(shape=(3, 3)).fit(X)


@METHODS
def test_a_callback_stops_training_and_its_checkpoint_resumes(method, tmp_path):
    errors = []

    def checkpoint(som):
        som.save(tmp_path / "map.npz")
        errors.append(som.quantization_error(X))
        assert som.hits_.sum() == pytest.approx(len(X))
        return len(som.history_["sigma"]) == 3

    stopped = new_map(method=method, n_epochs=10, callback=checkpoint).fit(X)
    assert_allclose(stopped.history_["quantization_error"], errors)
    assert_array_equal(stopped.labels_, stopped.predict(X))
    resumed = load(tmp_path / "map.npz")
    assert_array_equal(resumed.weights_, stopped.weights_)
    resumed.set_params(warm_start=True).fit(X)
    assert resumed.history_["sigma"][0] <= stopped.history_["sigma"][-1]
    assert_as_good(resumed, new_map(method=method, n_epochs=10).fit(X))


def test_a_callback_that_only_watches_changes_nothing():
    seen = []
    watched = new_map(callback=seen.append).fit(X)
    assert_array_equal(watched.weights_, new_map().fit(X).weights_)
    assert [len(som.history_["sigma"]) for som in seen] == list(range(1, len(seen) + 1))


@METHODS
@pytest.mark.parametrize("decay", ["exponential", "linear", "inverse"])
def test_early_stopping_still_ends_on_the_final_sigma(method, decay):
    params = {"method": method, "decay": decay, "n_epochs": 100}
    som, full = new_map(tol=0.02, **params).fit(X[:1000]), new_map(**params).fit(X[:1000])
    assert len(som.history_["sigma"]) < 80
    assert som.history_["sigma"][-1] == full.history_["sigma"][-1]
    assert_as_good(som, full, slack=1.1)


def test_early_stopping_at_a_constant_sigma_stops_where_the_error_settles():
    errors = new_map(sigma=1, n_epochs=200, tol=1e-4).fit(X).history_["quantization_error"]
    calm = np.abs(np.diff(errors)) <= 1e-4 * errors[:-1]
    assert np.flatnonzero(calm[1:] & calm[:-1]).tolist() == [len(errors) - 3]


@pytest.mark.parametrize("params", [{"tol": -1}, {"callback": 3}, {"warm_start": "yes"}], ids=str)
def test_a_bad_parameter_is_named(params):
    with pytest.raises(ValueError, match=f"{next(iter(params))} must be"):
        new_map(**params).fit(X)
