"""The commands lose no file and no cell, and a model finds the columns that it was trained on."""

import csv
import io
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler

import fastsom
from fastsom.cli import main
from fastsom.files.models import write_model
from tests.cli.running import run, table

X, Y = fastsom.datasets.load_seeds(return_X_y=True, as_frame=True)
METHODS = ["range", "multiplicative", "z_axis"]
PIECES = [
    *("250.10", "250.1", "NA", "null", "+4915112345", "1E3", "$15", "007", "12345678901234567890"),
    *("1,5", "(3)", "Total", "mean", "# 2 pencil", "é", "e\u0301", "小", "x", "=1+1", "@a", "-"),
    *("", " ", '"', '""', "'", ",", ";", "|", "\t", "\n", "\r\n", "\n\n", "\\"),
]


def cells(command):
    return list(csv.reader(io.StringIO(run(command).stdout_bytes.decode(), newline="")))


def guarded(cell):
    if re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?", cell):
        return cell
    cell = "'" * bool(re.match(r"\s*[-=+@]|[\t\r]", cell)) + cell
    return re.sub(r'(?<=[;\t\r\n])(?=[ "]*[-=+@])', "'", cell)


@pytest.mark.parametrize("seed", range(24))
def test_awkward_text_survives_normalize_and_predict_cell_for_cell(seed):
    random = np.random.default_rng(seed)
    n, delimiter = random.choice([6, 40, 260]), ",;\t"[seed % 3]
    texts = [
        ["".join(random.choice(PIECES, random.integers(1, 4))) for _ in range(n)] for _ in "ab"
    ]
    x, y = random.normal(size=(2, n))
    frame = pd.DataFrame({"id": texts[0], "x": x, "y": y, "note": texts[1]})
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        if seed % 2:
            frame.to_csv(file, sep=delimiter, index=False)
        else:
            quoting = csv.QUOTE_ALL if seed % 4 else csv.QUOTE_MINIMAL
            writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
            writer.writerows([list(frame), *frame.to_numpy().tolist()])
    run("train in.csv --columns x,y --label note --shape 2x2 --epochs 1 -o map.npz")
    expected = [list(map(guarded, row)) for row in zip(*texts, strict=True)]
    assert [
        row[::3] for row in cells("normalize in.csv --columns x,y --method range")[1:]
    ] == expected
    assert [row[:2] for row in cells("predict map.npz in.csv")[1:]] == expected


@pytest.mark.parametrize("seed", range(12))
def test_predict_on_the_training_file_gives_the_training_units(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(50, 5)), columns=["a", "A", "2", "distance", "e f"])
    frame.insert(0, "n", np.arange(50))
    frame["k"] = random.integers(1, 4, 50)
    frame.to_csv("in.csv", index=False, header=seed % 3 == 0)
    chosen = random.permutation(7)[: random.integers(1, 5)]
    spec = ",".join(frame.columns[chosen] if seed % 3 == 0 else map(str, chosen + 1))
    run(["train", "in.csv", "--drop" if seed % 4 == 1 else "--columns", spec, "-o", "map.npz"])
    run("export map.npz -o map.cod --units scaled")
    trained = fastsom.load("map.npz")[-1].labels_.tolist()
    for model in ("map.npz", "map.cod"):
        assert table(f"predict {model} in.csv")["unit"].tolist() == trained


def test_a_file_laid_out_otherwise_is_not_matched_by_a_guess():
    X.iloc[:, :3].to_csv("three.csv", index=False, header=False)
    X.iloc[:, :2].to_csv("two.csv", index=False, header=False)
    run("train three.csv --columns 2,1 -o map.npz")
    assert "--columns" in run("predict map.npz two.csv", fails=True).stderr
    model = fastsom.load("map.npz")
    del model[-1].metadata_  # As an earlier release saved it.
    fastsom.save(model, "old.npz")
    assert table("predict old.npz three.csv")["unit"].tolist() == model[-1].labels_.tolist()


