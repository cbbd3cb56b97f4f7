"""FCS, ARFF and index:value files, and several files as one table."""

import contextlib
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from fastsom.files import FileError, describe, read_table, read_tables, select_columns
from fastsom.files.summary import account


def fcs(events, channels, kind="<f4", **more):
    """An FCS 3.1 file. Each channel is a dictionary of its keywords' last letters."""
    data = np.asarray(events, kind).tobytes()
    keywords = {"BEGINDATA": 2000, "ENDDATA": 1999 + len(data), "MODE": "L", "NEXTDATA": 0}
    keywords |= {"BYTEORD": "1,2,3,4" if kind[0] == "<" else "4,3,2,1", "PAR": len(channels)}
    keywords |= {"DATATYPE": "F" if kind[1] == "f" else "I", "TOT": len(events), **more}
    for n, channel in enumerate(channels, 1):
        given = {"B": 8 * int(kind[2]), "E": "0,0", "R": 1024} | channel
        keywords |= {f"P{n}{letter}": value for letter, value in given.items()}
    text = "|" + "".join(f"${key}|{value}|" for key, value in keywords.items())
    offsets = 58, 57 + len(text), 2000, keywords["ENDDATA"], 0, 0
    return ("FCS3.1    " + "".join(f"{it:8}" for it in offsets) + text).ljust(2000).encode() + data


def notes(selection):
    return " ".join(text for heading, text in account(selection) if heading == "Note")


CHANNELS = [{"N": "Time"}, {"N": "FL1-A", "S": "CD3", "E": "4,1"}, {"N": "FL2-A", "G": 8}]
EVENTS = [[100, 0, 80], [300, 512, 4]]


def test_fcs_values_are_scale_values_without_compensation(read):
    spill = "2,FL1-A,FL2-A,1,0.5,0.1,1"
    selection = read(fcs(EVENTS, CHANNELS, ">u2", TIMESTEP=0.01, SPILLOVER=spill), "a.fcs")
    assert selection.names == ["CD3", "FL2-A"]
    assert selection.matrix().tolist() == [[1, 10], [100, 0.5]]
    assert selection.table.columns[0].cells.to_pylist() == [1, 3]
    assert all(word in notes(selection) for word in ("$PnE", "$PnG", "matrix is not applied"))
    assert select_columns(selection.table, columns=["FL1-A"]).names == ["CD3"]


def test_fcs_channels_that_share_a_marker_or_saturate_are_kept(read):
    events = np.r_[
        np.random.default_rng(0).normal(size=(20, 2)), [[262143, 262143]] * 2, [[-999, 0]]
    ]
    selection = read(fcs(events, [{"N": "A", "S": "CD4"}, {"N": "H", "S": "CD4"}]), "a.fcs")
    assert selection.names == ["CD4 A", "CD4 H"]
    np.testing.assert_array_equal(selection.matrix(), events.astype(np.float32))


def test_a_cut_or_foreign_fcs_file_is_named(read):
    whole = fcs(EVENTS, CHANNELS)
    for size in [*range(6, 400, 13), *range(1999, len(whole))]:
        with pytest.raises(FileError, match="FCS"):
            read(whole[:size], "a.fcs")
    with pytest.raises(FileError, match="claims 5 events"):
        read(fcs(EVENTS, CHANNELS, TOT=5), "a.fcs")
    with pytest.raises(FileError, match="no FCS file"):
        read("a,b\n1,2\n", "a.fcs")


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_fcs_file_gives_a_table_or_a_message(read):
    random, whole = np.random.default_rng(0), fcs(EVENTS, CHANNELS, "<u2")
    refused = 0
    for place in random.integers(10, 330, 200):
        refused += 1
        with contextlib.suppress(FileError):
            read(
                whole[:place] + bytes([random.choice(list(b"09|x -"))]) + whole[place + 1 :],
                "a.fcs",
            )
            refused -= 1
    assert 0 < refused < 200


