"""The report's folder."""

import io
import json
import re
import shutil
from base64 import b64decode, b64encode

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from fastsom.cli import main
from fastsom.plot.lettering import has_fonts_for
from tests.report.pages import SEEDS, all_text_of, data_of, report


def test_the_errors_printed_and_the_rows_written_are_the_models(folder, model):
    som, scaled = model[-1], model[0].transform(SEEDS.iloc[:, :7])
    printed = (folder / "printed.txt").read_text(encoding="utf-8")
    assert f"Quantization error: {som.quantization_error(scaled):.4g}" in printed
    assert f"Topographic error: {som.topographic_error(scaled):.4g}" in printed
    rows = pd.read_csv(folder / "rows.csv")
    np.testing.assert_allclose(rows.iloc[:, :7], SEEDS.iloc[:, :7])
    assert rows["unit"].tolist() == som.predict(scaled).tolist()
    assert rows["cluster"].tolist() == som.unit_clusters_.ravel()[rows["unit"]].tolist()
    assert "'=1+1" in rows


def test_every_figure_is_in_the_page_and_the_folder(folder):
    drawn = {path.stem for path in (folder / "figures").iterdir()}
    assert drawn >= {"quantization_error", "adjustment", "class_membership", "feature_maps"}
    assert drawn >= {"u_matrix", "u_matrix_interleaved", "confusion_matrix", "clusters", "hits"}
    page = (folder / "index.html").read_text(encoding="utf-8")
    images = dict(re.findall(r'id="figure-(\w+)".*\n<img src="data:[^,]*,(.*?)"', page))
    assert set(images) == drawn
    assert b64decode(images["hits"]) == (folder / "figures" / "hits.png").read_bytes()
    if not has_fonts_for("小麦"):
        assert ">小麦</text>" in b64decode(images["class_membership"]).decode()


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize("figure_says_so", [True, False])
def test_one_row_is_enough_and_an_earlier_reports_figures_go(folder, tmp_path, figure_says_so):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    figure, page = tmp_path / "figures" / "class_membership.png", tmp_path / "index.html"
    if figure_says_so:
        page.unlink()
    else:  # As in a report of release 0.1.0.
        nameless = figure.read_bytes().replace(b"fastsom", b"someone")
        figure.write_bytes(nameless)
        page.write_bytes(page.read_bytes() + b64encode(nameless))
    (tmp_path / "figures" / "mine.png").write_text("mine")
    report(tmp_path, pd.DataFrame({"x": [1.5], "y": [2.0]}), "--shape 1x1")
    assert data_of(page.read_text("utf-8"))["hits"] == [1]
    assert not figure.exists()
    assert (tmp_path / "figures" / "mine.png").exists()


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(
    "name", ["index.html", "rows.csv", "model.npz", "figures/confusion_matrix.png"]
)
def test_a_users_file_stops_the_report_before_anything_is_written(folder, tmp_path, name, earlier):
    if earlier:
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("x,y\n1,2\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = invoke("report", folder / "table.csv", "--out", tmp_path / "new" / "..")
    assert result.exit_code == 1
    assert name.split("/")[-1] in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    columns = {"": np.arange(30) * 7, "ssn": ["078-05-1120", "219-09-9999"] * 15, "pin": 73915824}
    share = [f"{value:.0%}" for value in y]
    frame = pd.DataFrame(columns | {"distance": x, "share": share, "note": "+49151"})
    report(folder, frame, "--shape 2x2 --drop ssn,pin --label note")
    return folder


def test_a_dropped_column_is_in_neither_the_page_nor_the_model(private):
    with np.load(private / "model.npz") as archive:
        saved = repr({name: archive[name].tolist() for name in archive})
    page = all_text_of((private / "index.html").read_text(encoding="utf-8"))
    assert "+49151" in page
    assert not re.search("078-05-1120|73915824", page + saved)


def test_columns_that_were_not_chosen_reach_the_page_only_by_show(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    ids = {"mail": [f"m{n}@private" for n in range(30)], "code": [f"open-{n}" for n in range(30)]}
    frame = pd.DataFrame(ids | {"x": x, "y": y, "salary": 73915824 + np.arange(30) % 4})
    report(tmp_path, frame, "--shape 1x2 --columns x,y --show code")
    page = all_text_of((tmp_path / "index.html").read_text(encoding="utf-8"))
    assert "open-29" in page
    assert not re.search("@private|7391582", page + (tmp_path / "clusters.csv").read_text("utf-8"))
    assert pd.read_csv(tmp_path / "rows.csv")["mail"].tolist() == ids["mail"]


def test_the_rows_of_a_report_give_the_same_features_again(private):
    rows = private / "rows.csv"
    described = json.loads(invoke("describe", rows, "--drop", "ssn,pin,note", "--json").stdout)
    assert [it["name"] for it in described["features"]] == ["distance_in_file", "share"]
    again = pd.read_csv(io.StringIO(invoke("predict", private / "model.npz", rows).stdout))
    assert again["unit"].tolist() == pd.read_csv(rows)["unit"].tolist()