def test_classes_and_ids_far_down_stay_as_typed():
    rows = [f"{n},{n % 2}.5,{['250.10', '250.1'][n % 2]}" for n in range(300)]
    Path("in.csv").write_text("\n".join(["id,x,code", *rows, "007,0.5,250.10"]))
    run("train in.csv --label code --shape 1x2 -o map.npz")
    found = cells("predict map.npz in.csv")
    assert all(row[1] == row[found[0].index("class")] for row in found[1:])
    assert found[-1][:2] == ["007", "250.10"]


def test_a_model_keeps_its_units_and_codes():
    Path("in.csv").write_text("h,t,c\n1.5 m,3,<2\n2 m,-9999,4\n1 m,*,6\n3 m,5,8\n")
    run("train in.csv --missing=* --below-limit half --shape 2x2 -o map.npz")
    units = fastsom.load("map.npz")[-1].labels_.tolist()
    assert table("predict map.npz in.csv")["unit"].tolist() == units
    Path("new.csv").write_text("h,t,c\n2,-999,4\n")
    assert table("predict map.npz new.csv")["unit"].tolist() == units[1:2]
    Path("new.csv").write_text("h,t,c\n200 cm,3,4\n")
    assert "'200 cm', but the model" in run("predict map.npz new.csv", fails=True).stderr


def test_a_model_remembers_that_numbers_were_names():
    Path("in.csv").write_text("7,3\n1.5,2.5\n4,5\n")
    run("train in.csv --header -o map.npz")
    assert len(table("predict map.npz in.csv")) == 2


def test_a_formula_after_a_semicolon_stays_text():
    Path("in.csv").write_text('x,note\n1.5,x;=1+1;y\n2.5,"a\n@b\t+c"\n')
    assert table("normalize in.csv")["note"].tolist() == ["x;'=1+1;y", "a\n'@b\t'+c"]


def test_a_name_need_not_fit_the_terminals_encoding():
    Path("in.csv").write_text("długość,x\n1.5,2\n2.5,4\n", encoding="utf-8")
    result = CliRunner(charset="cp1252").invoke(main, "train in.csv -o map.npz")
    assert result.exit_code == 0, result.output
    assert fastsom.load("map.npz")[0].feature_names_in_[0] == "długość"


