from collections import Counter

import dask.array as da
import numba
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import fastsom
from fastsom import SOM, SOMClassifier, SOMRegressor
from fastsom.datasets import load_seeds
from fastsom.estimators.supervised.space import RIDGES, _ridge
from fastsom.estimators.supervised.votes import count_votes

SEEDS, VARIETY = load_seeds(return_X_y=True)
both_ways = pytest.mark.parametrize("supervised", [False, True])


def on_units(kind, units, **params):
    return kind((1, len(units)), init=np.c_[units].astype(float), n_epochs=0, **params)


def mean_accuracy(X, y, n_splits, test_size, **params):
    model = make_pipeline(StandardScaler(), SOMClassifier(random_state=0, **params))
    splits = StratifiedShuffleSplit(n_splits, test_size=test_size, random_state=0)
    return cross_val_score(model, X, y, cv=splits, error_score="raise").mean()


@parametrize_with_checks(
    [kind(supervised=it) for kind in (SOMClassifier, SOMRegressor) for it in (False, True)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_rows", [1, 100])
def test_a_supervised_map_measures_a_few_rows_in_its_own_space(n_rows):
    som = SOMClassifier((5, 5), supervised=True).fit(SEEDS, VARIETY).som_
    table = cdist(som.embed(SEEDS[:n_rows]), som.embed(som.weights_.reshape(25, -1)))
    assert som.predict(SEEDS[:n_rows]).tolist() == table.argmin(axis=1).tolist()
    np.testing.assert_allclose(som.winner_distances(SEEDS[:n_rows]), table.min(axis=1))


def test_parameters_are_the_maps_and_one_more():
    assert SOMClassifier().get_params() == SOM().get_params() | {"supervised": False}
    with pytest.raises(TypeError, match="sigmas"):
        SOMRegressor(sigmas=1)


@pytest.mark.parametrize("y", [[7, 7, 3], ["7", "7", "3"]])
def test_the_vote_is_the_most_frequent_class(y):
    model = SOMClassifier((1, 1)).fit([[0], [1], [2]], y)
    assert model.predict([[2]]).tolist() == [y[0]]
    np.testing.assert_allclose(model.predict_proba([[2]]), [[1 / 3, 2 / 3]])


@pytest.mark.parametrize("neighbor", ["a", "b"])
def test_the_units_around_settle_a_tied_vote(neighbor):
    model = on_units(SOMClassifier, [0, 5]).fit([[0], [0], [5]], ["a", "b", neighbor])
    assert model.predict([[0]]).tolist() == [neighbor]
    assert model.classes_[model.predict_proba([[0]]).argmax()] == neighbor
    plain = count_votes(model.som_, np.array([0, 1, "ab".index(neighbor)]), np.ones(3)).answers[0]
    assert model.classes_[plain.argmax()] == neighbor
    np.testing.assert_allclose(plain, [0.5, 0.5], rtol=1e-15)


def test_sample_weights_count_in_the_vote():
    X, weights = [[0], [1], [2]], [1, 1, 6]
    assert SOMClassifier((1, 1)).fit(X, [7, 7, 3], weights).unit_labels_.tolist() == [[3]]
    assert SOMRegressor((1, 1)).fit(X, [7, 7, 3], weights).unit_labels_.tolist() == [[4]]


def test_a_unit_without_rows_borrows_from_the_nearest_in_data_space():
    model = on_units(SOMClassifier, [0, 10, 4]).fit([[0], [10]], ["a", "b"])
    assert model.unit_labels_.tolist() == [["a", "b", "a"]]
    assert model.predict([[6]]).tolist() == ["a"]


@pytest.mark.parametrize(
    "form",
    [list, np.array, sparse.coo_array, da.array, lambda rows: pd.DataFrame(rows, columns=["x"])],
)
def test_the_row_decides_between_two_equally_near_lenders(form):
    model = on_units(SOMClassifier, [0, 5, 10]).fit(form([[0], [10]]), ["a", "b"])
    assert model.predict(form([[0], [6], [4]])).tolist() == ["a", "b", "a"]
    np.testing.assert_array_equal(model.predict_proba(form([[6]])), model.unit_shares_[:, 2])


@both_ways
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_answers_match_a_slow_count(supervised, metric):
    settings = {"shape": (9, 12), "metric": metric, "supervised": supervised, "random_state": 0}
    X, y, queries = SEEDS[::2], VARIETY[::2], SEEDS[1::2]
    classifier = SOMClassifier(**settings).fit(X, y)
    regressor = SOMRegressor(**settings).fit(X, X[:, :2])
    for model in (classifier, regressor):
        embed = model.som_.embed if supervised else np.asarray
        units = embed(model.som_.weights_.reshape(-1, 7))
        won = cdist(embed(X), units, metric).argmin(axis=1)
        lenders = won[cdist(units, units[won], metric).argmin(axis=1)]
        winners = cdist(embed(queries), units, metric).argmin(axis=1)
        np.testing.assert_array_equal(model.som_.predict(queries), winners)
        if model is classifier:
            counts = [Counter(y[won == unit]) for unit in lenders[winners]]
            shares = [[count[label] / count.total() for label in range(3)] for count in counts]
            plain = count_votes(model.som_, y, np.ones(len(y))).answers
            np.testing.assert_allclose(plain[winners], shares)
            pooled = model.unit_shares_.reshape(-1, 3)[lenders[winners]]
            np.testing.assert_array_equal(model.predict_proba(queries), pooled)
        else:
            means = [X[won == unit, :2].mean(axis=0) for unit in lenders[winners]]
            np.testing.assert_allclose(model.predict(queries), means)
        cells = tuple(model.som_.winners(queries).T)
        np.testing.assert_array_equal(model.predict(queries), model.unit_labels_[cells])


def test_labels_do_not_shape_the_map_unless_asked():
    weights = SOMClassifier(random_state=0).fit(SEEDS, VARIETY).som_.weights_
    np.testing.assert_array_equal(weights, SOM(sigma="narrow", random_state=0).fit(SEEDS).weights_)


@pytest.mark.parametrize(("supervised", "least"), [(False, 0.89), (True, 0.95)])
def test_accuracy_on_seeds(supervised, least):
    assert mean_accuracy(SEEDS, VARIETY, 100, 60, supervised=supervised) >= least


@pytest.mark.parametrize(
    ("data", "supervised", "least"),
    [
        (load_wine(return_X_y=True), False, 0.92),
        (load_wine(return_X_y=True), True, 0.96),
        (load_digits(return_X_y=True), False, 0.92),
        (load_digits(return_X_y=True), True, 0.95),
        (make_circles(400, noise=0.1, factor=0.4, random_state=0), True, 0.97),
    ],
    ids=["wine", "wine supervised", "digits", "digits supervised", "no straight border"],
)
def test_accuracy_elsewhere(data, supervised, least):
    assert mean_accuracy(*data, 3000 // len(data[1]) + 1, 0.3, supervised=supervised) >= least


def test_supervision_finds_the_signal_among_louder_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 10)) * np.r_[1, np.full(9, 30)]
    y = np.tanh(X[:, 0])
    plain, shaped = (
        SOMRegressor(supervised=it).fit(X[:500], y[:500]).score(X[500:], y[500:])
        for it in (False, True)
    )
    assert plain < 0.1 and shaped > 0.95


def test_supervised_units_are_in_input_units():
    som = SOMClassifier(supervised=True).fit(SEEDS, VARIETY).som_
    misses = (som.weights_[tuple(som.winners(SEEDS).T)] - SEEDS) / SEEDS.std(axis=0)
    assert np.sqrt(np.square(misses).mean(axis=0)).mean() < 0.7
    assert (som.weights_ >= SEEDS.min(axis=0) - 1e-9).all()
    start = SEEDS[:6].reshape(2, 3, 7)
    kept = SOMClassifier(init=start, n_epochs=0, supervised=True).fit(SEEDS, VARIETY)
    np.testing.assert_allclose(kept.som_.weights_, start)


@both_ways
def test_callback_and_warm_start(supervised):
    seen = []
    model = SOMClassifier((3, 4), n_epochs=3, callback=seen.append, supervised=supervised)
    weights = model.fit(SEEDS, VARIETY).som_.weights_
    assert [som.hits(SEEDS).sum() for som in seen] == [len(SEEDS)] * 3
    assert not np.allclose(seen[0].weights_, weights)
    model.set_params(warm_start=True, n_epochs=0).fit(SEEDS[::2], VARIETY[::2])
    np.testing.assert_allclose(model.som_.weights_, weights)


def test_a_supervised_map_measures_in_its_learnt_space():
    som = SOMClassifier((4, 5), supervised=True).fit(SEEDS, VARIETY).som_
    plain = SOM.from_weights(som.embed(som.weights_.reshape(20, 7)).reshape(4, 5, -1))
    plain.hits_ = plain.hits(som.embed(SEEDS))
    np.testing.assert_array_equal(som.hits(), plain.hits_)
    np.testing.assert_array_equal(som.cluster(3), plain.cluster(3))
    np.testing.assert_allclose(som.u_matrix(), plain.u_matrix())
    for name in ("transform", "winner_distances", "quantization_error", "topographic_error"):
        expected = getattr(plain, name)(som.embed(SEEDS))
        np.testing.assert_allclose(getattr(som, name)(SEEDS), expected)


@pytest.mark.parametrize("shape", [(30, 4), (10, 25)])
def test_held_out_scores_match_refitting_without_each_row(shape):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=shape), rng.uniform(0.5, 2, shape[0])
    Y = X[:, :2] + rng.normal(size=(len(X), 2))
    X, Y = (it - np.average(it, axis=0, weights=weights) for it in (X, Y))

    def refit(weights, penalty):
        x, y = (it - np.average(it, axis=0, weights=weights) for it in (X, Y))
        gram = x.T * weights @ x + penalty * np.eye(shape[1])
        slopes = np.linalg.solve(gram, x.T * weights @ y)
        return slopes, x @ slopes

    slopes, held_out = _ridge(X, Y, weights)
    penalty = min(RIDGES * weights.sum(), key=lambda it: abs(refit(weights, it)[0] - slopes).max())
    expected = [refit(weights * (np.arange(len(X)) != i), penalty)[1][i] for i in range(len(X))]
    np.testing.assert_allclose(held_out, expected, atol=1e-7)


