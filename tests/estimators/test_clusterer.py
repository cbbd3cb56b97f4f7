import dask.array as da
import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from scipy.cluster import hierarchy
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.clusters.kinds import generate
from fastsom import SOM, SOMClassifier, SOMClusterer, load
from fastsom.estimators.clustering.normality import _anderson_darling
from fastsom.kernels.metrics import METRICS

LINKAGES = ["auto", "ward", "average", "graph"]
X, BLOB = make_blobs(400, centers=12 * np.eye(4, 6), random_state=0)


def agreement(labels, truth=BLOB):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


@numba.njit
def cubic(x, w):
    total = 0.0
    for j in range(len(x)):
        total += abs(x[j] - w[j]) ** 3
    return total ** (1 / 3)


@parametrize_with_checks([SOMClusterer(), SOMClusterer(linkage="average", missing="ignore")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("n_clusters", ["auto", 4])
def test_the_attributes_agree_with_the_map(linkage, n_clusters):
    model = SOMClusterer(n_clusters=n_clusters, linkage=linkage).fit(X)
    assert model.n_clusters_ == 4 and agreement(model.labels_) == 1
    assert list(dict.fromkeys(model.unit_labels_.ravel())) == [0, 1, 2, 3]
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.som_.cluster(n_clusters, X=X, linkage=linkage), model.unit_labels_)


@pytest.mark.parametrize(
    "kind",
    ["moons", "shell", "mixed shapes", "unequal sizes", "nested", "30 groups, 10 features"],
)
def test_the_default_finds_groups_of_many_kinds(kind):
    sets = (generate(kind, seed) for seed in (7, 8, 9))
    scores = [agreement(SOMClusterer(random_state=0).fit_predict(X), truth) for X, truth in sets]
    assert np.mean(scores) > 0.93


@pytest.mark.parametrize(("kind", "count"), [("like Spiral", 3), ("like Chameleon, bands", 6)])
def test_thin_and_long_groups_stay_whole(kind, count):
    rows, truth = generate(kind, 1)
    labels = SOMClusterer(n_clusters=count, random_state=0).fit_predict(rows)
    assert agreement(labels, truth) > 0.9


def test_more_than_64_groups_are_found():
    rows, truth = make_blobs(4000, centers=10 * np.indices((9, 9)).reshape(2, -1).T, random_state=0)
    model = SOMClusterer(random_state=0).fit(rows)
    assert model.n_clusters_ == 81 and agreement(model.labels_, truth) > 0.95


def test_a_hundred_groups_that_touch_are_found():
    rows, truth = make_blobs(
        15_000, centers=5.5 * np.indices((10, 10)).reshape(2, -1).T, random_state=0
    )
    model = SOMClusterer(random_state=0).fit(rows)
    assert model.n_clusters_ in range(95, 106) and agreement(model.labels_, truth) > 0.85


@pytest.mark.parametrize(("n_rows", "n_features"), [(150, 2), (700, 1), (2000, 40), (50_000, 5)])
def test_one_normal_cloud_is_one_cluster(n_rows, n_features):
    random = np.random.default_rng(0)
    rows = random.normal(5, 1, (n_rows, n_features)) @ random.normal(size=(n_features,) * 2)
    model = SOMClusterer(random_state=0).fit(rows)
    assert model.n_clusters_ == 1
    assert model.som_.cluster(3, X=rows).max() == 2


@pytest.mark.parametrize(("sizes", "gap"), [([1000, 1000], 3.5), ([3000, 30], 9), ([5, 5], 20)])
def test_a_close_or_rare_or_tiny_group_is_no_part_of_one_cloud(sizes, gap):
    rows, truth = make_blobs(sizes, centers=[[0, 0], [gap, 0]], random_state=0)
    assert agreement(SOMClusterer(random_state=0).fit_predict(rows), truth) > 0.75


def test_the_statistic_of_normality_is_scipys_for_equal_weights():
    values = np.random.default_rng(0).gamma(5, size=200)
    expected = stats.goodness_of_fit(stats.norm, values, n_mc_samples=1).statistic
    assert _anderson_darling(values, np.full(200, 1 / 200)) == pytest.approx(expected, rel=0.02)


def test_spirals_are_not_taken_for_a_normal_cloud():
    assert SOMClusterer(random_state=0).fit(generate("like Spiral", 1)[0]).n_clusters_ == 3


@pytest.mark.parametrize(
    ("given", "same"),
    [
        ({}, {"shape": "fine"}),
        ({"shape": (2, 4)}, {"shape": (2, 4), "sigma": "narrow"}),
        ({"shape": (2, 4), "sigma": 1}, {"shape": (2, 4), "sigma": 1}),
        ({"shape": (3, 4)}, {"shape": (3, 4)}),
        ({"linkage": "ward"}, {}),
    ],
)
def test_the_map_is_fine_or_if_crowded_narrow(given, same):
    assert_array_equal(SOMClusterer(**given).fit(X).som_.weights_, SOM(**same).fit(X).weights_)


@pytest.mark.parametrize(
    ("n_rows", "n_units"), [(200, 100), (900, 300), (20_000, 1000), (90_000, 1500)]
)
def test_a_fine_map_has_twice_the_units_up_to_a_thousand(n_rows, n_units):
    som = SOM("fine", n_epochs=0).fit(np.random.default_rng(0).random((n_rows, 2)))
    assert som.grid_.n_units == pytest.approx(n_units, rel=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_cutting_one_of_two_groups_does_not_pay(seed):
    rows, truth = make_blobs(4000, centers=[[0, 0], [5, 0]], random_state=seed)
    model = SOMClusterer(random_state=0).fit(rows)
    assert model.n_clusters_ == 2 and agreement(model.labels_, truth) > 0.95


def test_spare_clusters_go_to_outliers_and_leave_large_groups_whole():
    rows, truth = make_blobs([4000, 2000, 500], 5, center_box=(-20, 20), random_state=0)
    far = np.repeat(np.eye(3, 5) * 80, 10, axis=0) + rows[:30] / 20
    labels = SOMClusterer((10, 10), n_clusters=6, random_state=0).fit_predict(np.r_[rows, far])
    assert agreement(labels[: len(rows)], truth) > 0.99


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_average_linkage_is_scipys_on_the_means_of_the_units(metric):
    rows = load_iris().data
    som = SOM((6, 5), metric=metric).fit(rows)
    units = np.unique(som.labels_)
    means = [rows[som.labels_ == unit].mean(axis=0) for unit in units]
    tree = hierarchy.linkage(means, "average", metric.replace("manhattan", "cityblock"))
    for count in 2, 5, 11:
        labels = som.cluster(count, X=rows, linkage="average").take(units)
        assert agreement(labels, hierarchy.fcluster(tree, count, "maxclust")) == 1


@pytest.mark.parametrize("metric", [*METRICS, cubic])
def test_every_metric_works(metric):
    assert agreement(SOMClusterer(metric=metric).fit_predict(X)) == 1


def test_only_directions_count_under_the_cosine():
    lengths = np.random.default_rng(0).lognormal(size=(len(X), 1))
    assert agreement(SOMClusterer(metric="cosine").fit_predict(X * lengths)) == 1


@pytest.mark.parametrize("form", [sparse.csr_array, lambda rows: da.from_array(rows, (90, -1))])
def test_sparse_and_chunked_rows(form):
    model = SOMClusterer().fit(form(X))
    assert agreement(np.asarray(model.labels_)) == 1
    assert_array_equal(model.predict(form(X)), model.predict(X))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_row_with_nothing_observed_has_no_cluster(linkage):
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    gappy[7] = gappy[:, 5] = np.nan
    model = SOMClusterer(n_clusters=4, linkage=linkage, missing="ignore").fit(gappy)
    assert np.flatnonzero(model.labels_ < 0).tolist() == [7]
    assert_array_equal(model.predict(gappy), model.labels_)
    assert agreement(model.labels_) > 0.9


def test_weights_are_copies_and_their_scale_does_not_matter():
    rows = load_iris().data
    som, weights = SOM().fit(rows), np.random.default_rng(0).integers(0, 4, len(rows))
    expected = som.cluster(X=rows.repeat(weights, axis=0))
    for scale in 1, 1e-30, 1e30:
        assert_array_equal(som.cluster(X=rows, sample_weight=weights * scale), expected)


def test_rows_without_weight_make_no_cluster():
    assert SOMClusterer().fit(X, sample_weight=BLOB != 2).n_clusters_ == 3


@pytest.mark.parametrize(
    ("scale", "dtype"), [(1e-150, float), (1e150, float), (1e-25, "f4"), (1e25, "f4")]
)
def test_the_scale_of_the_rows_does_not_matter(scale, dtype):
    assert agreement(SOMClusterer().fit_predict((X * scale).astype(dtype))) == 1


def test_many_sorted_rows_on_many_units_with_any_number_of_threads():
    rows, truth = make_blobs([40_000, 9000, 3000, 400], 5, shuffle=False, random_state=1)
    one, two = (SOMClusterer((40, 40), random_state=0, n_jobs=n).fit(rows) for n in (1, 2))
    assert one.n_clusters_ == 4 and agreement(one.labels_, truth) > 0.99
    assert_array_equal(one.unit_labels_, two.unit_labels_)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_any_number_up_to_that_of_the_units_is_met(linkage):
    som = SOM((3, 4)).fit(X)
    for count in range(1, 13):
        assert np.unique(som.cluster(count, X=X, linkage=linkage)).tolist() == [*range(count)]


def test_equal_rows_are_one_cluster():
    assert SOMClusterer().fit(np.ones((20, 3))).n_clusters_ == 1


def test_a_supervised_map_is_clustered_in_its_own_space():
    som = SOMClassifier(supervised=True).fit(X, BLOB).som_
    assert agreement(som.cluster(4, X=X).take(som.labels_)) == 1


def test_a_saved_model_gives_new_rows_their_clusters(tmp_path):
    model = SOMClusterer().fit(X[::2])
    model.save(tmp_path / "model.npz")
    assert_array_equal(load(tmp_path / "model.npz").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"linkage": "single"}, "linkage must be one of 'auto', 'ward'"),
        ({"linkage": "graph"}, "linkage='graph' needs the rows"),
        ({"sample_weight": [1]}, "sample_weight needs the rows"),
        ({"n_clusters": 5, "X": X}, "a whole number from 1 to 4"),
        ({"X": X * np.nan}, "no row with an observed value"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        SOM((2, 2), missing="ignore").fit(X).cluster(**arguments)