def test_one_long_label_costs_predict_no_memory():
    labels = np.array(["a", "b" * 2000], object)[(np.arange(20_000) < 3).astype(int)]
    frame = pd.DataFrame({"x": (labels != "a") + 0.5, "class": labels})
    frame.to_csv("in.csv", index=False)
    run("train in.csv --shape 1x2 -o map.npz")
    run("predict map.npz in.csv")
    tracemalloc.start()
    found = table("predict map.npz in.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["class"].tolist() == labels.tolist()
    assert peak < 20e6  # A cell of 2,000 characters for each row would be 160 MB.


@pytest.mark.parametrize(
    "command",
    [
        "train seeds.csv -o new/../seeds.csv",
        "train seeds.csv -o mine.csv",
        "train seeds.csv -o mine.npz",
        "predict map.npz seeds.csv -o link.csv",
        "normalize seeds.csv -o new/../mine.csv",
        "normalize seeds.csv -o shares.csv",
        "predict network.npz seeds.csv -o classes.csv",
        "export map.npz -o mine.cod",
        "export map.npz -o mine.umx",
        "export map.npz seeds.csv -o mine.bm",
        "impute map.npz seeds.csv -o mine.csv",
        "complexity -o mine.csv",
        "complexity -o mine.png",
    ],
)
def test_no_command_replaces_a_file_that_is_not_its_own(model, command):
    X.to_csv("mine.csv", index=False)
    (X / X.max()).to_csv("shares.csv", index=False)
    Path("classes.csv").write_text("id,class\n1,Kama\n")
    fastsom.RBFClassifier(random_state=0).fit(X, Y).save("network.npz")
    np.savez("mine.npz", X=X)
    Path("mine.cod").write_text("1 rect 1 1 bubble\n0.5\n")
    Path("mine.umx").write_text("%1 2\n0.5 0.5 \n")
    Path("mine.bm").write_text("%1 2\n%1\n0 0 1\n")
    Figure((1, 1)).savefig("mine.png")
    Path("link.csv").symlink_to("mine.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert re.search("command's input|would be lost", run(command, fails=True).stderr)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        "train seeds.csv -o new/../out/again.npz",
        "predict map.npz seeds.csv -o out.csv",
        *(f"normalize seeds.csv --method {it} -o out.csv" for it in METHODS),
        *(f"export map.npz -o out.{kind}" for kind in ("cod", "wts", "umx")),
        "export map.npz seeds.csv -o out.bm",
    ],
)
def test_an_earlier_output_is_replaced_and_any_other_file_by_force(model, command):
    run(command)
    run(command)
    output = Path(command.split()[-1]).resolve()
    output.write_text("mine")
    run(command + " --force")
    assert output.stat().st_size > 100
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([fastsom.KohonenNormalizer(), fastsom.SOM((3, 3))], "more than shift and scale"),
        ([fastsom.KohonenNormalizer("multiplicative"), fastsom.SOM((3, 3))], "more than shift"),
        ([MinMaxScaler(clip=True), fastsom.SOM((3, 3))], "more than shift"),
        ([PCA(), fastsom.SOM((3, 3))], "more than shift"),
        ([fastsom.SOMClassifier((3, 3), supervised=True)], "supervised"),
    ],
)
def test_a_codebook_that_would_give_other_winners_is_refused(steps, cause):
    with pytest.raises(ValueError, match=cause):
        write_model(make_pipeline(*steps).fit(X, Y), "map.cod")
    assert not Path("map.cod").exists()


def test_two_scalers_give_a_codebook_with_the_same_winners():
    model = make_pipeline(RobustScaler(), fastsom.KohonenNormalizer("range"), fastsom.SOM((3, 3)))
    fastsom.save(model.fit(X), "map.npz")
    run("export map.npz -o map.wts")
    assert table("predict map.wts seeds.csv")["unit"].tolist() == model.predict(X).tolist()


def test_a_wide_codebook_fits_som_paks_lines_or_is_refused():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2000))).add_prefix(
        "pixel number "
    )
    wide.iloc[:, :784].to_csv("in.csv", index=False)
    run("train in.csv --shape 3x3 --epochs 2 -o map.npz")
    run("export map.npz -o map.cod")
    assert max(map(len, Path("map.cod").read_bytes().splitlines())) < 10_000
    expected = table("predict map.npz in.csv")
    pd.testing.assert_frame_equal(table("predict map.cod in.csv"), expected, rtol=1e-5)
    fastsom.SOM.from_weights(wide.to_numpy().reshape(5, 6, -1)).save("wider.npz")
    assert "10,000 characters" in run("export wider.npz -o wider.cod", fails=True).stderr


def test_a_wts_file_has_tabs_and_the_toroid_flag():
    fastsom.SOM.from_weights(np.arange(8.0).reshape(2, 2, 2), toroidal=True).save("map.npz")
    run("export map.npz -o map.wts")
    lines = Path("map.wts").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("%2\t2\t1", "6.0\t7.0")


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_an_earlier_picture_of_the_sweep_is_replaced(monkeypatch, name):
    monkeypatch.setattr("fastsom.complexity.timing.can_time", lambda _: False)
    monkeypatch.setattr("fastsom.complexity.sweep.sweep", lambda _: None)
    for size in 1, 2:
        monkeypatch.setattr("fastsom.complexity.sweep.draw", lambda *_, n=size: Figure((n, n)))
        before = Path(name).read_bytes() if size > 1 else b""
        run(f"complexity -o {name}")
        assert Path(name).read_bytes() != before