@both_ways
@pytest.mark.filterwarnings("error")
def test_missing_values(supervised):
    X = np.where(np.random.default_rng(0).random(SEEDS.shape) < 0.1, np.nan, SEEDS)
    X[0] = np.nan
    model = SOMClassifier(missing="ignore", supervised=supervised).fit(X, VARIETY)
    assert model.score(X, VARIETY) > 0.85
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[1 / 3] * 3])
    expected = np.where(np.isnan(X), model.som_.weights_[tuple(model.som_.winners(X).T)], X)
    np.testing.assert_allclose(model.som_.impute(X)[1:], expected[1:])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0, 2.0]], [1]),
        ([[0.1, 0.1]] * 4, [1, 1, 1, 1]),
        ([[0.0], [1.0], [2.0], [3.0]], [1, 1, 1, 1]),
        ([[0, 0.1]] * 3 + [[1, 0.1]] * 3, [0, 0, 0, 1, 1, 1]),
        (np.c_[[0, 0, 0, 1, 1, 1], range(6)], [0, 0, 0, 1, 1, 1]),
        (np.c_[[0, 1, 2, 7, 8, 9]] * 1e-150, [0, 0, 0, 1, 1, 1]),
        (np.float32([[0], [1], [2], [7], [8], [9]]) + 1e6, [0, 0, 0, 1, 1, 1]),
    ],
)
@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor])
def test_supervision_on_degenerate_data(kind, X, y):
    model = kind(supervised=True).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y)
    assert model.som_.weights_.dtype == np.result_type(np.asarray(X), np.float32)


