"""Categories, weights and transforms; clusters and far rows; gaps; and several files."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

import fastsom
from tests.cli.running import run, table

RANDOM = np.random.default_rng(0)
GROUP = np.arange(120) % 3
SHOPS = pd.DataFrame(
    {
        "name": [f"shop {n}" for n in range(120)],
        "area": (RANDOM.normal(size=120) + 20 * GROUP + 10).round(2),
        "sales": np.exp(RANDOM.normal(size=120) / 9 + 2 * GROUP).round(2),
        "city": np.array(["Oslo", "None", "Rome, IT"])[GROUP],
        "open": GROUP == 1,
        "since": np.array(["2020-01-02", "2021-03-04"])[np.arange(120) % 2],
        "class": RANDOM.choice(["a", "b"], 120),
    }
)


@pytest.fixture(autouse=True)
def shops(folder):
    SHOPS.to_csv("shops.csv", index=False)


def features(arguments):
    return [it["name"] for it in json.loads(run(f"describe {arguments} --json").stdout)["features"]]


def cells(name):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_categories_are_offered_and_used_when_asked_for_or_alone():
    assert (
        "city, open: categories; --categories would add 2 columns"
        in run("describe shops.csv").stdout
    )
    assert features("shops.csv") == ["area", "sales"]
    assert features("shops.csv --categories") == ["area", "sales", "city", "open"]
    assert features("shops.csv --columns open,area,since") == ["open", "area", "since"]
    assert features("shops.csv --columns sales --categories") == ["sales", "city", "open"]
    assert features("shops.csv --drop area,sales") == ["city", "open"]
    assert (
        "'name') has 120 different" in run("describe shops.csv --columns name", fails=True).stderr
    )
    assert "holds categories" in run("normalize shops.csv --columns city", fails=True).stderr


def test_the_model_keeps_levels_weights_and_transforms():
    options = "--categories --weight area,open=4,city=0.25 --transform sales=log1p --scale robust"
    run(f"train shops.csv {options} --shape 3x3 -o map.npz")
    model = fastsom.load("map.npz")

    def robust(values):
        return (values - values.median()) / (values.quantile(0.75) - values.quantile(0.25))

    levels = pd.get_dummies(SHOPS["city"]).to_numpy() - 1 / 3
    flag = (SHOPS["open"] - 1 / 3) / np.sqrt(2 / 9)
    expected = np.c_[
        2 * robust(SHOPS["area"]),
        robust(np.log1p(SHOPS["sales"])),
        levels / np.sqrt(8 / 3),
        2 * flag,
    ]
    np.testing.assert_allclose(model[0].transform(SHOPS), expected, atol=1e-12)
    units = model[-1].labels_.tolist()
    assert model.predict(SHOPS).tolist() == units
    SHOPS.iloc[:, ::-1].to_parquet("shops.parquet")
    SHOPS.assign(open=SHOPS["open"].astype(int)).to_csv("coded.csv")
    for name in "shops.csv", "shops.parquet", "coded.csv":
        assert table(f"predict map.npz {name}")["unit"].tolist() == units


def test_released_options_give_a_scaler_that_takes_arrays():
    run("train shops.csv --clusters 3 -o map.npz")
    model = fastsom.load("map.npz")
    assert [type(step) for step in model] == [StandardScaler, fastsom.SOM]
    with pytest.warns(UserWarning, match="feature names"):
        units = model.predict(SHOPS[["area", "sales"]].to_numpy())
    assert units.tolist() == model[-1].labels_.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--weight area", "age=2"),
        ("--weight 2", "age=2"),
        ("--weight area=0", "above 0"),
        ("--weight city=2", "'city', which is not a feature"),
        ("--transform arcsinh", "arcsinh:5"),
        ("--categories --transform city=log1p", "does not hold numbers"),
        ("--clusters 1000", "clusters"),
        ("shops.csv", "twice"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    assert message in run(f"train shops.csv {options} -o map.npz", fails=True).stderr


def test_unseen_levels_are_noted_and_changed_types_refused():
    run("train shops.csv --categories --shape 1x3 -o map.npz")
    header = "area,sales,city,open\n"
    Path("new.csv").write_text(header + "10,1,Bern,FALSE\n10,1,OSLO,false\n")
    assert "such as 'Bern', in 1 of" in run("predict map.npz new.csv").stderr
    assert table("predict map.npz new.csv")["unit"].nunique() == 1
    for row, cell in ("10,1,7,True", "7"), ("10,1,Oslo,maybe", "maybe"), ("big,1,Oslo,True", "big"):
        Path("new.csv").write_text(f"{header}{row}\n")
        assert f"'{cell}'" in run("predict map.npz new.csv", fails=True).stderr


def test_a_feature_that_gives_the_label_away_is_named():
    assert "away" not in run("describe shops.csv --categories").stdout
    assert (
        "'city' gives the label 'open'"
        in run("describe shops.csv --categories --label open").stdout
    )
    SHOPS.assign(code=GROUP + 1).to_csv("coded.csv", index=False)
    assert "'code' gives the label 'city'" in run("describe coded.csv --label city").stdout


@pytest.mark.parametrize("options", ["--weight area=3", "--scale robust"])
def test_a_weighted_map_exports_with_the_same_results(options):
    run(f"train shops.csv {options} -o map.npz")
    run("export map.npz -o map.cod")
    pd.testing.assert_frame_equal(
        table("predict map.cod shops.csv"), table("predict map.npz shops.csv")
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--categories", "levels of 'city'"), ("--transform arcsinh:1e6", "arcsinh:1e6 of 'area'")],
)
def test_a_codebook_of_levels_or_transforms_is_refused(options, cause):
    run(f"train shops.csv {options} -o map.npz")
    assert cause in run("export map.npz -o map.cod", fails=True).stderr
    run("export map.npz shops.csv -o map.bm")
    som = fastsom.load("map.npz")[-1]
    places = np.loadtxt("map.bm", comments="%")[:, 1:]
    assert (places @ [som.grid_.cols, 1]).tolist() == som.labels_.tolist()


@pytest.mark.parametrize("name", ["map.cod", "map.wts"])
def test_a_codebook_with_a_blank_feature_is_refused(name):
    fastsom.SOM((1, 2), missing="ignore").fit([[0, np.nan], [1, np.nan]]).save("map.npz")
    assert "empty in training" in run(f"export map.npz -o {name}", fails=True).stderr


@pytest.mark.parametrize("linkage", ["auto", "ward", "average", "graph"])
def test_predict_gives_clusters_and_marks_far_rows(linkage):
    run(f"train shops.csv --transform sales=log1p --clusters 3 --linkage {linkage} -o map.npz")
    found = table("predict map.npz shops.csv")
    assert adjusted_rand_score(GROUP, found["cluster"]) == 1
    assert found["far"].tolist() == (found["distance"].rank() == 120).tolist()
    Path("new.csv").write_text("area,sales\n500,1\n30,7.4\nNA,NA\n")
    assert [line.split(",")[-1] for line in run("predict map.npz new.csv").stdout.split()] == [
        *("far", "true", "false", "")
    ]


def test_an_error_is_in_the_files_units_only_if_nothing_changed_them():
    command = "train shops.csv --scale none --shape 1x3 -o map.npz"
    assert "(in the file's units)" in run(command).stdout
    assert "(in scaled units)" in run(f"{command} --transform log1p").stdout


def test_tanimoto_takes_fingerprints_unscaled():
    bits = (RANDOM.random((60, 12)) < 0.4).astype(float)
    pd.DataFrame(bits).add_prefix("bit").to_csv("bits.csv", index=False)
    run("train bits.csv --metric tanimoto --shape 2x2 -o map.npz")
    weights = fastsom.load("map.npz")[-1].weights_.reshape(4, 12)
    shared = bits @ weights.T
    distances = 1 - shared / (bits.sum(axis=1)[:, None] + (weights**2).sum(axis=1) - shared)
    np.testing.assert_allclose(table("predict map.npz bits.csv")["distance"], distances.min(axis=1))


def test_impute_changes_only_the_gaps_and_spells_them_like_their_column():
    run("train shops.csv --categories --transform sales=log1p --shape 1x3 -o map.npz")
    rows = [
        ["name", "open", "city", "area", "sales"],
        ["007", "TRUE", "NA", "30,50", "7,4"],
        ["NA", "", "None", "-999", "+7,40"],
        ["", "FALSE", "Bern", "1e1", ""],
    ]
    Path("new.csv").write_text("".join(";".join(row) + "\n" for row in rows))
    run("impute map.npz new.csv -o filled.csv")
    filled = cells("filled.csv")
    area, sales = (float(cell.replace(",", ".", 1)) for cell in (filled[2][3], filled[3][4]))
    assert (area, sales) == (pytest.approx(30, abs=4), pytest.approx(1, abs=0.7))
    rows[1][2], rows[2][1], rows[2][3], rows[3][4] = "None", "TRUE", filled[2][3], filled[3][4]
    assert filled == rows
    assert "." not in filled[2][3]
    run("impute map.npz new.csv -o filled.csv")
    assert "would be lost" in run("impute map.npz new.csv -o shops.csv", fails=True).stderr


def test_impute_keeps_units_and_adds_no_header():
    Path("in.csv").write_text("2 m,$10,5%\n2 m,$10,5%\n?,?,?\n")
    run("train in.csv --shape 1x1 -o map.npz")
    assert run("impute map.npz in.csv").stdout == "2 m,$10,5%\n" * 3


def test_na_can_be_kept_as_a_level():
    Path("in.csv").write_text("x,region\n1.5,NA\n1.5,NA\n9,EU\n9,EU\n1.5,\n")
    run("train in.csv --columns x,region --keep NA --shape 1x2 -o map.npz")
    assert run("impute map.npz in.csv").stdout == "x,region\n1.5,NA\n1.5,NA\n9,EU\n9,EU\n1.5,NA\n"


@pytest.mark.parametrize("width", [30, 3000])
def test_a_model_reads_new_index_value_rows_on_its_own_indices(width):
    X = sparse.random_array((40, width), density=6 / width, format="csr", rng=0).tolil()
    X[0, 0] = X[0, -1] = 1
    X[1, 0] = X[1, -1] = 0
    for name, rows in ("all.svm", X), ("one.svm", X[[1]]):
        dump_svmlight_file(sparse.csr_matrix(rows), np.arange(rows.shape[0]) % 2, name)
    run("train all.svm --shape 3x3 -o map.npz")
    found = table("predict map.npz all.svm")
    assert found["unit"].tolist() == fastsom.load("map.npz")[-1].labels_.tolist()
    run("export map.npz -o map.wts")
    pd.testing.assert_series_equal(table("predict map.wts all.svm")["distance"], found["distance"])
    Path("one.svm").write_text(Path("one.svm").read_text().strip() + " 9999:1\n")
    assert "ignored 1 value" in run("predict map.npz one.svm").stderr
    assert table("predict map.npz one.svm")["distance"][0] == pytest.approx(found["distance"][1])
    fastsom.SOM((2, 2)).fit(X.tocsr()).save("own.npz")
    Path("one.svm").write_text("0 3:1\n")
    assert "--first-index" in run("predict own.npz one.svm", fails=True).stderr
    assert len(table("predict own.npz one.svm --first-index 0")) == 1


def test_a_report_of_several_files_counts_and_describes_its_clusters():
    SHOPS[:50].to_csv("a.csv", index=False)
    SHOPS[50:].to_excel("b.xlsx", index=False)
    options = "--columns area,sales,city --drop since --transform log1p --shape 3x3 --clusters 3"
    run(f"report a.csv b.xlsx {options} --out out")
    rows = pd.read_csv("out/rows.csv", keep_default_na=False)
    assert rows["file"].tolist() == ["a.csv"] * 50 + ["b.xlsx"] * 70
    assert rows["city"].tolist() == SHOPS["city"].tolist()
    counts = pd.read_csv("out/counts.csv", index_col="file")
    np.testing.assert_array_equal(counts, pd.crosstab(rows["file"], rows["cluster"]))
    profile = pd.read_csv("out/clusters.csv")
    areas = profile[profile["feature"] == "area"]
    np.testing.assert_allclose(areas["value"], rows.groupby("cluster")["area"].mean())
    assert "since" not in set(profile["feature"])
    assert features("out/rows.csv --categories") == features("shops.csv --categories")

    run("report a.csv --shape 1x2 --out out")
    assert not Path("out/counts.csv").exists()
    Path("out/clusters.csv").write_text("cluster,name\n0,mine\n")
    assert "clusters.csv is not" in run("report a.csv --out out", fails=True).stderr


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("--clusters auto", {}),
        ("--clusters 2 --shape 2x2", {"n_clusters": 2, "shape": (2, 2)}),
        ("--linkage average", {"linkage": "average"}),
    ],
)
def test_clusters_that_are_asked_for_are_those_of_the_clusterer(options, parameters):
    run(f"train seeds.csv {options} -o map.npz")
    rows = StandardScaler().fit_transform(fastsom.datasets.load_seeds().data)
    expected = fastsom.SOMClusterer(random_state=0, **parameters).fit(rows)
    np.testing.assert_allclose(fastsom.load("map.npz")[-1].weights_, expected.som_.weights_)
    assert table("predict map.npz seeds.csv")["cluster"].tolist() == expected.labels_.tolist()