ARFF = """% A comment.
@RELATION 'two shops'
@attribute 'floor area'\tREAL
@attribute staff integer
@attribute code string
@attribute opened date "yyyy-MM-dd"
@attribute zone {1, 2}
@attribute class {'café, bar',shop}

@DATA
1.5, 2.5, 007, 2020-01-02, 1, shop
% Another.
?,3,'it\\'s',2021-01-02,2,'café, bar'
4,7,?,?,1,shop
"""


def test_arff_keeps_its_cells_and_declared_kinds(read):
    selection = read(ARFF, "a.txt")
    assert selection.names == ["floor area", "staff"]
    np.testing.assert_array_equal(selection.matrix(), [[1.5, 2.5], [np.nan, 3], [4, 7]])
    assert selection.label.categories[1] == ["café, bar", "shop"]
    assert selection.table.columns[2].text().to_pylist() == ["007", "it's", None]
    with_zone = select_columns(selection.table, drop=["code"], categories=True).frame()
    assert list(with_zone) == ["floor area", "staff", "zone"]
    assert with_zone["zone"].tolist() == ["1", "2", "1"]


@pytest.mark.parametrize("start", ["", "@relation\n", "Exported on 1 May\n@relation r\n"])
def test_arff_keeps_its_names_whatever_stands_above_them(read, start):
    selection = read(start + "@attribute a real\n@attribute b real\n@data\n1.5,2\n3,4\n", "a.txt")
    assert selection.names == ["a", "b"]
    assert selection.matrix().tolist() == [[1.5, 2], [3, 4]]


def test_sparse_arff_rows_hold_zeros_and_first_levels(read):
    head = (
        "@relation r\n@attribute x numeric\n@attribute y numeric\n@attribute class {a,b}\n@data\n"
    )
    selection = read(head + "{0 1.5}\n{1 2.5, 2 b}\n", "a.arff")
    assert selection.matrix().tolist() == [[1.5, 0], [0, 2.5]]
    assert selection.label.text().to_pylist() == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF[:-10], "line 14 does not have 6 cells"),
        (ARFF[:100], "cut short"),
        (ARFF.replace("?,1,shop", "?,3,shop"), "3 not found .* line 14"),
        (ARFF.replace("4,7", "four,7"), "line 14 .*'four'"),
        (ARFF.replace("string", "relational"), "relational"),
        (ARFF.replace("?,1,shop", "?,1,100%s"), "line 14"),
        ("@relation r\n@attribute well depth real\n@data\n1\n", "type, at line 2"),
        ("Wells\n@relation r\n@attribute depth float\n@data\n1\n", "type, at line 3"),
    ],
    ids=range(8),
)
def test_a_faulty_arff_file_is_named(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content, "a.arff")


def test_index_value_rows_with_and_without_labels(read):
    selection = read("# a remark\n+1 qid:3 1:0.5 3:2 # one\n-1\n+1 2:-1e1\n", "a.txt")
    assert selection.matrix().tolist() == [[0.5, 0, 2], [0, 0, 0], [0, -10, 0]]
    assert selection.label.text().to_pylist() == ["+1", "-1", "+1"]
    selection = read("0:1 \r\n1:2 \r\n")
    assert (selection.matrix().tolist(), selection.label) == ([[1, 0], [0, 2]], None)
    assert read("1.5 12:30\n2.5 13:45\n3 14:00\n").matrix().tolist() == [[1.5], [2.5], [3]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:2\n0 1:2 3:", "line 2 has '3:'"),
        ("1 1:2\n0 3:1 2:1\n", "sorted"),
        ("1 1:2 999999999:1\n", "limit"),
        ("1 1:1e999\n", "finite"),
        ("1 1:2\n" + " ".join(f"{n}:1000" for n in range(99)) + " oops\n", "line 2 has 'oops'"),
    ],
)
def test_a_faulty_index_value_file_is_named(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content, "a.svm")


