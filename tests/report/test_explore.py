"""What `explore` puts in a page, for each kind of model and table."""

import html
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastsom import SOM, SOMClassifier, SOMClusterer, SOMRegressor, TableEncoder, explore
from fastsom.inspection import locate
from fastsom.report import explorer, layers
from tests.report.pages import all_text_of, data_of

RNG = np.random.default_rng(0)
KINDS = np.repeat(["low", "high"], 30)
X = pd.DataFrame(RNG.normal(size=(60, 3)) + 5 * (KINDS == "high")[:, None], columns=list("abc"))
MAP = {"shape": (2, 3), "random_state": 0}


@pytest.fixture(scope="module")
def som():
    return SOM(**MAP).fit(X.to_numpy())


def layers_in(page):
    return {layer["name"]: layer for layer in data_of(page.html)["layers"]}


def cells_in(page):
    rows = data_of(page.html)["rows"]
    return {it["name"]: cells for it, cells in zip(rows["columns"], rows["cells"], strict=True)}


def restored(layer, key):
    return layer["center"] + np.array(layer[key]) * (layer["deviation"] or 1)


@pytest.mark.parametrize(
    ("steps", "y", "result"),
    [
        ([SOM(**MAP)], None, "Distance from the unit"),
        ([StandardScaler(), SOMClusterer(n_clusters=3, **MAP)], None, "Distance from the unit"),
        ([StandardScaler(), PCA(2), SOMClassifier(**MAP)], KINDS, "Predicted class"),
        ([SOMClassifier(supervised=True, **MAP)], KINDS, "Predicted class"),
        ([TableEncoder(), SOMRegressor(**MAP)], X["a"] * 2, "Prediction"),
    ],
)
def test_any_model_gives_its_rows_places_and_its_units_means(steps, y, result):
    model = make_pipeline(*steps).fit(X, y)
    page, places = explore(model, X, label=y), locate(model, X)
    cells, means = cells_in(page), X["b"].groupby(places["unit"]).mean()
    for name in places.columns.drop("distance").drop("prediction", errors="ignore"):
        assert cells[name] == places[name].astype(str).tolist()
    np.testing.assert_array_equal(np.double(cells["distance"]), places["distance"])
    np.testing.assert_allclose(restored(layers_in(page)["b"], "means")[means.index], means, 1e-5)
    assert result in layers_in(page)


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, sparse.csr_array, pl.DataFrame])
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_matrix_of_any_kind_shows_the_units_own_values(som, convert):
    found = layers_in(explore(som, convert(X.to_numpy())))
    layer = found.get("Feature 1") or found["column_1"]
    np.testing.assert_allclose(restored(layer, "weights"), som.weights_[..., 1].ravel(), atol=1e-5)


def test_categories_gaps_and_the_index_come_from_the_users_frame():
    frame = X.assign(kind=KINDS, big=1e12 + X["a"]).set_axis(pd.Index(range(100, 160), name="key"))
    frame.iloc[0], frame.iloc[1, 0] = None, None
    model = make_pipeline(TableEncoder(), SOM(missing="ignore", **MAP)).fit(frame)
    page, units = explore(model, frame), locate(model, frame)["unit"]
    found, cells = layers_in(page), cells_in(page)
    counts = pd.crosstab(frame["kind"], units).reindex(columns=range(6), fill_value=0)
    assert found["kind"]["levels"] == list(counts.index)
    assert found["kind"]["tallies"] == counts.to_numpy().ravel().tolist()
    means = frame["big"].groupby(units).mean()
    np.testing.assert_allclose(restored(found["big"], "means")[means.index], means, 0, 1e-3)
    assert sum(found["a"]["counts"]) == 58
    assert (cells["key"][:2], cells["unit"][0], cells["a"][1]) == (["100", "101"], "", "")


def test_a_nameless_index_is_listed_but_describes_no_cluster():
    page = explore(SOM(**MAP).fit(X), X.iloc[::2])
    assert cells_in(page)["index"][:2] == ["0", "2"]
    assert "index" not in layers_in(page)


def test_texts_are_listed_and_their_terms_colour_the_map(monkeypatch):
    texts = ["cat purrs softly", "cat naps", "dog barks loudly", "dog digs"] * 3
    model = make_pipeline(TfidfVectorizer(), SOM((1, 2), metric="cosine")).fit(texts)
    page = explore(model, texts)
    assert cells_in(page)["text"] == texts
    weights = pd.Series(model[0].transform(texts).toarray()[:, model[0].vocabulary_["cat"]])
    means = weights.groupby(model.predict(texts)).mean()
    np.testing.assert_allclose(restored(layers_in(page)["cat"], "means"), means, 1e-5)
    monkeypatch.setattr(layers, "MOST_LAYERS", 5)
    assert "4 of the 9 columns can colour the map" in explore(model, texts).html


