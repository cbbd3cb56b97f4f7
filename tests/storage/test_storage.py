"""Saved models: they come back whole, a failed save harms nothing, and bad files are named."""

import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

import fastsom
from fastsom import SOM
from fastsom.storage import ModelFileError
from tests.storage.models import MODELS, SEEDS, X, fitted, outputs


@pytest.fixture
def saved(tmp_path):
    fitted("som").save(tmp_path / "map.npz")
    return tmp_path / "map.npz"


def rewrite(path, **entries):
    with np.load(path) as archive:
        entries = dict(archive) | entries
    np.savez(path, **entries)


def edit_description(path, old, new):
    with np.load(path) as archive:
        text = archive["model"].item().decode()
    assert old in text
    rewrite(path, model=np.bytes_(text.replace(old, new)))


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_gives_the_same_bits(tmp_path, name):
    model = fitted(name)
    fastsom.save(model, tmp_path / "model")
    loaded = fastsom.load(tmp_path / "model")
    assert repr(clone(loaded)) == repr(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.feature_names_in_.tolist() == list(X)
    np.testing.assert_equal(outputs(loaded), outputs(model))


@pytest.mark.parametrize("seed", [3, np.random.RandomState(3), np.random.default_rng(3)])
def test_training_goes_on_after_loading_as_if_never_stopped(tmp_path, seed):
    rows = X.to_numpy(np.float32)
    som = SOM((2, 2), method="online", init=rows[:4], random_state=seed, warm_start=True).fit(rows)
    som.save(tmp_path / "map.npz")
    loaded = fastsom.load(tmp_path / "map.npz")
    assert loaded.weights_.dtype == np.float32
    np.testing.assert_array_equal(loaded.fit(rows).weights_, som.fit(rows).weights_)


def test_a_callback_is_left_behind(tmp_path):
    fitted("som").set_params(callback=print).save(tmp_path / "map.npz")
    assert fastsom.load(tmp_path / "map.npz").callback is None


def test_numpy_alone_reads_the_weights(saved):
    with np.load(saved, allow_pickle=False) as archive:
        entries = dict(archive)
    assert entries["format_version"] == 2
    np.testing.assert_array_equal(entries["model.weights_"], fitted("som").weights_)


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, monkeypatch, fault):
    def fail(file, **_):
        file.write(b"half a model")
        raise fault

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(fault):
        fitted("som").save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_saving_through_a_link_keeps_the_link_and_the_permissions(saved):
    link = saved.with_name("link.npz")
    link.symlink_to(saved)
    saved.chmod(0o600)
    SOM.from_weights([[[5.0]]]).save(link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600
    assert fastsom.load(saved).weights_.tolist() == [[[5.0]]]


def test_what_cannot_be_saved_is_refused(saved):
    with pytest.raises(NotFittedError):
        SOM().save(saved)
    with pytest.raises(TypeError, match="cannot hold a PCA"):
        fastsom.save(PCA().fit(X), saved)


def test_a_file_cut_short_anywhere_is_called_so(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 97):
        saved.write_bytes(whole[:length])
        with pytest.raises(ModelFileError, match="truncated or damaged"):
            fastsom.load(saved)


def test_a_changed_weight_is_noticed(saved):
    weights = fastsom.load(saved).weights_.tobytes()
    saved.write_bytes(saved.read_bytes().replace(weights, weights[::-1]))
    with pytest.raises(ModelFileError, match="damaged"):
        fastsom.load(saved)


def test_foreign_and_newer_files_are_called_so(saved):
    rewrite(saved, format_version=3)
    with pytest.raises(ModelFileError, match=r"version 3, newer.*upgrade"):
        fastsom.load(saved)
    np.savez(saved, weights=np.zeros(3))
    for path in (saved, SEEDS.filename):
        with pytest.raises(ModelFileError, match="not a fastsom model"):
            fastsom.load(path)


def test_loading_neither_unpickles_nor_builds_other_classes(saved):
    description = {"estimator": "PCA", "parameters": {}, "fitted": {}}
    rewrite(saved, model=json.dumps(description))
    with pytest.raises(ModelFileError, match="cannot hold a PCA"):
        fastsom.load(saved)
    rewrite(saved, model=np.array([description]))
    with pytest.raises(ModelFileError, match="allow_pickle"):
        fastsom.load(saved)


def test_a_function_is_refused_by_name(saved):
    with pytest.raises(TypeError, match=r"model\.metric is a function.*pickle"):
        fitted("som").set_params(metric=lambda x, w: 0.0).save(saved)


def test_a_shape_edited_in_place_is_noticed(saved):
    # The array must be larger than what zipfile reads ahead.
    SOM.from_weights(np.ones((30, 30, 7))).save(saved)
    saved.write_bytes(saved.read_bytes().replace(b"(30, 30, 7)", b"(20, 30, 7)"))
    with pytest.raises(ModelFileError, match=r"checksum of model\.weights_"):
        fastsom.load(saved)


@pytest.mark.parametrize("name", MODELS)
def test_arrays_that_disagree_are_noticed_whatever_the_checksums(tmp_path, name):
    path = tmp_path / "model.npz"
    fastsom.save(fitted(name), path)
    with np.load(path) as archive:
        whole = dict(archive)
    records = "history|histories|mixture_|overlap_groups_|[.]labels_|centers[.]|columns"
    shaped = [key for key, array in whole.items() if array.ndim and not re.search(records, key)]
    assert shaped
    for key in shaped:
        np.savez(path, **whole | {key: whole[key][:-1]})
        with pytest.raises(ModelFileError, match="must have the shape"):
            fastsom.load(path)


def test_state_that_is_lacking_or_unknown_is_noticed(saved):
    edit_description(saved, '"hits_":', '"unit_clusters_":')
    with pytest.raises(ModelFileError, match="lacks hits_"):
        fastsom.load(saved)
    edit_description(saved, '"unit_clusters_":', '"predict":')
    with pytest.raises(ModelFileError, match="has no predict"):
        fastsom.load(saved)


def test_a_model_that_could_not_be_loaded_is_not_saved(saved):
    som = fitted("som")
    som.unit_labels_ = np.array(["a", "b"])
    with pytest.raises(ValueError, match=r"unit_labels_ must have the shape \(rows=2, cols=3\)"):
        som.save(saved)


@pytest.mark.parametrize("refit", ["fit", "partial_fit"])
def test_notes_on_a_map_are_saved_and_training_drops_them(saved, refit):
    som = fitted("som")
    notes = {
        "unit_labels_": np.array([list("abc"), list("def")]),
        "unit_clusters_": np.eye(2, 3, dtype=int),
        "metadata_": {"columns": [{"name": "długość", "position": 2}], "limit": np.inf},
    }
    vars(som).update(notes)
    som.save(saved)
    loaded = fastsom.load(saved)
    np.testing.assert_equal({name: getattr(loaded, name) for name in notes}, notes)
    assert not notes.keys() & vars(getattr(loaded, refit)(X)).keys()


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["a", "b"]),
        pd.Index([1, "a", None, (2, 3)], dtype=object),
        pd.Index([1, None], dtype="Int64"),
        pd.CategoricalIndex(["b", "a"], ["b", "c", "a"], ordered=True),
        pd.cut([1, 5], 2).categories,
        pd.period_range("2020-01", periods=2, freq="M"),
        pd.to_datetime(["2020-01-01", "2020-07-01"]),
        pd.to_datetime(["2020-01-01", "2020-07-01"]).tz_localize("Europe/Oslo"),
    ],
)
def test_pandas_values_come_back_with_their_types(saved, index):
    som = fitted("som")
    som.metadata_ = {"index": index, "dtype": index.dtype}
    som.save(saved)
    loaded = fastsom.load(saved).metadata_
    pd.testing.assert_index_equal(loaded["index"], index)
    assert loaded["dtype"] == index.dtype