def test_a_wide_sparse_file_stays_sparse(tmp_path):
    X = sparse.random_array((1000, 50_000), density=2e-4, format="csr", rng=0)
    with open(tmp_path / "a.svm", "wb") as file:
        dump_svmlight_file(X, np.arange(1000) % 2, file, zero_based=False)
    tracemalloc.start()
    selection = select_columns(read_table(tmp_path / "a.svm"))
    means = [feature["mean"] for feature in describe(selection)["features"]]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # Dense, it would take 400 MB.
    assert abs(selection.matrix() - X[:, : len(means)]).max() < 1e-12
    np.testing.assert_allclose(means, X.mean(axis=0)[: len(means)])


@pytest.fixture
def joined(tmp_path):
    def joined(*contents, **choices):
        paths = [tmp_path / name for name in "abc"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        selection = select_columns(read_tables(paths), **choices)
        selection.frame()
        return selection

    return joined


def test_files_are_joined_by_name_each_in_its_own_notation(joined):
    files = "x,Y,file,z\n1.5,2,u,7.5\n1.25,3,v,8\n", "y;x;file\n4,5;1.234,5;w\n"
    selection = joined(*files)
    assert selection.matrix().tolist() == [[1.5, 2], [1.25, 3], [1234.5, 4.5]]
    assert {column.name: column.text().to_pylist() for column in selection.others} == {
        "file_in_file": ["u", "v", "w"],
        "z": ["7.5", "8", None],
        "file": ["a", "a", "b"],
    }
    assert ("Left out", "z: not in 'b'") in account(selection)
    np.testing.assert_array_equal(joined(*files, columns=["z"]).matrix(), [[7.5], [8], [np.nan]])
    assert joined(*files, label="file").label.categories[1] == ["a", "b"]


def test_index_value_files_are_joined_on_the_same_indices(joined):
    assert joined("1:5 2:6\n", "0:7\n").matrix().tolist() == [[0, 5, 6], [7, 0, 0]]
    assert joined("1:5\n", "900:7\n").matrix().toarray()[:, [0, 899]].tolist() == [[5, 0], [0, 7]]


def test_panels_are_joined_by_marker(joined):
    one = fcs([[1, 2.5]], [{"N": "A", "S": "CD3"}, {"N": "B", "S": "CD4"}])
    other = fcs([[3.5, 4]], [{"N": "A", "S": "CD4"}, {"N": "B", "S": "CD3"}])
    assert joined(one, other).matrix().tolist() == [[1, 2.5], [4, 3.5]]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (["x,y\n1,2\n3,4\n", "x,y\n1,2\n3,4\n5,oops\n"], "b, line 4 .*'oops'"),
        (["x,y\n1 m,2\n3 m,4\n", "x,y\n1 cm,2\n"], "b, line 2 .*'1 cm'"),
        (["x,y\n1,2\n", "1,2\n"], "a has a header but b has 2 columns and no header"),
        (["x,y\n1,2\n", "u,v\n1,2\n"], "not in 'b'"),
        (["y,u\n2,1\n", "v,y\n1.5,a\n2.5,b\n3.5,a\n"], "'y'.* numbers in a but text in b"),
    ],
)
def test_files_that_do_not_fit_together_are_named(joined, contents, message):
    with pytest.raises(FileError, match=message):
        joined(*contents)


def test_a_table_of_text_alone_keeps_its_first_row_or_finds_its_header(joined):
    rows = "".join(f"{'ab'[n % 2]},{'cde'[n % 3]},{'fg'[n % 2]}\n" for n in range(12))
    for top, names in ("", ["column_1", "column_2"]), ("Survey,,\nby us\nu,v,w\n", ["u", "v"]):
        selection = joined(top + rows)
        assert (selection.table.n_rows, selection.names) == (12, names)