def test_a_column_that_the_pipeline_drops_is_shown_only_if_asked_for():
    frame = X.assign(ssn="078-05-1120", pin=73915824)
    columns = make_column_transformer((StandardScaler(), ["a", "b"]), ("drop", ["ssn"]))
    model = make_pipeline(columns, SOM(**MAP)).fit(frame)
    assert not re.search("078-05-1120|73915824", all_text_of(explore(model, frame).html))
    cells = cells_in(explore(model, frame, ["pin"], "c"))
    assert list(cells)[:5] == ["a", "b", "pin", "c", "unit"]


def test_columns_of_one_name_are_all_kept(som):
    table = pd.DataFrame([["x", 1, 2.5]] * 60, columns=["note", "note", "unit"])
    cells = cells_in(explore(som, X.to_numpy(), table, pd.Series(KINDS, name="note")))
    assert {"x", "1", "2.5", "low"} <= {column[0] for column in list(cells.values())[3:7]}
    assert cells["unit"] == list(map(str, som.labels_))


def test_odd_columns_are_listed_and_colour_the_map_where_they_can(som):
    table = {
        "mixed": [1, "one", None] * 20,
        "lists": [[1], [2]] * 30,
        "nothing": [None] * 60,
        "endless": [np.inf, 1.0, 2.0] * 20,
        "huge": [1e300, -1e300] * 30,
        "day": pd.date_range("2020-01-01", periods=60, tz="Europe/Oslo"),
        "wait": pd.to_timedelta(range(60), "min"),
        "flag": pd.array([True, None, False] * 20),
        "id": pd.array([2**62 + 1, None] * 30),
        "name": pd.Series([f"\ud800{row}" for row in range(60)], dtype=object),
        "rare": pd.arrays.SparseArray([0.0, 1.5] * 30, fill_value=0.0),
    }
    page = explore(som, X.to_numpy(), pd.DataFrame(table))
    assert set(table) - set(layers_in(page)) == {"nothing", "name", "wait"}
    assert layers_in(page)["wait, in seconds"]["center"] == 29.5 * 60
    assert cells_in(page)["id"][:2] == [str(2**62 + 1), ""]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": KINDS[:5]}, "X has 60 rows, but label has 5"),
        ({"label": "kind"}, "label names 'kind'"),
        ({"label": X}, "label must be one column"),
        ({"table": X[:5]}, "X has 60 rows, but table has 5"),
        ({"clusters": [0, 1]}, "must have the map's shape"),
    ],
)
def test_bad_arguments_are_named(som, arguments, message):
    with pytest.raises(ValueError, match=message):
        explore(som, X.to_numpy(), **arguments)


def test_a_page_keeps_to_its_size_and_says_what_it_leaves_out(som, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_BYTES", 300_000)
    monkeypatch.setattr(explorer, "_LEAST_ROOM", 0)
    rows = RNG.normal(size=(20_000, 3))
    table = {name: [RNG.bytes(12).hex() for _ in rows] for name in ("id", "token")}
    page = explore(som, rows, table).html
    data, distances = data_of(page), som.winner_distances(rows)
    held = np.cumsum(data["rows"]["held"])
    assert 250_000 < len(page.encode()) < 302_000
    assert data["rows"]["farthest"] == np.argsort(-distances)[:100].tolist()
    assert set(data["rows"]["farthest"]) | {distances.argmin()} <= set(held)
    assert sum(data["hits"]) == 20_000
    for sentence in (f"holds {len(held):,} of the 20,000", "'id' only if", "found by 'token'."):
        assert sentence in html.unescape(page)


def test_save_replaces_only_a_page(som, tmp_path):
    page, path = explore(som, X.to_numpy()), tmp_path / "page.html"
    explore(som, X.to_numpy()[:5]).save(path)
    page.save(str(path))
    assert path.read_text("utf-8") == page.html
    for content in ("<!doctype html><p>Mine", f"# Notes\n{page.html}"):
        path.write_text(content, "utf-8")
        for name in (path, tmp_path / "new" / ".." / path.name):
            with pytest.raises(FileExistsError, match="would be lost"):
                page.save(name)
        assert path.read_text("utf-8") == content