def test_requests_and_the_output_format_are_saved(saved):
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        som = SOM((2, 2)).set_fit_request(sample_weight="counts")
        model = make_pipeline(scaler, som).set_output(transform="pandas")
        fastsom.save(model.fit(X, counts=np.full(len(X), 2)), saved)
    loaded = fastsom.load(saved)
    with config_context(enable_metadata_routing=True):
        pd.testing.assert_frame_equal(loaded.transform(X), model.transform(X))
        assert loaded.fit(X, counts=np.full(len(X), 3))[-1].hits_.sum() == 3 * len(X)


def test_an_option_of_a_later_scikit_learn_matters_only_if_it_is_on(saved):
    scaler = MaxAbsScaler().fit(X)
    fastsom.save(scaler, saved)
    edit_description(saved, '"copy":', '"later": false, "copy":')
    np.testing.assert_array_equal(fastsom.load(saved).transform(X), scaler.transform(X))
    edit_description(saved, '"later": false', '"later": true')
    with pytest.raises(ModelFileError, match=r"newer scikit-learn, for MaxAbsScaler\(later=True"):
        fastsom.load(saved)


@pytest.mark.parametrize("name", MODELS)
def test_no_training_row_is_saved(tmp_path, name):
    rows = SEEDS.data.astype(np.float32)
    fastsom.save(fitted(name, slice(None), np.float32), tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as archive:
        tables = [it.reshape(-1, 7) for it in archive.values() if it.shape[-1:] == (7,)]
    for table in tables:
        assert not np.isclose(table[:, None], rows, rtol=1e-6).all(axis=2).any()