@both_ways
@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor])
def test_bad_input_is_named_and_the_model_kept(kind, supervised):
    model = kind((2, 2), supervised=supervised).fit(SEEDS, VARIETY)
    before, X = model.predict(SEEDS), SEEDS.copy()
    X[2, 1] = np.nan
    for attempt, message in [
        (lambda: model.fit(X, VARIETY), "row 2, column 1"),
        (lambda: model.predict(X), "row 2, column 1"),
        (lambda: model.fit(SEEDS[:3], [0, 1, None]), "y has a missing value .* row 2"),
        (lambda: model.fit(SEEDS[:, :3], [0, 1]), "X has 210 rows, but y has 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()
    np.testing.assert_array_equal(model.predict(SEEDS), before)


@both_ways
@pytest.mark.filterwarnings("error::UserWarning")
def test_save_and_load(supervised, tmp_path):
    X, y = pd.DataFrame(SEEDS, columns=list("abcdefg")), pd.Series(VARIETY).astype(str)
    model = SOMClassifier(supervised=supervised).fit(X, y)
    model.save(tmp_path / "model.npz")
    loaded = fastsom.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize("factor", [2.0**-570, 2.0**530])
def test_supervision_gives_the_same_accuracy_at_any_scale(factor):
    scores = [
        SOMClassifier(supervised=True).fit(X, VARIETY).score(X, VARIETY)
        for X in (SEEDS, SEEDS * factor)
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.02)


@pytest.mark.parametrize("dtype", [str, object])
def test_text_classes_are_sorted_and_keep_their_type(dtype):
    y = np.array(["pear", "fig", "pear", "apple"], dtype)
    model = on_units(SOMClassifier, [0, 1, 2, 3]).fit(np.c_[0:4], y)
    assert model.classes_.tolist() == ["apple", "fig", "pear"]
    np.testing.assert_array_equal(model.predict(np.c_[0:4]), y, strict=True)


@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor])
def test_supervision_gives_the_same_bits_on_any_blas_threads(kind):
    X, y = load_digits(return_X_y=True)
    found = []
    for threads in 1, 2:
        with threadpool_limits(threads, "blas"):
            som = kind((6, 6), supervised=True, random_state=0).fit(X, y).som_
            found.append([som.weights_, som.embed(X)])
    np.testing.assert_equal(*found)


@numba.njit
def city_blocks(x, w):
    return np.abs(x - w).sum()


@both_ways
def test_a_function_is_a_metric_like_any_other(supervised):
    named, own = (
        SOMClassifier((5, 8), metric=it, supervised=supervised, random_state=0).fit(SEEDS, VARIETY)
        for it in ("manhattan", city_blocks)
    )
    np.testing.assert_allclose(own.predict_proba(SEEDS), named.predict_proba(SEEDS))


@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor])
@pytest.mark.parametrize(("shape", "end"), [((5, 5), 0.25), ((10, 10), 0.5)])
def test_sigma_ends_narrow_unless_it_is_given(kind, shape, end):
    assert kind(shape).fit(SEEDS, VARIETY).som_.history_["sigma"][-1] == end
    assert kind(shape, sigma=(3, 1)).fit(SEEDS, VARIETY).som_.history_["sigma"][-1] == 1
